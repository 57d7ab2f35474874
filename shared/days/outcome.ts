import { type Cursor, pathId } from "./cursor.ts";
import { type DaySet, intersect, subtract, union } from "./ranges.ts";

/** Airbyte disables a connection that keeps failing, so there, after this many runs, a bad day is only a warning. */
export const RUNS_A_DAY_MAY_FAIL = 3;
/** Three times Webmaster's cap on important pages, so that a page which leaves the list and returns is not paid for again. */
export const PATHS_REMEMBERED = 300;

/** `stored` days are in the table now. Those outside `settled` will be read again. */
export function afterStoring(cursor: Cursor, stored: DaySet, settled: DaySet): Cursor {
  return { ...withoutFailures(cursor, stored), settled: union(subtract(cursor.settled, stored), settled) };
}

export function afterStoringPaths(cursor: Cursor, stored: DaySet, paths: readonly string[]): Cursor {
  // A path moves to the end when it is stored, so the limit drops those that were stored longest ago.
  const known = new Map(cursor.paths?.flatMap(({ ids, settled }) => ids.map((id) => [id, settled] as const)));
  for (const id of paths.map(pathId)) {
    const settled = union(known.get(id) ?? [], stored);
    known.delete(id);
    known.set(id, settled);
  }
  return { ...withoutFailures(cursor, stored), paths: pathEntries([...known].slice(-PATHS_REMEMBERED)) };
}

/** Groups paths that have the same days. Groups keep the order of their last paths. */
export function pathEntries(known: readonly (readonly [id: string, settled: DaySet])[]): Cursor["paths"] {
  const entries = new Map<string, { ids: string[]; settled: DaySet }>();
  for (const [id, settled] of known) {
    const key = settled.join();
    const ids = [...(entries.get(key)?.ids ?? []), id];
    entries.delete(key);
    entries.set(key, { ids, settled });
  }
  return [...entries.values()];
}

function withoutFailures(cursor: Cursor, stored: DaySet): Cursor {
  const failed = cursor.failed?.map((days) => subtract(days, stored)).filter((days) => days.length > 0);
  return { ...cursor, failed: failed?.length ? failed : undefined };
}

/** Counts one more failed run for these days. */
export function afterFailing(cursor: Cursor, days: DaySet, job: string | undefined): Cursor {
  const before = cursor.failed ?? [];
  const failed = Array.from({ length: RUNS_A_DAY_MAY_FAIL + 1 }, (_, runs) =>
    union(before[runs] ?? [], runs === 0 ? days : intersect(days, before[runs - 1] ?? [])),
  );
  return {
    ...cursor,
    failed: failed.filter((set) => set.length > 0),
    tried: job === undefined ? undefined : { job, days: union(triedInJob(cursor, job), days) },
  };
}

export function triedInJob(cursor: Cursor, job: string | undefined): DaySet {
  return cursor.tried && cursor.tried.job === job ? cursor.tried.days : [];
}

/** Days that have failed so often that they no longer fail the run. */
export function alwaysFailingDays(cursor: Cursor): DaySet {
  return cursor.failed?.[RUNS_A_DAY_MAY_FAIL] ?? [];
}
