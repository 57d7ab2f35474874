import type { Day } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { storedColumns, tableExists } from "../tables/stored-table.ts";
import { identifier, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { entriesOf, JOURNAL, type Outcome, UNFINISHED } from "./journal.ts";
import { currentEntries, ENTRY_ORDER } from "./read-history.ts";

interface TableDay {
  day: Day;
  /** In the table now. */
  rows: number;
  /** The day's latest journal entry. A day that someone else loaded has none. */
  entry?: { empty: boolean; settled: boolean };
  /** Its last swap did not end well, and it has neither the rows from before that nor those from after it. */
  torn?: boolean;
}

interface TableDays {
  exists: boolean;
  rows: number;
  /** Oldest first. A snapshot has none. */
  days: TableDay[];
  /** The days that the table should hold, as of its last load. */
  expected?: DayRange | undefined;
  lastLoad?: { runId: number; at: number } | undefined;
}

/** The tables that the journal knows, whoever ran the destination. */
export async function loadedTables(warehouse: Warehouse): Promise<string[]> {
  if (!(await tableExists(warehouse, JOURNAL))) return [];
  const sql = `SELECT DISTINCT \`table\` AS name FROM ${qualified(warehouse, JOURNAL)} ORDER BY name`;
  return (await warehouse.query<{ name: string }>(sql)).map(({ name }) => name);
}

interface LastEntry {
  day_column: string;
  expected_from: Day | null;
  expected_to: Day | null;
  run_id: number;
  seconds: number;
}

async function lastEntry(warehouse: Warehouse, table: string): Promise<LastEntry | undefined> {
  if (!(await tableExists(warehouse, JOURNAL))) return undefined;
  const [last] = await warehouse.query<LastEntry>(`
    SELECT day_column, expected_from, expected_to, run_id, toUnixTimestamp(loaded_at) AS seconds
    FROM ${entriesOf(warehouse, table)} ORDER BY entry DESC LIMIT 1`);
  return last;
}

/** A table's days beside its journal. `dayColumn` is needed only for a table that we have never loaded. */
export async function readTableDays(warehouse: Warehouse, table: string, dayColumn?: string): Promise<TableDays> {
  const last = await lastEntry(warehouse, table);
  const columns = await storedColumns(warehouse, table);
  const column = columns.find(({ name }) => name === (dayColumn ?? last?.day_column));
  const counts =
    columns.length === 0
      ? []
      : await warehouse.query<{ _day: Day | null; _rows: string }>(`
          SELECT ${column ? `toDate(${identifier(column.name)})` : "NULL"} AS _day, count() AS _rows
          FROM ${qualified(warehouse, table)} GROUP BY _day`);
  const entries = last
    ? await warehouse.query<{ day: Day; latest: [Outcome, boolean, string, string, number] }>(`
        SELECT day, argMax((outcome, settled, rows_before, rows_after, empty(paths)), ${ENTRY_ORDER}) AS latest
        FROM ${currentEntries(warehouse, table)} AND day IS NOT NULL GROUP BY day`)
    : [];

  const days = new Map<Day, TableDay>();
  for (const { _day: day, _rows } of counts) if (day) days.set(day, { day, rows: Number(_rows) });
  for (const { day, latest } of entries) {
    const [outcome, settled, before, after, ofWholeDay] = latest;
    const rows = days.get(day)?.rows ?? 0;
    const unfinished = UNFINISHED.includes(outcome);
    const isOdd = Boolean(ofWholeDay) && rows !== Number(before) && rows !== Number(after);
    const entry = { empty: Number(after) === 0 && !unfinished, settled };
    days.set(day, { day, rows, entry, torn: unfinished && isOdd });
  }
  return {
    exists: columns.length > 0,
    rows: counts.reduce((sum, { _rows }) => sum + Number(_rows), 0),
    days: Array.from(days.values()).sort((a, b) => (a.day < b.day ? -1 : 1)),
    expected: last?.expected_from && last.expected_to ? [last.expected_from, last.expected_to] : undefined,
    lastLoad: last && { runId: last.run_id, at: last.seconds * 1000 },
  };
}
