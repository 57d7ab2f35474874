import type { Day } from "./calendar.ts";
import type { Cursor } from "./cursor.ts";
import { expectedDays } from "./due.ts";
import { type DaySet, daysOf, intersect, setOf, union } from "./ranges.ts";

/** Yandex can restate a whole year at once. A run reads no more of the differing days than this. */
export const MENDED_PER_RUN = 31;

/** The settled days that a run on `today` reads again: all that are missing, and up to `limit` that differ. */
export function daysToMend(
  cursor: Cursor,
  today: Day,
  limit: number = MENDED_PER_RUN,
): { missing: DaySet; differing: DaySet } {
  const mendable = cursor.check_days === 0 ? [] : intersect(expectedDays(cursor), cursor.settled);
  const ready = (cursor.mend ?? []).filter(({ from = today }) => from <= today);
  const daysIn = (missing: boolean): DaySet[] =>
    ready.filter((entry) => Boolean(entry.missing) === missing).map(({ days }) => intersect(days, mendable));
  return { missing: union(...daysIn(true)), differing: setOf(daysIn(false).flatMap(daysOf).slice(0, limit)) };
}
