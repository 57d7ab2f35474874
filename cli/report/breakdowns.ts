// Keywords, search queries and placements over a period.
import { identifier, type Warehouse } from "#destination/index";
import type { CostTable } from "../views/client.ts";
import { BREAKDOWN_TABLES, type Breakdown, breakdownSql, breakdownTables } from "../views/sql/breakdown.ts";
import { subquery } from "../views/sql/parts.ts";
import { type AgreementWithNotes, readAgreement } from "./agreement.ts";
import { costColumn, ratio } from "./figures-sql.ts";
import type { BreakdownFigures, BreakdownList, Note } from "./model.ts";
import { vatNotes } from "./notes.ts";
import { type Scope, within } from "./scope.ts";

export interface RowFilter {
  /** Only what has cost and is known to have no conversion. */
  noConversions?: boolean | undefined;
  minCost?: number | undefined;
}

const EXTRA_TABLES = { query: "search_queries", placement: "placements" };

/** A sum is unknown if any day that is loaded lacks the figure. */
const sumOf = (column: string): string =>
  `if(countIf(clicks IS NOT NULL AND ${column} IS NULL) > 0, NULL, sum(${column}))`;

function rowsSql(scope: Scope, by: Breakdown): string {
  return `(SELECT * FROM ${subquery(breakdownSql(scope.client, by))} WHERE ${within(scope.period)})`;
}

/** The figures of `BreakdownFigures`, over the sums whose names start with `all_`. */
const FIGURES = `round(all_cost, 2) AS cost, all_impressions AS impressions, all_clicks AS clicks,
  ${ratio("all_cost", "all_clicks", 2)} AS cpc, round(all_conversions, 2) AS conversions,
  ${ratio("all_cost", "all_conversions", 2)} AS cost_per_conversion`;

function sumsSql(scope: Scope, by: Breakdown, { noConversions, minCost }: RowFilter): string {
  const conditions = [
    "1",
    ...(noConversions ? ["all_conversions = 0", "all_cost > 0", "text IS NOT NULL"] : []),
    ...(minCost === undefined ? [] : [`round(all_cost, 2) >= ${minCost}`]),
  ];
  return `SELECT ifNull(toString(campaign_id), '') AS id, ifNull(any(campaign_name), '') AS name, ${identifier(by)} AS text, currency,
  ${sumOf(costColumn(scope))} AS all_cost, sum(impressions) AS all_impressions, sum(clicks) AS all_clicks,
  ${sumOf("conversions")} AS all_conversions
FROM ${rowsSql(scope, by)}
GROUP BY campaign_id, text, currency HAVING ${conditions.join(" AND ")}`;
}

/** A row for each `campaign_id`, `text` and `currency`, in no order. */
export function listSql(scope: Scope, by: Breakdown, filter: RowFilter): string {
  return `SELECT id AS campaign_id, name AS campaign_name, text, currency, ${FIGURES}
FROM ${subquery(sumsSql(scope, by, filter))}`;
}

export const LIST_ORDER = "cost DESC, campaign_id, text, currency";

function numbered<Row extends BreakdownFigures>(row: Row): Row {
  const count = (value: unknown): number | null => (value === null ? null : Number(value));
  return { ...row, impressions: count(row.impressions), clicks: count(row.clicks) };
}

/** The scope with only these of a breakdown's tables. */
export function narrowed(scope: Scope, by: Breakdown, tables: CostTable[]): Scope {
  return { ...scope, client: { ...scope.client, [BREAKDOWN_TABLES[by]]: tables } };
}

/**
 * How the breakdown's tables stand, with the notes that a reader of its rows needs. `converting` leaves out the tables
 * with no conversion at all in the period, such as that of a login with no goals.
 */
export async function readBreakdownAgreement(
  warehouse: Warehouse,
  scope: Scope,
  by: Breakdown,
  now: number,
): Promise<AgreementWithNotes & { converting: CostTable[] }> {
  const tables = breakdownTables(scope.client, by);
  if (tables.length === 0) {
    const note: Note =
      by === "keyword" || scope.client.costs.length === 0
        ? { kind: "no_cost_source" }
        : { kind: "breakdown_not_loaded", extraTable: EXTRA_TABLES[by] };
    return { agreement: [], notes: [note], converting: [] };
  }
  const wanted = tables.map((table) => ({ table, columns: table.conversions }));
  const { agreement, notes } = await readAgreement(warehouse, scope, wanted, now);
  const barren: CostTable[] = [];
  for (const table of tables) {
    const [any] = await warehouse.query<{ most: number | null }>(
      `SELECT max(conversions) AS most FROM ${rowsSql(narrowed(scope, by, [table]), by)}`,
    );
    if (any?.most === 0) barren.push(table);
  }
  const others = by !== "keyword" && tables.length < scope.client.costs.length;
  return {
    agreement,
    notes: [
      ...notes,
      ...vatNotes(scope, tables),
      ...(others ? [{ kind: "breakdown_not_loaded", extraTable: EXTRA_TABLES[by] } as const] : []),
      ...barren.map(({ connection }): Note => ({ kind: "no_conversions_at_all", connection: connection.title })),
    ],
    converting: tables.filter((table) => !barren.includes(table)),
  };
}

/** The most costly rows that meet the conditions, and the totals of all that do. */
export async function readList(
  warehouse: Warehouse,
  scope: Scope,
  by: Breakdown,
  filter: RowFilter,
  limit: number,
): Promise<Omit<BreakdownList, "notes">> {
  if (breakdownTables(scope.client, by).length === 0) return { rows: [], totals: [] };
  const rows = await warehouse.query<BreakdownList["rows"][number]>(
    `SELECT * FROM (${listSql(scope, by, filter)}) ORDER BY ${LIST_ORDER} LIMIT ${limit}`,
  );
  const total = (name: string): string => `if(count(one_${name}) < count(), NULL, sum(one_${name})) AS all_${name}`;
  const names = ["cost", "impressions", "clicks", "conversions"];
  const totals = await warehouse.query<BreakdownList["totals"][number]>(`
    SELECT currency, toUInt32(things) AS count, ${FIGURES}
    FROM (
      SELECT currency, count() AS things, ${names.map(total).join(", ")}
      FROM (
        SELECT currency, ${names.map((name) => `all_${name} AS one_${name}`).join(", ")}
        FROM (${sumsSql(scope, by, filter)}) WHERE all_clicks IS NOT NULL
      ) GROUP BY currency
    ) ORDER BY cost DESC, currency`);
  return { rows: rows.map(numbered), totals: totals.map(numbered) };
}
