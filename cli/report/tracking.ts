// A goal or a counter that is not working leaves days that show 0. They can't be told from days with no lead or visit, so
// the report names the days on which that is likely.
import { qualified, type Warehouse } from "#destination/index";
import { addDays, type Day } from "#shared/days/calendar";
import { countDays, type DaySet, intersect, setOf, span, subtract, upTo } from "#shared/days/ranges";
import type { Client } from "../views/client.ts";
import { orderParts } from "../views/sql/orders.ts";
import { dayOf, unionOf } from "../views/sql/parts.ts";
import type { Note, Outcome } from "./model.ts";
import type { Scope } from "./scope.ts";

/** One of the client's goals, or its purchases, over all stored visits. */
export interface Tracked {
  measure: Outcome;
  /** `undefined` for purchases. */
  goal: string | undefined;
  /** `undefined` if no visit has it. */
  seen: { first: Day; last: Day; visits: number } | undefined;
}

/** A first reach that comes fewer days than this after the first stored visit may well be chance. */
const LATE_START_DAYS = 7;
/** A goal has stopped if it is silent for longer than a weekend, in which time its usual rate gives this many reaches. */
const SILENCE = { days: 3, reaches: 15 };
/** A day with at least this many clicks is odd if fewer than this share of them have a visit. */
const UNVISITED = { clicks: 20, share: 0.25 };

export async function readTracked(
  warehouse: Warehouse,
  { database, visits, leads, orders }: Client,
): Promise<Tracked[]> {
  const wanted = [
    ...leads.map((source) => ({ measure: "leads" as const, source })),
    ...(orders ? [{ measure: "orders" as const, source: orders }] : []),
  ];
  const selects = visits.flatMap((table) =>
    wanted.map(
      ({ source }, n) =>
        `SELECT toUInt32(${n}) AS n, ${dayOf(table)} AS day FROM ${qualified(database, table.name)} WHERE ${orderParts(table, source).filter}`,
    ),
  );
  const found =
    selects.length > 0
      ? await warehouse.query<NonNullable<Tracked["seen"]> & { n: number }>(
          `SELECT n, min(day) AS first, max(day) AS last, toUInt32(count()) AS visits FROM (${unionOf(selects)}) GROUP BY n`,
        )
      : [];
  return wanted.map(({ measure, source }, n) => ({
    measure,
    goal: source === "purchases" ? undefined : source.name,
    seen: found.find((each) => each.n === n),
  }));
}

/** The days of both periods before a goal was first reached, or after it has stopped. */
export function untrackedNotes({ tracked, firstVisit, period, range, unmeasured }: Scope): Note[] {
  return tracked.flatMap(({ measure, goal, seen }): Note[] => {
    if (!seen || !firstVisit) return [];
    const { first, last, visits } = seen;
    const measured = (days: DaySet): DaySet => subtract(intersect([range], days), unmeasured[measure]);
    const [before, after] = [measured(upTo(addDays(first, -1))), measured(span(addDays(last, 1), range[1]))];
    const isLate = before.length > 0 && (first > period[1] || first >= addDays(firstVisit, LATE_START_DAYS));
    const [silent, rate] = [countDays(after), visits / countDays([[first, last]])];
    // A CRM sends its orders weeks after their visits, so its newest days are often silent.
    const hasStopped = !(goal && measure === "orders") && silent >= SILENCE.days && silent * rate >= SILENCE.reaches;
    return [
      ...(isLate ? [{ kind: "untracked", measure, goal, edge: "first", day: first, days: before } as const] : []),
      ...(hasStopped ? [{ kind: "untracked", measure, goal, edge: "last", day: last, days: after } as const] : []),
    ];
  });
}

/** Direct's clicks and credited visits on a day on which both are measured. */
export interface DayTraffic {
  day: Day;
  clicks: number;
  visits: number;
}

export function unvisitedDays(traffic: DayTraffic[]): DaySet {
  const isOdd = ({ clicks, visits }: DayTraffic): boolean =>
    clicks >= UNVISITED.clicks && visits < UNVISITED.share * clicks;
  return setOf(traffic.filter(isOdd).map(({ day }) => day));
}
