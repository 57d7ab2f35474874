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
export function namesSql({ place, costs }: Client): string {
  const selects = costs.map(
    (table) =>
      `SELECT ${whole(table, "campaign_id")} AS id, ${latestName(table)} AS named FROM ${qualified(place, table.name)} GROUP BY id`,
  );
  return `SELECT (groupArray(id), groupArray(name))
FROM (SELECT id, max(named).2 AS name FROM ${subquery(unionOf(selects))} GROUP BY id)`;
}

/**
 * One value with four arrays: keys, and the campaign, cost table and name that each stands for. A key that several
 * campaigns have stands for campaign 0. One scan builds it, where a join for each kind of key would take four.
 */
export function knownSql({ place, costs }: Client): string {
  const selects = costs.map(
    (table, n) => `SELECT toUInt32(${n + 1}) AS account, ${whole(table, "campaign_id")} AS id,
  ${whole(table, "ad_group_id")} AS group_id, toRelativeMonthNum(${dayOf(table)}) AS month,
  ${text(table, "utm_source")} AS source_tag, ${text(table, "utm_medium")} AS medium_tag, ${text(table, "utm_campaign")} AS campaign_tag,
  max(${money(table, "cost")} > 0 OR ${whole(table, "clicks")} > 0) AS is_paid, ${latestName(table)} AS named
FROM ${qualified(place, table.name)} GROUP BY id, group_id, month, source_tag, medium_tag, campaign_tag`,
  );
  return `SELECT (groupArray(lookup), groupArray(campaign), groupArray(first_account), groupArray(name))
FROM (
  SELECT lookup, if(min(id) = max(id), max(id), 0) AS campaign, min(account) AS first_account,
    if(lookup = ${campaignKey("campaign")}, max(named).2, '') AS name
  FROM ${subquery(unionOf(selects))}
  ARRAY JOIN arrayConcat([${campaignKey("id")}], if(group_id > 0, [${groupKey("group_id")}], []),
    arrayMap(later -> ${tagsKey("month + later")},
      range(if(is_paid AND concat(source_tag, medium_tag, campaign_tag) != '', ${TAG_MONTHS + 1}, 0)))) AS lookup
  WHERE id > 0 GROUP BY lookup
)`;
}

/** Expressions over `known`, the value of `knownSql`, and the columns of a visit's origin. */
export const KNOWN = {
  campaign: `coalesce(${[campaignKey("direct_order"), groupKey("direct_group"), tagsKey("toRelativeMonthNum(day)")]
    .map((key) => `nullIf(transform(${key}, known.1, known.2, toUInt64(0)), 0)`)
    .join(",\n    ")}, 0)`,
  hasTags: `transform(${tagsKey("toRelativeMonthNum(day)")}, known.1, known.3, toUInt32(0)) > 0`,
  account: (id: string): string => `transform(${campaignKey(id)}, known.1, known.3, toUInt32(0))`,
  name: (id: string): string => `transform(${campaignKey(id)}, known.1, known.4, '')`,
};
