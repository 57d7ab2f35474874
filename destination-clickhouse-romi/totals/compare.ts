// The arithmetic of the check: a day's sums against Yandex's totals, and totals against earlier ones.
import type { Figures, Measure } from "#shared/tables/totals";

/** Two more keys of a day's sums: its number of rows, and for a measure of money the number of rows in which it is not 0. */
export const ROWS = "rows";
export const moneyRowsKey = (measure: string): string => `rows with ${measure}`;

/** Yandex rounds each row's money to 0.01. */
const ROUNDING_PER_ROW = 0.005;
/** A day's total is rounded too, in this many parts: the search and the ad networks. */
const PARTS_OF_A_TOTAL = 2;
/** A gap from the usual ratio is gross if it is over both of these. */
const GROSS_SHARE = 0.05;
export const GROSS_COUNT = 20;
/** A counter's logs are never further from its reports than this. A day with another ratio is taken for a short answer. */
const SOUND_RATIOS = [0.8, 1.25] as const;
const DAYS_FOR_A_RATIO = 3;
/** The few visits that a log always lacks may hold this many events, such as purchases. */
const STRAY_EVENTS = 2;

/** How to bring a day's sums onto the basis of the totals. */
export interface Basis {
  measures: readonly Measure[];
  moneyFactor: number;
  usualRatio: number;
}

/** Equal but for the error of floats, which sums of money pass through. */
export function isSame(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1e-4 + 1e-12 * Math.abs(a);
}

/** Whether a figure that both know is different. */
export function differ(a: Figures, b: Figures): boolean {
  return Object.entries(a).some(([name, value]) => !isSame(value, b[name] ?? value));
}

/** By how much rounding alone can part a day's money from its total. */
export function roundingOf(sums: Figures, measure: string): number {
  return ROUNDING_PER_ROW * ((sums[moneyRowsKey(measure)] ?? 0) + PARTS_OF_A_TOTAL);
}

/** How far a sum is from its total, beyond what the measure tolerates. 0 or less means that it agrees. */
function excess(
  { name, tolerance }: Measure,
  sums: Figures,
  totals: Figures,
  basis: Basis,
  grossCount: number,
): number {
  const [sum, total] = [sums[name], totals[name]];
  if (tolerance === "some_rows") return sums[ROWS] === 0 ? (total ?? 0) : 0;
  if (!tolerance || sum === undefined || total === undefined) return 0;
  if (tolerance === "exact" || (tolerance === "part" && basis.usualRatio === 1))
    return isSame(sum, total) ? 0 : Math.abs(sum - total);
  if (tolerance === "rounding") return Math.abs(sum / basis.moneyFactor - total) - roundingOf(sums, name) - 1e-4;
  if (tolerance === "half") return total - sum - Math.max(total / 2, Math.min(grossCount, STRAY_EVENTS));
  const usual = total * basis.usualRatio;
  if (tolerance === "part" && sums[ROWS] === 0) return usual;
  return Math.abs(sum - usual) - Math.max(GROSS_SHARE * usual, grossCount);
}

export function hasGap(sums: Figures, totals: Figures, basis: Basis): boolean {
  return basis.measures.some((measure) => excess(measure, sums, totals, basis, GROSS_COUNT) > 0);
}

/** For choosing between two reads of a day: 0 if the sums agree with the totals, and about 1 for each that is all wrong. */
export function distance(sums: Figures, totals: Figures, basis: Basis): number {
  return basis.measures.reduce(
    (all, measure) =>
      all + Math.max(0, excess(measure, sums, totals, basis, 0)) / Math.max(1, totals[measure.name] ?? 0),
    0,
  );
}

/** Whether a day that was stored without totals may take these as its own. Here even goal reaches must be equal. */
export function holdsTotals(sums: Figures, totals: Figures, basis: Basis): boolean {
  const measures = basis.measures.map(
    (measure): Measure => ((measure.tolerance ?? "half") === "half" ? { ...measure, tolerance: "exact" } : measure),
  );
  return !hasGap(sums, totals, { ...basis, measures });
}

/** Whether a measure stands for all of a day's rows, and not only for some of them. */
const isMain = ({ tolerance }: Measure): boolean => Boolean(tolerance) && tolerance !== "part" && tolerance !== "half";

/** The measures whose sums must agree with their totals. */
export function strictMeasures(measures: readonly Measure[]): Measure[] {
  return measures.filter((measure) => measure.aggregate && isMain(measure));
}

/** Whether a day with these totals is missing if it has no rows. */
export function needsRows(totals: Figures, measures: readonly Measure[]): boolean {
  return measures.some((measure) => isMain(measure) && totals[measure.name]);
}

/** Whether at least half of the main totals have fallen by over half, as they do in an outage or with narrowed rights. */
export function hasFallen(before: Figures, now: Figures, measures: readonly Measure[]): boolean {
  const strict = strictMeasures(measures);
  const names = (strict.length > 0 ? strict : measures)
    .map(({ name }) => name)
    .filter((name) => before[name] && name in now);
  const fallen = names.filter((name) => 2 * (now[name] as number) < (before[name] as number));
  return fallen.length > 0 && 2 * fallen.length >= names.length;
}

/** A stored day, as far as it tells the table's usual ratio. */
interface RatioSample {
  sums: Figures | undefined;
  totals: Figures | undefined;
  /** Reads on two dates gave these sums. */
  repeated: boolean | undefined;
}

/** The median ratio of sums to totals over these days, for the measure that has one. */
export function usualRatioOf(measures: readonly Measure[], days: readonly RatioSample[]): number {
  const measure = measures.find(({ tolerance }) => tolerance === "usual_ratio" || tolerance === "part");
  if (!measure) return 1;
  const ratios = days
    .flatMap(({ sums, totals, repeated }) => {
      const ratio = (sums?.[measure.name] ?? 0) / (totals?.[measure.name] ?? 0);
      const isSound = ratio >= SOUND_RATIOS[0] && ratio <= SOUND_RATIOS[1];
      // A "part" can be of any size, even 0, but only a second read tells a small one from a short answer.
      return isSound || (measure.tolerance === "part" && repeated && Number.isFinite(ratio)) ? ratio : [];
    })
    .sort((a, b) => a - b);
  return ratios.length >= DAYS_FOR_A_RATIO ? (ratios[ratios.length >> 1] as number) : 1;
}
