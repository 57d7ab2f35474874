import { type DayRange, describeDays } from "#shared/days/ranges";
import { counted } from "../../terminal/text.ts";
import type { Amount, Basis, Metric, Note } from "../model.ts";
import {
  type Dictionary,
  type FileWords,
  fewCampaigns,
  formatsOf,
  type NoteText,
  reloadCommand,
  wordFor,
} from "./dictionary.ts";

const formats = formatsOf("en-GB", { percent: "%", points: " pp" });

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
  shows: "Shows",
  ctr_percent: "CTR",
};

const ATTRIBUTIONS: Record<string, string> = {
  LAST: "last click",
  FIRST: "first click",
  LASTSIGN: "last significant click",
  LAST_YANDEX_DIRECT_CLICK: "last click from Direct",
  CROSS_DEVICE_LAST: "last click, cross-device",
  CROSS_DEVICE_FIRST: "first click, cross-device",
  CROSS_DEVICE_LAST_SIGNIFICANT: "last significant click, cross-device",
  CROSS_DEVICE_LAST_YANDEX_DIRECT_CLICK: "last click from Direct, cross-device",
  AUTOMATIC: "automatic",
};

const listed = (items: string[]): string => new Intl.ListFormat("en-GB").format(items);
const sums = (amounts: Amount[]): string[] =>
  amounts.map(({ amount, currency }) => `${formats.figure(amount, "money")} ${currency}`);
const titles = (metrics: Metric[]): string => listed(metrics.map((metric) => COLUMNS[metric]));
const period = ([from, to]: DayRange): string => (from === to ? from : `${from} to ${to}`);
const campaignNumber = (id: string): string => `№ ${id}`;

function daysNote({ state, table, days }: Extract<Note, { kind: "days" }>): NoteText {
  if (state === "differing")
    return [`${table} differs from Yandex on ${describeDays(days)}.`, '"romi verify" shows by how much.'];
  const cure = {
    missing: 'Run "romi sync".',
    waiting: '"romi status" says what those days are waiting for.',
    unloaded: 'Its connection does not load those days; see its "start_date".',
  }[state];
  return [`${table} lacks ${describeDays(days)}, so the figures are not whole.`, cure];
}

