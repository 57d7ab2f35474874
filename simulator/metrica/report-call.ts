// The Reporting API, as far as a report by day goes.
import { SECOND } from "#shared/days/clock";
import { daysFrom } from "../calendar.ts";
import { json, type Reply } from "../http.ts";
import { withSteps } from "./goals.ts";
import { readDate, required } from "./read-order.ts";
import { invalid, Refusal } from "./refusal.ts";
import type { DayTotals, GoalTotals } from "./report-totals.ts";
import type { Counter, MetricaSettings } from "./settings.ts";
import { DAY_SECONDS, midnightOf, zoneOffset } from "./time.ts";

/** The totals of a day's visits that began before `until`, on the counter's wall clock. */
export type TotalsOf = (day: string, counterId: number, until?: number) => DayTotals;

const MAX_METRICS = 20;
const MAX_LIMIT = 100_000;
const SAMPLE_SHARE = 0.1;
const ROUBLES_FOR: Record<string, number> = { RUB: 1, USD: 90, EUR: 100 };
const PLAIN_METRICS: Record<string, Exclude<keyof DayTotals, "goals">> = {
  "ym:s:visits": "visits",
  "ym:s:pageviews": "pageviews",
  "ym:s:sumGoalReachesAny": "goalReaches",
  "ym:s:ecommercePurchases": "purchases",
};

function metricOf(name: string, counter: Counter): (totals: DayTotals) => number {
  const plain = PLAIN_METRICS[name];
  if (plain) return (totals) => totals[plain];
  const rate = ROUBLES_FOR[/^ym:s:ecommerce(\w{3})ConvertedRevenue$/.exec(name)?.[1] ?? ""];
  if (rate) return (totals) => totals.revenue / rate;
  const [, id, figure] = /^ym:s:goal(\d+)(reaches|visits|revenue)$/.exec(name) ?? [];
  if (withSteps(counter.goals).some((goal) => goal.id === Number(id) && !goal.deleted)) {
    return (totals) => totals.goals[Number(id)]?.[figure as keyof GoalTotals] ?? 0;
  }
  throw invalid(`Incorrectly specified metric, value: ${name}, error code: 4002`);
}

function readReport(query: URLSearchParams): { days: string[]; metrics: string[]; limit: number; offset: number } {
  const [date1, date2] = [readDate(query, "date1"), readDate(query, "date2")];
  const metrics = required(query, "metrics").split(",");
  const limit = Number(query.get("limit") ?? 100);
  const offset = Number(query.get("offset") ?? 1);
  const dimensions = query.get("dimensions");
  if (date1 > date2) throw invalid("date1 must not be after date2");
  if (metrics.length > MAX_METRICS) throw invalid(`Too many metrics: at most ${MAX_METRICS} are allowed`);
  if (!(limit >= 1 && limit <= MAX_LIMIT && offset >= 1)) throw invalid("Wrong parameter: 'limit' or 'offset'");
  if (dimensions !== "ym:s:date") {
    throw invalid(`Incorrectly specified attribute, value: ${dimensions}, error code: 4001`);
  }
  for (const name of ["filters", "timezone"]) if (query.has(name)) throw invalid(`'${name}' is not simulated`);
  return { days: daysFrom(date1, date2), metrics, limit, offset };
}

export function report(
  query: URLSearchParams,
  counter: Counter,
  settings: MetricaSettings,
  totalsOf: TotalsOf,
  now: number,
): Reply {
  const { days, metrics, limit, offset } = readReport(query);
  const readers = metrics.map((name) => metricOf(name, counter));
  if (days.length > settings.reportMaxDays) {
    throw new Refusal(400, days.length % 2 ? "query_error" : "too_much_rows", "Query is too complicated");
  }
  const sampled = settings.reportSampling === "always" || query.get("accuracy") !== "full";
  const countedUntil = now / SECOND + zoneOffset(counter.timeZone, now) - settings.reportLagSeconds;

  const rows = days.flatMap((day) => {
    const isWhole = midnightOf(day) + DAY_SECONDS <= countedUntil;
    const totals = totalsOf(day, counter.id, isWhole ? undefined : countedUntil);
    const values = readers.map((read, at) => {
      if (settings.nullMetrics.includes(metrics[at] ?? "")) return null;
      if (!counter.ecommerce && metrics[at]?.includes("ecommerce")) return null;
      return sampled ? Math.round(read(totals) * SAMPLE_SHARE) / SAMPLE_SHARE : read(totals);
    });
    return totals.visits === 0 ? [] : [{ dimensions: [{ name: day }], metrics: values }];
  });
  // Without `sort`, rows go by their first metric, highest first.
  if (query.get("sort") !== "ym:s:date") rows.sort((a, b) => (b.metrics[0] ?? 0) - (a.metrics[0] ?? 0));

  const sums = metrics.map((_, at) => rows.reduce((sum, row) => sum + (row.metrics[at] ?? 0), 0));
  const space = Math.round((sums[0] ?? 0) * 1.0001) + 1;
  return json(200, {
    query: { ids: [counter.id], dimensions: ["ym:s:date"], metrics, date1: days[0], date2: days.at(-1), limit, offset },
    data: rows.slice(offset - 1, offset - 1 + Math.min(limit, settings.reportRowsPerPage)),
    total_rows: rows.length,
    total_rows_rounded: false,
    sampled,
    contains_sensitive_data: false,
    sample_share: sampled ? SAMPLE_SHARE : 1,
    sample_size: sampled ? Math.round(space * SAMPLE_SHARE) : space,
    sample_space: space,
    data_lag: settings.reportLagSeconds,
    totals: sums,
  });
}
