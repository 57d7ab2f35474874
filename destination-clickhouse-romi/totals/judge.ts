// Decides whether a stored day agrees with Yandex, and if not, whether and when it is read again.
import { addDays, type Day, today } from "#shared/days/calendar";
import type { Figures, Measure } from "#shared/tables/totals";
import type { Finding } from "../journal/entries.ts";
import { isImported, isMiscounted, type StoredDay } from "../journal/table-days.ts";
import { type Basis, differ, hasFallen, hasGap, holdsTotals, isSame, needsRows, ROWS } from "./compare.ts";

const LONGEST_WAIT_DAYS = 30;

export interface Evidence {
  /** Yandex's totals now, if the day is checked. */
  totals: Figures | undefined;
  /** Of the rows in the table. */
  sums: Figures;
  /** The money factor that the stored rows have, and the one that a read would use now. */
  storedFactor: number;
  todaysFactor: number;
  /** The day has values in a column that a read would leave blank. */
  hasOtherColumns: boolean;
}

export interface Rule {
  measures: readonly Measure[];
  usualRatio: number;
  waitDays: number;
  now: number;
}

/** The totals that the stored rows stand for. */
export function notedTotals({ written, adopted }: StoredDay): Figures | undefined {
  return written?.totals ?? adopted;
}

/** Why a check must not replace this day, if so. */
export function holdOf(day: StoredDay, evidence: Evidence, measures: readonly Measure[]): Finding["held"] {
  const { totals, sums, storedFactor, todaysFactor, hasOtherColumns } = evidence;
  if (day.rows === 0) return undefined;
  if (isImported(day)) return "imported";
  // The look-back reads an unsettled day again in any case, with today's settings.
  if (!day.last?.settled) return undefined;
  if (totals && hasFallen(notedTotals(day) ?? sums, totals, measures)) return "fallen";
  return hasOtherColumns || !isSame(storedFactor, todaysFactor) ? "other_settings" : undefined;
}

function kindOf(day: StoredDay, { totals, sums, storedFactor }: Evidence, rule: Rule): Finding["kind"] | undefined {
  if (isMiscounted(day)) return "miscounted";
  if (!totals) return undefined;
  if (day.rows === 0 && needsRows(totals, rule.measures)) return "empty";
  const noted = notedTotals(day);
  // A measure that was not noted is from other settings, such as cost on another VAT basis.
  const measures = rule.measures.filter(({ name }) => !noted || name in noted);
  const basis: Basis = { measures, moneyFactor: storedFactor, usualRatio: rule.usualRatio };
  if (isImported(day)) return hasGap(sums, totals, basis) ? "gap" : "agrees";
  if (noted ? differ(noted, totals) : !holdsTotals(sums, totals, basis)) return "changed";
  return hasGap(sums, totals, basis) || wasAltered(day, sums) ? "gap" : "agrees";
}

/** Whether someone has changed the day's figures since we stored them. */
function wasAltered({ written }: StoredDay, sums: Figures): boolean {
  return written?.sums_read !== undefined && differ(written.sums_read, sums);
}

/** What is wrong with a day that the table has or that was stored empty. `undefined` means that it is not checked. */
export function judge(day: StoredDay, evidence: Evidence, rule: Rule): Finding | undefined {
  const { totals, sums } = evidence;
  const kind = kindOf(day, evidence, rule);
  if (!kind || kind === "agrees") return kind && { kind };
  const held = holdOf(day, evidence, rule.measures);
  // A read that is dated after now is from a run whose clock was wrong.
  const last = day.last && day.last.at <= rule.now ? day.last : undefined;
  const after = (days: number): Day | undefined => last && addDays(today(last.at), days);

  // The last read had these very totals and did not mend the day, so another one right now would not either.
  const hadTheseTotals = last?.totals && totals ? !differ(last.totals, totals) : kind === "miscounted";
  const readFailed = last?.outcome === "kept" ? last.mode !== "fill" : kind !== "miscounted" && !wasAltered(day, sums);
  if (!last || !hadTheseTotals || !readFailed) {
    const waits = kind === "changed" && last?.mode === "mend" && rule.waitDays > 0;
    return { kind, held, totals, dueOn: waits && !held ? after(rule.waitDays) : undefined };
  }
  const gaveRows = Boolean(last.sums_read?.[ROWS]) || day.rows === 0;
  if (last.repeated && gaveRows && (kind === "gap" || (kind === "changed" && !held)))
    return { kind: "own_gap", totals };
  return { kind, held, totals, dueOn: held ? undefined : after(Math.min(2 ** (last.tries ?? 0), LONGEST_WAIT_DAYS)) };
}
