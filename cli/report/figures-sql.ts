// Sums over the views' rows, and the one definition of each ratio.
import { literal, literals } from "#destination/index";
import type { Day } from "#shared/days/calendar";
import { type DayRange, daysOf, intersect } from "#shared/days/ranges";
import { monthStart, weekStart } from "../period.ts";
import { DIRECT, dailySql } from "../views/sql/daily.ts";
import { subquery } from "../views/sql/parts.ts";
import { MEASURES, type Measure } from "./model.ts";
import { type Scope, within } from "./scope.ts";

/** What a row stands for: its key in SQL and, for a span of time, the key that a day has. */
const PARTS = {
  client: { key: "''" },
  campaign: { key: "ifNull(toString(campaign_id), '')" },
  channel: { key: "channel" },
  all_channels: { key: "''" },
  /** Unlike `day`, it has the previous period's days too. */
  any_day: { key: "toString(day)" },
  day: { key: "toString(day)", keyOf: (day: Day): Day => day },
  week: { key: "toString(toMonday(day))", keyOf: weekStart },
  month: { key: "toString(toStartOfMonth(day))", keyOf: monthStart },
};
export type AnyPart = keyof typeof PARTS;
/** Those that `--by` takes. */
export type Part = Exclude<AnyPart, "all_channels" | "any_day">;
export const PART_NAMES = Object.keys(PARTS) as AnyPart[];

export const isSpan = (part: AnyPart): boolean => "keyOf" in PARTS[part];

export const CHECKS = ["repeats", "repeat_revenue", "unnamed_currency", "unpriced"] as const;

export const costColumn = ({ vat }: Scope): string => (vat === "with" ? "cost_with_vat" : "cost");
/** Money is printed with at most two decimals, and in JSON as text. */
export const printedMoney = (value: string): string => `toDecimal128OrNull(toString(round(${value}, 2)), 2)`;
export const ratio = (top: string, bottom: string, decimals: number): string =>
  `round(${top} / nullIf(${bottom}, 0), ${decimals})`;

/** A condition: a row's days within the period all have this measure. */
function wholeSql({ unmeasured }: Scope, measure: Measure, period: DayRange, parts: AnyPart[]): string {
  const gaps = daysOf(intersect(unmeasured[measure], [period]));
  if (gaps.length === 0) return "1";
  const spans = parts.flatMap((part) => {
    const rule = PARTS[part];
    return "keyOf" in rule ? `(part = '${part}' AND key NOT IN (${literals([...new Set(gaps.map(rule.keyOf))])}))` : [];
  });
  return spans.join(" OR ") || "0";
}

/** The columns of one period, whose names start with `p`: first its sums, then its ratios over those. */
function periodColumns(scope: Scope, p: string, period: DayRange, parts: AnyPart[]): { sums: string; ratios: string } {
  const inPeriod = within(period);
  const sum = (column: string, measure: Measure): string => {
    const zero = `${p}whole_${measure}${measure === "cost" ? " AND is_direct" : ""}`;
    return `ifNull(sumIf(${column}, ${inPeriod}), if(${zero}, 0, NULL))`;
  };
  const cost = costColumn(scope);
  const sums = [
    ...MEASURES.map((measure) => `${wholeSql(scope, measure, period, parts)} AS ${p}whole_${measure}`),
    // A cost whose VAT is unknown has its clicks all the same.
    `if(countIf(clicks IS NOT NULL AND ${cost} IS NULL) > 0, NULL, ${sum(cost, "cost")}) AS ${p}all_cost`,
    ...["impressions", "clicks"].map((name) => `${sum(name, "cost")} AS ${p}all_${name}`),
    ...(["visits", "leads", "orders", "revenue"] as const).map((name) => `${sum(name, name)} AS ${p}all_${name}`),
    ...CHECKS.map((name) => `sumIf(${name}, ${inPeriod}) AS ${p}all_${name}`),
  ];

  // A ratio of cost needs all of the thing's cost in this row's currency. Its leads and orders count in any.
  const ofKey = (value: string): string => `sum(${value}) OVER one_key`;
  // Other channels' leads and revenue are not what Direct's cost has bought.
  const costly = `part != 'all_channels' AND ${p}whole_cost AND ${p}all_cost > 0 AND ${ofKey(`ifNull(${p}all_cost != 0, ${p}all_clicks > 0)`)} = 1`;
  // Revenue that is all in other currencies is not a revenue of 0.
  const earning = `${costly} AND ${p}whole_revenue AND (${p}all_revenue != 0 OR ${ofKey(`${p}all_revenue != 0`)} = 0)`;
  const only = (condition: string, value: string): string => `if(${condition}, ${value}, NULL)`;
  const ratios = {
    cost: `round(${p}all_cost, 2)`,
    ...Object.fromEntries(
      ["impressions", "clicks", "visits", "leads", "orders"].map((name) => [name, `${p}all_${name}`]),
    ),
    ...Object.fromEntries(["revenue", ...CHECKS].map((name) => [name, `round(${p}all_${name}, 2)`])),
    cpc: ratio(`${p}all_cost`, `${p}all_clicks`, 2),
    conversion_percent: only(`${p}whole_leads`, ratio(`100 * ${p}all_leads`, `${p}all_visits`, 2)),
    cpl: only(`${costly} AND ${p}whole_leads`, ratio(`${p}all_cost`, ofKey(`${p}all_leads`), 2)),
    cost_per_order: only(`${costly} AND ${p}whole_orders`, ratio(`${p}all_cost`, ofKey(`${p}all_orders`), 2)),
    ad_spend_percent: only(`${earning} AND ${p}all_revenue > 0`, ratio(`100 * ${p}all_cost`, `${p}all_revenue`, 1)),
    romi_percent: only(earning, ratio(`100 * (${p}all_revenue - ${p}all_cost)`, `${p}all_cost`, 1)),
  };
  return {
    sums: sums.join(",\n  "),
    ratios: Object.entries(ratios)
      .map(([name, value]) => `${value} AS ${p}${name}`)
      .join(",\n  "),
  };
}

