import type { Warehouse } from "#destination/index";
import { literal } from "#destination/index";
import { addDays, type Day, earlier, later } from "#shared/days/calendar";
import { type DayRange, type DaySet, intersect, setOf, subtract } from "#shared/days/ranges";
import type { Client } from "../views/client.ts";
import { measuredDaysSql } from "../views/sql/days.ts";
import { hasPurchasesSql } from "../views/sql/orders.ts";
import { MEASURES, METRICS, type Measure, type Metric } from "./model.ts";

export interface Request {
  period: DayRange;
  previousPeriod: DayRange | undefined;
  /** Default: with VAT if all the client's tables store it so. */
  vat: "with" | "without" | undefined;
}

/** What a report of one client covers, and what of that is measured. */
export interface Scope extends Request {
  client: Client;
  vat: "with" | "without";
  /** Both periods. */
  range: DayRange;
  /** What the client has a source of. */
  measures: Measure[];
  unmeasured: Record<Measure, DaySet>;
}

const USUAL_DAYS = 30;

export const within = ([from, to]: DayRange): string => `day BETWEEN ${literal(from)} AND ${literal(to)}`;

export async function readScope(warehouse: Warehouse, client: Client, request: Request): Promise<Scope> {
  const { costs, visits, leads, leadValue, orders } = client;
  const range: DayRange = [(request.previousPeriod ?? request.period)[0], request.period[1]];
  const sells = visits.length > 0 && (orders === "purchases" ? hasPurchasesSql(client) : orders !== undefined);
  const [found] = await warehouse.query<Record<Measure, Day[]> & { sells: boolean }>(`
    SELECT toBool(${sells}) AS sells, ${MEASURES.map((name) => `groupArrayIf(day, has_${name}) AS ${name}`).join(", ")}
    FROM (${measuredDaysSql(client)}) WHERE ${within(range)}`);
  const has: Record<Measure, unknown> = {
    cost: costs.length,
    visits: visits.length,
    leads: leads.length,
    orders: found?.sells,
    revenue: leadValue ?? found?.sells,
  };
  const gaps = MEASURES.map((name) => [name, subtract([range], setOf(found?.[name] ?? []))]);
  return {
    ...request,
    client,
    vat: request.vat ?? (costs.length > 0 && costs.every(({ storedWithVat }) => storedWithVat) ? "with" : "without"),
    range,
    measures: MEASURES.filter((name) => has[name]),
    unmeasured: Object.fromEntries(gaps),
  };
}

export function isWhole({ unmeasured }: Scope, metric: Metric, period: DayRange): boolean {
  return METRICS[metric].needs.every((measure) => intersect(unmeasured[measure], [period]).length === 0);
}

/** Left to itself, a period has 30 days, or starts where the first client has both cost and visits. */
export async function usualStart(warehouse: Warehouse, clients: Client[], to: Day): Promise<Day> {
  const earliest = addDays(to, 1 - USUAL_DAYS);
  let start: Day | undefined;
  for (const client of clients) {
    const [first] = await warehouse.query<{ day: Day }>(`
      SELECT day FROM (${measuredDaysSql(client)})
      WHERE ${within([earliest, to])} AND (has_cost OR ${client.costs.length === 0}) AND (has_visits OR ${client.visits.length === 0})
      ORDER BY day LIMIT 1`);
    if (first) start = earlier(start ?? to, first.day);
    if (start === earliest) break;
  }
  return later(earliest, start ?? earliest);
}
