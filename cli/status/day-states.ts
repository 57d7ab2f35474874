// The one function that says what state a day is in. `sync`, `status`, `verify`, `report` and the notices all call it.
import {
  damagedDays,
  daysWhere,
  type Finding,
  isStoredEmpty,
  NO_PAGE_DAYS,
  type TableDays,
  wholePageDays,
} from "#destination/index";
import { addDays, type Day, earlier, later, today, yesterday } from "#shared/days/calendar";
import { HOUR } from "#shared/days/clock";
import type { Cursor } from "#shared/days/cursor";
import { type DayRange, type DaySet, intersect, span, subtract, union, upTo } from "#shared/days/ranges";

export const DAY_STATES = ["loaded", "changing", "empty", "waiting", "differing", "missing"] as const;
export type DayState = (typeof DAY_STATES)[number];

/**
 * A day that the table lacks is only waiting if the connection is "paused", if it is "not_due" yet, if Yandex is
 * preparing what was "ordered", or if it is in a "backlog" that shrank in the last run.
 */
export type WaitReason = "paused" | "not_due" | "ordered" | "backlog";

/** Each day is in one state at most. The other sets say more about some of them. */
export interface DayStates extends Record<DayState, DaySet> {
  waitingFor: Record<WaitReason, DaySet>;
  /** Differing or missing days that only a reload may replace. */
  held: Record<NonNullable<Finding["held"]>, DaySet>;
  /** Loaded days on which Yandex's own rows don't add up to its totals. */
  ownGaps: DaySet;
}

export interface TableFacts {
  stored: TableDays;
  /** From the last run, whoever ran it. */
  cursor: Cursor | undefined;
  /** The days that the table should hold, as of the last run that reached Yandex. */
  expected: DayRange | undefined;
  /** Further days that it should hold, such as the period of a reload that emptied it. */
  alsoExpected: DaySet;
  /** False if no run will add days: they can't be fetched later, or romi.yaml no longer has the connection. */
  wantsDays: boolean;
  startDate: Day | undefined;
  /** The first day that Yandex still serves, where that is known without a call. */
  oldestDay: Day | undefined;
  /** Where the table's first run began, by the journal. A cursor that was lost gets that back only for its next run. */
  windowStart: Day | undefined;
  /** How many days a first run loads. */
  windowDays: number;
  /** By how many days Yandex may be behind yesterday. */
  lagDays: number;
  /** False with `check_days: 0`. */
  isChecked: boolean;
  paused: boolean;
  lastRunAt: number | undefined;
}

/** Daily runs are in the morning, so yesterday is overdue from noon in Moscow. */
const GRACE_MS = 12 * HOUR;
/** By then a daily run should have come. A backlog that no run has shortened for this long is not catching up. */
export const NEXT_RUN_MS = 24 * HOUR + GRACE_MS;
/** No order's time limit is this long. A later end, like any time in the future, is from a run whose clock was ahead. */
const LONGEST_ORDER_MS = 4 * 24 * HOUR;

/** The days that the table should hold by now. */
function wantedDays(facts: TableFacts, now: number): DaySet {
  const { stored, cursor, expected, startDate } = facts;
  if (!facts.wantsDays) return [];
  // In an outage of Webmaster the newest day goes back, but Yandex has had the days that we stored.
  const lastStored = daysWhere(stored, ({ written }) => Boolean(written?.rows_after)).at(-1)?.[1] ?? "";
  const lastHad = later(addDays(yesterday(now), -facts.lagDays), later(expected?.[1] ?? "", lastStored));
  const newest = earlier(lastHad, yesterday(now));
  // A start after the newest day is from a run whose clock was ahead.
  const starts = [expected?.[0], facts.windowStart].flatMap((day) => (day && day <= newest ? day : []));
  // Imported history may have gaps that nobody means to fill, so the journal's first day counts before the table's.
  const firstOf = (test: Parameters<typeof daysWhere>[1]): Day | undefined => daysWhere(stored, test)[0]?.[0];
  const start =
    startDate ??
    starts.sort()[0] ??
    firstOf(({ last }) => last !== undefined) ??
    firstOf(() => true) ??
    addDays(newest, 1 - facts.windowDays);
  const first = later(start, facts.oldestDay ?? start);
  return subtract(union(span(first, newest), facts.alsoExpected), union(cursor?.unserved ?? [], stored.expired));
}

