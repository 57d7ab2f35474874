// A report's parts as labelled tables and sentences. The page and the workbook both lay out these.
import { today } from "#shared/days/calendar";
import { countDays, type DayRange, daysOf, has, intersect, union } from "#shared/days/ranges";
import { type Column, LIST_COLUMNS, SEARCH_COLUMNS, type Values } from "../columns.ts";
import {
  type Agreement,
  type BreakdownList,
  type FullReport,
  isWarning,
  METRICS,
  type Metric,
  type Note,
  type Row,
  type SearchTraffic,
} from "../model.ts";
import { type DayState, type Dictionary, wordFor } from "../words/dictionary.ts";
import { campaignLabels } from "../words/labels.ts";

export interface Line {
  /** A name, or an ISO day in a table of days. */
  label: string;
  campaignId?: string;
  /** The campaign that a query or a placement belongs to. */
  campaign?: string;
  /** "" for figures with no money. */
  currency: string;
  figures: Values;
  previous?: Values | undefined;
  change?: Values | undefined;
}

export interface Table {
  /** The title of the labels' column. */
  head: string;
  isByDay?: boolean;
  columns: Column[];
  lines: Line[];
  /** One for each currency. */
  totals: Line[];
  /** How many more lines the totals include. */
  unlisted?: number;
  /** Sentences that go under the table. */
  remarks?: string[];
}

export interface SourceState {
  name: string;
  /** Undefined if nothing is wrong but nothing was checked either. */
  agrees: boolean | undefined;
  sentences: string[];
}

/** A table with no lines is left out of a file. */
export interface Contents {
  client: string;
  period: DayRange;
  previousPeriod: DayRange | undefined;
  metrics: Metric[];
  totals: Line[];
  /** How many of the period's days each figure lacks. */
  lackingDays(metric: Metric): number;
  days: Table;
  campaigns: Table;
  queries: Table;
  placements: Table;
  channels: Table;
  sites: { host: string; lackingDays: number; days: Table }[];
  basis: string[];
  notes: { text: string; isWarning: boolean }[];
  sources: SourceState[];
  /** Whether days of the advertising figures are not whole, or differ from Yandex. */
  needsCaution: boolean;
  madeOn: string;
}

const SUMS: Metric[] = ["cost", "impressions", "clicks", "visits", "leads", "orders", "revenue"];
const FAULTS = ["missing", "waiting", "unloaded", "differing"] as const;

const isSearch = ({ tableId }: Agreement): boolean => tableId === "total_history";

/** Webmaster is always a few days late, so days that wait for it are no fault. */
const faultsOf = (own: Agreement): (typeof FAULTS)[number][] =>
  FAULTS.filter((state) => own[state].length > 0 && !(state === "waiting" && isSearch(own)));

/** What whoever runs romi should know before the file is sent on. */
export function warningsOf({ notes, wasted, searchNotes }: FullReport): Note[] {
  return [...notes, ...Object.values(wasted).flatMap((list) => list?.notes ?? []), ...searchNotes].filter(isWarning);
}

/** These are about romi.yaml and other clients. Days that are not whole are told under `sources`. */
const NOT_FOR_CLIENTS: Note["kind"][] = [
  "no_cost_source",
  "no_visits_source",
  "no_outcomes",
  "loaded_twice",
  "shared_account",
  "days",
];

/** With these, the figures at the top of a file may mislead. */
const CAUTIONS: Note["kind"][] = ["no_table", "untracked", "unvisited_days"];

function factsOf(words: Dictionary, notes: Note[]): Contents["notes"] {
  return notes
    .filter(({ kind }) => !NOT_FOR_CLIENTS.includes(kind))
    .map((note) => ({ text: words.note(note)[0], isWarning: isWarning(note) }));
}

const lineOf = ({ currency, figures, previous, change }: Row, label: string): Line => ({
  label,
  currency,
  figures,
  previous,
  change,
});

/** The model has no row for a day on which nothing happened. Its sums are 0 where they are measured. */
function everyDay({ period, days, totals, unmeasured }: FullReport): Line[] {
  const [main] = totals;
  if (!main) return [];
  const quiet = (day: string): Line => {
    const known = SUMS.filter(
      (metric) => main.figures[metric] !== null && !METRICS[metric].needs.some((need) => has(unmeasured[need], day)),
    );
    return { label: day, currency: main.currency, figures: Object.fromEntries(known.map((metric) => [metric, 0])) };
  };
  return daysOf([period]).flatMap((day) => {
    const lines = days.filter(({ key }) => key === day).map((row) => lineOf(row, day));
    return lines.some(({ currency }) => currency === main.currency) ? lines : [quiet(day), ...lines];
  });
}

