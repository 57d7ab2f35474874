// What the journal says about a day, as the code uses it. `journal.ts` has the tables.
import type { Day } from "#shared/days/calendar";
import type { WholeDay } from "#shared/tables/markers";
import type { Figures } from "#shared/tables/totals";

/**
 * Of a day: "replaced" by new rows, "kept" as it was, "empty" before and after, "cleared" of its rows, "begun" to be
 * published, or "failed" in that. Of the whole table: a "snapshot" took its place, or a reload "emptied" it.
 */
export type Outcome = "replaced" | "kept" | "empty" | "cleared" | "begun" | "failed" | "snapshot" | "emptied";

/** After these the day may hold its old rows, its new ones, or a part or a mix of them. */
export const UNFINISHED: readonly Outcome[] = ["begun", "failed"];

/** The result of comparing a stored day with the journal and with Yandex's totals. */
export interface Finding {
  /**
   * - "miscounted": the table does not have as many rows as we stored.
   * - "empty": Yandex gave no rows, though it has totals for the day.
   * - "changed": Yandex's totals have moved since the day was ordered.
   * - "gap": the table's sums are not the totals.
   * - "own_gap": the same, but reads on two dates gave the same sums, so Yandex's rows don't add up to its totals.
   */
  kind: "agrees" | "miscounted" | "empty" | "changed" | "gap" | "own_gap";
  /** Why no check may replace the day: we did not load it, its totals have fallen by over half, or other settings shaped it. */
  held?: "imported" | "fallen" | "other_settings" | undefined;
  /** The day is not read again before this date. */
  dueOn?: Day | undefined;
  /** Yandex's totals when this was found. */
  totals?: Figures | undefined;
  /** For a day that was stored without a money factor: the one that its rows were found to have. */
  moneyFactor?: number | undefined;
}

/** A row of `_romi_loads`. */
export interface Entry {
  day?: Day | undefined;
  outcome: Outcome;
  rows_before: number;
  rows_after: number;
  settled: boolean;
  /** The paths that the entry stands for, those of them that have no rows, and the rows of each. */
  paths?: readonly string[] | undefined;
  empty_paths?: readonly string[] | undefined;
  path_rows?: readonly number[] | undefined;
  reload_id?: string | undefined;
  mode?: WholeDay["mode"] | undefined;
  /** Yandex's totals from when the day was ordered. */
  totals?: Figures | undefined;
  /** The sums of the rows that the table had, and of those that were read. */
  sums_before?: Figures | undefined;
  sums_read?: Figures | undefined;
  money_factor?: number | undefined;
  /** How many reads in a row the check has asked for while the totals stayed the same. */
  tries?: number | undefined;
  /** A read on an earlier date had the same totals and gave the same sums. */
  repeated?: boolean | undefined;
  /** The layout's `kept.settings`. */
  kept_settings?: string | undefined;
  finding?: Finding | undefined;
}

/** An entry that is in the journal. */
export interface NotedEntry extends Entry {
  /** Its number among the table's entries. */
  entry: number;
  /** When it was written, in milliseconds since 1970. */
  at: number;
}
