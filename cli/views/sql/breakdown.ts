import { identifier, literal, literals, qualified } from "#destination/index";
import type { Client, CostTable } from "../client.ts";
import { namesSql } from "./campaigns.ts";
import { costColumns } from "./cost.ts";
import { wholeDaysSql } from "./days.ts";
import { dayOf, subquery, text, unionOf, whole } from "./parts.ts";

export const BREAKDOWNS = ["keyword", "query", "placement"] as const;
export type Breakdown = (typeof BREAKDOWNS)[number];

export const BREAKDOWN_TABLES = { keyword: "costs", query: "queries", placement: "placements" } as const;

export function breakdownTables(client: Client, by: Breakdown): CostTable[] {
  return client[BREAKDOWN_TABLES[by]];
}

function tableSql(client: Client, table: CostTable, by: Breakdown): string {
  const column = by !== "keyword" ? by : table.columns.has("criterion") ? "criterion" : "criteria";
  // Direct writes `--` for no conversions, which is stored as NULL.
  const converted = table.conversions.map((name) =>
    table.columns.has(name) ? `ifNull(toFloat64(${identifier(name)}), 0)` : "0",
  );
  const sums = `SELECT ${dayOf(table)} AS day, ${whole(table, "campaign_id")} AS campaign, ${text(table, column)} AS thing,
  ${costColumns(table)}, toFloat64(sum(${converted.join(" + ")})) AS converted
FROM ${qualified(client.database, table.name)} GROUP BY day, campaign, thing, unit`;
  return `SELECT day, campaign, thing, unit, net, gross, shown, clicked, converted, ifNull(held, 0) AS is_whole,
  hasAll(filled, [${literals(table.conversions)}]) AS has_conversions
FROM ${subquery(sums)} AS sums
LEFT JOIN (SELECT day, filled, 1 AS held FROM ${subquery(wholeDaysSql(client, table, table.conversions))}) AS days USING (day)`;
}

/** A client's rows of `romi_keywords`, `romi_queries` or `romi_placements`. Cost that has no such thing stands under NULL. */
export function breakdownSql(client: Client, by: Breakdown): string {
  const selects = breakdownTables(client, by).map((table) => tableSql(client, table, by));
  const named = client.costs.length > 0;
  const measured = (value: string): string => `if(is_whole, ${value}, NULL)`;
  return `${named ? `WITH ${subquery(namesSql(client))} AS names\n` : ""}SELECT day, nullIf(campaign, 0) AS campaign_id,
  if(campaign > 0, ${named ? "transform(campaign, names.1, names.2, '')" : "''"}, NULL) AS campaign_name,
  nullIf(thing, '') AS ${identifier(by)}, unit AS currency,
  ${measured("round(net, 6)")} AS cost, ${measured("round(gross, 6)")} AS cost_with_vat,
  ${measured("shown")} AS impressions, ${measured("clicked")} AS clicks,
  if(is_whole AND has_conversions, round(converted, 6), NULL) AS conversions
FROM ${subquery(unionOf(selects))}`;
}

/** A client's rows of `romi_seo`. */
export function seoSql(client: Client): string {
  const selects = client.sites.map((table) => {
    const sums = `SELECT ${dayOf(table)} AS day, sum(total_shows) AS shown, sum(total_clicks) AS clicked
FROM ${qualified(client.database, table.name)} GROUP BY day`;
    return `SELECT day, ${literal(table.host)} AS host, if(held = 1, shown, NULL) AS shows, if(held = 1, clicked, NULL) AS clicks
FROM (${sums}) AS sums
LEFT JOIN (SELECT day, 1 AS held FROM ${subquery(wholeDaysSql(client, table, []))}) AS days USING (day)`;
  });
  return unionOf(selects);
}
