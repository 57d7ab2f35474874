import { type Database, identifier, literal, qualified } from "#destination/index";
import type { DayRange } from "#shared/days/ranges";
import { type ClientTables, type CostTable, convertedColumn, type VisitTable } from "./plan.ts";

export type Grouping = "campaign" | "day" | "client";

export interface ReportPlan {
  place: Database;
  period: DayRange;
  by: Grouping;
  /** `currency` is that of most of the client's orders. Cost is taken in it, where a table has it. */
  clients: (ClientTables & { currency: string })[];
}

type Client = ReportPlan["clients"][number];

/** Sites name the rouble in three ways. */
const ORDER_CURRENCY = "transform(upper(trim(ifNull(PurchaseCurrency[n], ''))), ['RUR', '643'], ['RUB', 'RUB'])";

const NO_MONEY = "toDecimal128(0, 6)";
const indented = (sql: string): string => sql.replace(/^/gm, "  ");
const unionOf = (selects: string[]): string => indented(selects.join("\nUNION ALL\n"));

function within(column: string, [from, to]: DayRange): string {
  return `${column} BETWEEN ${literal(from)} AND ${literal(to)}`;
}

// A table that someone else made may keep ids as signed numbers or text, money as floats, and anything as Nullable.
const asWhole = (column: string): string => `ifNull(accurateCastOrNull(${column}, 'UInt64'), 0)`;
const asMoney = (column: string): string => `toDecimal128OrZero(ifNull(toString(${column}), ''), 6)`;

/** A row for each purchase `n` of the period. A visit's arrays may differ in length: past its end, each reads as empty. */
function purchasesOf(visits: string, period: DayRange): string {
  return `(
    SELECT Date, DateTime, VisitID, DirectClickOrder, PurchaseID, PurchaseRevenue, PurchaseCurrency FROM ${visits}
    WHERE ${within("Date", period)} AND (notEmpty(PurchaseID) OR notEmpty(PurchaseRevenue))
  ) ARRAY JOIN range(1, greatest(length(PurchaseID), length(PurchaseRevenue)) + 1) AS n`;
}

/** Visits have no currency, and stand beside the cost. */
function costCurrency({ costs: [first], currency }: Client): string {
  return first && !convertedColumn(first, currency) ? first.currency : currency;
}

/** Every select of facts has the columns of this one, in this order. */
function costFacts({ place, period }: ReportPlan, client: Client, table: CostTable): string {
  const converted = convertedColumn(table, client.currency);
  const own = { currency: literal(table.currency), cost: asMoney("cost") };
  const other = converted && asMoney(identifier(converted));
  // Days that were loaded before the conversion was set up have none: NULL, or 0 where the column has no NULL.
  const unconverted = `${other} = 0 AND ${own.cost} != 0`;
  const { currency, cost } = other
    ? {
        currency: `if(${unconverted}, ${own.currency}, ${literal(client.currency)})`,
        cost: `if(${unconverted}, ${own.cost}, ${other})`,
      }
    : own;
  return `SELECT ${literal(client.client)} AS client, toDate(stats_day) AS day, true AS is_direct,
  ${asWhole("campaign_id")} AS campaign, ${table.columns.has("campaign_name") ? "ifNull(any(campaign_name), '')" : "''"} AS name,
  ${currency} AS currency, sum(${cost}) AS spent, sum(${asWhole("clicks")}) AS clicked,
  0 AS visited, 0 AS ordered, ${NO_MONEY} AS earned
FROM ${qualified(place, table.table)}
WHERE ${within("stats_day", period)}
GROUP BY day, campaign, currency`;
}

function visitFacts({ place, period }: ReportPlan, client: Client, { table }: VisitTable): string {
  return `SELECT ${literal(client.client)} AS client, toDate(Date) AS day, campaign > 0 AS is_direct,
  ${asWhole("DirectClickOrder")} AS campaign, '' AS name,
  ${literal(costCurrency(client))} AS currency, ${NO_MONEY} AS spent, 0 AS clicked,
  count() AS visited, 0 AS ordered, ${NO_MONEY} AS earned
FROM ${qualified(place, table)}
WHERE ${within("Date", period)}
GROUP BY day, campaign`;
}

/**
 * A reloaded thank-you page sends its order again, so an order belongs to the first visit that has it, even one before
 * the period. A purchase without an id can't be recognised, and counts each time.
 */
