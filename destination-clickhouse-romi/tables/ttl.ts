import type { Day } from "#shared/days/calendar";
import { type DaySet, upTo } from "#shared/days/ranges";
import { identifier, literal } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import type { StoredTable } from "./stored-table.ts";
import { plainType } from "./type-fit.ts";

const TOKEN = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|\w+|./gs;
const DAYS_SINCE_2000 = 20_000;

/** The expressions of the TTL rules that remove rows, such as `stats_day + toIntervalYear(1)`. */
export function deletingRules(clauses: string): string[] {
  const tokens: string[] = clauses.match(TOKEN) ?? [];
  const rules = [{ expression: "", action: "" }];
  let depth = 0;
  for (const token of tokens.includes("TTL") ? tokens.slice(tokens.indexOf("TTL") + 1) : []) {
    const rule = rules.at(-1) as (typeof rules)[number];
    depth += Number(token === "(") - Number(token === ")");
    if (depth === 0 && /^(DELETE|WHERE|GROUP|TO|RECOMPRESS)$/.test(token)) rule.action ||= token;
    // The commas after GROUP BY can't be told from those between rules.
    if (depth === 0 && /^(SETTINGS|GROUP)$/.test(token)) break;
    if (depth === 0 && token === ",") rules.push({ expression: "", action: "" });
    else if (!rule.action) rule.expression += token;
  }
  return rules.flatMap(({ expression, action }) => (/^(TO|RECOMPRESS)$/.test(action) ? [] : expression.trim() || []));
}

/** The days from which the table's TTL may have deleted rows by now. Each date or time of a row is taken as its day. */
export async function expiredDays(warehouse: Warehouse, { clauses, columns }: StoredTable): Promise<DaySet> {
  const rules = deletingRules(clauses);
  if (rules.length === 0) return [];
  const values = columns.map(({ name, type }) => {
    const value =
      !type.startsWith("Array") && plainType(type).startsWith("Date")
        ? `CAST(_day, ${literal(plainType(type))})`
        : `defaultValueOfTypeName(${literal(type)})`;
    return `${value} AS ${identifier(name)}`;
  });
  const [row] = await warehouse.query<{ _last: Day }>(`
    SELECT max(_day) AS _last
    FROM (SELECT toDate('2000-01-01') + arrayJoin(range(${DAYS_SINCE_2000})) AS _day, ${values.join(", ")})
    WHERE ${rules.map((rule) => `toDateTime(${rule}) <= now()`).join(" OR ")}`);
  return row ? upTo(row._last) : [];
}
