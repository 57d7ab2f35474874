// What a table and its journal say about each day. `read-table-days.ts` reads it, and a load keeps it up to date.
import type { Day } from "#shared/days/calendar";
import { type Cursor, pathId } from "#shared/days/cursor";
import { type DayRange, type DaySet, setOf, subtract, union } from "#shared/days/ranges";
import type { Figures } from "#shared/tables/totals";
import type { StoredTable } from "../tables/stored-table.ts";
import { type Finding, type NotedEntry, UNFINISHED } from "./entries.ts";

export interface StoredDay {
  day: Day;
  /** In the table now. */
  rows: number;
  /** The latest read of the day, which may have kept the stored rows. */
  last?: NotedEntry | undefined;
  /** The latest entry that wrote the day. One that someone else loaded has none. */
  written?: NotedEntry | undefined;
  /** If that entry's swap did not end: the row counts of the whole versions that the day may have had before it. */
  countsBefore?: number[] | undefined;
  /** The totals that a day was found to hold, if it was stored without any. */
  adopted?: Figures | undefined;
  finding?: Finding | undefined;
}

/** The days of one page, in a table of pages. */
export interface PageDays {
  /** With rows, or stored empty. */
  present: DaySet;
  /** By the day's latest entry. A page's day is unsettled only after a swap that did not end well. */
  settled: DaySet;
  unsettled: DaySet;
  miscounted: DaySet;
}

export interface TableDays {
  /** `undefined` if it does not exist. */
  table: StoredTable | undefined;
  dayColumn: string | undefined;
  rows: number;
  /** A snapshot has none. In a table of pages they have only `rows`. */
  days: Map<Day, StoredDay>;
  /** By `pathId`. */
  pages: Map<string, PageDays>;
  /** The table's TTL deletes these, so their rows may be gone on purpose. */
  expired: DaySet;
  /** The earliest since the table was last emptied. */
  windowStart: Day | undefined;
  /** The ids of the reloads that have emptied the table. */
  emptiedBy: string[];
  /** `expected` are the days that the table should hold as of then, and `columns` those that it filled. */
  lastLoad: { at: number; expected: DayRange | undefined; columns: string[] } | undefined;
  /** The last run that reached its end, in any runner. Its cursor has no `paths` and no `memo`. */
  lastRun: { at: number; cursor: Cursor | undefined } | undefined;
  /** When the table was last compared with Yandex's totals. */
  checkedAt: number | undefined;
}

export const NO_PAGE_DAYS: PageDays = { present: [], settled: [], unsettled: [], miscounted: [] };

export function pageDaysOf({ pages }: TableDays, path: string): PageDays {
  return pages.get(pathId(path)) ?? NO_PAGE_DAYS;
}

export function daysWhere({ days }: TableDays, test: (day: StoredDay) => boolean): DaySet {
  return setOf(Array.from(days.values()).flatMap((stored) => (test(stored) ? stored.day : [])));
}

export function isUnfinished(entry: NotedEntry | undefined): boolean {
  return entry !== undefined && UNFINISHED.includes(entry.outcome);
}

/** Whether the day has rows that we did not load. */
export function isImported({ rows, written }: StoredDay): boolean {
  return rows > 0 && (!written || (written.rows_after === 0 && !isUnfinished(written)));
}

/** Whether the day has rows, but not as many as we stored. A swap that did not end may have left the old ones. */
export function isMiscounted(day: StoredDay): boolean {
  const { rows, written } = day;
  if (rows === 0 || !written || isImported(day)) return false;
  const hasOldRows = isUnfinished(written) && rows === written.rows_before && day.countsBefore?.includes(rows);
  return rows !== written.rows_after && !hasOldRows;
}

/** Whether we stored the day empty. */
export function isStoredEmpty({ rows, last }: StoredDay): boolean {
  return rows === 0 && last?.rows_after === 0 && !isUnfinished(last);
}

/** The days that are missing though the table has rows of them, or though they were stored empty. */
export function damagedDays(tableDays: TableDays, isChecked: boolean): DaySet {
  const damaged = daysWhere(tableDays, (day) =>
    isChecked
      ? isMiscounted(day) || (day.rows === 0 && day.finding?.kind === "empty")
      : isMiscounted(day) && isUnfinished(day.written),
  );
  return subtract(damaged, tableDays.expired);
}

/** The days of which the table holds all of a page. */
export function wholePageDays({ expired }: TableDays, page: PageDays, isChecked: boolean): DaySet {
  return subtract(union(subtract(page.present, isChecked ? page.miscounted : []), expired), page.unsettled);
}

/** The day once this entry has been published. */
export function afterEntry(day: StoredDay, entry: NotedEntry): StoredDay {
  const read = { ...day, rows: entry.rows_after, last: entry, finding: entry.finding };
  return entry.outcome === "kept" ? read : { ...read, written: entry, adopted: undefined };
}

export function storedDay({ days }: TableDays, day: Day): StoredDay {
  return days.get(day) ?? { day, rows: 0 };
}

/** Brings the reading up to date with the entries of a commit that has been published. */
export function applyEntries(tableDays: TableDays, entries: readonly NotedEntry[]): void {
  const days = setOf(entries.flatMap(({ day }) => day ?? []));
  for (const path of entries[0]?.paths ?? []) {
    const { present, settled, unsettled, miscounted } = pageDaysOf(tableDays, path);
    tableDays.pages.set(pathId(path), {
      present: union(present, days),
      settled: union(settled, days),
      unsettled: subtract(unsettled, days),
      miscounted: subtract(miscounted, days),
    });
  }
  for (const entry of entries) {
    if (entry.day && !entry.paths) tableDays.days.set(entry.day, afterEntry(storedDay(tableDays, entry.day), entry));
  }
}

export function afterEmptying(tableDays: TableDays, reloadId: string): TableDays {
  const emptiedBy = [...tableDays.emptiedBy, reloadId];
  return { ...tableDays, days: new Map(), pages: new Map(), windowStart: undefined, emptiedBy };
}

/** The days whose rows a crash may have doubled: a swap of some pages did not end well, or they have too many rows. */
export function tornDays(tableDays: TableDays): DaySet {
  const overfull = daysWhere(tableDays, (day) => isMiscounted(day) && day.rows > (day.written?.rows_after ?? 0));
  return union(overfull, ...Array.from(tableDays.pages.values(), ({ unsettled }) => unsettled));
}