function wastedTable(words: Dictionary, by: "query" | "placement", list: BreakdownList | undefined): Table {
  const { rows = [], totals = [], notes = [] } = list ?? {};
  const campaignLabel = campaignLabels(
    words,
    rows.map((row) => [row.campaign_id, row.campaign_name]),
  );
  return {
    head: words.groupings[by],
    columns: LIST_COLUMNS.filter((column) => column !== "conversions" && column !== "cost_per_conversion"),
    lines: rows.map((row) => ({
      label: row.text ?? words.labels.noText,
      campaignId: row.campaign_id,
      campaign: campaignLabel(row.campaign_id, row.campaign_name),
      currency: row.currency,
      figures: row,
    })),
    totals: totals.map((total) => ({ label: words.labels.total, currency: total.currency, figures: total })),
    unlisted: totals.reduce((sum, { count }) => sum + count, 0) - rows.length,
    remarks: factsOf(words, notes).map(({ text }) => text),
  };
}

function siteTable(words: Dictionary, period: DayRange, { days, total, previous, change }: SearchTraffic): Table {
  const byDay = new Map(days.map((figures) => [figures.day, figures]));
  return {
    head: words.groupings.day,
    isByDay: true,
    columns: SEARCH_COLUMNS,
    lines: daysOf([period]).map((day) => ({ label: day, currency: "", figures: byDay.get(day) ?? {} })),
    totals: [{ label: words.labels.total, currency: "", figures: total, previous, change }],
  };
}

function stateOf(words: Dictionary, own: Agreement, all: Agreement[]): SourceState {
  const { file } = words;
  const hasTwin = all.some((other) => other !== own && other.tableId === own.tableId);
  const account = /\(.*\)$/s.exec(own.connection)?.[0] ?? own.connection;
  const told = (states: DayState[]): string[] =>
    states.flatMap((state) => (own[state].length > 0 ? `${file.dayStates[state]}: ${words.days(own[state])}.` : []));
  const name = wordFor(file.tables, own.tableId) + (hasTwin ? ` ${account}` : "");
  const sentences = told([...FAULTS, "ownGaps", "changing"]);
  const checkedOn = own.checkedAt === undefined ? undefined : words.day(today(own.checkedAt));
  if (faultsOf(own).length > 0) {
    return { name, agrees: false, sentences: [...sentences, ...(checkedOn ? [file.checked(checkedOn)] : [])] };
  }
  if (checkedOn) return { name, agrees: true, sentences: [file.agrees(checkedOn), ...sentences] };
  return { name, agrees: undefined, sentences: [file.unchecked, ...sentences] };
}

export function contentsOf(report: FullReport, words: Dictionary, now: number): Contents {
  const { client, period, previousPeriod, metrics, wasted, unmeasured, agreement } = report;
  const totals = report.totals.map((row) => lineOf(row, words.labels.total));
  const campaignLabel = campaignLabels(
    words,
    report.campaigns.map(({ key, name }) => [key, name]),
  );
  const hasVisits = report.channels.some(({ figures }) => figures.visits);
  // `agreement` is of the period alone, but days that differ before it make the changes wrong.
  const ofPrevious = report.notes.flatMap((note) => {
    if (note.kind !== "days" || note.state !== "differing" || !previousPeriod) return [];
    const days = intersect(note.days, [previousPeriod]);
    return days.length > 0 ? { text: words.file.previousDiffers(words.days(days)), isWarning: true } : [];
  });
  const hasDays = report.days.length > 0;
  return {
    client,
    period,
    previousPeriod,
    metrics,
    totals,
    lackingDays: (metric) =>
      countDays(intersect(union(...METRICS[metric].needs.map((need) => unmeasured[need])), [period])),
    days: {
      head: words.groupings.day,
      isByDay: true,
      columns: metrics,
      lines: hasDays ? everyDay(report) : [],
      totals,
    },
    campaigns: {
      head: words.groupings.campaign,
      columns: metrics,
      lines: report.campaigns.map((row) => ({ ...lineOf(row, campaignLabel(row.key, row.name)), campaignId: row.key })),
      totals,
    },
    queries: wastedTable(words, "query", wasted.queries),
    placements: wastedTable(words, "placement", wasted.placements),
    channels: {
      head: words.groupings.channel,
      columns: metrics.filter((metric) => !METRICS[metric].needs.some((need) => need === "cost")),
      lines: hasVisits ? report.channels.map((row) => lineOf(row, wordFor(words.channels, row.key))) : [],
      totals: report.channelTotals.map((row) => lineOf(row, words.labels.total)),
    },
    sites: report.search.map((site) => ({
      host: site.host,
      lackingDays: countDays(site.lacking),
      days: siteTable(words, period, site),
    })),
    basis: words.basis(report.basis),
    notes: [...ofPrevious, ...factsOf(words, report.notes)],
    sources: agreement.map((own) => stateOf(words, own, agreement)),
    needsCaution:
      ofPrevious.length > 0 ||
      report.notes.some(({ kind }) => CAUTIONS.includes(kind)) ||
      agreement.some((own) => !isSearch(own) && faultsOf(own).length > 0),
    madeOn: words.file.madeOn(words.day(today(now))),
  };
}

/** The currencies of a table's lines. With one, it stands in the columns' titles, and with more in each line. */
export const currenciesOf = ({ lines, totals }: Table): string[] => [
  ...new Set([...totals, ...lines].map(({ currency }) => currency).filter(Boolean)),
];
