import type { SourceConnector } from "#shared/source/connector";
import type { SimulatedYandex } from "#simulator/index";
import type { Random } from "#simulator/random";

export type Row = Record<string, unknown>;

/** A table, and what the simulator says belongs in it. */
export interface Watched {
  name: string;
  /** A day without partitions is deleted before it is written. A snapshot and a summary stand for today. */
  kind: "partitioned" | "unpartitioned" | "summary" | "snapshot";
  dayColumn: string;
  /** Set where each page of a day is loaded on its own. */
  pathColumn?: string;
  /** The pages that are due now. */
  paths?(): string[];
  /** The columns that are compared. One that the table lacks counts as NULL. */
  columns: string[];
  newest(): string;
  /** A day settles once it is this far behind the newest. */
  settlesAfter(): number;
  /** The day as Yandex has it now: its right rows, once for each form that the settings allow. */
  forms(day: string, path: string): Row[][];
  /** Yandex's totals of the day now. A table without them never learns that a settled day has changed. */
  totals?(day: string): { main: number[]; others?: number[] };
  /** Set where no total counts the rows, so that the loss of most of them looks like a short answer. */
  isUncounted?: boolean;
  /** Set where a day with totals may rightly have no rows. */
  mayBeEmpty?: boolean;
  /** Whether stored rows have values in a column that today's settings don't load. */
  hasOtherColumns?(rows: Row[]): boolean;
  /** Whether these rows are the zeros of an outage. */
  areZeros?(rows: Row[]): boolean;
  /** A column that keeps its first value, the column of the row's key, and the value that a new row gets now. */
  tag?: { column: string; key: string; now(key: string): string };
}

/** A source with its part of the simulator. */
export interface Subject {
  source: SourceConnector;
  /** Changed in place as the history goes on. */
  config: Row;
  /** Where only some streams are selected, their tables. */
  selects?: boolean;
  tables: Watched[];
  secrets: string[];
  windowDays: number;
  /** The manual gives Yandex this many days after yesterday before a day counts as missing. */
  lagDays: number;
  /** Set where a day that was read again for changed totals waits a week for the next time. */
  rereadsWeekly?: boolean;
  /** Whether Yandex took an order for the day that is still within its time limit. */
  hasOrder?(day: string): boolean;
  revise(day: string): string;
  /** Changes something that is not of one day, such as a link. */
  reviseAll?(): string;
  /** Until `calm`, Yandex answers for these days with too few rows or none. Says which, and whether the totals stay right. */
  answerShort(days: string[]): { what: string; totalsAreRight: boolean };
  /** Changes a setting, and says which. `emptiesTable` is set if the table must be emptied for it. */
  change(): { what: string; emptiesTable?: boolean };
  /** Troubles that only this API has. Each lasts until `calm`. */
  troubles: Record<string, () => void>;
  calm(): void;
  /** What Yandex still holds for us. */
  leftAtYandex(): unknown[];
}

export type MakeSubject = (yandex: SimulatedYandex, random: Random, now: () => number) => Subject;

const DAY = 86_400_000;

// The model has its own calendar, so that a fault in the product's can't hide itself.
export const shifted = (day: string, days: number): string =>
  new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

export const moscowToday = (now: number): string => new Date(now + DAY / 8).toISOString().slice(0, 10);

export function daysFrom(first: string, last: string): string[] {
  return Array.from({ length: (Date.parse(last) - Date.parse(first)) / DAY + 1 }, (_, n) => shifted(first, n));
}
