import { daysWhere, readTableDays, type Warehouse } from "#destination/index";
import { earlier } from "#shared/days/calendar";
import { type Cursor, cursorSchema } from "#shared/days/cursor";
import { PATHS_REMEMBERED, pathEntries } from "#shared/days/outcome";
import { type DaySet, describeDays, subtract, union } from "#shared/days/ranges";
import { type Kind, RECORDS } from "../store/records.ts";
import type { StateStore } from "../store/state-store.ts";

/** What only the older cursor knows: the unfinished reload and the refill of reloads that the newer has not applied. */
function unappliedOf(older: Cursor, { applied_reloads: applied = [] }: Cursor): Pick<Cursor, "reload" | "refill"> {
  const { reload, refill, applied_reloads: own = [] } = older;
  const isOpen = reload && reload.left.length > 0 && !applied.includes(reload.id);
  return {
    // The table now has the rows of both warehouses, and emptying was asked for only one of them.
    reload: isOpen ? { ...reload, empties_table: false } : undefined,
    refill: own.some((id) => !applied.includes(id)) ? refill : undefined,
  };
}

/** The newer cursor, with the days and the reloads of both. `unsettled` is by the merged journal. */
function mergeCursors(newer: Cursor, older: Cursor, unsettled: DaySet): Cursor {
  const unapplied = unappliedOf(older, newer);
  const adopted = newer.reload ? undefined : unapplied.reload;
  const paths = new Map<string, DaySet>();
  for (const { ids, settled } of [...(older.paths ?? []), ...(newer.paths ?? [])]) {
    for (const id of ids) paths.set(id, subtract(union(paths.get(id) ?? [], settled), adopted?.left ?? []));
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
    reload: newer.reload ?? adopted,
    refill: unapplied.refill ? union(newer.refill ?? [], unapplied.refill) : newer.refill,
    applied_reloads: reloads.length > 0 ? reloads : undefined,
  };
}

/** What the merged cursor lacks of the older one. It has room for one reload, and only a source can read its orders. */
function lossesOf(newer: Cursor, older: Cursor, now: number): string[] {
  const openDays = ({ ordered = [] }: Cursor): DaySet =>
    union(...ordered.map(({ days, until }) => (now < until ? days : [])));
  const orders = subtract(openDays(older), union(openDays(newer), newer.settled));
  const reload = newer.reload ? subtract(unappliedOf(older, newer).reload?.left ?? [], newer.reload.left) : [];
  return [
    orders.length > 0 &&
      `the open orders of ${describeDays(orders)} are dropped, as the state of the other warehouse is kept. Days that are due are ordered again, which uses quota again.`,
    reload.length > 0 &&
      `both warehouses have an unfinished reload, so that of ${describeDays(reload)} is dropped. Run "romi reload" for those days once the other has ended.`,
  ].flatMap((loss) => loss || []);
}

/** The state that a table has in the target once its rows and its journal are there, and warnings of what it lacks. */
export async function mergedState(
  target: Warehouse,
  table: string,
  [fromSource, inTarget]: [unknown, unknown],
  now: number,
): Promise<{ state: unknown; losses: string[] }> {
  const [one, other] = [cursorSchema.safeParse(fromSource).data, cursorSchema.safeParse(inTarget).data];
  if (!one || !other) return { state: inTarget ?? fromSource, losses: [] };
  const days = await readTableDays(target, table, one.day_column, now);
  const unsettled = daysWhere(days, ({ last }) => last?.settled === false);
  const [newer, older] = (one.expected?.[1] ?? "") > (other.expected?.[1] ?? "") ? [one, other] : [other, one];
  return { state: mergeCursors(newer, older, unsettled), losses: lossesOf(newer, older, now) };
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
