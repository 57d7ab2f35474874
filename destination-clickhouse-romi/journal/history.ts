import { addDays, type Day, earlier } from "#shared/days/calendar";
import { type Cursor, pathId } from "#shared/days/cursor";
import { pathEntries } from "#shared/days/outcome";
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
  const borneOut = (days: DaySet, { present, unsettled }: Standing): DaySet =>
    subtract(history.expires ? days : intersect(days, present), unsettled);
  const paths =
    cursor.paths &&
    pathEntries(
      cursor.paths.flatMap(({ ids, settled }) =>
        ids.map((id) => [id, borneOut(settled, history.paths.get(id) ?? NO_DAYS)] as const),
      ),
    );
  const checked = { ...cursor, paths, settled: borneOut(cursor.settled, history.whole) };

  const { window_start: start } = cursor;
  if (!start || !history.windowStart || paths || history.paths.size > 0 || cursor.reload?.empties_table) return checked;
  const forgotten = intersect(span(history.windowStart, addDays(start, -1)), history.whole.settled);
  return {
    ...checked,
    window_start: earlier(start, history.windowStart),
    settled: union(checked.settled, borneOut(forgotten, history.whole)),
  };
}
