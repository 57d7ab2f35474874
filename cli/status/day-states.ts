import { addDays, type Day, daysBetween, later, yesterday } from "#shared/days/calendar";
import { HOUR } from "#shared/days/clock";
import type { Cursor } from "#shared/days/cursor";
import { type DayRange, type DaySet, intersect, setOf, span, subtract, union, upTo } from "#shared/days/ranges";

export const DAY_STATES = ["loaded", "changing", "empty", "waiting", "missing"] as const;
export type DayState = (typeof DAY_STATES)[number];
export type DayStates = Record<DayState, DaySet>;

export interface TableFacts {
  /** The days that have rows now. */
  present: DaySet;
  /** The days that a swap has left in part or doubled. They count as missing. */
  torn: DaySet;
  /** The journal's last word on each day. */
  journal: { day: Day; empty: boolean; settled: boolean }[];
  /** Only `romi sync` saves one. Airbyte keeps its own. */
  cursor: Cursor | undefined;
  /** The days that the table should hold, as of the last run that reached Yandex. */
  expected: DayRange | undefined;
  startDate: Day | undefined;
  /** How many days a first run loads. */
  windowDays: number;
  /** By how many days Yandex may be behind yesterday. */
  lagDays: number;
  /** Its days can't be fetched later, so none is ever missing. */
  isDiary: boolean;
  /** ClickHouse removes its old days on purpose. */
  expires: boolean;
  paused: boolean;
  lastRun: { at: number; endedWell: boolean } | undefined;
}

/** Daily runs are in the morning, so yesterday is overdue from noon in Moscow. */
const GRACE_MS = 12 * HOUR;
/** What a daily run has left to the next one is on its way for this long. */
const NEXT_RUN_MS = 24 * HOUR + GRACE_MS;

function lagOf({ expected, lastRun, lagDays }: TableFacts): number {
  const seen = expected && lastRun?.endedWell ? daysBetween(expected[1], yesterday(lastRun.at)) : 0;
  // A source that never lags is still a day behind for a counter west of Moscow, whose yesterday ends later.
  return Math.max(lagDays, lagDays > 0 ? seen : Math.min(seen, 1));
}

/** The days that the table should hold by now. */
function wantedDays(facts: TableFacts, now: number): DaySet {
  const { cursor, expected, present, journal, startDate, lagDays, lastRun } = facts;
  // Webmaster had nothing for this table: the site has no traffic yet, or no important pages.
  if (lagDays > 0 && cursor && !expected && lastRun?.endedWell) return [];
  // Imported history may have gaps that nobody means to fill, so the journal's first day counts before the table's.
  const journalStart = setOf(journal.map(({ day }) => day))[0]?.[0];
  const newest = later(addDays(yesterday(now), -lagOf(facts)), expected?.[1] ?? "");
  const known = expected?.[0] ?? startDate ?? journalStart ?? present[0]?.[0] ?? addDays(newest, 1 - facts.windowDays);
  const first = facts.expires ? later(known, present[0]?.[0] ?? known) : known;
  return facts.isDiary ? [] : subtract(span(first, newest), cursor?.unserved ?? []);
}

/** Sorts a table's days into the states that `status` draws. */
export function dayStates(facts: TableFacts, now: number): DayStates {
  const { cursor, expected, journal, lastRun } = facts;
  const torn = facts.expires || facts.isDiary ? [] : facts.torn;
  const present = subtract(facts.present, torn);
  const storedEmpty = setOf(journal.filter(({ empty }) => empty).map(({ day }) => day));
  const storedFull = setOf(journal.filter(({ empty }) => !empty).map(({ day }) => day));
  const unsettled = setOf(journal.filter(({ settled }) => !settled).map(({ day }) => day));
  const empty = subtract(storedEmpty, present);
  const changing = intersect(unsettled, present);

  const absent = subtract(wantedDays(facts, now), union(present, empty));
  const notYetDue = span(addDays(yesterday(now - GRACE_MS), 1 - lagOf(facts)), yesterday(now));
  const onItsWay = lastRun?.endedWell && now - lastRun.at < NEXT_RUN_MS && cursor && expected ? [expected] : [];
  const lostOrFailed = union(storedFull, cursor?.failed?.[0] ?? []);
  const waiting = facts.paused ? absent : subtract(intersect(absent, union(notYetDue, onItsWay)), lostOrFailed);
  return {
    loaded: subtract(present, changing),
    changing,
    empty,
    waiting: subtract(waiting, torn),
    missing: union(subtract(absent, waiting), torn),
  };
}

/** Days that Yandex has had for over 48 hours and the table still lacks. A new connection gets those hours too. */
export function lateDays(facts: TableFacts, now: number): DaySet {
  const then = yesterday(now - 48 * HOUR);
  if (facts.paused || !facts.cursor || facts.cursor.started > then) return [];
  const { waiting, missing } = dayStates(facts, now);
  return intersect(union(waiting, missing), upTo(addDays(then, -lagOf(facts))));
}