function note(fact: Note): NoteText {
  switch (fact.kind) {
    case "no_table":
      return [`${fact.connection} has no table yet, so its figures are not measured.`, 'Run "romi sync".'];
    case "only_search":
      return [
        `${fact.connection} is in no report, as no Direct or Metrica connection has the same "client".`,
        "The view romi_seo has its figures.",
      ];
    case "loaded_twice":
      return [`${fact.connection} is left out, as ${fact.kept} has the same account.`];
    case "shared_account":
      return [`The account of ${fact.connection} is listed under another client too. Each is given all of its cost.`];
    case "unlabelled_cost":
      return [
        `${fact.table} does not note the currency and VAT of its cost. It is taken as ${fact.withVat ? "with" : "without"} VAT, in an unknown currency, until a sync notes them.`,
      ];
    case "no_cost_source":
      return [
        'No Direct connection has the same "client", so there is no cost and no ROMI.',
        '"--by channel" shows the visits.',
      ];
    case "no_visits_source":
      return ['No Metrica connection has the same "client", so there are no visits, leads, revenue or ROMI.'];
    case "no_outcomes":
      return [
        "The visits hold no purchase, so there is no revenue and no ROMI.",
        'To count leads, name their goals as "leads" under "clients" in romi.yaml; "romi goals" lists them.',
      ];
    case "mixed_attribution":
      return ["The counters use different attribution models.", 'Give them the same "attribution".'];
    case "logins_added":
      return [
        `The cost of ${fact.count} Direct logins is added up, also of any that these counters don't measure.`,
        'If they are different clients, give each connection its "client".',
      ];
    case "counters_added":
      return [
        `The visits and leads of ${fact.count} counters are added up. If they measure the same pages, those count twice.`,
      ];
    case "days":
      return daysNote(fact);
    case "unfilled":
      return [
        `${fact.table} was loaded without the ${fact.columns.length > 1 ? "columns" : "column"} ${listed(fact.columns)} on ${describeDays(fact.days)}, so what needs that is not measured.`,
        `Run "${reloadCommand(fact)}".`,
      ];
    case "no_ratios":
      return [
        `${titles(fact.metrics)} can't be given for the whole period, as some of its days are not measured.`,
        '"--by day" shows the others.',
      ];
    case "no_comparison":
      return [
        `The previous period is not measured on ${describeDays(fact.days)}, so there is no change for ${titles(fact.metrics)}.`,
      ];
    case "no_vat_rate":
      return [
        `No VAT rate is known for the account in ${fact.currency}, so its cost is left out.`,
        "Choose the other --vat.",
      ];
    case "cost_currencies":
      return [
        `Cost in ${listed(fact.currencies)} is not added up, and what has cost in two of them has no ratio but CPC.`,
      ];
    case "revenue_apart":
      return [
        `Revenue of ${listed(sums(fact.revenue))} is not in the currency of its cost, and is no part of ROMI.`,
        'If most orders are in that currency, add it to "convert_to" of Direct and reload the period.',
      ];
    case "unnamed_currency":
      return [`${counted(fact.orders, "order")} with no currency, taken as ${fact.currency}.`];
    case "before_first_visit":
      return [`Metrica has no visit of this client yet on ${describeDays(fact.days)}, so those days are not measured.`];
    case "untracked": {
      const { goal, edge, measure } = fact;
      return [
        `${goal === undefined ? `The ${edge} purchase is of` : `"${goal}" was ${edge} reached on`} ${fact.day}. If tracking did not work on ${describeDays(fact.days)}, those days lack ${measure}, and the figures made from them mislead.`,
        edge === "first"
          ? "If so, choose a period that starts on that day or later."
          : "Check that the site still sends it, and that Metrica still counts it.",
      ];
    }
    case "unvisited_days":
      return [
        `Few or none of Direct's clicks have a visit on ${describeDays(fact.days)}. If the counter did not work, those days lack leads and revenue too.`,
      ];
    case "previous":
      return [`In the previous period: ${note(fact.note)[0]}`];
    case "goals_unreached":
      return [
        `No visit has ever reached ${listed(fact.goals.map((goal) => `"${goal}"`))}.`,
        "Check that the site or the CRM sends it.",
      ];
    case "no_order_ids":
      return [
        "The goal's orders have no ids, so one that was sent twice counts twice.",
        `Add GoalsOrder to "extra_fields" of the connection that loads ${fact.table}, and reload the period.`,
      ];
    case "unpriced":
      return [`${counted(fact.orders, "order")} with no amount, so revenue and ROMI may be too low.`];
    case "coverage": {
      const text = `Direct's ${counted(fact.clicks, "click")} have ${counted(fact.visits, "credited visit")} (${fact.percent}%).`;
      return [
        fact.isOdd
          ? `${text} That is unusual, so check that these counters, and no others, are on the ads' pages.`
          : text,
      ];
    }
    case "campaigns_without_visits": {
      const { named, more } = fewCampaigns(fact.campaigns, (id, name) => (name ? `"${name}"` : campaignNumber(id)));
      return [
        `${counted(fact.campaigns.length, "campaign")} with clicks and no visits: ${listed(more > 0 ? [...named, `${more} more`] : named)}. Their leads and revenue may be lost here.`,
        "Check that their pages have the counter, and their links UTM tags of their own.",
      ];
    }
    case "unmatched": {
      const counts = [
        fact.leads ? counted(fact.leads, "lead") : [],
        fact.orders ? counted(fact.orders, "order") : [],
      ].flat();
      const brought = [...counts, ...sums(fact.revenue)];
      return [
        `From Direct but of no loaded campaign, and so no part of CPL or ROMI: ${listed([counted(fact.visits, "visit"), ...brought])}. Another Direct account may lead to the site, or campaigns share their UTM tags.`,
      ];
    }
    case "repeats":
      return [
        `Left out, in all channels: ${counted(fact.count, "repeat")} of an order${fact.revenue.length > 0 ? `, worth ${listed(sums(fact.revenue))}` : ""}.`,
      ];
    case "no_conversions_at_all":
      return [
        `${fact.connection} counts no conversion at all in this period, so a lack of them there tells nothing.`,
        'Check "goals" of that connection.',
      ];
    case "breakdown_not_loaded":
      return [
        `A Direct connection has no table of ${fact.extraTable}.`,
        `Add "extra_tables: [${fact.extraTable}]" to it, and run "romi sync".`,
      ];
  }
}

