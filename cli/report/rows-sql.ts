// The rows of --format csv, tsv and json, and the query that gives the same rows.
import { identifier, literal, type Warehouse } from "#destination/index";
import { BREAKDOWNS, type Breakdown, breakdownTables } from "../views/sql/breakdown.ts";
import { subquery, unionOf } from "../views/sql/parts.ts";
import { LIST_ORDER, listSql, type RowFilter } from "./breakdowns.ts";
import { LIST_COLUMNS, unitOf } from "./columns.ts";
import { figuresSql, isSpan, type Part, printedMoney } from "./figures-sql.ts";
import { METRICS, type Metric, type Report, type Row } from "./model.ts";
import type { Scope } from "./scope.ts";

export type Grouping = Part | Breakdown;

export const isBreakdown = (by: Grouping): by is Breakdown => BREAKDOWNS.some((name) => name === by);

/** Programs read these by name and by position. */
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
  const columns = LIST_COLUMNS.map((name) => printed(name, unitOf(name) === "money"));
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
ORDER BY client, row_order`;
}

/** A query for each client: one over a dozen clients passes ClickHouse's limits on the size of a query. */
export async function* listRows(
  warehouse: Warehouse,
  scopes: Scope[],
  by: Breakdown,
  filter: RowFilter,
): AsyncGenerator<unknown[][]> {
  for (const [n, scope] of scopes.filter(({ client }) => breakdownTables(client, by).length > 0).entries()) {
    let headings = n > 0 ? 2 : 0;
    for await (const block of warehouse.rows(listRowsSql([scope], by, filter))) {
      yield block.slice(headings);
      headings = Math.max(0, headings - block.length);
    }
  }
}

/** What `rowsSql` answers with, from reports that are read already. As there, only a percentage is a JSON number. */
export function figureRows(reports: Report[], by: Part, isShown: (row: Row) => boolean): unknown[][] {
  const keys = by === "campaign" ? ["campaign_id", "campaign_name"] : by === "client" ? [] : [by];
  const labels = ["client", ...keys, "currency"];
  const names = [...PRINTED, ...(reports[0]?.previousPeriod ? PRINTED.map((name) => `previous_${name}`) : [])];
  const cells = (figures: Row["figures"] | undefined): unknown[] =>
    figures
      ? PRINTED.map((name) => (METRICS[name].unit === "percent" ? figures[name] : (figures[name]?.toString() ?? null)))
      : [];
  const rows = reports.flatMap((report) =>
    report[by === "client" ? "totals" : (`${by}s` as const)]
      .filter(isShown)
      .map(({ key, name, currency, figures, previous }) => [
        report.client,
        ...[key, name].slice(0, keys.length),
        currency,
        ...cells(figures),
        ...cells(previous),
      ]),
  );
  return [[...labels, ...names], [...labels.map(() => "String"), ...names.map(() => "Float64")], ...rows];
}
