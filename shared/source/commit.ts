import type { Day } from "../days/calendar.ts";
import type { Cursor } from "../days/cursor.ts";
import { type DayRule, lastSettlingDay } from "../days/due.ts";
import { afterStoring, afterStoringPaths } from "../days/outcome.ts";
import { type DaySet, has, setOf, subtract } from "../days/ranges.ts";
import { advanceReload } from "../days/reload.ts";
import type { Commit, WholeDay } from "../tables/markers.ts";
import type { OrderContext } from "./order-context.ts";

/** A batch that has been read to its end. */
interface ReadBatch {
  rowsByDay: ReadonlyMap<Day, number>;
  paths: readonly string[] | undefined;
  ordered: OrderContext;
  lastFinalDay: Day | undefined;
  /** The settled days that this run reads because the check asked for it. */
  mending: DaySet;
  evidenceOf(day: Day): Pick<WholeDay, "totals" | "money_factor">;
}

/** Decides how each whole day is published, and what the cursor is once they are. `now` is this run's context. */
export function commitOf(
  before: Cursor,
  rule: DayRule,
  now: OrderContext,
  { rowsByDay, paths, ordered, lastFinalDay, mending, evidenceOf }: ReadBatch,
): { commit: Commit; cursor: Cursor; stored: DaySet } {
  const { reload, window_start: windowStart } = before;
  const lastSettling = ordered.newest && lastSettlingDay(rule, ordered.newest);
  const settles = (day: Day): boolean =>
    paths !== undefined || (day <= (lastFinalDay ?? day) && day <= (lastSettling ?? day));
  const modeOf = (day: Day): WholeDay["mode"] => {
    if (reload && has(reload.left, day)) return reload.clears ? "overwrite" : "reload";
    if (has(mending, day)) return "mend";
    if (!windowStart || day >= windowStart) return "replace";
    return !paths && lastSettling && day >= lastSettling ? "refresh" : "fill";
  };

  const days = Array.from(
    rowsByDay,
    ([day, rows]): WholeDay => ({ day, rows, mode: modeOf(day), settled: settles(day), ...evidenceOf(day) }),
  );
  const stored = setOf(rowsByDay.keys());
  const commit: Commit = { kind: "commit", days, paths: paths && [...paths] };
  // An order from before the reload began does not count for it.
  const isOutdated = ordered.reload !== now.reload;
  if (paths) {
    const done = isOutdated ? subtract(stored, reload?.left ?? []) : stored;
    return { commit, stored, cursor: afterStoringPaths(before, done, paths) };
  }

  const emptied = { ...before, reload: reload && { ...reload, empties_table: false } };
  const settled = setOf(days.filter((day) => day.settled).map(({ day }) => day));
  const reloaded = isOutdated ? [] : stored;
  return { commit, stored, cursor: advanceReload(afterStoring(emptied, stored, settled), reloaded) };
}
