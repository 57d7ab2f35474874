// Yandex's own figures for each day, from the Reporting API. The tables are checked against them.
import { addDays, earlier, yesterday } from "#shared/days/calendar";
import { SECOND } from "#shared/days/clock";
import { countDays, type DayRange, span, union } from "#shared/days/ranges";
import type { DailyTotals, Figures } from "#shared/tables/totals";
import type { CounterApi, Goal } from "./api.ts";
import { RefusalError } from "./errors.ts";

/** By the name of the measure that `tables.ts` declares: the metrics whose sum it is. */
type Metrics = Record<string, string[]>;

const METRICS: Metrics = {
  visits: ["ym:s:visits"],
  goal_reaches: ["ym:s:sumGoalReachesAny"],
  purchases: ["ym:s:ecommercePurchases"],
  revenue: ["ym:s:ecommerceRUBConvertedRevenue"],
};
const MAX_METRICS = 20;
const TOO_HEAVY = ["query_error", "too_much_rows"];
/** A report that is too heavy is halved at most this often, which makes up to 31 calls. */
const MAX_HALVINGS = 4;

/**
 * When a CRM order or an offline conversion gets a new amount, only its goal's revenue moves, and each goal's is a
 * metric of its own. CRM goals go first, and older goals before newer, so that a new goal seldom displaces one.
 */
function goalRevenueMetrics(goals: readonly Goal[]): string[] {
  const byAge = goals.toSorted((a, b) => a.id - b.id);
  return [...byAge.filter(({ type }) => type.startsWith("cdp_order")), ...byAge.filter(({ type }) => type === "action")]
    .slice(0, MAX_METRICS - Object.keys(METRICS).length)
    .map(({ id }) => `ym:s:goal${id}revenue`);
}

/** A measure whose metrics are all `null` is unknown, and is left out. */
function figuresOf(values: ReadonlyMap<string, number | null>, metrics: Metrics): Figures {
  return Object.fromEntries(
    Object.entries(metrics).flatMap(([measure, names]) => {
      const known = names.flatMap((name) => values.get(name) ?? []);
      return known.length > 0 ? [[measure, known.reduce((sum, value) => sum + value)]] : [];
    }),
  );
}

interface Counter {
  api: CounterApi;
  zone: string;
  /** Its live goals, or none if they can't be read. */
  goals: readonly Goal[];
}

export async function dailyTotals({ api, zone, goals }: Counter, wanted: DayRange, now: number): Promise<DailyTotals> {
  async function read([from, to]: DayRange, metrics: Metrics, halvings: number): Promise<DailyTotals> {
    try {
      const { rows, sampled, lagSeconds } = await api.report([from, to], Object.values(metrics).flat());
      if (sampled) throw new Error("Metrica answered from a sample of the visits, which can't be compared with a log.");
      // Reports lack the last `lagSeconds`, so a day counts only if it was over before them.
      const lastWhole = earlier(to, yesterday(now - lagSeconds * SECOND, zone));
      const figures = rows.map(({ day, values }) => [day, figuresOf(values, metrics)]);
      return { days: span(from, lastWhole), by_day: Object.fromEntries(figures) };
    } catch (error) {
      if (!(error instanceof RefusalError)) throw error;
      if (!TOO_HEAVY.includes(error.type) && metrics !== METRICS) return read([from, to], METRICS, halvings);
      if (!TOO_HEAVY.includes(error.type) || from === to || halvings === MAX_HALVINGS) throw error;
      const middle = addDays(from, Math.floor(countDays([[from, to]]) / 2));
      const older = await read([from, addDays(middle, -1)], metrics, halvings + 1);
      const newer = await read([middle, to], metrics, halvings + 1);
      return { days: union(older.days, newer.days), by_day: { ...older.by_day, ...newer.by_day } };
    }
  }

  // If Metrica refuses one of the goals, the report is asked for again without them.
  const goal_revenue = goalRevenueMetrics(goals);
  return read(wanted, goal_revenue.length > 0 ? { ...METRICS, goal_revenue } : METRICS, 0);
}
