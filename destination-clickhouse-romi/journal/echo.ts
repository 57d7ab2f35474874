// The table is the truth: each echo corrects the source's cursor by what the table and the journal hold.
import { addDays, type Day, earlier, today } from "#shared/days/calendar";
import type { Cursor } from "#shared/days/cursor";
import { expectedDays } from "#shared/days/due";
import { MENDED_PER_RUN } from "#shared/days/mend";
import { PATHS_REMEMBERED, pathEntries } from "#shared/days/outcome";
import { type DaySet, has, intersect, setOf, span, subtract, union } from "#shared/days/ranges";
import { daysWhere, isStoredEmpty, NO_PAGE_DAYS, type StoredDay, type TableDays, wholePageDays } from "./table-days.ts";

type Corrected = Pick<Cursor, "window_start" | "settled" | "paths" | "mend" | "backlog_shrank_at">;

/** The settled days that the check wants read again, longest unread first. Days that have failed go last. */
function mendList(cursor: Cursor, settled: DaySet, { days, expired }: TableDays, now: number): Cursor["mend"] {
  const mendable = cursor.check_days === 0 ? [] : subtract(intersect(settled, expectedDays(cursor)), expired);
  const hasFailed = ({ day }: StoredDay): number => Number(has(cursor.failed?.[0] ?? [], day));
  const due = Array.from(days.values())
    .filter(
      ({ day, finding }) =>
        finding && !finding.held && finding.kind !== "agrees" && finding.kind !== "own_gap" && has(mendable, day),
    )
    .sort((a, b) => hasFailed(a) - hasFailed(b) || (a.last?.at ?? 0) - (b.last?.at ?? 0) || b.day.localeCompare(a.day));

  const groups = new Map<string, { days: Day[]; from: Day | undefined; missing: true | undefined }>();
  for (const { day, finding } of due) {
    const from = finding?.dueOn && finding.dueOn > today(now) ? finding.dueOn : undefined;
    const missing = finding?.kind === "miscounted" || finding?.kind === "empty" || undefined;
    const group = groups.get(`${from} ${missing}`) ?? { days: [], from, missing };
    // No run takes more, and the next echo lists the rest.
    if (missing || group.days.length < MENDED_PER_RUN) group.days.push(day);
    groups.set(`${from} ${missing}`, group);
  }
  return groups.size > 0 ? Array.from(groups.values(), (group) => ({ ...group, days: setOf(group.days) })) : undefined;
}

/**
 * Days that the table lacks, or that are not final in it, come out of the cursor. A cursor that started afresh gets its
 * old first day back, so that days missed around the loss are still due.
 */
export function correctedCursor(cursor: Cursor, tableDays: TableDays, now: number): Corrected {
  const { pages, expired, windowStart } = tableDays;
  const start = cursor.window_start;
  const first = start && !cursor.reload?.empties_table ? earlier(start, windowStart ?? start) : start;
  const forgotten = start && first ? span(first, addDays(start, -1)) : [];

  const restored = intersect(
    forgotten,
    daysWhere(tableDays, ({ last }) => last?.settled === true),
  );
  const present = union(
    daysWhere(tableDays, (day) => day.rows > 0 || isStoredEmpty(day)),
    expired,
  );
  const unsettled = daysWhere(tableDays, ({ last }) => last?.settled === false);
  const settled = subtract(intersect(union(cursor.settled, restored), present), unsettled);

  // A page's day that came back as settled would count as reloaded.
  const restorable = subtract(forgotten, cursor.reload?.left ?? []);
  const claims = new Map(cursor.paths?.flatMap(({ ids, settled }) => ids.map((id) => [id, settled] as const)));
  const lost = forgotten.length > 0 ? [...pages.keys()].filter((id) => !claims.has(id)) : [];
  const paths = [...lost, ...claims.keys()].slice(-PATHS_REMEMBERED).map((id) => {
    const page = pages.get(id) ?? NO_PAGE_DAYS;
    const claimed = union(claims.get(id) ?? [], intersect(restorable, page.settled));
    return [id, intersect(claimed, wholePageDays(tableDays, page, cursor.check_days !== 0))] as const;
  });
  return {
    window_start: first,
    settled,
    paths: paths.length > 0 ? pathEntries(paths) : cursor.paths,
    mend: mendList(cursor, settled, tableDays, now),
    // The source measured its backlog without the days that the table has lost.
    backlog_shrank_at: subtract(cursor.settled, present).length > 0 ? undefined : cursor.backlog_shrank_at,
  };
}
