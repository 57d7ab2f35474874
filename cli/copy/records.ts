import { daysWhere, readTableDays, type Warehouse } from "#destination/index";
import { earlier } from "#shared/days/calendar";
import { type Cursor, cursorSchema } from "#shared/days/cursor";
import { PATHS_REMEMBERED, pathEntries } from "#shared/days/outcome";
import { type DaySet, subtract, union } from "#shared/days/ranges";
import { type Kind, RECORDS } from "../store/records.ts";
import type { StateStore } from "../store/state-store.ts";

/** The cursor that has reached further, with the days and the reloads of both. `unsettled` is by the merged journal. */
function mergeCursors(fromSource: Cursor, inTarget: Cursor, unsettled: DaySet): Cursor {
  const isAhead = (fromSource.expected?.[1] ?? "") > (inTarget.expected?.[1] ?? "");
  const [newer, older] = isAhead ? [fromSource, inTarget] : [inTarget, fromSource];
  const paths = new Map<string, DaySet>();
  for (const { ids, settled } of [...(older.paths ?? []), ...(newer.paths ?? [])]) {
    for (const id of ids) paths.set(id, union(paths.get(id) ?? [], settled));
  }
  const { expected, window_start: start = older.window_start } = newer;
  const reloads = [...new Set([...(older.applied_reloads ?? []), ...(newer.applied_reloads ?? [])])];
  return {
    ...newer,
    started: earlier(newer.started, older.started),
    window_start: start && earlier(start, older.window_start ?? start),
    expected: expected && [earlier(expected[0], older.expected?.[0] ?? expected[0]), expected[1]],
    settled: subtract(union(newer.settled, older.settled), unsettled),
    paths: paths.size > 0 ? pathEntries([...paths].slice(-PATHS_REMEMBERED)) : undefined,
    applied_reloads: reloads.length > 0 ? reloads : undefined,
  };
}

/** The state that a table has in the target once its rows and its journal are there. */
export async function mergedState(
  target: Warehouse,
  table: string,
  [fromSource, inTarget]: [unknown, unknown],
  now: number,
): Promise<unknown> {
  const [one, other] = [cursorSchema.safeParse(fromSource).data, cursorSchema.safeParse(inTarget).data];
  if (!one || !other) return inTarget ?? fromSource;
  const days = await readTableDays(target, table, one.day_column, now);
  return mergeCursors(
    one,
    other,
    daysWhere(days, ({ last }) => last?.settled === false),
  );
}

/** Brings romi's other records where the target has none, and each connection's last run if it is the later one. */
export async function copyRecords(source: StateStore, target: StateStore): Promise<void> {
  const runs = await target.read("run");
  const laterRuns = [...(await source.read("run"))].filter(([key, { at }]) => at > (runs.get(key)?.at ?? 0));
  await target.save("run", ...laterRuns);
  for (const kind of Object.keys(RECORDS) as Kind[]) {
    if (kind === "state" || kind === "run" || kind === "lease") continue;
    const own = await target.read(kind);
    await target.save(kind, ...[...(await source.read(kind))].filter(([key]) => !own.has(key)));
  }
}
