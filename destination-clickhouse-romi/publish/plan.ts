import type { Day } from "#shared/days/calendar";
import { has } from "#shared/days/ranges";
import type { Commit, WholeDay } from "#shared/tables/markers";
import { type History, standingOf } from "../journal/history.ts";
import type { Entry, Outcome } from "../journal/journal.ts";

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
  /** Some stored rows stay, as the day only fills a gap or as it came back empty. */
  kept?: "filled" | "empty" | undefined;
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

function planDay(whole: WholeDay, paths: Commit["paths"], staged: Counts, stored: Counts, history: History): DayPlan {
  const { day, mode } = whole;
  const parts = (paths ?? [undefined]).map((path) => {
    const [arrived, before] = [rowsIn(staged, day, [path]), rowsIn(stored, day, [path])];
    const filled = mode === "fill" && before > 0 && !has(standingOf(history, path).unsettled, day);
    const changes = !filled && (arrived > 0 || (mode === "overwrite" && before > 0));
    return { path, before, filled, changes, after: changes ? arrived : before };
  });
  const pathsOf = (some: typeof parts): string[] | undefined => paths && some.flatMap(({ path }) => path ?? []);
  const total = (some: typeof parts, key: "before" | "after"): number => some.reduce((sum, part) => sum + part[key], 0);

  const changing = parts.filter(({ changes }) => changes);
  const keeping = parts.find(({ changes, before }) => !changes && before > 0);
  const [before, after] = [total(parts, "before"), total(parts, "after")];
  const change = {
    day,
    paths: pathsOf(changing),
    rowsOut: total(changing, "before"),
    rowsIn: total(changing, "after"),
  };
  return {
    entry: {
      day,
      outcome: outcomeOf(changing.length > 0, before, after),
      rows_before: before,
      rows_after: after,
      settled: whole.settled || parts.every(({ filled }) => filled),
      paths,
      empty_paths: pathsOf(parts.filter((part) => part.after === 0)),
    },
    ...(changing.length > 0 && { change }),
    kept: keeping && (keeping.filled ? "filled" : "empty"),
  };
}

/** Decides what becomes of each listed day. */
export function planCommit({ days, paths }: Commit, staged: Counts, stored: Counts, history: History): DayPlan[] {
  return days.map((whole) => planDay(whole, paths && [...new Set(paths)], staged, stored, history));
}