/** The days of which the table holds all: with rows, or empty. In a table of pages, a wanted day needs every page. */
function wholeDays({ stored, cursor, isChecked }: TableFacts, wanted: DaySet): { filled: DaySet; empty: DaySet } {
  const withRows = daysWhere(stored, ({ rows }) => rows > 0);
  if (stored.pages.size === 0) return { filled: withRows, empty: daysWhere(stored, isStoredEmpty) };
  const wholeOf = (id: string): DaySet => wholePageDays(stored, stored.pages.get(id) ?? NO_PAGE_DAYS, isChecked);
  // An older cursor does not list the pages, and then any page will do.
  const whole = cursor?.wanted_paths?.length
    ? cursor.wanted_paths.map(wholeOf).reduce((all, days) => intersect(all, days))
    : union(...Array.from(stored.pages.keys(), wholeOf));
  return {
    filled: subtract(withRows, subtract(wanted, whole)),
    empty: subtract(whole, union(withRows, stored.expired)),
  };
}

function waitingDays(facts: TableFacts, absent: DaySet, now: number): DayStates["waitingFor"] {
  const { stored, cursor, expected, lastRunAt = 0 } = facts;
  if (facts.paused) return { paused: absent, not_due: [], ordered: [], backlog: [] };
  const lost = union(
    daysWhere(stored, ({ written }) => Boolean(written?.rows_after)),
    ...Array.from(stored.pages.values(), (page) => union(page.miscounted, subtract(page.settled, page.present))),
  );
  const open = subtract(absent, union(lost, cursor?.failed?.[0] ?? []));
  const notDue = intersect(open, span(addDays(yesterday(now - GRACE_MS), 1 - facts.lagDays), yesterday(now)));
  const inTime = union(
    ...(cursor?.ordered ?? []).map(({ days, until }) => (now < until && until < now + LONGEST_ORDER_MS ? days : [])),
  );
  const ordered = subtract(intersect(open, inTime), notDue);
  // A second run on the same day finds the day's quota spent, and that is no sign that the backlog has stalled.
  const shrankAt = cursor?.backlog_shrank_at ?? 0;
  const shrinks = shrankAt < now + HOUR && now - shrankAt < NEXT_RUN_MS && today(lastRunAt - HOUR) <= today(shrankAt);
  // The backlog is of the days that that run knew of. After a loss of the state, it knew only the first run's window.
  const known = shrinks && expected ? union([expected], facts.alsoExpected) : [];
  const backlog = subtract(intersect(open, known), union(notDue, ordered));
  return { paused: [], not_due: notDue, ordered, backlog };
}

export function dayStates(facts: TableFacts, now: number): DayStates {
  const { stored, isChecked, wantsDays } = facts;
  const wanted = wantedDays(facts, now);
  const whole = wholeDays(facts, wanted);
  const found = (test: (finding: Finding) => boolean): DaySet =>
    isChecked
      ? intersect(
          wanted,
          daysWhere(stored, ({ finding }) => finding !== undefined && test(finding)),
        )
      : [];

  // No run mends a page that is no longer wanted.
  const pages = isChecked ? (facts.cursor?.wanted_paths ?? [...stored.pages.keys()]) : [];
  const miscounted = union(
    damagedDays(stored, isChecked),
    ...pages.map((id) => stored.pages.get(id)?.miscounted ?? []),
  );
  // Before the first day, rows may have been deleted on purpose. There only a swap that did not end counts.
  const damaged = wantsDays ? union(intersect(miscounted, wanted), damagedDays(stored, false)) : [];
  const present = subtract(union(whole.filled, whole.empty), damaged);
  const absent = subtract(wanted, union(present, damaged));
  const waitingFor = waitingDays(facts, absent, now);
  const waiting = union(...Object.values(waitingFor));
  const differing = intersect(
    present,
    found(({ kind }) => kind === "changed" || kind === "gap"),
  );
  const agreeing = subtract(present, differing);
  const filled = intersect(agreeing, whole.filled);
  const changing = intersect(
    filled,
    daysWhere(stored, ({ last }) => last?.settled === false),
  );
  const heldFor = (reason: Finding["held"]): DaySet =>
    intersect(
      union(differing, damaged),
      found(({ held }) => held === reason),
    );
  return {
    loaded: subtract(filled, changing),
    changing,
    empty: subtract(agreeing, filled),
    waiting,
    differing,
    missing: union(subtract(absent, waiting), damaged),
    waitingFor,
    held: { imported: heldFor("imported"), fallen: heldFor("fallen"), other_settings: heldFor("other_settings") },
    ownGaps: intersect(
      agreeing,
      found(({ kind }) => kind === "own_gap"),
    ),
  };
}

/** Days that Yandex has had for over 48 hours and the table still lacks. A new connection gets those hours too. */
export function lateDays(facts: TableFacts, now: number): DaySet {
  const then = yesterday(now - 48 * HOUR);
  if (facts.paused || !facts.cursor || facts.cursor.started > then) return [];
  const { waitingFor, missing } = dayStates(facts, now);
  return intersect(union(waitingFor.ordered, missing), upTo(addDays(then, -facts.lagDays)));
}
