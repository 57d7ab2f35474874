import type { Warehouse } from "#destination/index";
import { literal } from "#destination/index";
import { addDays, type Day } from "#shared/days/calendar";
import { type DayRange, type DaySet, intersect, setOf, subtract } from "#shared/days/ranges";
import type { Client } from "../views/client.ts";
import { firstVisitSql, measuredDaysSql } from "../views/sql/days.ts";
import { hasOrdersSql } from "../views/sql/orders.ts";
import { MEASURES, METRICS, type Measure, type Metric } from "./model.ts";
import { readTracked, type Tracked } from "./tracking.ts";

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
  /** The day of the first stored visit, in any period. */
  firstVisit: Day | null;
  tracked: Tracked[];
}

const USUAL_DAYS = 30;

export const within = ([from, to]: DayRange): string => `day BETWEEN ${literal(from)} AND ${literal(to)}`;

export async function readScope(warehouse: Warehouse, client: Client, request: Request): Promise<Scope> {
  const { costs, visits, leads, leadValue } = client;
  const range: DayRange = [(request.previousPeriod ?? request.period)[0], request.period[1]];
  const [found] = await warehouse.query<Record<Measure, Day[]> & { first_visit: Day | null; earns: boolean }>(`
    SELECT toBool(${hasOrdersSql(client, "priced")}) AS earns, ${firstVisitSql(client)} AS first_visit,
      ${MEASURES.map((name) => `groupArrayIf(day, has_${name}) AS ${name}`).join(", ")}
    FROM (${measuredDaysSql(client)}) WHERE ${within(range)}`);
  const tracked = await readTracked(warehouse, client);
  const has: Record<Measure, unknown> = {
    cost: costs.length,
    visits: visits.length,
    leads: leads.length,
    orders: tracked.some(({ measure, seen }) => measure === "orders" && seen),
    revenue: leadValue ?? found?.earns,
  };
  const gaps = MEASURES.map((name) => [name, subtract([range], setOf(found?.[name] ?? []))]);
  return {
    ...request,
    client,
    vat: request.vat ?? (costs.length > 0 && costs.every(({ storedWithVat }) => storedWithVat) ? "with" : "without"),
    range,
    measures: MEASURES.filter((name) => has[name]),
    unmeasured: Object.fromEntries(gaps),
    firstVisit: found?.first_visit ?? null,
    tracked,
  };
}

export function isWhole({ unmeasured }: Scope, metric: Metric, period: DayRange): boolean {
  return METRICS[metric].needs.every((measure) => intersect(unmeasured[measure], [period]).length === 0);
}

/**
 * Left to itself, a period has 30 days, or starts where the first client has both cost and visits. Unless its end is
 * given, it ends a day before `last` while some client is only that day behind, as every morning before the sync.
 */
export async function usualPeriod(
  warehouse: Warehouse,
  clients: Client[],
  last: Day,
  isGiven: boolean,
): Promise<DayRange> {
  const loaded: Day[][] = [];
  for (const client of clients) {
    const days = await warehouse.query<{ day: Day }>(`
      SELECT day FROM (${measuredDaysSql(client)})
      WHERE ${within([addDays(last, -USUAL_DAYS), last])}
        AND (has_cost OR ${client.costs.length === 0}) AND (has_visits OR ${client.visits.length === 0})
      ORDER BY day`);
    loaded.push(days.map(({ day }) => day));
  }
  const before = addDays(last, -1);
  const to = !isGiven && loaded.some((days) => days.at(-1) === before) ? before : last;
  const earliest = addDays(to, 1 - USUAL_DAYS);
  const [start = earliest] = loaded
    .flat()
    .filter((day) => day >= earliest && day <= to)
    .sort();
  return [start, to];
}
