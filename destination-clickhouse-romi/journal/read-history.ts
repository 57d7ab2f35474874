import type { Day } from "#shared/days/calendar";
import { pathId } from "#shared/days/cursor";
import { type DayRange, type DaySet, union } from "#shared/days/ranges";
import { describeTable, type StoredTable } from "../tables/stored-table.ts";
import { type Database, identifier, literals, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { type History, NO_DAYS, type Standing } from "./history.ts";
import { entriesOf, UNFINISHED } from "./journal.ts";

/** Of two writers' entries with one number, the unsettled one counts as the later. */
export const ENTRY_ORDER = "(entry, NOT settled)";

/** FROM and WHERE for the entries that still say something about a table: those since it was last emptied. */
export function currentEntries(database: Database, table: string): string {
  const entries = entriesOf(database, table);
  return `${entries} AND entry > (SELECT max(entry) FROM ${entries} AND outcome = 'emptied')`;
}

/** SQL for the days of a group that meet a condition, as ranges: a hundred paths may have years of days each. */
function ranges(condition: string): string {
  const days = `arraySort(groupArrayIf(assumeNotNull(day), ${condition}))`;
  const runs = `arraySplit((each, step) -> step != 1, ${days}, arrayDifference(arrayMap(each -> toInt32(each), ${days})))`;
  return `arrayMap(run -> [run[1], run[-1]], ${runs})`;
}

type ByPath<Key extends string> = { path: string | null } & Record<Key, DayRange[]>;

/** A whole day has the path NULL. */
function notedDays(warehouse: Warehouse, table: string): Promise<ByPath<"final" | "changing" | "bare">[]> {
  return warehouse.query(`
    SELECT path, ${ranges("is_final")} AS final, ${ranges("NOT is_final")} AS changing, ${ranges("is_bare")} AS bare
    FROM (
      SELECT day, arrayJoin(if(empty(paths), [NULL], paths)) AS path, argMax(settled, ${ENTRY_ORDER}) AS is_final,
        argMax(outcome NOT IN (${literals(UNFINISHED)}) AND if(path IS NULL, rows_after = 0, has(empty_paths, path)), ${ENTRY_ORDER}) AS is_bare
      FROM ${currentEntries(warehouse, table)} AND day IS NOT NULL GROUP BY day, path
    ) GROUP BY path`);
}

async function heldDays(
  warehouse: Warehouse,
  table: StoredTable | undefined,
  dayColumn: string | undefined,
  pathColumn: string | undefined,
): Promise<ByPath<"held">[]> {
  const has = (column: string): boolean => table?.columns.some(({ name }) => name === column) ?? false;
  if (!table || !dayColumn || !has(dayColumn) || (pathColumn && !has(pathColumn))) return [];
  const keys = `toDate(${identifier(dayColumn)}) AS _day, ${pathColumn ? identifier(pathColumn) : "NULL"} AS _path`;
  return warehouse.query(`
    SELECT path, ${ranges("day IS NOT NULL")} AS held
    FROM (SELECT _day AS day, _path AS path FROM (SELECT DISTINCT ${keys} FROM ${qualified(warehouse, table.name)}))
    GROUP BY path`);
}

/** Reads how a table's days stand. It may be missing, but the journal must exist. */
export async function readHistory(warehouse: Warehouse, name: string, dayColumn: string | undefined): Promise<History> {
  const table = await describeTable(warehouse, name);
  const [facts] = await warehouse.query<{ windowStart: Day | null; emptiedBy: string[]; pathColumn: string }>(`
    SELECT (SELECT min(window_start) FROM ${currentEntries(warehouse, name)}) AS windowStart,
      groupArrayIf(reload_id, outcome = 'emptied') AS emptiedBy, argMaxIf(path_column, entry, path_column != '') AS pathColumn
    FROM ${entriesOf(warehouse, name)}`);
  const standings = new Map<string | null, Standing>();
  for (const { path, final, changing, bare } of await notedDays(warehouse, name)) {
    standings.set(path, { present: bare, settled: final, unsettled: changing });
  }
  for (const { path, held } of await heldDays(warehouse, table, dayColumn, facts?.pathColumn || undefined)) {
    const standing = standings.get(path) ?? NO_DAYS;
    const present: DaySet = union(standing.present, held);
    standings.set(path, { ...standing, present });
  }
  return {
    whole: standings.get(null) ?? NO_DAYS,
    paths: new Map(
      Array.from(standings).flatMap(([path, standing]) => (path === null ? [] : [[pathId(path), standing]])),
    ),
    windowStart: facts?.windowStart ?? undefined,
    emptiedBy: facts?.emptiedBy ?? [],
    expires: table?.expires ?? false,
  };
}
