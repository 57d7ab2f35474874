import { createHash } from "node:crypto";
import { type Database, identifier, literal, literals } from "#destination/index";
import { nameKey } from "../project/connections.ts";
import type { Client } from "./client.ts";
import { type Breakdown, breakdownSql, breakdownTables, seoSql } from "./sql/breakdown.ts";
import { dailySql } from "./sql/daily.ts";
import { subquery } from "./sql/parts.ts";

interface View {
  name: string;
  /** The types of the columns after `client`. */
  columns: Record<string, string>;
  /** Undefined if the client has no table for it. */
  select(client: Client): string | undefined;
}

// A decimal can't be divided by zero, nor mixed with a float.
const MONEY = "Nullable(Float64)";
const COUNT = "Nullable(UInt64)";
const CAMPAIGN = { campaign_id: "Nullable(UInt64)", campaign_name: "Nullable(String)" };
const COST = { currency: "String", cost: MONEY, cost_with_vat: MONEY, impressions: COUNT, clicks: COUNT };

const breakdown = (name: string, by: Breakdown): View => ({
  name,
  columns: { day: "Date", ...CAMPAIGN, [by]: "Nullable(String)", ...COST, conversions: "Nullable(Float64)" },
  select: (client) => (breakdownTables(client, by).length > 0 ? breakdownSql(client, by) : undefined),
});

export const VIEWS: readonly View[] = [
  {
    name: "romi_daily",
    columns: {
      day: "Date",
      channel: "String",
      ...CAMPAIGN,
      ...COST,
      visits: COUNT,
      leads: COUNT,
      orders: COUNT,
      revenue: MONEY,
    },
    select: (client) => (client.costs.length + client.visits.length > 0 ? dailySql(client) : undefined),
  },
  breakdown("romi_keywords", "keyword"),
  breakdown("romi_queries", "query"),
  breakdown("romi_placements", "placement"),
  {
    name: "romi_seo",
    columns: { day: "Date", host: "String", shows: COUNT, clicks: COUNT },
    select: (client) => (client.sites.length > 0 ? seoSql(client) : undefined),
  },
];

export const digestOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

/**
 * Each view's name, and its columns and SELECT, those that others read first. With the columns given, ClickHouse creates
 * a view without reading any table. A public view is a `merge()` of one view for each
 * client, so a query with a condition on `client` opens no other client's tables.
 */
export function viewDefinitions({ database }: Database, clients: Client[]): Map<string, string> {
  const definitions = new Map<string, string>();
  for (const { name, columns, select } of VIEWS) {
    const names = Object.keys(columns).map(identifier).join(", ");
    const own = clients.flatMap((client) => {
      const sql = select(client);
      return sql ? [{ client: client.name, view: `_${name}_${digestOf(nameKey(client.name))}`, sql }] : [];
    });
    const types = Object.entries(columns)
      .map(([column, type]) => `${identifier(column)} ${type}`)
      .join(", ");
    // A condition such as `x != ''` fails on a column whose value has another type than the view declares.
    const typed = Object.entries(columns)
      .map(([column, type]) => `CAST(own.${identifier(column)} AS ${type}) AS ${identifier(column)}`)
      .join(", ");
    for (const { view, sql } of own)
      definitions.set(view, `(${types}) AS (SELECT ${typed} FROM ${subquery(sql)} AS own)`);

    const views = own.map(({ view }) => view);
    const client = `transform(CAST(_table AS String), [${literals(views)}], [${literals(own.map((one) => one.client))}], '')`;
    const nothing = Object.entries(columns).map(
      ([column, type]) => `defaultValueOfTypeName('${type}') AS ${identifier(column)}`,
    );
    const merged =
      own.length > 0
        ? `SELECT ${client} AS client, ${names} FROM merge(${literal(database)}, '^(${views.join("|")})$')`
        : `SELECT '' AS client, ${nothing.join(", ")} WHERE 0`;
    definitions.set(name, `(client String, ${types}) AS (${merged})`);
  }
  return definitions;
}
