import { type Day, today } from "#shared/days/calendar";
import { has, union } from "#shared/days/ranges";
import type { Commit, WholeDay } from "#shared/tables/markers";
import type { Entry, Outcome } from "../journal/entries.ts";
import {
  afterEntry,
  isImported,
  pageDaysOf,
  type StoredDay,
  storedDay,
  type TableDays,
} from "../journal/table-days.ts";
import { differ } from "../totals/compare.ts";
import { judge } from "../totals/judge.ts";
import { type CommitEvidence, evidenceOf, type KeepReason, reasonToKeep } from "./keep.ts";

/** Rows by day and path. Where a commit names no paths, the whole day has the path `undefined`. */
export type Counts = ReadonlyMap<Day, ReadonlyMap<string | undefined, number>>;

/** What is replaced as one: a day, or some paths of it. */
export interface Slice {
  day: Day;
  paths: readonly string[] | undefined;
}

export interface DayPlan {
  entry: Entry & { day: Day };
  /** Absent when the table keeps what it has. */
  change?: Slice & { rowsOut: number; rowsIn: number };
  /** Why stored rows stay. */
  kept?: KeepReason | undefined;
}

export function rowsIn(counts: Counts, day: Day, paths?: readonly (string | undefined)[]): number {
  const byPath = counts.get(day) ?? new Map<undefined, number>();
  return (paths ?? Array.from(byPath.keys())).reduce((sum, path) => sum + (byPath.get(path) ?? 0), 0);
}

/** The listed days whose staged rows are not what the source counted. */
export function miscounted({ days, paths }: Commit, staged: Counts): string[] {
  return days.flatMap(({ day, rows }) => {
    const strays = rowsIn(staged, day) - rowsIn(staged, day, paths);
    if (strays > 0) return `${day} has ${strays} rows of other paths`;
    return rowsIn(staged, day) === rows ? [] : `${day} has ${rowsIn(staged, day)} of ${rows} rows`;
  });
}

function outcomeOf(changes: boolean, before: number, after: number): Outcome {
  if (changes) return after > 0 ? "replaced" : "cleared";
  return before > 0 ? "kept" : "empty";
}

/** Whether a read that only fills gaps leaves this day alone. */
function isFilled({ mode }: WholeDay, stored: StoredDay): boolean {
  if (mode === "refresh") return isImported(stored);
  // A miscounted day is left to the check, which knows whether it is safe to replace.
  return mode === "fill" && stored.rows > 0 && stored.last?.settled !== false;
}

function planDay(
  whole: WholeDay,
  paths: Commit["paths"],
  staged: Counts,
  stored: Counts,
  tableDays: TableDays,
  evidence: CommitEvidence,
): DayPlan {
  const { day, mode } = whole;
  const known: StoredDay = { ...storedDay(tableDays, day), rows: rowsIn(stored, day) };
  const parts = (paths ?? [undefined]).map((path) => {
    const [arrived, before] = [rowsIn(staged, day, [path]), rowsIn(stored, day, [path])];
    const page = path === undefined ? undefined : pageDaysOf(tableDays, path);
    const filled = page ? mode === "fill" && !has(union(page.unsettled, page.miscounted), day) : isFilled(whole, known);
    const kept = before === 0 ? undefined : filled ? "filled" : reasonToKeep(whole, arrived, known, evidence);
    const changes = !kept && arrived + before > 0;
    return { path, before, kept, changes, after: changes ? arrived : before };
  });
  const pathsOf = (some: typeof parts): string[] | undefined => paths && some.flatMap(({ path }) => path ?? []);
  const total = (some: typeof parts, key: "before" | "after"): number => some.reduce((sum, part) => sum + part[key], 0);

  const changing = parts.filter(({ changes }) => changes);
  const [before, after] = [total(parts, "before"), total(parts, "after")];
  const isAllFilled = parts.every(({ kept }) => kept === "filled");
  const entry: DayPlan["entry"] = {
    day,
    mode: isAllFilled ? "fill" : mode,
    outcome: outcomeOf(changing.length > 0, before, after),
    rows_before: before,
    rows_after: after,
    settled: whole.settled || isAllFilled,
    paths,
    empty_paths: pathsOf(parts.filter((part) => part.after === 0)),
    path_rows: paths && parts.map((part) => part.after),
  };
  const change = {
    day,
    paths: pathsOf(changing),
    rowsOut: total(changing, "before"),
    rowsIn: total(changing, "after"),
  };
  return {
    entry: paths || isAllFilled ? entry : withComparison(entry, whole, known, evidence),
    ...(changing.length > 0 && { change }),
    kept: parts.find(({ kept }) => kept)?.kept,
  };
}

/** Adds to a whole day's entry what the check needs later, and how the day compares with its totals once published. */
function withComparison(
  plain: DayPlan["entry"],
  whole: WholeDay,
  known: StoredDay,
  commit: CommitEvidence,
): DayPlan["entry"] {
  const { rule } = commit;
  const before = evidenceOf(whole, known, commit);
  const { totals, todaysFactor } = before;
  const read = commit.stagedSums(whole.day);
  const { last } = known;
  const hasSameTotals =
    last !== undefined && (last.totals && totals ? !differ(last.totals, totals) : last.totals === totals);
  const hasSameSums = hasSameTotals && last.sums_read !== undefined && !differ(last.sums_read, read);
  const entry: DayPlan["entry"] = {
    ...plain,
    totals,
    sums_before: before.sums,
    sums_read: read,
    money_factor: todaysFactor,
    kept_settings: commit.keptSettings,
    tries: whole.mode === "mend" && hasSameTotals ? (last.tries ?? 0) + 1 : 0,
    repeated: hasSameSums && (last.repeated || today(last.at) < today(rule.now)),
  };
  const after =
    entry.outcome === "kept" ? before : { ...before, sums: read, storedFactor: todaysFactor, hasOtherColumns: false };
  return { ...entry, finding: judge(afterEntry(known, { ...entry, entry: 0, at: rule.now }), after, rule) };
}

/** Decides what becomes of each listed day. */
export function planCommit(
  { days, paths }: Commit,
  staged: Counts,
  stored: Counts,
  tableDays: TableDays,
  evidence: CommitEvidence,
): DayPlan[] {
  return days.map((whole) => planDay(whole, paths && [...new Set(paths)], staged, stored, tableDays, evidence));
}
