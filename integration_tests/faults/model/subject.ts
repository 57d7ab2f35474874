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
  revise(day: string): string;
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
