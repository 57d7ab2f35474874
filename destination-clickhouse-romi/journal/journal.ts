import type { Day } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { tableExists } from "../tables/stored-table.ts";
import { type Database, engineIn, everywhere, literal, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";

export const JOURNAL = "_romi_loads";

/**
 * Of a day: "replaced" by new rows, "kept" as it was, "empty" before and after, "cleared" of its rows, "begun" to be
 * published, or "failed" in that. Of the whole table: a "snapshot" took its database, or a reload "emptied" it.
 */
export type Outcome = "replaced" | "kept" | "empty" | "cleared" | "begun" | "failed" | "snapshot" | "emptied";

/** After these the day may hold its old rows, its new ones, or a part or a mix of them. */
export const UNFINISHED: readonly Outcome[] = ["begun", "failed"];

export interface Entry {
  day?: Day | undefined;
  outcome: Outcome;
  rows_before: number;
  rows_after: number;
  settled: boolean;
  /** The paths that the entry stands for, and those of them that have no rows. */
  paths?: readonly string[] | undefined;
  empty_paths?: readonly string[] | undefined;
  reload_id?: string | undefined;
}

/** What the entries of one commit have in common. */
interface EntryContext {
  table: string;
  runId: number;
  now: number;
  dayColumn: string | undefined;
  pathColumn: string | undefined;
  windowStart: Day | undefined;
  expected: DayRange | undefined;
}

const COLUMNS = {
  table: "String",
  // Orders a table's entries, which their times can't: clocks differ, and one second may see a day twice.
  entry: "UInt64",
  day: "Nullable(Date)",
  outcome: "LowCardinality(String)",
  rows_before: "UInt64",
  rows_after: "UInt64",
  settled: "Bool",
  run_id: "Int32",
  loaded_at: "DateTime('UTC')",
  day_column: "LowCardinality(String)",
  path_column: "LowCardinality(String)",
  window_start: "Nullable(Date)",
  expected_from: "Nullable(Date)",
  expected_to: "Nullable(Date)",
  paths: "Array(String)",
  empty_paths: "Array(String)",
  reload_id: "String",
};

export function createJournal(database: Database): string {
  const columns = Object.entries(COLUMNS).map(([name, type]) => `\`${name}\` ${type}`);
  return (
    `CREATE TABLE IF NOT EXISTS ${everywhere(database, JOURNAL)} (${columns.join(", ")}) ` +
    `ENGINE = ${engineIn(database, "MergeTree")} ORDER BY (\`table\`, entry)`
  );
}

/** FROM and WHERE for a table's entries. */
export function entriesOf(database: Database, table: string): string {
  return `${qualified(database, JOURNAL)} WHERE \`table\` = ${literal(table)}`;
}

/** Creates the journal if it is missing, and gives the number of a new run. */
export async function openJournal(warehouse: Warehouse): Promise<number> {
  if (!(await tableExists(warehouse, JOURNAL))) await warehouse.run(createJournal(warehouse));
  const [row] = await warehouse.query<{ last: number }>(
    `SELECT max(run_id) AS last FROM ${qualified(warehouse, JOURNAL)}`,
  );
  return (row?.last ?? 0) + 1;
}

export async function writeEntries(
  warehouse: Warehouse,
  context: EntryContext,
  entries: readonly Entry[],
): Promise<void> {
  if (entries.length === 0) return;
  const { table, expected } = context;
  const [row] = await warehouse.query<{ last: string }>(
    `SELECT max(entry) AS last FROM ${entriesOf(warehouse, table)}`,
  );
  const common = {
    table,
    run_id: context.runId,
    loaded_at: Math.floor(context.now / 1000),
    day_column: context.dayColumn,
    path_column: context.pathColumn,
    window_start: context.windowStart,
    expected_from: expected?.[0],
    expected_to: expected?.[1],
  };
  const lines = entries.map((entry, n) => JSON.stringify({ ...common, ...entry, entry: Number(row?.last) + 1 + n }));
  await warehouse.insert(JOURNAL, Object.keys(COLUMNS), Buffer.from(lines.join("\n")));
}
