import type { Day } from "#shared/days/calendar";
import { DAY, SECOND } from "#shared/days/clock";
import { cursorSchema, pathId } from "#shared/days/cursor";
import type { DayRange } from "#shared/days/ranges";
import type { Figures } from "#shared/tables/totals";
import { jsonIn } from "#shared/text/json";
import { describeTable, type StoredTable } from "../tables/stored-table.ts";
import { expiredDays } from "../tables/ttl.ts";
import { identifier, literals, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { type Finding, type NotedEntry, UNFINISHED } from "./entries.ts";
import { CHECKS, entriesOf, type Journal, LOADS, readableJournal } from "./journal.ts";
import { isUnfinished, type PageDays, storedDay, type TableDays } from "./table-days.ts";

/** Of two writers' entries with one number, the unsettled one counts as the later. */
const ENTRY_ORDER = "(entry, NOT settled)";

/** FROM and WHERE for the entries that still say something about a table: those since it was last emptied. */
function currentEntries(journal: Journal, table: string, emptiedAt?: number): string {
  const entries = entriesOf(journal[LOADS], table);
  // The subquery takes longer than the rest of a small statement, so only a view has it.
  return `${entries} AND entry > ${emptiedAt ?? `(SELECT max(entry) FROM ${entries} AND outcome = 'emptied')`}`;
}

/** The tables that the journal knows, whoever ran the destination. */
export async function loadedTables(warehouse: Warehouse): Promise<string[]> {
  const sql = `SELECT DISTINCT \`table\` AS name FROM ${(await readableJournal(warehouse))[LOADS]} ORDER BY name`;
  return (await warehouse.query<{ name: string }>(sql)).map(({ name }) => name);
}

/**
 * A SELECT for a view, with a row for each day that we stored: `day`, `rows` (as we counted them, so 0 for an empty day),
 * `whole` (false if a swap or the last check left it missing), `columns` (those that were filled; empty if unknown)
 * and `money_factor` (what the source multiplied its cost by; NULL if unknown).
 */
export async function journalDaysSql(warehouse: Warehouse, table: string): Promise<string> {
  const journal = await readableJournal(warehouse);
  const written = (column: string): string => `argMaxIf(${column}, ${ENTRY_ORDER}, outcome != 'kept')`;
  return `SELECT assumeNotNull(day) AS day, _rows AS rows, _columns AS columns, coalesce(_factor.1, _inferred) AS money_factor,
  _outcome NOT IN (${literals(UNFINISHED)}) AND if(ifNull(_checked, 0) >= _entry, _later, _found) NOT IN ('miscounted', 'empty') AS whole
FROM (
  SELECT day, ${written("rows_after")} AS _rows, ${written("columns")} AS _columns, ${written("outcome")} AS _outcome,
    ${written("tuple(money_factor)")} AS _factor, max(entry) AS _entry, argMax(finding, ${ENTRY_ORDER}) AS _found
  FROM ${currentEntries(journal, table)} AND day IS NOT NULL GROUP BY day HAVING _outcome != ''
) AS loads ANY LEFT JOIN (
  SELECT day, max(load_entry) AS _checked, argMax(finding, entry) AS _later, argMax(money_factor, entry) AS _inferred
  FROM ${entriesOf(journal[CHECKS], table)} AND day IS NOT NULL GROUP BY day
) AS checks USING day`;
}

interface FindingRow {
  day: Day;
  finding: Finding["kind"] | "";
  held: Finding["held"] | "";
  due_on: Day | null;
  totals: Figures;
}

const known = (figures: Figures): Figures | undefined => (Object.keys(figures).length > 0 ? figures : undefined);

function findingOf({ finding, held, due_on, totals }: Omit<FindingRow, "day">): Finding | undefined {
  return finding
    ? { kind: finding, held: held || undefined, dueOn: due_on ?? undefined, totals: known(totals) }
    : undefined;
}

type CheckRow = Omit<FindingRow, "day"> & { day: Day | null; load_entry: string; adopted_totals: Figures };

interface JournalFacts
  extends Pick<TableDays, "dayColumn" | "windowStart" | "emptiedBy" | "lastLoad" | "lastRun" | "checkedAt"> {
  pathColumn: string | undefined;
  /** FROM and WHERE for the table's current entries. */
  entries: string;
  /** The latest check of each day. */
  checks: CheckRow[];
}

async function readFacts(warehouse: Warehouse, journal: Journal, name: string): Promise<JournalFacts> {
  interface Loads extends Record<"from" | "to", Day | null> {
    day: string;
    path: string;
    emptied: string[];
    emptiedAt: string;
    /** Each window start, oldest first, and the last entry that has it. */
    starts: [days: string[], entries: string[]];
    loaded: number;
    filled: string[];
  }
  const [loads] = await warehouse.query<Loads>(`
    SELECT max(day_column) AS day, max(path_column) AS path, groupArrayIf(reload_id, outcome = 'emptied') AS emptied,
      maxIf(entry, outcome = 'emptied') AS emptiedAt, maxMap([ifNull(toString(window_start), '')], [entry]) AS starts,
      toUnixTimestamp(argMax(loaded_at, entry)) AS loaded, argMax(columns, entry) AS filled,
      argMax(expected_from, entry) AS \`from\`, argMax(expected_to, entry) AS \`to\`
    FROM ${entriesOf(journal[LOADS], name)}`);
  const checks = await warehouse.query<CheckRow & { at: number; cursor: string; hadTotals: number }>(`
    SELECT day, load_entry, finding, held, due_on, totals, adopted_totals, cursor, toUnixTimestamp(checked_at) AS at,
      finding = 'checked' AS hadTotals
    FROM ${entriesOf(journal[CHECKS], name)} ORDER BY entry DESC LIMIT 1 BY day, hadTotals`);
  const [run, checked] = [checks.find(({ day }) => !day), checks.find(({ hadTotals }) => hadTotals)];
  const emptiedAt = Number(loads?.emptiedAt ?? 0);
  const [starts = [], lastEntries = []] = loads?.starts ?? [];
  const expected: DayRange | undefined = loads?.from && loads.to ? [loads.from, loads.to] : undefined;
  return {
    dayColumn: loads?.day || undefined,
    pathColumn: loads?.path || undefined,
    windowStart: starts.find((start, n) => start && Number(lastEntries[n]) > emptiedAt),
    emptiedBy: loads?.emptied ?? [],
    lastLoad: loads?.loaded ? { at: loads.loaded * SECOND, expected, columns: loads.filled } : undefined,
    lastRun: run && { at: run.at * SECOND, cursor: cursorSchema.safeParse(jsonIn(run.cursor)).data },
    checkedAt: checked && checked.at * SECOND,
    entries: currentEntries(journal, name, emptiedAt),
    checks,
  };
}

/**
 * The row counts that a day may rightly have after these writes, newest first: that of the last one which ended, and
 * those of the unfinished ones since. If we never stored rows, then also the count of whatever was there before.
 */
function wholeCounts(writes: readonly NotedEntry[]): number[] {
  const ended = writes.find((entry) => !isUnfinished(entry));
  const since = ended ? writes.slice(0, writes.indexOf(ended)) : writes;
  return [...since.map(({ rows_after }) => rows_after), ended?.rows_after || (since.at(-1)?.rows_before ?? 0)];
}

/** Adds each day's latest entries and finding. */
async function addEntries(
  warehouse: Warehouse,
  { entries: current, checks }: Pick<JournalFacts, "entries" | "checks">,
  tableDays: TableDays,
  now: number,
): Promise<void> {
  type Row = FindingRow &
    Omit<NotedEntry, "finding" | "money_factor"> & { sums_read: Figures; money_factor: number | null };
  const entries = await warehouse.query<Row>(`
    SELECT day, outcome, settled, mode, totals, sums_read, money_factor, kept_settings, tries, repeated, finding, held, due_on,
      entry, rows_before, rows_after, toUnixTimestamp(loaded_at) AS at
    FROM ${current} AND day IS NOT NULL AND empty(paths)
    ORDER BY ${ENTRY_ORDER} DESC LIMIT 1 BY day, outcome = 'kept', if(outcome IN (${literals(UNFINISHED)}), toInt64(rows_after), -1)`);
  const writes = new Map<Day, NotedEntry[]>();
  // Entries come newest first, so their times should only fall. One that is ahead of a later entry, or of now, is from a
  // run whose clock was wrong. It took days that had not come for empty.
  let latestTrueTime = now;
  for (const row of entries) {
    const at = row.at * SECOND;
    if (at > latestTrueTime + DAY && row.outcome === "empty") continue;
    latestTrueTime = Math.min(latestTrueTime, at);
    const entry: NotedEntry = {
      ...row,
      at,
      entry: Number(row.entry),
      rows_before: Number(row.rows_before),
      rows_after: Number(row.rows_after),
      totals: known(row.totals),
      sums_read: known(row.sums_read),
      money_factor: row.money_factor ?? undefined,
      finding: findingOf(row),
    };
    const day = storedDay(tableDays, row.day);
    const last = day.last ?? entry;
    const written = [...(writes.get(row.day) ?? []), ...(row.outcome === "kept" ? [] : [entry])];
    writes.set(row.day, written);
    const countsBefore = isUnfinished(written[0]) ? wholeCounts(written) : undefined;
    tableDays.days.set(row.day, { ...day, last, finding: last.finding, written: written[0], countsBefore });
  }

  for (const row of checks) {
    const day = row.day && tableDays.days.get(row.day);
    if (day && Number(row.load_entry) >= (day.written?.entry ?? 0)) day.adopted = known(row.adopted_totals);
    if (day && Number(row.load_entry) >= (day.last?.entry ?? 0)) day.finding = findingOf(row);
  }
}

/** SQL for the days of a group that meet a condition, as ranges: a hundred pages may have years of days each. */
function ranges(condition: string): string {
  const days = `arraySort(groupArrayIf(_day, ${condition}))`;
  const runs = `arraySplit((each, step) -> step != 1, ${days}, arrayDifference(arrayMap(each -> toInt32(each), ${days})))`;
  return `arrayMap(run -> [run[1], run[-1]], ${runs})`;
}

/** `counts` selects `_day`, `_path` and `_rows` from the table, if that exists. */
async function readPages(
  warehouse: Warehouse,
  entries: string,
  counts: string | undefined,
): Promise<Map<string, PageDays>> {
  // -1 stands for a count that the entry lacks.
  const noted = `
    SELECT assumeNotNull(day) AS _day, _path, toUInt64(0) AS _rows, 1 AS _noted, argMax(settled, ${ENTRY_ORDER}) AS _settled,
      argMax(multiIf(outcome IN (${literals(UNFINISHED)}), -1, has(empty_paths, _path), 0, _count), ${ENTRY_ORDER}) AS _stored
    FROM (SELECT * FROM ${entries} AND day IS NOT NULL)
    ARRAY JOIN paths AS _path, arrayResize(CAST(path_rows, 'Array(Int64)'), length(paths), -1) AS _count GROUP BY _day, _path`;
  const held = counts ? `UNION ALL SELECT _day, _path, _rows, 0, false, toInt64(-1) FROM (${counts})` : "";
  const pages = await warehouse.query<PageDays & { _path: string }>(`
    SELECT _path, ${ranges("has_rows > 0 OR stored = 0")} AS present, ${ranges("is_settled")} AS settled,
      ${ranges("is_noted AND NOT is_settled")} AS unsettled, ${ranges("has_rows > 0 AND stored > 0 AND has_rows != stored")} AS miscounted
    FROM (
      SELECT _day, _path, toInt64(sum(_rows)) AS has_rows, max(_noted) AS is_noted, max(_settled) AS is_settled, max(_stored) AS stored
      FROM (${noted} ${held}) GROUP BY _day, _path
    ) GROUP BY _path`);
  return new Map(pages.map(({ _path, ...days }) => [pathId(_path), days]));
}

function hasColumn(table: StoredTable | undefined, name: string | undefined): name is string {
  return table?.columns.some((column) => column.name === name) ?? false;
}

/** Reads a table's days beside its journal. Either may be missing. `dayColumn` is for a table that we have never loaded. */
export async function readTableDays(
  warehouse: Warehouse,
  name: string,
  dayColumn: string | undefined,
  now: number,
): Promise<TableDays> {
  const { pathColumn, entries, checks, ...facts } = await readFacts(warehouse, await readableJournal(warehouse), name);
  const table = await describeTable(warehouse, name);
  const column = dayColumn ?? facts.dayColumn;
  const day = hasColumn(table, column) ? `toDate(${identifier(column)})` : undefined;
  const counts = table
    ? await warehouse.query<{ _day: Day | null; _rows: string }>(
        `SELECT ${day ?? "NULL"} AS _day, count() AS _rows FROM ${qualified(warehouse, name)} GROUP BY _day`,
      )
    : [];
  const tableDays: TableDays = {
    ...facts,
    table,
    dayColumn: column,
    rows: counts.reduce((sum, { _rows }) => sum + Number(_rows), 0),
    days: new Map(counts.flatMap(({ _day, _rows }) => (_day ? [[_day, { day: _day, rows: Number(_rows) }]] : []))),
    pages: new Map(),
    expired: table ? await expiredDays(warehouse, table) : [],
  };
  if (pathColumn) {
    const byPage =
      day && hasColumn(table, pathColumn)
        ? `SELECT assumeNotNull(${day}) AS _day, toString(ifNull(${identifier(pathColumn)}, '')) AS _path, count() AS _rows
          FROM ${qualified(warehouse, name)} GROUP BY _day, _path`
        : undefined;
    tableDays.pages = await readPages(warehouse, entries, byPage);
  } else if (column && (facts.lastLoad || facts.lastRun))
    await addEntries(warehouse, { entries, checks }, tableDays, now);
  return tableDays;
}
