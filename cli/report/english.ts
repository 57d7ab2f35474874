// All the words and number formats of the report. Another language is a module of the same shape.
import { type DayRange, type DaySet, describeDays } from "#shared/days/ranges";
import { counted } from "../terminal/text.ts";
import type { Amount, Basis, Metric, Note } from "./model.ts";
import type { Grouping } from "./rows-sql.ts";

export type Unit = "money" | "count" | "percent";
export type Column = Metric | "conversions" | "cost_per_conversion";

export interface Dictionary {
  /** `null` is a figure that is not measured. */
  figure(value: number | null, unit: Unit): string;
  /** A change in percent, or between percentages in points. */
  change(value: number | null, unit: Unit): string;
  day(day: string): string;
  month(firstDay: string): string;
  period(period: DayRange): string;
  heading(by: Grouping, period: DayRange, previous: DayRange | undefined): string;
  columns: Record<Column, string>;
  groupings: Record<Grouping, string>;
  /** By Metrica's name for a traffic source. One that is not here is shown under that name. */
  channels: Record<string, string>;
  campaignNumber(id: string): string;
  labels: Record<"total" | "previous" | "change" | "noClient" | "noCampaign" | "noText" | "noRows", string>;
  moreRows(count: number): string;
  basis(basis: Basis): string;
  note(note: Note): string;
}

const digits = (least: number, most = least): Intl.NumberFormat =>
  new Intl.NumberFormat("en-US", { minimumFractionDigits: least, maximumFractionDigits: most });
const FORMATS = { money: digits(2), count: digits(0, 2), percent: digits(1) };

function figure(value: number | null, unit: Unit): string {
  return value === null ? "–" : FORMATS[unit].format(value + 0) + (unit === "percent" ? "%" : "");
}

const COLUMNS: Dictionary["columns"] = {
  cost: "Cost",
  impressions: "Shows",
  clicks: "Clicks",
  cpc: "CPC",
  visits: "Visits",
  leads: "Leads",
  conversion_percent: "CR",
  cpl: "CPL",
  orders: "Orders",
  cost_per_order: "CPO",
  revenue: "Revenue",
  ad_spend_percent: "Ad share",
  romi_percent: "ROMI",
  conversions: "Conversions",
  cost_per_conversion: "CPA",
};

const CAMPAIGNS_NAMED = 5;

const listed = (items: string[]): string => new Intl.ListFormat("en-GB").format(items);
const sums = (amounts: Amount[]): string[] =>
  amounts.map(({ amount, currency }) => `${figure(amount, "money")} ${currency}`);
const titles = (metrics: Metric[]): string => listed(metrics.map((metric) => COLUMNS[metric]));
const period = ([from, to]: DayRange): string => (from === to ? from : `${from} to ${to}`);
const campaignNumber = (id: string): string => `№ ${id}`;
const bounds = (days: DaySet): string => `--from ${days[0]?.[0]} --to ${days.at(-1)?.[1]}`;

function daysNote({ state, table, days }: Extract<Note, { kind: "days" }>): string {
  if (state === "differing")
    return `${table} differs from Yandex on ${describeDays(days)}. "romi verify" shows by how much.`;
  const cure = {
    missing: 'Run "romi sync".',
    waiting: "A sync will bring those days.",
    unloaded: 'Its connection does not load those days; see its "start_date".',
  }[state];
  return `${table} lacks ${describeDays(days)}, so the figures are not whole. ${cure}`;
}

