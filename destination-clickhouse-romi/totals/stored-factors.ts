import { type Day, daysBetween } from "#shared/days/calendar";
import type { Figures, Measure } from "#shared/tables/totals";
import { roundingOf } from "./compare.ts";

export interface UnnotedDay {
  day: Day;
  sums: Figures;
  totals: Figures | undefined;
  todaysFactor: number;
}

/** Rates of VAT differ by a percent or more. A ratio that is less precise than this tells none from another. */
const PRECISE = 0.002;

/**
 * Older journals do not note a day's money factor, and the user may have changed the rate of VAT since. Late cost
 * moves each day by its own share, but a rate moves neighbours by the same. So two neighbouring days with one ratio of
 * money to totals show the factor, and every day takes that of the nearest such pair. `days` are oldest first.
 */
export function inferFactors(measures: readonly Measure[], days: readonly UnnotedDay[]): Map<Day, number> {
  const name = measures.find(({ tolerance }) => tolerance === "rounding")?.name ?? "";
  const ratios = days.flatMap(({ day, sums, totals, todaysFactor }) => {
    const total = totals?.[name] ?? 0;
    const error = (todaysFactor * roundingOf(sums, name)) / total;
    return error < PRECISE ? { day, todaysFactor, error, ratio: (sums[name] ?? 0) / total } : [];
  });
  const shown = ratios.filter(({ ratio, error }, n) =>
    [ratios[n - 1], ratios[n + 1]].some((other) => other && Math.abs(other.ratio - ratio) <= error + other.error),
  );
  return new Map(
    days.map(({ day, todaysFactor }) => {
      const away = (other: { day: Day }): number => Math.abs(daysBetween(day, other.day));
      const [nearest] = shown.filter((other) => other.todaysFactor === todaysFactor).sort((a, b) => away(a) - away(b));
      const isOther = nearest && Math.abs(nearest.ratio - todaysFactor) > 2 * PRECISE;
      return [day, isOther ? nearest.ratio : todaysFactor];
    }),
  );
}
