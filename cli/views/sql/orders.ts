import { identifier, qualified } from "#destination/index";
import type { Client, StoredTable } from "../client.ts";
import { array, dayOf, decimal, subquery, text, unionOf, whole } from "./parts.ts";

type Seller = Pick<Client, "database" | "visits" | "orders">;

/** An order number that more visitors than this have sent is a placeholder, such as that of Yandex's code sample. */
const MOST_VISITORS = 3;

/** The columns without which a client's orders are not measured. */
export function orderColumns({ orders, visits }: Seller): string[] {
  if (orders === "purchases") return ["PurchaseID", "PurchaseRevenue"];
  // A table that never had order ids counts each reach. In one that has them, days without them would not compare.
  return ["GoalsID", "GoalsPrice", ...(visits.every(({ columns }) => columns.has("GoalsOrder")) ? ["GoalsOrder"] : [])];
}

/** What a visit is credited by: each name, and its value in a table. */
export function originOf(table: StoredTable): Record<string, string> {
  return {
    direct_order: whole(table, "DirectClickOrder"),
    direct_group: whole(table, "DirectBannerGroup"),
    source_tag: text(table, "UTMSource"),
    medium_tag: text(table, "UTMMedium"),
    campaign_tag: text(table, "UTMCampaign"),
    traffic: text(table, "TrafficSource"),
    engine: text(table, "AdvEngine"),
  };
}

/** SQL expressions that read a visit's orders from its arrays. */
interface OrderParts {
  /** A condition: the visit has an order. */
  filter: string;
  /** A condition: the visit has an order with an amount. */
  priced: string;
  /** An array of the positions that hold orders. `id`, `amount` and `code` (the currency) read the position `n`. */
  positions: string;
  id: string;
  amount: string;
  code: string;
}

export function orderParts(table: StoredTable, orders: Client["orders"]): OrderParts {
  const item = (name: string): string => `ifNull(toString(${array(table, name, "String")}[n]), '')`;
  if (orders === "purchases") {
    const [ids, amounts] = [array(table, "PurchaseID", "String"), array(table, "PurchaseRevenue", "Int64")];
    return {
      filter: `notEmpty(${ids}) OR notEmpty(${amounts})`,
      priced: `arrayExists(each -> each > 0, ${amounts})`,
      // The arrays may differ in length: past its end, each reads as empty.
      positions: `range(1, greatest(length(${ids}), length(${amounts})) + 1)`,
      id: item("PurchaseID"),
      amount: decimal(`${amounts}[n]`),
      code: item("PurchaseCurrency"),
    };
  }
  const [reached, goals] = [array(table, "GoalsID", "Int64"), `[${orders?.ids.join(", ") ?? 0}]`];
  return {
    filter: `hasAny(${reached}, ${goals})`,
    priced: `arrayExists((position, goal) -> has(${goals}, goal) AND ${array(table, "GoalsPrice", "Int64")}[position] > 0, arrayEnumerate(${reached}), ${reached})`,
    positions: `arrayFilter((position, goal) -> has(${goals}, goal), arrayEnumerate(${reached}), ${reached})`,
    id: item("GoalsOrder"),
    // Metrica gives a goal's price in thousandths.
    amount: `${decimal(`${array(table, "GoalsPrice", "Int64")}[n]`)} / 1000`,
    code: item("GoalsCurrency"),
  };
}

const ORDER_ARRAYS = /^(Purchase(ID|Revenue|Currency)|Goals(ID|Price|Order|Currency))$/;

/** A row for each time that an order was sent, repeats included. `sent` tells the rows apart, and sorts them by time. */
function sentOrdersSql({ database, visits, orders }: Seller, withOrigin: boolean): string {
  const selects = visits.map((table, counter) => {
    const { filter, positions, id, amount, code } = orderParts(table, orders);
    const origin = withOrigin ? Object.entries(originOf(table)) : [];
    const time = table.columns.has("DateTime")
      ? "toUInt32(ifNull(toDateTime(`DateTime`), toDateTime(0)))"
      : "toUInt32(0)";
    const columns = [
      `${dayOf(table)} AS day, ${time} AS second, ${whole(table, "VisitID")} AS visit, ${whole(table, "ClientID")} AS browser`,
      ...origin.map(([name, value]) => `${value} AS ${name}`),
      ...[...table.columns.keys()].filter((name) => ORDER_ARRAYS.test(name)).map(identifier),
    ];
    // Sites name the rouble in three ways. A visitor whose browser has no id is known only within the visit.
    return `SELECT day, (day, second, visit, toUInt32(${counter}), toUInt32(n)) AS sent, if(browser = 0, visit, browser) AS visitor,
  trimBoth(${id}) AS order_id, ${amount} AS amount,
  transform(upper(trimBoth(${code})), ['RUR', '643'], ['RUB', 'RUB']) AS code${origin.map(([name]) => `, ${name}`).join("")}
FROM (SELECT ${columns.join(", ")} FROM ${qualified(database, table.name)} WHERE ${filter})
ARRAY JOIN ${positions} AS n`;
  });
  return unionOf(selects);
}

/**
 * A reloaded thank-you page sends its order again, and two counters on one site both see it. So the same id and amount
 * are one order, however long after. A purchase without an id can't be recognised, and counts each time.
 */
function repeatsSql(seller: Seller): string {
  return `SELECT arrayJoin(arrayFilter((each, nth) -> nth > 1, sendings.1,
  arrayEnumerateUniq(sendings.2, arrayMap(each -> if(visitors > ${MOST_VISITORS}, each, 0), sendings.3)))) AS later
FROM (
  SELECT arraySort(groupArray((sent, amount, visitor))) AS sendings, arrayUniq(sendings.3) AS visitors
  FROM ${subquery(sentOrdersSql(seller, false))}
  WHERE order_id != '' GROUP BY order_id HAVING count() > 1
)`;
}

/** Each sending of an order with its `day`, `amount`, currency `code`, origin, and whether it `is_repeat`. */
export function ordersSql(seller: Seller): string {
  return `SELECT *, sent IN ${subquery(repeatsSql(seller))} AS is_repeat FROM ${subquery(sentOrdersSql(seller, true))}`;
}

/** A condition: the client has ever had an order, or one with an amount. If not, the site sends none, and 0 would mislead. */
export function hasOrdersSql({ database, visits, orders }: Seller, kind: "filter" | "priced"): string {
  if (!orders || visits.length === 0) return "0";
  const selects = visits.map(
    (table) => `SELECT 1 FROM ${qualified(database, table.name)} WHERE ${orderParts(table, orders)[kind]}`,
  );
  return `ifNull((SELECT count() FROM (SELECT 1 FROM (${unionOf(selects)}) LIMIT 1)), 0) > 0`;
}

/** The `code` of the currency that most orders name, which may be "". */
export function commonestCurrencySql(seller: Seller): string {
  return `SELECT code FROM (${sentOrdersSql(seller, false)}) GROUP BY code ORDER BY count() DESC, code LIMIT 1`;
}
