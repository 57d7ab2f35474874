import { literal, literals, qualified } from "#destination/index";
import type { Client, CostTable, StoredTable } from "../client.ts";
import { FOUND, foundColumn } from "./campaigns.ts";
import { costColumns } from "./cost.ts";
import { measuredDaysSql } from "./days.ts";
import { ordersSql, originOf } from "./orders.ts";
import { array, dayOf, subquery, unionOf, whole } from "./parts.ts";

export const DIRECT = "yandex_direct";
export const UNMATCHED = "yandex_direct_unmatched";

const NO_ORIGIN = {
  direct_order: "toUInt64(0)",
  direct_group: "toUInt64(0)",
  source_tag: "''",
  medium_tag: "''",
  campaign_tag: "''",
  traffic: "''",
  engine: "''",
};
const ORIGIN = Object.keys(NO_ORIGIN);

const NO_MONEY = "toDecimal128(0, 6)";
const NO_FIGURES = {
  net: "toNullable(toFloat64(0))",
  gross: "toNullable(toFloat64(0))",
  ...Object.fromEntries(
    ["shown", "clicked", "visited", "led", "ordered", "repeated", "unnamed", "unpriced"].map((name) => [
      name,
      "toUInt64(0)",
    ]),
  ),
  earned: NO_MONEY,
  earned_again: NO_MONEY,
};

/** A fact is a group of cost rows, of visits or of orders. Only cost has a `cost_account`, and visits have no `unit`. */
const EMPTY_FACT = { day: "day", ...NO_ORIGIN, cost_account: "toUInt32(0)", unit: "''", ...NO_FIGURES };

function facts(given: Record<string, string>, from: string): string {
  const columns = Object.entries({ ...EMPTY_FACT, ...given }).map(([name, value]) =>
    name === value ? name : `${value} AS ${name}`,
  );
  return `SELECT ${columns.join(", ")}\nFROM ${from}`;
}

const asTheyAre = (names: string[]): Record<string, string> => Object.fromEntries(names.map((name) => [name, name]));

function costFacts({ database }: Client, table: CostTable, account: number): string {
  const sums = `SELECT ${dayOf(table)} AS day, ${whole(table, "campaign_id")} AS direct_order, ${costColumns(table)}
FROM ${qualified(database, table.name)} GROUP BY day, direct_order, unit`;
  const own = asTheyAre(["direct_order", "unit", "net", "gross", "shown", "clicked"]);
  return facts({ ...own, cost_account: `toUInt32(${account})` }, subquery(sums));
}

/** The value of leads is a fact of its own, as its currency may not be that of their campaign's cost. */
function visitFacts({ database, leads, leadValue, ownCurrency }: Client, table: StoredTable): string[] {
  const origin = { day: dayOf(table), ...originOf(table) };
  const [from, groups] = [qualified(database, table.name), `GROUP BY day, ${ORIGIN.join(", ")}`];
  const goals = leads.flatMap(({ ids }) => ids).join(", ");
  const isLead = goals ? `hasAny(${array(table, "GoalsID", "Int64")}, [${goals}])` : "0";
  const value = { unit: literal(ownCurrency), earned: `toDecimal128('${leadValue}', 6) * count()` };
  return [
    facts({ ...origin, visited: "count()", led: `countIf(${isLead})` }, `${from} ${groups}`),
    ...(leadValue ? [facts({ ...origin, ...value }, `${from} WHERE ${isLead} ${groups}`)] : []),
  ];
}

function orderFacts(client: Client): string {
  const counts = {
    ...asTheyAre(ORIGIN),
    ordered: "countIf(NOT is_repeat)",
    repeated: "countIf(is_repeat)",
  };
  const revenue = client.leadValue === undefined && {
    unit: `if(code = '', ${literal(client.ownCurrency)}, code)`,
    unnamed: "countIf(NOT is_repeat AND code = '')",
    unpriced: "countIf(NOT is_repeat AND amount = 0)",
    earned: "sumIf(amount, NOT is_repeat)",
    earned_again: "sumIf(amount, is_repeat)",
  };
  return facts({ ...counts, ...revenue }, `${subquery(ordersSql(client))} GROUP BY day, ${ORIGIN.join(", ")}, unit`);
}

/** Metrica says `ya_undefined` of an ad visit that it can't tie to its click, and also of visits that are no ads. */
const FROM_DIRECT = `direct_order > 0 OR direct_group > 0
    OR (traffic = 'ad' AND (engine = 'ya_undefined' OR startsWith(engine, 'ya_direct')))`;

/** The facts' sums by `day`, `via` (the channel), `campaign` and `row_currency`. Visits stand beside their campaign's cost. */
function creditedSql(client: Client): string {
  const { costs, visits } = client;
  const all = [
    ...costs.map((table, n) => costFacts(client, table, n + 1)),
    ...visits.flatMap((table) => visitFacts(client, table)),
    ...(visits.length > 0 && client.orders ? [orderFacts(client)] : []),
  ];
  const currencies = [client.currency, ...costs.map(({ converted, currency }) => converted?.currency ?? currency)];
  const sums = Object.keys(NO_FIGURES).map((name) => `sum(${name}) AS all_${name}`);
  return `SELECT day, ${FOUND.campaign} AS campaign, if(campaign = 0, cost_account, ${FOUND.account}) AS account,
  multiIf(account > 0, '${DIRECT}', ${FOUND.hasTags} OR ${FROM_DIRECT}, '${UNMATCHED}',
    traffic = '', 'undefined', traffic) AS via,
  if(unit = '', [${literals(currencies)}][account + 1], unit) AS row_currency, max(${FOUND.name}) AS name,
  countIf(net IS NULL) = 0 AS has_net, countIf(gross IS NULL) = 0 AS has_gross,
  ${sums.join(", ")}
FROM ${subquery(`SELECT *, ${foundColumn(client)}\nFROM ${subquery(unionOf(all))}`)}
GROUP BY day, campaign, account, via, row_currency`;
}

/**
 * A client's rows of `romi_daily`. For the report they also have `repeats` and `repeat_revenue` (what was left out),
 * `unnamed_currency` and `unpriced` (orders that lack those).
 */
export function dailySql(client: Client): string {
  const hasCost = "has(if(campaign = 0, whole_accounts, split_accounts), account)";
  const measured = (condition: string, value: string): string => `if(${condition}, ${value}, NULL)`;
  const amount = (value: string): string => `round(toFloat64(${value}), 6)`;
  return `SELECT day, via AS channel, nullIf(campaign, 0) AS campaign_id,
  ${measured("campaign > 0", "name")} AS campaign_name, row_currency AS currency,
  ${measured(`${hasCost} AND has_net`, amount("all_net"))} AS cost,
  ${measured(`${hasCost} AND has_gross`, amount("all_gross"))} AS cost_with_vat,
  ${measured(hasCost, "all_shown")} AS impressions, ${measured(hasCost, "all_clicked")} AS clicks,
  ${measured("has_visits", "all_visited")} AS visits, ${measured("has_leads", "all_led")} AS leads,
  ${measured("has_orders", "all_ordered")} AS orders, ${measured("has_revenue", amount("all_earned"))} AS revenue,
  ${measured("has_orders", "all_repeated")} AS repeats, ${measured("has_orders", amount("all_earned_again"))} AS repeat_revenue,
  ${measured("has_orders", "all_unnamed")} AS unnamed_currency, ${measured("has_orders", "all_unpriced")} AS unpriced
FROM ${subquery(creditedSql(client))} AS sums
LEFT JOIN ${subquery(measuredDaysSql(client))} AS days USING (day)`;
}
