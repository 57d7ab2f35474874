// The client's campaigns, and the keys by which a visit finds its own.
import { qualified } from "#destination/index";
import type { Client, CostTable } from "../client.ts";
import { dayOf, money, subquery, text, unionOf, whole } from "./parts.ts";

/** Attribution lets a visit carry the tags of a click that is up to this many months older. */
const TAG_MONTHS = 3;

const campaignKey = (id: string): string => `cityHash64('campaign', ${id})`;
const groupKey = (id: string): string => `cityHash64('group', ${id})`;
const tagsKey = (month: string): string => `cityHash64(toUInt32(${month}), source_tag, medium_tag, campaign_tag)`;

/** A group's last day with a campaign name, and that name. */
function latestName(table: CostTable): string {
  const [name, day] = [text(table, "campaign_name"), dayOf(table)];
  return `(maxIf(${day}, ${name} != ''), argMaxIf(${name}, ${day}, ${name} != ''))`;
}

/** The campaigns' latest names, as arrays of ids and of names. */
export function namesSql({ database, costs }: Client): string {
  const selects = costs.map(
    (table) =>
      `SELECT ${whole(table, "campaign_id")} AS id, ${latestName(table)} AS named FROM ${qualified(database, table.name)} GROUP BY id`,
  );
  return `SELECT (groupArray(id), groupArray(name))
FROM (SELECT id, max(named).2 AS name FROM ${subquery(unionOf(selects))} GROUP BY id)`;
}

/**
 * One value with two arrays: keys, and the campaign that each stands for, as "ACCOUNT ID NAME", or "?" if several have
 * the key. One scan builds it, where a join for each kind of key would take three.
 */
function knownSql({ database, costs }: Client): string {
  const selects = costs.map(
    (table, n) => `SELECT toUInt32(${n + 1}) AS account, ${whole(table, "campaign_id")} AS id,
  ${whole(table, "ad_group_id")} AS group_id, toRelativeMonthNum(${dayOf(table)}) AS month,
  ${text(table, "utm_source")} AS source_tag, ${text(table, "utm_medium")} AS medium_tag, ${text(table, "utm_campaign")} AS campaign_tag,
  max(${money(table, "cost")} > 0 OR ${whole(table, "clicks")} > 0) AS is_paid, ${latestName(table)} AS named
FROM ${qualified(database, table.name)} GROUP BY id, group_id, month, source_tag, medium_tag, campaign_tag`,
  );
  const campaigns = `SELECT *, concat(toString(min(account) OVER one), ' ', toString(id), ' ', (max(named) OVER one).2) AS campaign
FROM ${subquery(unionOf(selects))} WHERE id > 0 WINDOW one AS (PARTITION BY id)`;
  return `SELECT (groupArray(hashed), groupArray(meant))
FROM (
  SELECT hashed, if(min(id) = max(id), any(campaign), '?') AS meant
  FROM ${subquery(campaigns)}
  ARRAY JOIN arrayConcat([${campaignKey("id")}], if(group_id > 0, [${groupKey("group_id")}], []),
    arrayMap(later -> ${tagsKey("month + later")},
      range(if(is_paid AND concat(source_tag, medium_tag, campaign_tag) != '', ${TAG_MONTHS + 1}, 0)))) AS hashed
  GROUP BY hashed
)`;
}

/**
 * The column `found`, over those of a visit's origin: the campaign that each of its three keys stands for, or "".
 * It is one expression, as ClickHouse before 24.3 analyses a subquery again wherever its alias is used.
 */
export function foundColumn(client: Client): string {
  if (client.costs.length === 0) return "['', '', ''] AS found";
  const keys = [campaignKey("direct_order"), groupKey("direct_group"), tagsKey("toRelativeMonthNum(day)")];
  return `arrayMap(lookup -> transform(lookup, (${subquery(knownSql(client))} AS known).1, known.2, ''),
  [${keys.join(", ")}]) AS found`;
}

const FIRST_FOUND = "arrayFirst(each -> each NOT IN ('', '?'), found)";

/** Expressions over `found`. A visit that is credited to no campaign has 0 and "". */
export const FOUND = {
  account: `toUInt32OrZero(splitByChar(' ', ${FIRST_FOUND})[1])`,
  campaign: `toUInt64OrZero(splitByChar(' ', ${FIRST_FOUND})[2])`,
  name: `arrayStringConcat(arraySlice(splitByChar(' ', ${FIRST_FOUND}), 3), ' ')`,
  hasTags: "found[3] != ''",
};
