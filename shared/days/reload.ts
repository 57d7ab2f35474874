import { createHash } from "node:crypto";
import { type Day, earlier } from "./calendar.ts";
import { type Cursor, newCursor } from "./cursor.ts";
import { type DaySet, span, subtract } from "./ranges.ts";

export interface Reload {
  from: Day;
  to: Day;
  delete: "nothing" | "period" | "table";
  label?: string | undefined;
}

const RELOADS_REMEMBERED = 200;

/** Starts a `reload` block, unless the cursor has applied it before. It cancels the unfinished days of the last reload. */
export function startReload(cursor: Cursor, reload: Reload, yesterday: Day): Cursor {
  const id = createHash("sha256")
    .update(JSON.stringify([reload.from, reload.to, reload.delete, reload.label ?? ""]))
    .digest("hex")
    .slice(0, 12);
  const applied = cursor.applied_reloads ?? [];
  if (applied.includes(id)) return cursor;

  const left = span(reload.from, earlier(reload.to, yesterday));
  const emptiesTable = reload.delete === "table";
  return {
    ...(emptiesTable
      ? {
          ...newCursor(yesterday),
          day_column: cursor.day_column,
          check_days: cursor.check_days,
          start_date: cursor.start_date,
          memo: cursor.memo,
          refill: left,
        }
      : cursor),
    paths: cursor.paths?.map(({ ids, settled }) => ({ ids, settled: subtract(settled, left) })),
    // `delete: table` clears empty days too: an order from before the reload may have put rows into the emptied table.
    reload: { id, left, clears: reload.delete !== "nothing", empties_table: emptiesTable },
    applied_reloads: [...applied, id].slice(-RELOADS_REMEMBERED),
  };
}

/** The unfinished days of the last reload that a new one cancels. Days that an emptied table lacks stay due. */
export function cancelledDays({ reload, refill = [], settled }: Cursor, { from, to }: Reload): DaySet {
  return subtract(subtract(reload?.left ?? [], span(from, to)), subtract(refill, settled));
}

/** Takes days off what is left of the reload, which ends with the last of them. */
export function advanceReload(cursor: Cursor, done: DaySet): Cursor {
  if (!cursor.reload) return cursor;
  const left = subtract(cursor.reload.left, done);
  return { ...cursor, reload: left.length > 0 || cursor.reload.empties_table ? { ...cursor.reload, left } : undefined };
}
