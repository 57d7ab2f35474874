import { addDays, type Day, daysBetween, earlier, later } from "./calendar.ts";
import { type Cursor, pathId } from "./cursor.ts";
import { chunksOf, countDays, type DayRange, type DaySet, intersect, span, subtract, union, upTo } from "./ranges.ts";
import { advanceReload } from "./reload.ts";

export const MAX_BATCH_DAYS = 31;

/** The days that Yandex serves now. */
export interface Served {
  oldest?: Day | undefined;
  newest: Day;
  /** Days between the two that it does not serve. They stay due, but nothing waits for them or calls them missing. */
  gaps?: DaySet;
}

export interface DayRule {
  startDate?: Day | undefined;
  lookbackDays: number;
  /** The length of the first run's window. */
  windowDays: number;
}

function wantedDays(cursor: Cursor, first: Day, last: Day): DaySet {
  const stored = union(cursor.settled, ...(cursor.paths ?? []).map((path) => path.settled));
  return union(subtract(union(span(first, last), cursor.refill ?? []), stored), cursor.reload?.left ?? []);
}

/** The oldest day that may be due, as far as that is known before Yandex is asked. */
export function firstWantedDay(cursor: Cursor, rule: DayRule, yesterday: Day): Day | undefined {
  return wantedDays(cursor, rule.startDate ?? cursor.window_start ?? yesterday, yesterday)[0]?.[0];
}

/**
 * A settled day within the look-back means that `lookback_days` was raised, or that an earlier run's clock was ahead.
 * Either way the whole look-back is read again, and no day after the newest stays settled.
 */
function stillSettled({ settled }: Cursor, rule: DayRule, newest: Day): DaySet {
  const last = lastSettlingDay(rule, newest);
  return (settled.at(-1)?.[1] ?? "") > last ? intersect(settled, upTo(addDays(last, -1))) : settled;
}

/** Sets the days that the table should hold, and gives up on those that Yandex no longer serves. */
export function planDays(cursor: Cursor, rule: DayRule, { oldest, newest, gaps = [] }: Served): Cursor {
  const usualStart = addDays(earlier(cursor.started, newest), 1 - rule.windowDays);
  const windowStart = cursor.window_start && cursor.window_start <= newest ? cursor.window_start : usualStart;
  const first = rule.startDate ?? windowStart;
  const gone = union(oldest ? upTo(addDays(oldest, -1)) : [], gaps);
  const unserved = intersect(union(cursor.unserved ?? [], wantedDays(cursor, first, newest)), gone);
  return {
    ...advanceReload(cursor, gone),
    window_start: windowStart,
    expected: span(later(first, oldest ?? first), newest)[0],
    refill: cursor.refill && intersect(subtract(cursor.refill, gone), upTo(newest)),
    settled: stillSettled(cursor, rule, newest),
    unserved: unserved.length > 0 ? unserved : undefined,
  };
}

/** The lag to expect from now on, given that Yandex's newest day was `newest` when yesterday was `yesterday`. */
export function lagOf(usualLag: number, newest: Day, yesterday: Day): number {
  const seen = Math.max(0, daysBetween(newest, yesterday));
  // A source that never lags is still a day behind for a counter west of Moscow, whose yesterday ends later.
  return usualLag > 0 ? Math.max(usualLag, seen) : Math.min(seen, 1);
}

/** The days that the table should hold. */
export function expectedDays({ expected, refill = [] }: Pick<Cursor, "expected" | "refill">): DaySet {
  return union(expected ? [expected] : [], refill);
}

function reloadingDays(cursor: Cursor, newest: Day): DaySet {
  return (cursor.reload?.left ?? []).flatMap(([from, to]) => span(from, earlier(to, newest)));
}

/** Each expected day that has not settled, and each day that a reload has yet to read. */
export function dueDays(cursor: Cursor, newest: Day): DaySet {
  return union(subtract(expectedDays(cursor), cursor.settled), reloadingDays(cursor, newest));
}

/** The same for one path. A reload has already unsettled its days for every path. */
export function dueDaysOfPath(cursor: Cursor, newest: Day, path: string): DaySet {
  const id = pathId(path);
  const settled = cursor.paths?.find(({ ids }) => ids.includes(id))?.settled ?? [];
  return subtract(union(expectedDays(cursor), reloadingDays(cursor, newest)), settled);
}

/** How many days up to `newest` are due. In a table of pages, a day counts once for each of these paths. */
export function backlogSize(cursor: Cursor, newest: Day, paths: readonly string[] | undefined): number {
  const due = paths?.map((path) => dueDaysOfPath(cursor, newest, path)) ?? [dueDays(cursor, newest)];
  return due.reduce((sum, days) => sum + countDays(intersect(days, upTo(newest))), 0);
}

/** The newest day that no longer changes, for an order placed when `newest` was the newest day. */
export function lastSettlingDay(rule: DayRule, newest: Day): Day {
  return addDays(newest, 1 - rule.lookbackDays);
}

/**
 * Groups days into orders, newest first. The recent days have an order of their own, or yesterday would wait
 * behind years of history. A day that has failed is ordered alone, so that it can't fail its neighbours again.
 */
export function ordersOf(days: DaySet, cursor: Cursor, rule: DayRule, newest: Day): DayRange[] {
  const failed = intersect(days, cursor.failed?.[0] ?? []);
  const sound = subtract(days, failed);
  const recent = span(addDays(newest, 1 - Math.max(rule.windowDays, rule.lookbackDays)), newest);
  return [
    ...chunksOf(failed, 1),
    ...chunksOf(intersect(sound, recent), MAX_BATCH_DAYS),
    ...chunksOf(subtract(sound, recent), MAX_BATCH_DAYS),
  ].sort(([a], [b]) => (a < b ? 1 : -1));
}