/**
 * The rows of `romi_daily` in both periods. They pass through one array: ClickHouse walks the whole of a subquery for
 * each aggregate over it, which here took three times as long as running the query.
 */
function dailyRowsSql({ client, range }: Scope): string {
  const names = ["day", "channel", "campaign_id", "campaign_name", "currency", "cost", "cost_with_vat"];
  names.push("impressions", "clicks", "visits", "leads", "orders", "revenue", ...CHECKS);
  const rows = `SELECT groupArray((${names.join(", ")})) FROM ${subquery(dailySql(client))} WHERE ${within(range)}`;
  return `SELECT ${names.map((name, n) => `daily.${n + 1} AS ${name}`).join(", ")}
FROM (SELECT arrayJoin(${subquery(rows)}) AS daily)`;
}

/**
 * A row for each `part`, `key` and `currency`, with a `name`, each metric, each of `CHECKS`, and `row_order`, by which the
 * rows of a part are sorted. The previous period's columns start with `previous_`.
 */
export function figuresSql(scope: Scope, parts: AnyPart[]): string {
  const { period, previousPeriod } = scope;
  const periods = [periodColumns(scope, "", period, parts)];
  if (previousPeriod) periods.push(periodColumns(scope, "previous_", previousPeriod, parts));
  const keys = parts.map((part) => `('${part}', ${PARTS[part].key})`);
  const spans = `[${literals(PART_NAMES.filter(isSpan))}]`;
  const sums = `SELECT keyed.1 AS part, keyed.2 AS key, currency, max(channel = '${DIRECT}') AS is_direct,
  if(part = 'campaign', ifNull(max(campaign_name), ''), '') AS own_name,
  ${periods.map((columns) => columns.sums).join(",\n  ")}
FROM ${subquery(dailyRowsSql(scope))}
ARRAY JOIN [${keys.join(", ")}] AS keyed
WHERE (part IN ('channel', 'all_channels') OR channel = '${DIRECT}') AND (day >= ${literal(period[0])} OR NOT has(${spans}, part))
GROUP BY part, key, currency`;
  const weight = (name: string): string => `-toFloat64(ifNull(sum(all_${name}) OVER one_key, 0))`;
  return `SELECT part, key, own_name AS name, currency,
  ${periods.map((columns) => columns.ratios).join(",\n  ")},
  (NOT is_direct, if(has(${spans}, part), 0, ${weight("cost")}), if(part = 'channel', ${weight("visits")}, 0), key,
    -ifNull(all_cost, 0), -toFloat64(ifNull(all_visits, 0)), currency) AS row_order
FROM ${subquery(sums)}
WINDOW one_key AS (PARTITION BY part, key)`;
}
