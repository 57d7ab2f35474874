// Reads from a table what the check compares.
import type { Day } from "#shared/days/calendar";
import type { DaySet } from "#shared/days/ranges";
import type { Figures, Measure } from "#shared/tables/totals";
import type { StoredColumn } from "../tables/stored-table.ts";
import { plainType } from "../tables/type-fit.ts";
import { identifier, literal, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { moneyRowsKey, ROWS } from "./compare.ts";

/** A table or its staging table, which has the same columns. */
export interface DatedTable {
  warehouse: Warehouse;
  name: string;
  columns: readonly StoredColumn[];
  dayColumn: string;
}

/** SQL that is true for the rows of these days. */
export function onDays(dayColumn: string, days: DaySet): string {
  const ranges = days.map(
    ([from, to]) => `toDate(${identifier(dayColumn)}) BETWEEN ${literal(from)} AND ${literal(to)}`,
  );
  return `(${ranges.join(" OR ") || "0"})`;
}

/** One number for each day and expression. NULL and NaN are left out. */
async function aggregateByDay(
  { warehouse, name, dayColumn }: DatedTable,
  days: DaySet,
  expressions: [key: string, sql: string][],
): Promise<Map<Day, Figures>> {
  if (days.length === 0 || expressions.length === 0) return new Map();
  const rows = await warehouse.query<{ _day: Day; _values: (number | null)[] }>(`
    SELECT toDate(${identifier(dayColumn)}) AS _day, [${expressions.map(([, sql]) => `toFloat64(${sql})`).join(", ")}] AS _values
    FROM ${qualified(warehouse, name)} WHERE ${onDays(dayColumn, days)} GROUP BY _day`);
  const figuresOf = (values: (number | null)[]): Figures =>
    Object.fromEntries(expressions.flatMap(([key], n) => (typeof values[n] === "number" ? [[key, values[n]]] : [])));
  return new Map(rows.map(({ _day, _values }) => [_day, figuresOf(_values)]));
}

/** The sums of each of these days. A day without rows has zeros. A column that is NULL all day has no sum. */
export async function readSums(
  table: DatedTable,
  measures: readonly Measure[],
  days: DaySet,
): Promise<(day: Day) => Figures> {
  const expressions = measures.flatMap(({ name, aggregate, column, tolerance }): [string, string][] => {
    if (aggregate === "count") return [[name, "count()"]];
    const stored = table.columns.find((each) => each.name === column);
    if (!aggregate || !stored) return [];
    if (aggregate === "length") return [[name, `sum(length(${identifier(stored.name)}))`]];
    // NaN stands for an item that Yandex does not know.
    if (stored.type.startsWith("Array"))
      return [[name, `sum(arraySum(arrayFilter(_item -> isFinite(_item), ${identifier(stored.name)})))`]];
    // A table that someone else made may keep numbers as text.
    const value =
      plainType(stored.type) === "String" ? `toFloat64OrNull(${identifier(stored.name)})` : identifier(stored.name);
    const sum: [string, string] = [name, `sum(${value})`];
    return tolerance === "rounding" ? [sum, [moneyRowsKey(name), `countIf(${value} != 0)`]] : [sum];
  });
  expressions.push([ROWS, "count()"]);
  const sums = await aggregateByDay(table, days, expressions);
  return (day) => sums.get(day) ?? Object.fromEntries(expressions.map(([key]) => [key, 0]));
}

/** Which of the columns `names` hold a value on each of these days: anything but NULL, 0 or an empty text or array. */
export async function readFilledColumns(
  table: DatedTable,
  names: readonly string[],
  days: DaySet,
): Promise<(day: Day) => string[]> {
  const expressions = table.columns
    .filter(({ name }) => names.includes(name))
    .map(({ name, type }): [string, string] => {
      const blank = type.startsWith("Array") ? "[]" : `defaultValueOfTypeName(${literal(plainType(type))})`;
      return [name, `countIf(${identifier(name)} != ${blank})`];
    });
  const counts = await aggregateByDay(table, days, expressions);
  return (day) => Object.entries(counts.get(day) ?? {}).flatMap(([name, rows]) => (rows > 0 ? name : []));
}

/** The table's columns that a load of `filled` leaves blank. Those that ClickHouse or the destination fills don't count. */
export function unfilledColumns({ columns }: DatedTable, filled: readonly string[]): string[] {
  return columns.flatMap(({ name, computed, hasDefault }) =>
    computed || hasDefault || name.startsWith("rc_") || filled.includes(name) ? [] : name,
  );
}