function basis({ vat, attribution, leadGoals, revenue }: Basis): string[] {
  return [
    vat && `Cost is ${vat} VAT.`,
    attribution.length > 0 && `Attribution: ${attribution.map((model) => wordFor(ATTRIBUTIONS, model)).join("; ")}.`,
    leadGoals.length > 0 && `A lead is a visit that reached ${leadGoals.map((name) => `"${name}"`).join(" or ")}.`,
    revenue.kind === "goal" && `Orders and revenue are those of the goal "${revenue.goal}", on the day of the visit.`,
    revenue.kind === "lead_value" && `Revenue is ${sums([revenue.value])} for each lead.`,
    revenue.kind === "purchases" && "Orders and revenue are from e-commerce.",
    vat && revenue.kind !== "none" && "ROMI = (revenue − cost) / cost. Ad share = cost / revenue.",
  ].flatMap((sentence) => sentence || []);
}

const FILE: FileWords = {
  title: "Advertising report",
  against: (days) => `against ${days}`,
  parts: {
    summary: "Yandex Direct",
    days: "By day",
    campaigns: "Campaigns",
    queries: "Search queries with no conversion",
    placements: "Placements with no conversion",
    channels: "All channels",
    search: "Yandex search",
    method: "How the figures were made",
  },
  intros: {
    queries: "These queries had cost, and Direct counted no conversion. They are candidates for negative keywords.",
    placements: "These sites and apps had cost, and Direct counted no conversion. They are candidates for blocking.",
    channels: "All visits to the site by their source, as Metrica counts them.",
    search: "Unpaid shows and clicks, as Yandex Webmaster counts them.",
  },
  sheets: { summary: "Summary", queries: "Wasted queries", placements: "Wasted placements", method: "Method" },
  labels: {
    better: "better",
    worse: "worse",
    noData: "no data",
    figure: "This period",
    currency: "Currency",
    campaignId: "Campaign id",
    agreement: "Agreement with Yandex",
    dayTable: "Show the figures by day",
  },
  was: (figure) => `was ${figure}`,
  lacksDays: (count) => `lacks ${counted(count, "day")}`,
  showMore: (count) => `Show ${counted(count, "more row")}`,
  unlisted: (count) => `The total includes ${counted(count, "more row")} of lower cost.`,
  caution: "Some days are not loaded, differ from Yandex or may lack tracking, so read the figures with care.",
  previousDiffers: (days) => `The previous period differs from Yandex on ${days}, so the changes may be wrong.`,
  unknownLegend: "A dash (–) marks a figure that is not measured or can't be computed. It is not a zero.",
  changeLegend: "Under a figure is its change against the previous period.",
  tables: {
    cost: "Direct: cost",
    search_queries: "Direct: search queries",
    placements: "Direct: placements",
    visits: "Metrica: visits",
    total_history: "Webmaster: shows and clicks",
  },
  dayStates: {
    missing: "Missing",
    waiting: "Still to come",
    unloaded: "Not loaded",
    differing: "Differs from Yandex",
    ownGaps: "Yandex's own rows and totals differ",
    changing: "Yandex may still revise",
  },
  agrees: (day) => `Agrees with Yandex, as checked on ${day}.`,
  checked: (day) => `Last checked on ${day}.`,
  unchecked: "Not checked against Yandex's totals.",
  madeOn: (day) => `Made on ${day}`,
  written: (path) => `Wrote ${path}`,
  dayFormat: "yyyy-mm-dd",
};

export const english: Dictionary = {
  ...formats,
  language: "en",
  points: "pp",
  day: (day) => day,
  days: describeDays,
  month: (firstDay) => firstDay.slice(0, 7),
  currency: (code) => code,
  heading: (by, days, previous) =>
    `${by === "channel" ? "All channels" : "Yandex Direct"}, ${period(days)}${previous ? `, against ${period(previous)}` : ""}`,
  columns: COLUMNS,
  fullColumns: {
    cpc: "Cost per click",
    conversion_percent: "Conversion rate",
    cpl: "Cost per lead",
    cost_per_order: "Cost per order",
    ad_spend_percent: "Ad share of revenue",
  },
  groupings: {
    client: "Client",
    campaign: "Campaign",
    channel: "Channel",
    day: "Day",
    week: "Week",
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
  file: FILE,
};