function firstPurchases({ place, period }: ReportPlan, { table }: VisitTable): string {
  const visits = qualified(place, table);
  return `SELECT * FROM (
  SELECT ifNull(PurchaseID[n], '') AS id, if(id = '', concat(${literal(table)}, toString((Date, VisitID, n))), '') AS nameless,
    toDate(Date) AS day, ${asWhole("DirectClickOrder")} AS source, PurchaseRevenue[n] AS amount,
    ${ORDER_CURRENCY} AS code
  FROM ${purchasesOf(visits, period)}
  WHERE id = '' OR id NOT IN (SELECT arrayJoin(PurchaseID) FROM ${visits} WHERE Date < ${literal(period[0])})
  ORDER BY Date, DateTime, VisitID, n
  LIMIT 1 BY id, nameless
)`;
}

/** Two counters on one site both see an order. Two sites may only share its number, so the day and sum must agree too. */
function orderFacts(plan: ReportPlan, client: Client): string {
  const unnamed = literal(client.costs[0]?.currency ?? client.currency);
  return `SELECT ${literal(client.client)} AS client, day, campaign > 0 AS is_direct,
  max(source) AS campaign, '' AS name,
  if(code = '', ${unnamed}, code) AS currency, ${NO_MONEY} AS spent, 0 AS clicked,
  0 AS visited, 1 AS ordered, ${asMoney("amount")} AS earned
FROM (
${unionOf(client.visits.map((table) => firstPurchases(plan, table)))}
)
GROUP BY id, nameless, day, currency, earned`;
}

const KEYS: Record<Grouping, { key: string; columns: string; order: string }> = {
  campaign: {
    key: "toString(campaign)",
    columns: "key AS campaign_id, last_name AS campaign_name, ",
    order: "key_cost DESC, key",
  },
  day: { key: "toString(day)", columns: "toDateOrNull(key) AS day, ", order: "key" },
  client: { key: "''", columns: "", order: "key" },
};

/**
 * The report as one query. With `summary`, a column `part` tells its rows from each client's "total", and from the
 * "other" traffic that did not come from Direct.
 */
export function reportSql(plan: ReportPlan, { summary }: { summary: boolean }): string {
  const { key, columns, order } = KEYS[plan.by];
  const facts = plan.clients.flatMap((client) => [
    ...client.costs.map((table) => costFacts(plan, client, table)),
    ...client.visits.map((table) => visitFacts(plan, client, table)),
    ...(client.visits.length > 0 ? [orderFacts(plan, client)] : []),
  ]);
  const measured = plan.clients.filter(({ visits }) => visits.length > 0).map(({ client }) => literal(client));
  const part = summary ? "part, " : "";

  // ROMI needs all of a row's cost in one currency, and means nothing if all of its revenue is in others.
  return `SELECT client, ${part}${columns}currency,
  round(all_cost, 2) AS cost, clicks, visits, orders, round(all_revenue, 2) AS revenue,
  if(all_cost > 0 AND all_cost = key_cost AND (all_revenue != 0 OR key_revenue = 0) AND has([${measured.join(", ")}], client),
    round(100 * toFloat64(all_revenue - all_cost) / toFloat64(all_cost), 1), NULL) AS romi_percent
FROM (
  SELECT client, ${part}${summary ? `if(part = 'row', ${key}, '')` : key} AS key, currency,
    sum(spent) AS all_cost, sum(clicked) AS clicks, sum(visited) AS visits, sum(ordered) AS orders,
    sum(earned) AS all_revenue,
    max(argMaxIf(name, day, name != '')) OVER one_key AS last_name,
    sum(sum(spent)) OVER one_key AS key_cost, sum(sum(earned)) OVER one_key AS key_revenue
  FROM (
${indented(unionOf(facts))}
  )
  ${summary ? "ARRAY JOIN if(is_direct, ['row', 'total'], ['other']) AS part" : "WHERE is_direct"}
  GROUP BY client, ${part}key, currency
  WINDOW one_key AS (PARTITION BY client, ${part}key)
)
ORDER BY client, ${part}${order}, all_cost DESC, currency`;
}

/** How many of the period's purchases name each currency, most first. */
export function currenciesSql(place: Database, tables: VisitTable[], period: DayRange): string {
  const selects = tables.map(
    ({ table }) => `SELECT ${ORDER_CURRENCY} AS currency FROM ${purchasesOf(qualified(place, table), period)}`,
  );
  return `SELECT currency, count() AS purchases FROM (${unionOf(selects)}) GROUP BY currency ORDER BY purchases DESC, currency`;
}
