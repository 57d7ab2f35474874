import { addDays, type Day, earlier } from "#shared/days/calendar";
import { type Cursor, pathId } from "#shared/days/cursor";
import { PATHS_REMEMBERED, pathEntries } from "#shared/days/outcome";
import { type DaySet, intersect, setOf, span, subtract, union } from "#shared/days/ranges";
import type { Entry } from "./journal.ts";

/** How the days of a table stand, or those of one of its paths. */
export interface Standing {
  /** Days with rows, and days that we stored empty. */
  present: DaySet;
  /** Days whose latest entry says so. */
  settled: DaySet;
  unsettled: DaySet;
}

/** What a table and its journal say. It is read once, and then follows what the run publishes. */
export interface History {
  whole: Standing;
  /** By `pathId`. */
  paths: ReadonlyMap<string, Standing>;
  /** The earliest since the table was last emptied. */
  windowStart: Day | undefined;
  /** The ids of the reloads that have emptied the table. */
  emptiedBy: readonly string[];
  /** The table has a TTL, so a day that it lacks may be gone on purpose. */
  expires: boolean;
}

export const NO_DAYS: Standing = { present: [], settled: [], unsettled: [] };

export function standingOf({ whole, paths }: History, path: string | undefined): Standing {
  return path === undefined ? whole : (paths.get(pathId(path)) ?? NO_DAYS);
}

/** The days on which some path is not final. For paths, that means that a swap did not end well. */
export function unfinishedPathDays({ paths }: History): DaySet {
  return union(...Array.from(paths.values(), ({ unsettled }) => unsettled));
}

function advanced(standing: Standing, entries: readonly Entry[]): Standing {
  const days = setOf(entries.flatMap(({ day }) => day ?? []));
  const settled = setOf(entries.flatMap(({ day, settled }) => (settled && day) || []));
  return {
    present: union(standing.present, days),
    settled: union(subtract(standing.settled, days), settled),
    unsettled: subtract(union(standing.unsettled, days), settled),
  };
}

/** The history once these days of one commit are published. */
export function afterEntries(history: History, entries: readonly Entry[]): History {
  const paths = entries[0]?.paths;
  if (!paths) return { ...history, whole: advanced(history.whole, entries) };
  const changed = paths.map((path) => [pathId(path), advanced(standingOf(history, path), entries)] as const);
  return { ...history, paths: new Map([...history.paths, ...changed]) };
}

export function afterEmptying(history: History, reloadId: string): History {
  const emptiedBy = [...history.emptiedBy, reloadId];
  return { ...history, whole: NO_DAYS, paths: new Map(), windowStart: undefined, emptiedBy };
}

/**
 * The table is the truth: days that it lacks, or that are not final in it, come out of the cursor. A cursor that
 * started afresh gets its old first day back, so that days missed around the loss are still due.
 */
export function truthfulCursor(cursor: Cursor, history: History): Cursor {
  const start = cursor.window_start;
  const first = start && !cursor.reload?.empties_table ? earlier(start, history.windowStart ?? start) : start;
  const forgotten = start && first ? span(first, addDays(start, -1)) : [];
  // A path's day that came back as settled would count as reloaded.
  const forgottenOfPaths = subtract(forgotten, cursor.reload?.left ?? []);
  const borneOut = (claimed: DaySet, restorable: DaySet, { present, settled, unsettled }: Standing): DaySet => {
    const days = union(claimed, intersect(restorable, settled));
    return subtract(history.expires ? days : intersect(days, present), unsettled);
  };

  const claims = new Map(cursor.paths?.flatMap(({ ids, settled }) => ids.map((id) => [id, settled] as const)));
  const lost = forgotten.length > 0 ? [...history.paths.keys()].filter((id) => !claims.has(id)) : [];
  const paths = [...lost, ...claims.keys()]
    .slice(-PATHS_REMEMBERED)
    .map((id) => [id, borneOut(claims.get(id) ?? [], forgottenOfPaths, history.paths.get(id) ?? NO_DAYS)] as const);
  return {
    ...cursor,
    window_start: first,
    settled: borneOut(cursor.settled, forgotten, history.whole),
    paths: paths.length > 0 ? pathEntries(paths) : cursor.paths,
  };
}
