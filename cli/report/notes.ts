// What a careful analyst would check before trusting the figures.
import { addDays } from "#shared/days/calendar";
import { type DayRange, daysOf, has, intersect, subtract, union, upTo } from "#shared/days/ranges";
import type { CostTable } from "../views/client.ts";
import { UNMATCHED } from "../views/sql/daily.ts";
import type { CHECKS } from "./figures-sql.ts";
import type { Amount, Metric, Note, Report, Row } from "./model.ts";
import { isWhole, type Scope } from "./scope.ts";
import { type DayTraffic, untrackedNotes, unvisitedDays } from "./tracking.ts";

/** Over all channels, for one currency. */
export type Checks = Record<(typeof CHECKS)[number], number> & { currency: string };

/** What the notes are made from, besides the report's own rows. */
interface Evidence {
  checks: Checks[];
  previousChecks: Checks[];
  /** Direct's rows for each day of both periods. */
  anyDays: Row[];
}

type Facts = Pick<Report, "metrics" | "totals" | "campaigns" | "channels" | "basis">;

/** Visits never equal clicks: blockers and early exits lose some, and attribution adds return visits. */
const USUAL_COVERAGE = { least: 70, most: 200 };

const RATIOS: Metric[] = ["conversion_percent", "cpl", "cost_per_order", "ad_spend_percent", "romi_percent"];

const when = (condition: unknown, note: Note): Note[] => (condition ? [note] : []);

function sumOf(rows: Row[], metric: Metric): number | null {
  const measured = rows.flatMap(({ figures }) => figures[metric] ?? []);
  return measured.length > 0 ? measured.reduce((sum, value) => sum + value) : null;
}

const revenueOf = (rows: Row[]): Amount[] =>
  rows.flatMap(({ currency, figures: { revenue } }) => (revenue ? { currency, amount: revenue } : []));

function setupNotes({ client, measures, tracked }: Scope, { basis }: Facts): Note[] {
  const goals = tracked.flatMap(({ goal, seen }) => (goal === undefined || seen ? [] : goal));
  const { name, costs, visits, orders } = client;
  const isLoading = client.notes.some(({ kind }) => kind === "no_table");
  const hasOutcomes = measures.includes("leads") || measures.includes("orders") || goals.length > 0;
  return [
    ...client.notes,
    ...when(costs.length === 0 && !isLoading, { kind: "no_cost_source" }),
    ...when(visits.length === 0 && !isLoading, { kind: "no_visits_source" }),
    ...when(visits.length > 0 && !hasOutcomes, { kind: "no_outcomes" }),
    ...when(goals.length > 0, { kind: "goals_unreached", goals }),
    ...visits.flatMap(({ name: table, columns }) =>
      when(typeof orders === "object" && !columns.has("GoalsOrder"), { kind: "no_order_ids", table }),
    ),
    ...when(!name && costs.length > 1 && visits.length > 0, { kind: "logins_added", count: costs.length }),
    ...when(visits.length > 1, { kind: "counters_added", count: visits.length }),
    ...when(basis.attribution.length > 1, { kind: "mixed_attribution" }),
  ];
}

function gapNotes(scope: Scope, { metrics }: Facts, dayNotes: Note[]): Note[] {
  const { period, previousPeriod: previous, unmeasured, measures } = scope;
  const ratios = metrics.filter((metric) => RATIOS.includes(metric) && !isWhole(scope, metric, period));
  const uncompared = previous ? metrics.filter((metric) => !isWhole(scope, metric, previous)) : [];
  const days = intersect(union(...measures.map((measure) => unmeasured[measure])), previous ? [previous] : []);
  const first = scope.firstVisit;
  const early = scope.client.visits.length > 0 ? intersect([period], upTo(first ? addDays(first, -1) : period[1])) : [];
  const unexplained = subtract(early, union(...dayNotes.map((note) => (note.kind === "days" ? note.days : []))));
  return [
    ...when(unexplained.length > 0, { kind: "before_first_visit", days: unexplained }),
    ...when(ratios.length > 0, { kind: "no_ratios", metrics: ratios }),
    ...when(uncompared.length > 0, { kind: "no_comparison", metrics: uncompared, days }),
  ];
}

export function vatNotes({ vat }: Scope, tables: CostTable[]): Note[] {
  const unknown = tables.filter(({ vatPeriods }) => vatPeriods.some((period) => !period[`${vat}Vat`]));
  return [...new Set(unknown.map(({ currency }) => currency))].map((currency) => ({ kind: "no_vat_rate", currency }));
}

