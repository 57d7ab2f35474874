import { describeDays, setOf } from "#shared/days/ranges";
import type { Log } from "#shared/protocol/output";
import { type Correction, describeCorrection, sumOfCorrections } from "#shared/tables/corrections";
import type { Measure } from "#shared/tables/totals";
import { plural } from "#shared/text/plural";
import type { Finding } from "../journal/entries.ts";
import type { StoredDay } from "../journal/table-days.ts";
import { ROWS } from "../totals/compare.ts";
import type { KeepReason } from "./keep.ts";
import type { DayPlan } from "./plan.ts";

const KEPT_WARNINGS: Partial<Record<KeepReason, string>> = {
  empty: "came back empty",
  short: "came back short of Yandex's totals",
  held: 'can be replaced only by a reload, as "romi status" explains',
};

/** By how much the days that the check asked for have changed, if they have. */
export function correctionOf(plans: readonly DayPlan[], measures: readonly Measure[]): Correction | undefined {
  const names = [...measures.map(({ name }) => name), ROWS];
  const corrections = plans.flatMap(({ entry: { day, mode, sums_before = {}, sums_read = {} }, change }) => {
    const by = Object.fromEntries(names.map((name) => [name, (sums_read[name] ?? 0) - (sums_before[name] ?? 0)]));
    return mode === "mend" && change ? { days: setOf([day]), by } : [];
  });
  return corrections.length > 0 ? sumOfCorrections(corrections) : undefined;
}

/** Says what became of the days of a commit. */
export function tellOutcome(
  table: string,
  plans: readonly DayPlan[],
  correction: Correction | undefined,
  log: Log,
): void {
  const days = (test: (plan: DayPlan) => boolean): string =>
    describeDays(setOf(plans.filter(test).map(({ entry }) => entry.day)));
  const stored = days(({ entry }) => entry.outcome === "replaced" || entry.outcome === "empty");
  const cleared = days(({ entry }) => entry.outcome === "cleared");
  const filled = days(({ kept }) => kept === "filled");
  const unanswered = days(({ entry }) => entry.finding?.kind === "empty");
  const rows = plans.reduce((sum, { change }) => sum + (change?.rowsIn ?? 0), 0);
  if (stored) log.info(`${table}: stored ${stored}, ${plural(rows, "row")}.`);
  if (correction) log.info(`${table}: corrected ${describeCorrection(correction)}.`);
  if (cleared) log.info(`${table}: cleared ${cleared}, which came back empty.`);
  if (filled) log.info(`${table}: kept the rows that it already had for ${filled}. Only a reload replaces them.`);
  if (unanswered) log.warn(`${table}: Yandex has totals but gave no rows for ${unanswered}. Later runs ask again.`);
  for (const [reason, text] of Object.entries(KEPT_WARNINGS)) {
    const kept = days((plan) => plan.kept === reason);
    if (kept) log.warn(`${table}: ${kept} ${text}, so the stored rows are kept.`);
  }
}

export function tellUnfilled(table: string, columns: readonly string[], log: Log): void {
  log.warn(
    `${table}: these settings no longer fill ${columns.join(", ")}, so days that are read from now on lack them. ` +
      '"fields" replaces the default fields, while "extra_fields" adds to them.',
  );
}

/** Says what a check has newly found. */
export function tellFindings(table: string, news: readonly StoredDay[], log: Log): void {
  const days = (test: (finding: Finding) => boolean): string =>
    describeDays(
      setOf(news.flatMap(({ day, finding }) => (finding && finding.kind !== "agrees" && test(finding) ? day : []))),
    );
  const due = days(({ kind, held }) => !held && kind !== "own_gap" && kind !== "miscounted");
  const miscounted = days(({ kind, held }) => !held && kind === "miscounted");
  const held = days((finding) => finding.held !== undefined);
  if (due) log.info(`${table}: Yandex's totals differ on ${due}. These days will be read again.`);
  if (miscounted) log.warn(`${table}: rows were lost or added on ${miscounted}. These days will be read again.`);
  if (held) {
    log.warn(
      `${table}: ${held} no longer agree with Yandex, but only a reload may replace them. "romi status" says why.`,
    );
  }
}
