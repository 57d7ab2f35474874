// The report as one query over all clients, whose rows are those of --format csv, tsv and json.
import { identifier, literal } from "#destination/index";
import { BREAKDOWNS, type Breakdown, breakdownTables } from "../views/sql/breakdown.ts";
import { subquery, unionOf } from "../views/sql/parts.ts";
import { LIST_ORDER, listSql, type RowFilter } from "./breakdowns.ts";
import { figuresSql, isSpan, type Part, printedMoney } from "./figures-sql.ts";
import { METRICS, type Metric } from "./model.ts";
import type { Scope } from "./scope.ts";

export type Grouping = Part | Breakdown;

export const isBreakdown = (by: Grouping): by is Breakdown => BREAKDOWNS.some((name) => name === by);

/** Programs read these by name and by place. */
const PRINTED: Metric[] = ["cost", "clicks", "visits", "orders", "revenue", "romi_percent", "leads", "cpl"];

function keyColumns(by: Part): string[] {
  if (by === "campaign") return ["key AS campaign_id", "name AS campaign_name"];
  if (by === "channel") return ["key AS channel"];
  return isSpan(by) ? [`toDate(key) AS ${by}`] : [];
}

const printed = (name: string, isMoney: boolean): string =>
  `${isMoney ? printedMoney(`figures.${name}`) : `figures.${name}`} AS ${name}`;

function ofClients(scopes: Scope[], select: (scope: Scope) => string): string {
  const selects = scopes.map(
    (scope) => `SELECT ${literal(scope.client.name)} AS client, * FROM ${subquery(select(scope))}`,
  );
  return `${subquery(unionOf(selects))} AS figures`;
}

function listRowsSql(scopes: Scope[], by: Breakdown, filter: RowFilter): string {
  const columns = ["cost", "impressions", "clicks", "cpc", "conversions", "cost_per_conversion"].map((name) =>
    printed(name, /^(cost|cpc)/.test(name)),
  );
  const loaded = scopes.filter(({ client }) => breakdownTables(client, by).length > 0);
  return `SELECT client, campaign_id, campaign_name, text AS ${identifier(by)}, currency, ${columns.join(", ")}
FROM ${ofClients(loaded, (scope) => listSql(scope, by, filter))}
ORDER BY client, ${LIST_ORDER}`;
}

export function rowsSql(scopes: Scope[], by: Grouping, filter: RowFilter): string {
  if (isBreakdown(by)) return listRowsSql(scopes, by, filter);
  const prefixes = scopes[0]?.previousPeriod && !isSpan(by) ? ["", "previous_"] : [""];
  const columns = prefixes.flatMap((prefix) =>
    PRINTED.map((name) => printed(prefix + name, METRICS[name].unit === "money")),
  );
  const where = filter.minCost === undefined ? "" : `\nWHERE figures.cost >= ${filter.minCost}`;
  return `SELECT ${["client", ...keyColumns(by), "currency", ...columns].join(",\n  ")}
FROM ${ofClients(scopes, (scope) => figuresSql(scope, [by]))}${where}
ORDER BY client, place`;
}
