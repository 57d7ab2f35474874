// Direct gives only today's links, while Metrica's visits carry the tags of the click. So when a day is read again, the
// layout's kept columns take the values that the stored rows had.
import { type DaySet, daysOf, setOf } from "#shared/days/ranges";
import type { Layout } from "#shared/tables/layout";
import type { Begin } from "#shared/tables/markers";
import type { Measure } from "#shared/tables/totals";
import { storedDay, type TableDays } from "../journal/table-days.ts";
import type { StoredTable } from "../tables/stored-table.ts";
import { type DatedTable, onDays, readFilledColumns } from "../totals/sums.ts";
import { identifier, identifiers, qualified } from "../warehouse/sql.ts";
import type { DayPlan } from "./plan.ts";
import { createStaging, dropTable, stagingName } from "./staging.ts";

type Kept = NonNullable<Layout["kept"]>;

/** The replaced days that keep their values: all but a reload's, and those of the look-back once the settings have changed. */
function daysThatKeep(plans: readonly DayPlan[], tableDays: TableDays, { settings }: Kept): DaySet {
  const keeps = ({ entry: { day, mode }, change }: DayPlan): boolean => {
    if (!change?.rowsOut || mode === "reload" || mode === "overwrite") return false;
    return mode === "mend" || (storedDay(tableDays, day).written?.kept_settings || settings) === settings;
  };
  return setOf(plans.filter(keeps).map(({ entry }) => entry.day));
}

/** A batch whose staged rows are to replace stored `days`. */
interface Replacement {
  staging: string;
  days: DaySet;
  /** The columns that the batch fills. */
  filled: readonly string[];
  measures: readonly Measure[];
}

const text = (name: string): string => `ifNull(toString(${identifier(name)}), '')`;
const hasOneValue = (name: string): string => `min(${text(name)}) = max(${text(name)})`;

/** SQL for a row's key: its day and its ids. An id that a stored day lacks is no part of that day's key. */
async function keySql(table: DatedTable, ids: readonly string[], days: DaySet): Promise<string> {
  const { dayColumn } = table;
  const idsOn = await readFilledColumns(table, ids, days);
  const withId = (name: string): DaySet => setOf(daysOf(days).filter((day) => idsOn(day).includes(name)));
  const parts = ids.map((name) => `if(${onDays(dayColumn, withId(name))}, toString(${identifier(name)}), NULL)`);
  return `toString(tuple(${[`toDate(${identifier(dayColumn)})`, ...parts].join(", ")}))`;
}

/**
 * SQL that fills the table `into` with the staged rows, each with the stored value of every kept column that had one
 * value for the row's key. `undefined` if that would change no row.
 */
async function keepingSql(
  table: DatedTable,
  kept: Kept,
  { staging, days, filled, measures }: Replacement,
): Promise<((into: string) => string) | undefined> {
  const { warehouse, dayColumn } = table;
  const isFilled = (name: string): boolean => filled.includes(name);
  const columns = kept.columns.filter(isFilled);
  if (days.length === 0 || columns.length === 0) return undefined;
  const key = await keySql(table, kept.key.filter(isFilled), days);
  const each = (sql: (name: string, n: number) => string): string[] => columns.map(sql);
  const byKey = (name: string, values: string[]): string =>
    `(SELECT ${key} AS _key, ${values.join(", ")} FROM ${qualified(warehouse, name)} WHERE ${onDays(dayColumn, days)} GROUP BY _key)`;
  const stagedWith = (values: string): string =>
    `(SELECT *, ${key} AS _key FROM ${qualified(warehouse, staging)}) AS staged ANY LEFT JOIN ${values} AS stored USING _key`;

  const onlyValues = each((name, n) => `if(${hasOneValue(name)}, min(${text(name)}), NULL) AS _only_${n}`);
  const differs = each((name, n) => `ifNull(_only_${n} != ${text(name)}, 0)`).join(" OR ");
  const probe = `SELECT 1 FROM ${stagedWith(byKey(table.name, onlyValues))} WHERE ${differs} LIMIT 1`;
  if ((await warehouse.query(probe)).length === 0) return undefined;

  // If a key now has more rows and more traffic, the stored rows were only a part of it, as after a short answer. Their
  // one value then says nothing about the rest, unless today's rows have one value too.
  const counts = measures.flatMap(({ column, tolerance }) => (column && tolerance === "exact" ? column : []));
  const traffic = `sum(${counts.map((name) => `toFloat64OrZero(${text(name)})`).join(" + ") || "1"})`;
  const before = byKey(table.name, [...onlyValues, "count() AS _rows", `${traffic} AS _traffic`]);
  const isOne = each((name, n) => `${hasOneValue(name)} AS _is_one_${n}`);
  const now = byKey(staging, [...isOne, "count() AS _rows_now", `${traffic} AS _traffic_now`]);
  const keptValues = each(
    (_, n) => `if(_is_one_${n} OR _rows_now <= _rows OR _traffic_now <= _traffic, _only_${n}, NULL) AS _kept_${n}`,
  );
  const joined = stagedWith(
    `(SELECT _key, ${keptValues.join(", ")} FROM ${before} AS old_rows ANY LEFT JOIN ${now} AS new_rows USING _key)`,
  );

  const names = table.columns.filter(({ computed }) => !computed).map(({ name }) => name);
  const values = names.map((name) =>
    columns.includes(name) ? `ifNull(_kept_${columns.indexOf(name)}, ${text(name)})` : identifier(name),
  );
  return (into) =>
    `INSERT INTO ${qualified(warehouse, into)} (${identifiers(names)}) SELECT ${values.join(", ")} FROM ${joined}`;
}

/** Gives the staging table to publish from: the batch's own, or a copy with the stored values that takes its place. */
export async function stageKeptColumns(
  table: DatedTable,
  batch: { begin: Begin; table: StoredTable; staging: string; columns: readonly string[] },
  plans: readonly DayPlan[],
  tableDays: TableDays,
): Promise<string> {
  const { warehouse } = table;
  const { begin, staging, columns: filled } = batch;
  const { kept } = begin.layout;
  if (!kept) return staging;
  const days = daysThatKeep(plans, tableDays, kept);
  const fill = await keepingSql(table, kept, { staging, days, filled, measures: begin.measures ?? [] });
  if (!fill) return staging;
  const copy = stagingName(table.name);
  try {
    await createStaging(warehouse, copy, batch.table, []);
    await warehouse.run(fill(copy));
    await dropTable(warehouse, staging);
    return copy;
  } catch (error) {
    // The first error is the one to report, and the next run drops what is left.
    await dropTable(warehouse, copy).catch(() => {});
    throw error;
  }
}
