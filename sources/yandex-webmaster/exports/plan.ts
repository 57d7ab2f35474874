import type { Day } from "#shared/days/calendar";
import { MAX_BATCH_DAYS } from "#shared/days/due";
import { countDays, type DaySet, daysOf, has, setOf, union } from "#shared/days/ranges";

const MAX_PATHS_PLUS_DAYS = 100;

/** Each of these paths on each of these days. One path on one day costs one unit. */
export interface Order {
  paths: string[];
  days: DaySet;
}

export type Wanted = ReadonlyMap<string, DaySet>;

export function unitsOf(wanted: Wanted): number {
  return Array.from(wanted.values()).reduce((sum, days) => sum + countDays(days), 0);
}

/**
 * The next order, given that `units` are to be spent on the newest wanted days. Its paths are those that the newest
 * day wants. An older day joins it if that day wants all of those paths too, and the units reach that far back.
 */
export function nextOrder(wanted: Wanted, units: number): Order | undefined {
  let paths: string[] = [];
  const days: Day[] = [];
  let left = units;
  for (const day of daysOf(union(...wanted.values())).reverse()) {
    if (left <= 0 || days.length === MAX_BATCH_DAYS) break;
    const ofDay = Array.from(wanted.keys())
      .filter((path) => has(wanted.get(path) ?? [], day))
      .slice(0, left);
    left -= ofDay.length;
    if (days.length === 0) paths = ofDay;
    if (paths.every((path) => ofDay.includes(path))) days.push(day);
  }
  if (days.length === 0) return undefined;
  return { paths: paths.slice(0, MAX_PATHS_PLUS_DAYS - days.length), days: setOf(days) };
}
