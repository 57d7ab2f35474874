// The journal is two tables in each database: `_romi_loads` says what was published, and `_romi_checks` what later
// checks found. Columns are only ever added, and each has a default that is right for older rows.
import pLimit from "p-limit";
import type { Day } from "#shared/days/calendar";
import type { Cursor } from "#shared/days/cursor";
import type { Figures } from "#shared/tables/totals";
import { storedColumns } from "../tables/stored-table.ts";
import { type Database, engineIn, everywhere, identifier, literal, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import type { Entry, Finding, NotedEntry } from "./entries.ts";

export const LOADS = "_romi_loads";
export const CHECKS = "_romi_checks";

const FIGURES = "Map(String, Float64)";
const FINDING = { finding: "LowCardinality(String)", held: "LowCardinality(String)", due_on: "Nullable(Date)" };
const COLUMNS = {
  [LOADS]: {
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
    path_rows: "Array(UInt64)",
    mode: "LowCardinality(String)",
    columns: "Array(String)",
    money_factor: "Nullable(Float64)",
    kept_settings: "String",
    totals: FIGURES,
    sums_before: FIGURES,
    sums_read: FIGURES,
    tries: "UInt16",
    repeated: "Bool",
    ...FINDING,
  },
  [CHECKS]: {
    table: "String",
    entry: "UInt64",
    // NULL in the row that each run writes for the table as a whole.
    day: "Nullable(Date)",
    // The day's latest entry in `_romi_loads`. A later one outdates this finding.
    load_entry: "UInt64",
    ...FINDING,
    totals: FIGURES,
    // For a day that was stored without totals: those that it was later found to hold.
    adopted_totals: FIGURES,
    money_factor: "Nullable(Float64)",
    run_id: "Int32",
    checked_at: "DateTime('UTC')",
    cursor: "String",
  },
};

type JournalTable = keyof typeof COLUMNS;

/** SQL that can follow FROM, for each of the two tables. */
export type Journal = Record<JournalTable, string>;

/** The databases whose journal is known to have all columns. */
const complete = new WeakSet<Warehouse>();
/** Tables are read side by side, and only the first needs to ask. */
const inTurn = pLimit(1);

const definition = ([name, type]: [string, string]): string => `${identifier(name)} ${type}`;

export function createJournalTable(database: Database, table: JournalTable): string {
  return (
    `CREATE TABLE IF NOT EXISTS ${everywhere(database, table)} (${Object.entries(COLUMNS[table]).map(definition).join(", ")}) ` +
    `ENGINE = ${engineIn(database, "MergeTree")} ORDER BY (\`table\`, entry)`
  );
}

async function lackingColumns(
  warehouse: Warehouse,
  table: JournalTable,
): Promise<{ exists: boolean; lacking: [string, string][] }> {
  if (complete.has(warehouse)) return { exists: true, lacking: [] };
  const stored = (await storedColumns(warehouse, table)).map(({ name }) => name);
  return {
    exists: stored.length > 0,
    lacking: Object.entries(COLUMNS[table]).filter(([name]) => !stored.includes(name)),
  };
}

/** Creates the journal or adds the columns that it lacks, and gives the number of a new run. */
export async function openJournal(warehouse: Warehouse): Promise<number> {
  for (const table of [LOADS, CHECKS] as const) {
    const { exists, lacking } = await lackingColumns(warehouse, table);
    const additions = lacking.map((column) => `ADD COLUMN IF NOT EXISTS ${definition(column)}`);
    if (!exists) await warehouse.run(createJournalTable(warehouse, table));
    else if (additions.length > 0)
      await warehouse.run(`ALTER TABLE ${qualified(warehouse, table)} ${additions.join(", ")}`);
  }
  complete.add(warehouse);
  const [row] = await warehouse.query<{ last: number }>(
    `SELECT max(run_id) AS last FROM ${qualified(warehouse, LOADS)}`,
  );
  return (row?.last ?? 0) + 1;
}

/** The journal for a reader, who changes nothing: a table or a column that is not there yet reads as empty. */
export function readableJournal(warehouse: Warehouse): Promise<Journal> {
  return inTurn(describeJournal, warehouse);
}

async function describeJournal(warehouse: Warehouse): Promise<Journal> {
  async function sourceOf(table: JournalTable): Promise<string> {
    const { exists, lacking } = await lackingColumns(warehouse, table);
    if (lacking.length === 0) return qualified(warehouse, table);
    const defaults = lacking
      .map(
        ([name, type]) =>
          `defaultValueOfTypeName(${literal(type.replace("LowCardinality(String)", "String"))}) AS ${identifier(name)}`,
      )
      .join(", ");
    return exists ? `(SELECT *, ${defaults} FROM ${qualified(warehouse, table)})` : `(SELECT ${defaults} LIMIT 0)`;
  }
  const journal = { [LOADS]: await sourceOf(LOADS), [CHECKS]: await sourceOf(CHECKS) };
  if (Object.values(journal).every((source) => !source.startsWith("("))) complete.add(warehouse);
  return journal;
}

/** FROM and WHERE for one table's rows in a part of the journal. */
export function entriesOf(source: string, table: string): string {
  return `${source} WHERE \`table\` = ${literal(table)}`;
}

/** What the rows of one write have in common. */
export interface EntryContext {
  table: string;
  runId: number;
  now: number;
  cursor: Cursor;
}

/** Numbers the rows and inserts them. Answers with the first number. */
async function append(
  warehouse: Warehouse,
  into: JournalTable,
  { table, runId }: EntryContext,
  rows: readonly object[],
): Promise<number> {
  const [row] = await warehouse.query<{ last: string }>(
    `SELECT max(entry) AS last FROM ${entriesOf(qualified(warehouse, into), table)}`,
  );
  const first = Number(row?.last) + 1;
  const lines = rows.map((each, n) => JSON.stringify({ ...each, table, run_id: runId, entry: first + n }));
  await warehouse.insert(into, Object.keys(COLUMNS[into]), Buffer.from(lines.join("\n")));
  return first;
}

function findingColumns(finding: Finding | undefined): object {
  return { finding: finding?.kind, held: finding?.held, due_on: finding?.dueOn };
}

/** The columns by which a batch's rows are told apart, and all that it fills. */
export interface BatchColumns {
  day_column: string | undefined;
  path_column: string | undefined;
  columns: readonly string[];
}

export async function writeEntries(
  warehouse: Warehouse,
  context: EntryContext,
  columns: BatchColumns,
  entries: readonly Entry[],
): Promise<NotedEntry[]> {
  if (entries.length === 0) return [];
  const { now, cursor } = context;
  const common = {
    ...columns,
    loaded_at: Math.floor(now / 1000),
    window_start: cursor.window_start,
    expected_from: cursor.expected?.[0],
    expected_to: cursor.expected?.[1],
  };
  const rows = entries.map((entry) => ({ ...common, ...entry, ...findingColumns(entry.finding) }));
  const first = await append(warehouse, LOADS, context, rows);
  return entries.map((entry, n) => ({ ...entry, entry: first + n, at: now }));
}

export interface DayFinding {
  day: Day;
  loadEntry: number;
  finding: Finding;
  adopted: Figures | undefined;
}

/** Notes the end of a table's run: its new findings, whether it had totals, and its cursor, which `romi status` reads. */
export async function writeRunEnd(
  warehouse: Warehouse,
  context: EntryContext,
  hadTotals: boolean,
  findings: readonly DayFinding[],
): Promise<void> {
  const checked_at = Math.floor(context.now / 1000);
  const { memo: _, paths: __, ...cursor } = context.cursor;
  await append(warehouse, CHECKS, context, [
    ...findings.map(({ day, loadEntry, finding, adopted }) => ({
      day,
      load_entry: loadEntry,
      ...findingColumns(finding),
      totals: finding.totals,
      adopted_totals: adopted,
      money_factor: finding.moneyFactor,
      checked_at,
    })),
    { finding: hadTotals ? "checked" : "not_checked", checked_at, cursor: JSON.stringify(cursor) },
  ]);
}
