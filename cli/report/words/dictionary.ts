// What each language of the report provides: all its words, and its formats of numbers and dates.
import type { Day } from "#shared/days/calendar";
import type { DayRange, DaySet } from "#shared/days/ranges";
import type { Column, Unit } from "../columns.ts";
import type { Basis, Note } from "../model.ts";
import type { Grouping } from "../rows-sql.ts";

/** Stands for a figure that is not measured, in every language and format. */
export const UNKNOWN = "–";

/** A client's file has only the fact. The cure is for whoever runs romi. */
export type NoteText = [fact: string, cure?: string];

export type DayState = "missing" | "waiting" | "unloaded" | "differing" | "ownGaps" | "changing";

export interface Formats {
  /** `null` is a figure that is not measured. */
  figure(value: number | null, unit: Unit): string;
  /** A change in percent, or between percentages in points. */
  change(value: number | null, unit: Unit): string;
  /** On a chart's axis, such as "12K". */
  shortFigure(value: number): string;
  /** On a chart's axis, such as "5 Jan". */
  shortDay(day: Day): string;
  /** In a page's text, such as "5 – 11 January 2026". */
  longPeriod(period: DayRange): string;
}

/** The words that only files have. */
export interface FileWords {
  title: string;
  against(period: string): string;
  parts: Record<"summary" | "days" | "campaigns" | "queries" | "placements" | "channels" | "search" | "method", string>;
  intros: Record<"queries" | "placements" | "channels" | "search", string>;
  /** Of a workbook: at most 31 characters each. */
  sheets: Record<"summary" | "queries" | "placements" | "method", string>;
  labels: Record<
    "better" | "worse" | "noData" | "figure" | "currency" | "campaignId" | "agreement" | "dayTable",
    string
  >;
  was(figure: string): string;
  /** Under a sum that lacks some of the period's days. */
  lacksDays(count: number): string;
  showMore(count: number): string;
  unlisted(count: number): string;
  /** Above the figures, when a source's days are not whole. */
  caution: string;
  previousDiffers(days: string): string;
  unknownLegend: string;
  changeLegend: string;
  /** By a table's id. */
  tables: Record<string, string>;
  dayStates: Record<DayState, string>;
  agrees(checkedOn: string): string;
  checked(on: string): string;
  unchecked: string;
  madeOn(day: string): string;
  written(path: string): string;
  /** In Excel's notation. */
  dayFormat: string;
}

export interface Dictionary extends Formats {
  language: string;
  /** The unit of a change between percentages. */
  points: string;
  day(day: Day): string;
  days(days: DaySet): string;
  month(firstDay: Day): string;
  currency(code: string): string;
  heading(by: Grouping, period: DayRange, previous: DayRange | undefined): string;
  /** Short, for a table's head. */
  columns: Record<Column, string>;
  /** In full, where that differs. */
  fullColumns: Partial<Record<Column, string>>;
  groupings: Record<Grouping, string>;
  /** By Metrica's name for a traffic source. One that is not here is shown under that name. */
  channels: Record<string, string>;
  campaignNumber(id: string): string;
  labels: Record<"total" | "previous" | "change" | "noClient" | "noCampaign" | "noText" | "noRows", string>;
  moreRows(count: number): string;
  /** A sentence for each fact. */
  basis(basis: Basis): string[];
  note(note: Note): NoteText;
  file: FileWords;
}

/** The word for a key that comes from data, or the key itself. */
export const wordFor = (words: Record<string, string>, key: string): string =>
  Object.hasOwn(words, key) ? (words[key] ?? key) : key;

/** Node builds a format slowly, so each is built when it is first used. */
function lazy<T>(build: () => T): () => T {
  let built: T | undefined;
  return () => (built ??= build());
}

export function formatsOf(locale: string, signs: { percent: string; points: string }): Formats {
  const numbers = (options: Intl.NumberFormatOptions): (() => Intl.NumberFormat) =>
    lazy(() => new Intl.NumberFormat(locale, options));
  const dates = (options: Intl.DateTimeFormatOptions): (() => Intl.DateTimeFormat) =>
    lazy(() => new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC" }));
  const byUnit = {
    money: numbers({ minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    count: numbers({ maximumFractionDigits: 2 }),
    percent: numbers({ minimumFractionDigits: 1, maximumFractionDigits: 1 }),
  };
  const short = numbers({ notation: "compact", maximumSignificantDigits: 3 });
  const shortDate = dates({ day: "numeric", month: "short" });
  const longDate = dates({ day: "numeric", month: "long", year: "numeric" });
  // Adding 0 turns -0 into 0.
  return {
    figure: (value, unit) =>
      value === null ? UNKNOWN : byUnit[unit]().format(value + 0) + (unit === "percent" ? signs.percent : ""),
    change: (value, unit) =>
      value === null
        ? UNKNOWN
        : (value > 0 ? "+" : "") +
          byUnit.percent().format(value + 0) +
          (unit === "percent" ? signs.points : signs.percent),
    shortFigure: (value) => short().format(value),
    shortDay: (day) => shortDate().format(new Date(day)).replace(/\.$/, ""),
    longPeriod: ([from, to]) => longDate().formatRange(new Date(from), new Date(to)),
  };
}

/** The first few campaigns by name, and how many are left. */
export function fewCampaigns(
  campaigns: { id: string; name: string }[],
  label: (id: string, name: string) => string,
): { named: string[]; more: number } {
  const named = campaigns.slice(0, 5).map(({ id, name }) => label(id, name));
  return { named, more: campaigns.length - named.length };
}

export const reloadCommand = ({ connectionId, days }: Extract<Note, { kind: "unfilled" }>): string =>
  `romi reload ${connectionId} --from ${days[0]?.[0]} --to ${days.at(-1)?.[1]}`;
