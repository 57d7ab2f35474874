// A client's report as data, with no words in it. Every format draws this, and computes nothing of its own.
import type { Day } from "#shared/days/calendar";
import type { DayRange, DaySet } from "#shared/days/ranges";
import type { SetupNote } from "../views/client.ts";

/** What a day may have or lack. Impressions and clicks come with the cost. */
export const MEASURES = ["cost", "visits", "leads", "orders", "revenue"] as const;
export type Measure = (typeof MEASURES)[number];
/** What a site sends only once it is set up to. */
export type Outcome = Extract<Measure, "leads" | "orders">;

interface MetricFacts {
  unit: "money" | "count" | "percent";
  /** It is whole only on days that have all of these. */
  needs: Measure[];
  /** Which way a change is good, if any. */
  better?: "more" | "less";
}

/** In the order in which they are shown. */
export const METRICS = {
  cost: { unit: "money", needs: ["cost"] },
  impressions: { unit: "count", needs: ["cost"], better: "more" },
  clicks: { unit: "count", needs: ["cost"], better: "more" },
  cpc: { unit: "money", needs: ["cost"], better: "less" },
  visits: { unit: "count", needs: ["visits"], better: "more" },
  leads: { unit: "count", needs: ["leads"], better: "more" },
  /** Leads for 100 visits. */
  conversion_percent: { unit: "percent", needs: ["leads"], better: "more" },
  cpl: { unit: "money", needs: ["cost", "leads"], better: "less" },
  orders: { unit: "count", needs: ["orders"], better: "more" },
  cost_per_order: { unit: "money", needs: ["cost", "orders"], better: "less" },
  revenue: { unit: "money", needs: ["revenue"], better: "more" },
  /** Cost as a share of revenue: ДРР. */
  ad_spend_percent: { unit: "percent", needs: ["cost", "revenue"], better: "less" },
  /** (revenue − cost) / cost. */
  romi_percent: { unit: "percent", needs: ["cost", "revenue"], better: "more" },
} as const satisfies Record<string, MetricFacts>;
export type Metric = keyof typeof METRICS;
export const METRIC_NAMES = Object.keys(METRICS) as Metric[];

/** `null` is not measured, or a ratio that can't be made. A sum over a period with gaps is that of its other days. */
export type Figures = Record<Metric, number | null>;

/** One thing in one currency. A thing with money in two currencies has two rows, next to each other. */
export interface Row {
  /** A campaign's id ("" for cost that has none), a channel, the first day of a day, week or month, or "" for a total. */
  key: string;
  /** A campaign's latest name, or "". */
  name: string;
  currency: string;
  figures: Figures;
  /** With a previous period, for totals, campaigns and channels. */
  previous?: Figures;
  /** In percent, and for a percentage in points. `null` unless both periods measure the figure on all their days. */
  change?: Figures;
}

export interface Amount {
  currency: string;
  amount: number;
}

/** `null` is not measured. Conversions are Direct's own. */
export interface BreakdownFigures {
  currency: string;
  cost: number | null;
  impressions: number | null;
  clicks: number | null;
  cpc: number | null;
  conversions: number | null;
  cost_per_conversion: number | null;
}

/** Keywords, search queries or placements, most costly first. */
export interface BreakdownList {
  /** `text` is null for the cost that has no keyword, query or placement. */
  rows: (BreakdownFigures & { campaign_id: string; campaign_name: string; text: string | null })[];
  /** Of all that met the conditions, also those that `rows` has no room for. One for each currency. */
  totals: (BreakdownFigures & { count: number })[];
  notes: Note[];
}

export interface SearchFigures {
  shows: number;
  clicks: number;
  ctr_percent: number | null;
}

/** A site's traffic from Yandex's search. Webmaster is a few days late, so `days` may end before the period does. */
export interface SearchTraffic {
  host: string;
  days: { day: string; shows: number; clicks: number }[];
  /** The days of the period that the table lacks. */
  lacking: DaySet;
  total: SearchFigures;
  previous?: SearchFigures;
  /** In percent, and for `ctr_percent` in points. Only if both periods are whole. */
  change?: Record<keyof SearchFigures, number | null>;
}

/** How the figures were made. */
export interface Basis {
  /** Undefined for a client with no cost. */
  vat: "with" | "without" | undefined;
  /** Metrica's models, such as CROSS_DEVICE_LAST_SIGNIFICANT. */
  attribution: string[];
  /** The names of the goals that make a visit a lead. */
  leadGoals: string[];
  revenue:
    | { kind: "goal"; goal: string }
    | { kind: "lead_value"; value: Amount }
    | { kind: "purchases" }
    | { kind: "none" };
}

