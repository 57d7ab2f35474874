// Which days are measured. A figure of any other day is NULL.
import { identifier, literal, literals, qualified } from "#destination/index";
import type { Client, StoredTable } from "../client.ts";
import { hasOrdersSql, orderColumns } from "./orders.ts";
import { dayOf, subquery, unionOf } from "./parts.ts";

function hasValue({ columns }: StoredTable, name: string): string {
  return columns.get(name)?.type.startsWith("Array")
    ? `notEmpty(${identifier(name)})`
    : `isNotNull(${identifier(name)})`;
}

/**
 * A condition: a column was loaded on a day. It is used where the journal does not list the day's columns, so only the
 * rows can tell. Any value proves it. Empty goals and purchases prove nothing, as a day may have none. So for visits
 * `DirectBannerGroup` is asked too: it is loaded by default with them, and is NULL only on days loaded without it.
 */
function wasLoaded(table: StoredTable, name: string): string {
  const seen = `max(${hasValue(table, name)})`;
  if (table.dayColumn !== "Date") return seen;
  // `GoalsOrder` is not loaded by default. It has an item for each goal reached, so it is absent if only `GoalsID` has items.
  if (name === "GoalsOrder") return `${seen} OR NOT max(${hasValue(table, "GoalsID")})`;
  return table.columns.has("DirectBannerGroup") ? `max(isNotNull(DirectBannerGroup)) OR ${seen}` : "1";
}

/**
 * A row for each `day` that a table holds whole, or holds empty. `filled` lists which of these columns it has then, and
 * `account` is as given.
 */
export function wholeDaysSql(
  { database }: Pick<Client, "database">,
  table: StoredTable,
  wanted: string[],
  account = 0,
): string {
  const strings = (items: string): string => `CAST([${items}] AS Array(String))`;
  const present = wanted.filter((name) => table.columns.has(name));
  const seen = present.map((name) => `if(${wasLoaded(table, name)}, ${literal(name)}, '')`).join(", ");
  const held = `SELECT ${dayOf(table)} AS day, count() AS held, ${strings(seen)} AS seen,
  toUInt64(0) AS counted, toUInt8(0) AS torn, ${strings("")} AS listed
FROM ${qualified(database, table.name)} GROUP BY day`;
  const noted = `SELECT assumeNotNull(day) AS day, toUInt64(0) AS held, ${strings("")} AS seen,
  toUInt64(\`rows\`) AS counted, toUInt8(NOT whole) AS torn, CAST(\`columns\` AS Array(String)) AS listed
FROM (${table.journalSql})`;
  // With `check_days: 0`, rows may have been deleted on purpose, and only an unfinished swap damages a day.
  const isWhole =
    table.connection.config.check_days === 0
      ? "if(sum(held) = 0, max(torn) = 0 AND sum(counted) = 0, max(torn) = 0 OR sum(counted) = sum(held))"
      : "max(torn) = 0 AND (sum(counted) = 0 OR sum(counted) = sum(held))";
  return `SELECT day, toUInt32(${account}) AS account, multiIf(sum(held) = 0, ${strings(literals(wanted))}, empty(max(listed)), max(seen),
    arrayIntersect(max(listed), ${strings(literals(present))})) AS filled
FROM ${subquery(unionOf([held, noted]))}
GROUP BY day HAVING ${isWhole}`;
}

export const COST_COLUMNS = ["campaign_id"];

/** The columns of the visits without which a figure is not measured. */
export function visitColumns(client: Client): Record<"visits" | "leads" | "orders", string[]> {
  const visits = client.costs.length > 0 ? ["DirectClickOrder"] : [];
  return { visits, leads: [...visits, "GoalsID"], orders: [...visits, ...orderColumns(client)] };
}

/** The day of the client's first visit, or NULL. Metrica answers with empty days for the time before a counter was put up. */
export function firstVisitSql({ database, visits }: Client): string {
  const selects = visits.map(
    (table) => `SELECT minOrNull(${dayOf(table)}) AS first FROM ${qualified(database, table.name)}`,
  );
  return visits.length > 0 ? `(SELECT min(first) FROM (${unionOf(selects)}))` : "NULL";
}

/**
 * A row for each `day` that any of a client's tables holds. `has_cost`, `has_visits`, `has_leads`, `has_orders` and
 * `has_revenue` say what all of them measure. Cost tables are numbered from 1: `whole_accounts` are those that hold the
 * day, and `split_accounts` those that also have its campaigns.
 */
export function measuredDaysSql(client: Client): string {
  const { costs, visits, leads, leadValue } = client;
  const needed = visitColumns(client);
  const wanted = [...new Set(Object.values(needed).flat())];
  const inAllCounters = (columns: string[]): string =>
    visits.length > 0 && !client.lacksCounter
      ? `countIf(account = 0 AND hasAll(filled, [${literals(columns)}])) = ${visits.length}`
      : "0";
  return `SELECT day, groupArrayIf(account, account > 0) AS whole_accounts,
  groupArrayIf(account, account > 0 AND hasAll(filled, [${literals(COST_COLUMNS)}])) AS split_accounts,
  ${costs.length > 0 && !client.lacksLogin ? `length(split_accounts) = ${costs.length}` : "0"} AS has_cost,
  ${inAllCounters(needed.visits)} AND ifNull(day >= ${firstVisitSql(client)}, 0) AS has_visits,
  has_visits AND ${leads.length > 0 ? inAllCounters(needed.leads) : "0"} AS has_leads,
  has_visits AND ${inAllCounters(needed.orders)} AND ${hasOrdersSql(client, "filter")} AS has_orders,
  ${leadValue === undefined ? `has_orders AND ${hasOrdersSql(client, "priced")}` : "has_leads"} AS has_revenue
FROM ${subquery(
    unionOf([
      ...costs.map((table, n) => wholeDaysSql(client, table, COST_COLUMNS, n + 1)),
      ...visits.map((table) => wholeDaysSql(client, table, wanted)),
    ]),
  )}
GROUP BY day`;
}
