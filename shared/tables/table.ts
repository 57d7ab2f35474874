import type { Day } from "../days/calendar.ts";
import type { Layout } from "./layout.ts";
import type { TotalsRule } from "./totals.ts";

/**
 * - "days": each day is ordered from Yandex and replaced as a whole.
 * - "pages": the same, but for each page of a site apart. The layout names the column with the page's path.
 * - "daily_snapshot": a row about how things are on the day of the run. A day without a run can't be fetched later.
 * - "snapshot": how things are now. Each run replaces the whole table.
 * - "growing_list": the same, but a stored row stays if the new list lacks its `key`.
 */
export type TableKind = "days" | "pages" | "daily_snapshot" | "snapshot" | "growing_list";

/** All that the read loop, the destination and `romi` know about a table. It follows from the config alone. */
export interface Table {
  /** Tells the tables of one source apart, such as "cost" or "popular_queries". */
  id: string;
  /** In the database, and the name of its stream. */
  name: string;
  kind: TableKind;
  layout: Layout;
  /** Columns that tell rows apart, where there are such. A deduplicating destination needs them. */
  key?: string[];
  /** The first day that Yandex still serves, where it forgets older ones. */
  oldestDay?(now: number): Day;
  /** By how many days Yandex is usually behind yesterday. Default: 0. */
  lagDays?: number;
  /** Whether a reload may delete from it. Leave it out where Yandex can't serve the deleted days again. */
  reloadDeletes?: boolean;
  /** Each run reads at least this many of the newest days again, whatever `lookback_days` says. */
  minLookbackDays?: number;
  /** How its days are compared with the source's daily totals. Without it, only their rows are counted. */
  totals?: TotalsRule;
}

/** Whether a table's days can be ordered, and so can be due or missing. */
export function hasHistory({ kind }: Pick<Table, "kind">): boolean {
  return kind === "days" || kind === "pages";
}
