import { describeDays, setOf } from "#shared/days/ranges";
import type { Log } from "#shared/protocol/output";
import { plural } from "#shared/text/plural";
import type { DayPlan } from "./plan.ts";

/** Says what became of the days of a commit. */
export function tellOutcome(table: string, plans: readonly DayPlan[], log: Log): void {
  const days = (test: (plan: DayPlan) => boolean): string =>
    describeDays(setOf(plans.filter(test).map(({ entry }) => entry.day)));
  const stored = days(({ entry }) => entry.outcome === "replaced" || entry.outcome === "empty");
  const cleared = days(({ entry }) => entry.outcome === "cleared");
  const filled = days(({ kept }) => kept === "filled");
  const empty = days(({ kept }) => kept === "empty");
  const rows = plans.reduce((sum, { change }) => sum + (change?.rowsIn ?? 0), 0);
  if (stored) log.info(`${table}: stored ${stored}, ${plural(rows, "row")}.`);
  if (cleared) log.info(`${table}: cleared ${cleared}, which came back empty.`);
  if (filled) log.info(`${table}: kept the rows that it already had for ${filled}. Only a reload replaces them.`);
  if (empty) log.warn(`${table}: ${empty} came back empty, so the stored rows are kept.`);
}
