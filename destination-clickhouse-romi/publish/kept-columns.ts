// Direct gives only today's links, while Metrica's visits carry the tags of the click. So when a day is read again, the
// layout's kept columns take the values that the stored rows had.
import { type DaySet, daysOf, setOf } from "#shared/days/ranges";
import type { Layout } from "#shared/tables/layout";
import { storedDay, type TableDays } from "../journal/table-days.ts";
import { type DatedTable, onDays, readFilledColumns } from "../totals/sums.ts";
import { identifier, identifiers, qualified } from "../warehouse/sql.ts";
import type { DayPlan } from "./plan.ts";

type Kept = NonNullable<Layout["kept"]>;

/** The replaced days that keep their values: all but a reload's, and those of the look-back once the settings have changed. */
export function daysThatKeep(plans: readonly DayPlan[], tableDays: TableDays, { settings }: Kept): DaySet {
  const keeps = ({ entry: { day, mode }, change }: DayPlan): boolean => {
    if (!change?.rowsOut || mode === "reload" || mode === "overwrite") return false;
    return mode === "mend" || (storedDay(tableDays, day).written?.kept_settings || settings) === settings;
  };
  return setOf(plans.filter(keeps).map(({ entry }) => entry.day));
}

/**
 * SQL that fills the table `into` with the staged rows, each with the stored value of every kept column that had one
 * value for the row's key. `undefined` if that would change no row. `filled` are the columns that the batch fills.
 */
export async function keepingSql(
  table: DatedTable,
  staging: string,
  kept: Kept,
  filled: readonly string[],
  days: DaySet,
): Promise<((into: string) => string) | undefined> {
  const { warehouse, dayColumn } = table;
  const columns = kept.columns.filter((name) => filled.includes(name));
  if (days.length === 0 || columns.length === 0) return undefined;
  // An id that was not loaded on a day is no part of that day's key.
  const ids = kept.key.filter((name) => filled.includes(name));
  const idsOn = await readFilledColumns(table, ids, days);
  const withId = (name: string): DaySet => setOf(daysOf(days).filter((day) => idsOn(day).includes(name)));
  const parts = ids.map((name) => `if(${onDays(dayColumn, withId(name))}, toString(${identifier(name)}), NULL)`);
  const key = `toString(tuple(${[`toDate(${identifier(dayColumn)})`, ...parts].join(", ")}))`;

  const text = (name: string): string => `ifNull(toString(${identifier(name)}), '')`;
  const onlyValues = columns.map(
    (name, n) => `if(min(${text(name)}) = max(${text(name)}), min(${text(name)}), NULL) AS _kept_${n}`,
  );
  const joined = `(SELECT *, ${key} AS _key FROM ${qualified(warehouse, staging)}) AS staged ANY LEFT JOIN (
    SELECT ${key} AS _key, ${onlyValues.join(", ")} FROM ${qualified(warehouse, table.name)} WHERE ${onDays(dayColumn, days)} GROUP BY _key
  ) AS stored USING _key`;
  const differs = columns.map((name, n) => `ifNull(_kept_${n} != ${text(name)}, 0)`).join(" OR ");
  if ((await warehouse.query(`SELECT 1 FROM ${joined} WHERE ${differs} LIMIT 1`)).length === 0) return undefined;

  const names = table.columns.filter(({ computed }) => !computed).map(({ name }) => name);
  const values = names.map((name) =>
    columns.includes(name) ? `ifNull(_kept_${columns.indexOf(name)}, ${text(name)})` : identifier(name),
  );
  return (into) =>
    `INSERT INTO ${qualified(warehouse, into)} (${identifiers(names)}) SELECT ${values.join(", ")} FROM ${joined}`;
}