function currencyNotes({ client }: Scope, { totals, campaigns }: Facts, unnamed: number): Note[] {
  const currencies = totals.filter(({ figures }) => figures.cost).map(({ currency }) => currency);
  const paid = new Set(campaigns.filter(({ figures }) => figures.cost).map(({ key }) => key));
  const apart = new Map<string, number>();
  for (const { key, currency, figures } of campaigns) {
    const isApart =
      figures.revenue && !figures.cost && (paid.has(key) || (paid.size > 0 && !currencies.includes(currency)));
    if (isApart) apart.set(currency, (apart.get(currency) ?? 0) + (figures.revenue ?? 0));
  }
  const revenue = Array.from(apart, ([currency, amount]) => ({ currency, amount: Math.round(100 * amount) / 100 }));
  return [
    ...when(currencies.length > 1, { kind: "cost_currencies", currencies }),
    ...when(revenue.length > 0, { kind: "revenue_apart", revenue }),
    ...when(unnamed, { kind: "unnamed_currency", orders: unnamed, currency: client.ownCurrency }),
  ];
}

function coverageOf(traffic: DayTraffic[], period: DayRange): Extract<Note, { kind: "coverage" }> | undefined {
  const days = traffic.filter(({ day }) => has([period], day));
  const total = (name: "clicks" | "visits"): number => days.reduce((sum, day) => sum + day[name], 0);
  const [clicks, visits] = [total("clicks"), total("visits")];
  const percent = Math.round((100 * visits) / clicks);
  const isOdd = percent < USUAL_COVERAGE.least || percent > USUAL_COVERAGE.most;
  return clicks > 0 ? { kind: "coverage", clicks, visits, percent, isOdd } : undefined;
}

function coverageNotes({ period, previousPeriod, range, unmeasured }: Scope, anyDays: Row[]): Note[] {
  const rowsByDay = new Map<string, Row[]>();
  for (const row of anyDays) rowsByDay.set(row.key, [...(rowsByDay.get(row.key) ?? []), row]);
  // Only days that have both can be held against each other.
  const traffic = daysOf(subtract([range], union(unmeasured.cost, unmeasured.visits))).map((day): DayTraffic => {
    const sides = (rowsByDay.get(day) ?? []).flatMap(({ figures, previous }) => [figures, previous]);
    const total = (name: "clicks" | "visits"): number => sides.reduce((sum, side) => sum + (side?.[name] ?? 0), 0);
    return { day, clicks: total("clicks"), visits: total("visits") };
  });
  const [now, before] = [coverageOf(traffic, period), previousPeriod && coverageOf(traffic, previousPeriod)];
  if (now?.isOdd) return [now];
  const days = unvisitedDays(traffic);
  return [
    ...(now ? [now] : []),
    ...(before?.isOdd ? [{ kind: "previous", note: before } as const] : []),
    ...when(days.length > 0, { kind: "unvisited_days", days }),
  ];
}

function creditNotes(scope: Scope, { campaigns, channels }: Facts): Note[] {
  const visited = new Set(campaigns.filter(({ figures }) => figures.visits !== 0).map(({ key }) => key));
  const unvisited = campaigns
    .filter(({ key, figures }) => key && figures.clicks && figures.visits === 0)
    .filter(({ key }) => !visited.has(key))
    .map(({ key, name, figures }) => ({ id: key, name, clicks: figures.clicks ?? 0 }));
  const unmatched = channels.filter(({ key }) => key === UNMATCHED);
  const strayVisits = sumOf(unmatched, "visits") ?? 0;
  return [
    ...when(unvisited.length > 0, { kind: "campaigns_without_visits", campaigns: unvisited }),
    ...when(strayVisits > 0 && scope.client.costs.length > 0, {
      kind: "unmatched",
      visits: strayVisits,
      leads: sumOf(unmatched, "leads"),
      orders: sumOf(unmatched, "orders"),
      revenue: revenueOf(unmatched),
    }),
  ];
}

/** `dayNotes` are those about each table's days. */
export function notesOf(scope: Scope, facts: Facts, evidence: Evidence, dayNotes: Note[]): Note[] {
  const { checks, previousChecks, anyDays } = evidence;
  const count = (name: (typeof CHECKS)[number], all = checks): number => all.reduce((sum, each) => sum + each[name], 0);
  const unpricedBefore = count("unpriced", previousChecks);
  const repeated = checks.flatMap(({ currency, repeat_revenue: amount }) => (amount ? { currency, amount } : []));
  return [
    ...setupNotes(scope, facts),
    ...dayNotes,
    ...gapNotes(scope, facts, dayNotes),
    ...untrackedNotes(scope),
    ...vatNotes(scope, scope.client.costs),
    ...currencyNotes(scope, facts, count("unnamed_currency")),
    ...when(count("unpriced"), { kind: "unpriced", orders: count("unpriced") }),
    ...when(unpricedBefore, { kind: "previous", note: { kind: "unpriced", orders: unpricedBefore } }),
    ...coverageNotes(scope, anyDays),
    ...creditNotes(scope, facts),
    ...when(count("repeats"), { kind: "repeats", count: count("repeats"), revenue: repeated }),
  ];
}
