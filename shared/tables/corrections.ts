import { type DaySet, describeDays, union } from "../days/ranges.ts";
import type { Figures } from "./totals.ts";

/** Days that the check had read again, and by how much that changed their sums. The echo of a commit carries it. */
export interface Correction {
  days: DaySet;
  by: Figures;
}

export function sumOfCorrections(corrections: readonly Correction[]): Correction {
  const by: Figures = {};
  for (const [name, change] of corrections.flatMap((each) => Object.entries(each.by)))
    by[name] = (by[name] ?? 0) + change;
  return { days: union(...corrections.map(({ days }) => days)), by };
}

/** Such as "2026-03-01: cost +120.5, clicks -3". */
export function describeCorrection({ days, by }: Correction): string {
  const changes = Object.entries(by).flatMap(([name, change]) => {
    const rounded = Number(change.toFixed(2));
    return rounded === 0 ? [] : `${name} ${rounded > 0 ? "+" : ""}${rounded}`;
  });
  return `${describeDays(days)}: ${changes.join(", ") || "read again"}`;
}