/** How a table's days of the period stand against Yandex. */
export interface Agreement {
  /** Such as "Direct". */
  source: string;
  /** Such as "Direct 276 (acme)". */
  connection: string;
  /** Such as "cost", "visits", "search_queries", "placements" or "total_history". */
  tableId: string;
  table: string;
  /** Days that are due and that the table does not hold whole. */
  missing: DaySet;
  /** Days that are on their way. */
  waiting: DaySet;
  /** Days that the connection does not load, such as those before its first. */
  unloaded: DaySet;
  differing: DaySet;
  /** Days on which Yandex's own rows don't add up to its totals. */
  ownGaps: DaySet;
  /** Days that are loaded and that Yandex may still change. */
  changing: DaySet;
  /** When it was last compared with Yandex's totals, if that check covered the whole period. */
  checkedAt: number | undefined;
}

export type Note =
  | SetupNote
  | { kind: "no_cost_source" | "no_visits_source" | "no_outcomes" | "mixed_attribution" }
  /** Several logins under no client's name, or several counters. */
  | { kind: "logins_added" | "counters_added"; count: number }
  | {
      kind: "days";
      state: "missing" | "waiting" | "unloaded" | "differing";
      table: string;
      source: string;
      days: DaySet;
    }
  /** Days that were loaded without these columns. */
  | { kind: "unfilled"; table: string; connectionId: number; columns: string[]; days: DaySet }
  /** Ratios of the period that are left out, as one of their sides lacks days. */
  | { kind: "no_ratios"; metrics: Metric[] }
  /** Figures that are not compared, as the previous period lacks these days. */
  | { kind: "no_comparison"; metrics: Metric[]; days: DaySet }
  /** Days of the period before the client's first visit, which are not measured. */
  | { kind: "before_first_visit"; days: DaySet }
  /** Days of both periods before a goal's first reach or after its last. With no `goal`, it is about purchases. */
  | { kind: "untracked"; measure: Outcome; goal: string | undefined; edge: "first" | "last"; day: Day; days: DaySet }
  /** Days of both periods on which few of Direct's clicks have a visit. */
  | { kind: "unvisited_days"; days: DaySet }
  /** A warning about the previous period, which makes the changes doubtful. */
  | { kind: "previous"; note: Note }
  | { kind: "goals_unreached"; goals: string[] }
  /** The table lacks the column by which a goal's repeats are known. */
  | { kind: "no_order_ids"; table: string }
  | { kind: "no_vat_rate"; currency: string }
  | { kind: "cost_currencies"; currencies: string[] }
  /** Revenue of Direct's campaigns in a currency that their cost is not in. */
  | { kind: "revenue_apart"; revenue: Amount[] }
  | { kind: "unnamed_currency"; orders: number; currency: string }
  | { kind: "unpriced"; orders: number }
  /** How many of Direct's clicks have a credited visit. `isOdd`: too few or too many for the figures to be trusted. */
  | { kind: "coverage"; clicks: number; visits: number; percent: number; isOdd: boolean }
  | { kind: "campaigns_without_visits"; campaigns: { id: string; name: string; clicks: number }[] }
  | { kind: "unmatched"; visits: number; leads: number | null; orders: number | null; revenue: Amount[] }
  | { kind: "repeats"; count: number; revenue: Amount[] }
  /** Direct counted no conversion at all for this login, so a lack of them says nothing about one keyword, query or placement. */
  | { kind: "no_conversions_at_all"; connection: string }
  | { kind: "breakdown_not_loaded"; extraTable: string };

/** Whether a note warns that figures may mislead. The others only inform. */
export function isWarning(note: Note): boolean {
  return note.kind === "coverage" ? note.isOdd : !["repeats", "no_outcomes", "only_search"].includes(note.kind);
}

export interface Report {
  /** "" for the connections that name no client. */
  client: string;
  period: DayRange;
  previousPeriod: DayRange | undefined;
  /** The figures that this client has. The others are `null` throughout. */
  metrics: Metric[];
  /** Direct's campaigns together, most costly currency first. So are `days`, `weeks` and `months`. */
  totals: Row[];
  /** Oldest first. A day with no cost and no visits has no row: `unmeasured` tells a gap from a zero. */
  days: Row[];
  weeks: Row[];
  months: Row[];
  /** Most costly first. */
  campaigns: Row[];
  /** Direct first, then by visits. Keys are "yandex_direct", "yandex_direct_unmatched" and Metrica's traffic sources. */
  channels: Row[];
  /** All channels together. Their cost is only Direct's, so they have no ratio of it but CPC. */
  channelTotals: Row[];
  /** The days of both periods on which each is not measured. */
  unmeasured: Record<Measure, DaySet>;
  basis: Basis;
  notes: Note[];
  agreement: Agreement[];
}

/** With the parts that take further queries. Its `agreement` has their tables too. */
export interface FullReport extends Report {
  /** Cost with no conversion. Undefined where the table is not loaded. */
  wasted: { queries: BreakdownList | undefined; placements: BreakdownList | undefined };
  search: SearchTraffic[];
  /** About the days of Webmaster's tables. */
  searchNotes: Note[];
}

/** In percent of the earlier figure, or in points between percentages. */
export function changeOf(now: number | null, before: number | null, inPoints: boolean): number | null {
  if (now === null || before === null || (!inPoints && before <= 0)) return null;
  return Math.round(10 * (inPoints ? now - before : (100 * (now - before)) / before)) / 10;
}
