// Decides whether a new read of a day may replace the stored rows.
import type { Day } from "#shared/days/calendar";
import { setOf } from "#shared/days/ranges";
import type { Begin, Commit, WholeDay } from "#shared/tables/markers";
import type { Figures } from "#shared/tables/totals";
import { isMiscounted, type StoredDay, type TableDays } from "../journal/table-days.ts";
import {
  type Basis,
  distance,
  GROSS_COUNT,
  hasFallen,
  hasGap,
  ROWS,
  strictMeasures,
  usualRatioOf,
} from "../totals/compare.ts";
import { type Evidence, holdOf, notedTotals, type Rule } from "../totals/judge.ts";
import { type DatedTable, readFilledColumns, readSums, unfilledColumns } from "../totals/sums.ts";

/**
 * - "filled": the read only fills gaps.
 * - "empty": it has no rows, or only zeros.
 * - "short": it is further from Yandex's totals than the stored rows are.
 * - "held": the check asked for it, but may no longer replace the day, as the settings or the totals have changed since.
 */
export type KeepReason = "filled" | "empty" | "short" | "held";

/** What is known of a commit's days besides their rows. */
export interface CommitEvidence {
  rule: Rule;
  /** False with `check_days: 0`. */
  isChecked: boolean;
  keptSettings: string | undefined;
  storedSums(day: Day): Figures;
  stagedSums(day: Day): Figures;
  /** The columns in which the stored day has values that this load would leave blank. */
  otherColumns(day: Day): string[];
}

interface CommitFacts {
  begin: Begin;
  commit: Commit;
  /** The columns that the batch fills. */
  filled: readonly string[];
  isChecked: boolean;
  now: number;
}

export async function readCommitEvidence(
  table: DatedTable,
  staging: string,
  tableDays: TableDays,
  { begin, commit, filled, isChecked, now }: CommitFacts,
): Promise<CommitEvidence> {
  const { measures = [], layout } = begin;
  const days = setOf(commit.days.map(({ day }) => day));
  const summed = commit.paths ? [] : days;
  const earlier = Array.from(tableDays.days.values(), ({ written }) => ({
    sums: written?.sums_read,
    totals: written?.totals,
    repeated: written?.repeated,
  }));
  return {
    rule: { measures, usualRatio: usualRatioOf(measures, earlier), waitDays: 0, now },
    isChecked,
    keptSettings: layout.kept?.settings,
    storedSums: await readSums(table, measures, summed),
    stagedSums: await readSums({ ...table, name: staging }, measures, summed),
    otherColumns: await readFilledColumns(table, unfilledColumns(table, filled), days),
  };
}

/** The stored rows beside the totals of this read. The second pass of `romi sync` asks for none, so it uses the finding's. */
export function evidenceOf(
  { day, mode, totals, money_factor = 1 }: WholeDay,
  stored: StoredDay,
  commit: CommitEvidence,
): Evidence {
  return {
    totals: totals ?? (mode === "mend" ? stored.finding?.totals : undefined),
    sums: commit.storedSums(day),
    storedFactor: stored.written?.money_factor ?? money_factor,
    todaysFactor: money_factor,
    hasOtherColumns: commit.otherColumns(day).length > 0,
  };
}

/** Why the stored rows stay in place of the `arrived` ones, if they do. */
export function reasonToKeep(
  whole: WholeDay,
  arrived: number,
  stored: StoredDay,
  commit: CommitEvidence,
): KeepReason | undefined {
  if (whole.mode === "overwrite") return undefined;
  if (arrived === 0) return "empty";
  const { measures, usualRatio } = commit.rule;
  const evidence = evidenceOf(whole, stored, commit);
  if (whole.mode === "mend" && holdOf(stored, evidence, measures)) return "held";

  const { totals, storedFactor, todaysFactor, hasOtherColumns } = evidence;
  const read = commit.stagedSums(whole.day);
  const strict = strictMeasures(measures);
  const hasFigures = (sums: Figures): boolean => strict.some(({ name }) => sums[name]);
  if (hasFigures(evidence.sums) && !hasFigures(read)) return "empty";
  if (measures.some((one) => one.zero_never_replaces && evidence.sums[one.name] && !read[one.name])) return "empty";

  // Rows that were lost or doubled may be closer to the totals by chance, so the read is compared with what we stored.
  const before = isMiscounted(stored) ? stored.written?.sums_read : evidence.sums;
  if (!before || !commit.isChecked || measures.length === 0) return undefined;
  const readBasis: Basis = { measures, usualRatio, moneyFactor: todaysFactor };
  const storedBasis: Basis = { ...readBasis, moneyFactor: storedFactor };
  if (totals && strict.length > 0) {
    return distance(read, totals, readBasis) > distance(before, totals, storedBasis) ? "short" : undefined;
  }
  // Rows that are only a part of the totals may rightly move away from them, but not once they have agreed.
  if (totals && hasGap(read, totals, readBasis) && !hasGap(before, totals, storedBasis)) return "short";
  // Beyond that, only a fall of the totals or fewer columns can explain the loss of most rows.
  const noted = notedTotals(stored);
  const isExplained = hasOtherColumns || (totals && noted && hasFallen(noted, totals, measures));
  const rows = before[ROWS] ?? 0;
  return rows > GROSS_COUNT && 2 * arrived < rows && !isExplained ? "short" : undefined;
}
