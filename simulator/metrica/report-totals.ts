import { revenue } from "./commerce-fields.ts";
import type { Day } from "./day.ts";
import { reachesOf } from "./goals.ts";
import { makeVisit } from "./visit.ts";

export interface GoalTotals {
  reaches: number;
  /** The visits that reached it at least once. */
  visits: number;
  revenue: number;
}

/** A day as the Reporting API counts it. */
export interface DayTotals {
  visits: number;
  pageviews: number;
  goalReaches: number;
  purchases: number;
  revenue: number;
  goals: Record<number, GoalTotals>;
}

/** Adds up the visits that began before `until`, on the counter's wall clock. */
function sumVisits(day: Day, until: number): DayTotals {
  const totals: DayTotals = { visits: 0, pageviews: 0, goalReaches: 0, purchases: 0, revenue: 0, goals: {} };
  for (let index = 0; index < day.visits; index++) {
    const visit = makeVisit(day, index);
    if (visit.start >= until) continue;
    totals.visits++;
    totals.pageviews += visit.pageViews;
    totals.purchases += visit.purchases.length;
    for (const purchase of visit.purchases) totals.revenue += revenue(purchase);
    for (const { id, serial, price } of reachesOf(visit)) {
      totals.goals[id] ??= { reaches: 0, visits: 0, revenue: 0 };
      const goal = totals.goals[id];
      totals.goalReaches++;
      goal.reaches++;
      goal.visits += Number(serial === 1);
      goal.revenue += price;
    }
  }
  return totals;
}

/** Making every visit of a day is slow, so the sums of large days are kept for all simulators of the process. */
const known = new Map<string, DayTotals>();
const LARGE_DAY = 200;

/** `gap` is the share of visits that reports have on top of the log's. Those have one page view and no goal. */
export function dayTotals(day: Day, gap: number, until = Number.POSITIVE_INFINITY): DayTotals {
  const key = day.visits >= LARGE_DAY && JSON.stringify({ ...day, until, wording: day.wording.pages.length });
  const totals = (key && known.get(key)) || sumVisits(day, until);
  if (key) known.set(key, totals);
  const extra = Math.trunc(totals.visits * gap);
  return { ...totals, visits: totals.visits + extra, pageviews: totals.pageviews + extra };
}