function note(fact: Note): string {
  switch (fact.kind) {
    case "no_table":
      return `${fact.connection} has no table yet, so its figures are not measured. Run "romi sync".`;
    case "loaded_twice":
      return `${fact.connection} is left out, as ${fact.kept} has the same account.`;
    case "shared_account":
      return `The account of ${fact.connection} is listed under another client too. Each is given all of its cost.`;
    case "unlabelled_cost":
      return `${fact.table} does not note the currency and VAT of its cost. It is taken as ${fact.withVat ? "with" : "without"} VAT, in an unknown currency, until a sync notes them.`;
    case "no_cost_source":
      return 'No Direct connection has the same "client", so there is no cost and no ROMI. "--by channel" shows the visits.';
    case "no_visits_source":
      return 'No Metrica connection has the same "client", so there are no visits, leads, revenue or ROMI.';
    case "no_outcomes":
      return 'The visits hold no purchase, so there is no revenue and no ROMI. To count leads, name their goals as "leads" under "clients" in romi.yaml; "romi goals" lists them.';
    case "mixed_attribution":
      return 'The counters use different attribution models. Give them the same "attribution".';
    case "logins_added":
      return `The cost of ${fact.count} Direct logins is added up, also of any that these counters don't measure. If they are different clients, give each connection its "client".`;
    case "counters_added":
      return `The visits and leads of ${fact.count} counters are added up. If they measure the same pages, those count twice.`;
    case "days":
      return daysNote(fact);
    case "unfilled":
      return `${fact.table} has no ${listed(fact.columns)} on ${describeDays(fact.days)}, so what needs that is not measured. Run "romi reload ${fact.connectionId} ${bounds(fact.days)}".`;
    case "no_ratios":
      return `${titles(fact.metrics)} can't be given for the whole period, as some of its days are not measured. "--by day" shows the others.`;
    case "no_comparison":
      return `The previous period is not measured on ${describeDays(fact.days)}, so there is no change for ${titles(fact.metrics)}.`;
    case "no_vat_rate":
      return `No VAT rate is known for the account in ${fact.currency}, so its cost is left out. Choose the other --vat.`;
    case "cost_currencies":
      return `Cost in ${listed(fact.currencies)} is not added up, and what has cost in two of them has no ratio but CPC.`;
    case "revenue_apart":
      return `Revenue of ${listed(sums(fact.revenue))} is not in the currency of its cost, and is no part of ROMI. If most orders are in that currency, add it to "convert_to" of Direct and reload the period.`;
    case "unnamed_currency":
      return `${counted(fact.orders, "order")} with no currency, taken as ${fact.currency}.`;
    case "unpriced":
      return `${counted(fact.orders, "order")} with no amount, so revenue and ROMI may be too low.`;
    case "coverage":
      return (
        `Direct's ${counted(fact.clicks, "click")} have ${counted(fact.visits, "credited visit")} (${fact.percent}%).` +
        (fact.isOdd ? " That is unusual, so check that these counters, and no others, are on the ads' pages." : "")
      );
    case "campaigns_without_visits": {
      const { campaigns } = fact;
      const named = campaigns
        .slice(0, CAMPAIGNS_NAMED)
        .map(({ id, name }) => (name ? `"${name}"` : campaignNumber(id)));
      const more = campaigns.length > named.length ? [`${campaigns.length - named.length} more`] : [];
      return `${counted(campaigns.length, "campaign")} with clicks and no visits: ${listed([...named, ...more])}. Their leads and revenue may be lost here. Check that their pages have the counter, and their links UTM tags of their own.`;
    }
    case "unmatched": {
      const counts = [
        fact.leads ? counted(fact.leads, "lead") : [],
        fact.orders ? counted(fact.orders, "order") : [],
      ].flat();
      const brought = [...counts, ...sums(fact.revenue)];
      return `From Direct but of no loaded campaign, and so no part of CPL or ROMI: ${listed([counted(fact.visits, "visit"), ...brought])}. Another Direct account may lead to the site, or campaigns share their UTM tags.`;
    }
    case "repeats":
      return `Left out, in all channels: ${counted(fact.count, "repeat")} of an order${fact.revenue.length > 0 ? `, worth ${listed(sums(fact.revenue))}` : ""}.`;
    case "no_conversions_at_all":
      return 'Direct counts no conversion at all in this period, so a lack of them tells nothing. Check "goals" of the Direct connection.';
    case "breakdown_not_loaded":
      return `A Direct connection has no table of ${fact.extraTable}. Add "extra_tables: [${fact.extraTable}]" to it, and run "romi sync".`;
  }
}

function basis({ vat, attribution, leadGoals, revenue }: Basis): string {
  const sentences = [
    vat && `Cost is ${vat} VAT.`,
    attribution.length > 0 && `Attribution: ${listed(attribution)}.`,
    leadGoals.length > 0 && `A lead is a visit that reached ${leadGoals.map((name) => `"${name}"`).join(" or ")}.`,
    revenue.kind === "goal" && `Orders and revenue are those of the goal "${revenue.goal}", on the day of the visit.`,
    revenue.kind === "lead_value" && `Revenue is ${sums([revenue.value])} for each lead.`,
    revenue.kind === "purchases" && "Orders and revenue are from e-commerce.",
    vat && revenue.kind !== "none" && "ROMI = (revenue − cost) / cost. Ad share = cost / revenue.",
  ];
  return sentences.filter(Boolean).join(" ");
}

export const english: Dictionary = {
  figure,
  change: (value, unit) =>
    value === null
      ? "–"
      : `${value > 0 ? "+" : ""}${FORMATS.percent.format(value + 0)}${unit === "percent" ? " pp" : "%"}`,
  day: (day) => day,
  month: (firstDay) => firstDay.slice(0, 7),
  period,
  heading: (by, days, previous) =>
    `${by === "channel" ? "All channels" : "Yandex Direct"}, ${period(days)}${previous ? `, against ${period(previous)}` : ""}`,
  columns: COLUMNS,
  groupings: {
    client: "Client",
    campaign: "Campaign",
    channel: "Channel",
    day: "Day",
    week: "Week of",
    month: "Month",
    keyword: "Keyword",
    query: "Query",
    placement: "Placement",
  },
  channels: {
    yandex_direct: "Yandex Direct",
    yandex_direct_unmatched: "Yandex Direct, unmatched",
    ad: "Other ads",
    organic: "Search engines",
    direct: "Direct entries",
    referral: "Links on sites",
    internal: "Internal links",
    social: "Social networks",
    email: "Mailings",
    saved: "Saved pages",
    recommend: "Recommendation systems",
    messenger: "Messengers",
    undefined: "Undefined",
  },
  campaignNumber,
  labels: {
    total: "Total",
    previous: "Previous",
    change: "Change",
    noClient: "(no client)",
    noCampaign: "(no campaign id)",
    noText: "(none)",
    noRows: "Nothing to show for this period.",
  },
  moreRows: (count) => `The total includes ${counted(count, "more row")}. "--format csv" lists them all.`,
  basis,
  note,
};
