// How a table is compared with Yandex's daily totals. The source asks for the totals, and the destination compares.
import { z } from "zod";
import { type Day, daySchema } from "../days/calendar.ts";
import { daySetSchema, has } from "../days/ranges.ts";
import { columnNameSchema } from "./layout.ts";

/**
 * One of Yandex's totals, such as clicks. A day is read again whenever one of its totals has moved since the day was
 * ordered. `aggregate` and `tolerance` add a second test: that the table's own sum agrees with the total.
 */
export const measureSchema = z.object({
  /** Its key in a day's totals, and its title for users. Totals on another basis (with VAT, say) need another name. */
  name: z.string().max(100),
  /**
   * How a day's rows give it: the "count" of rows, the "sum" of `column` (or of its arrays), or the summed "length" of its arrays.
   * Left out where the rows can't give it, as hits don't give visits.
   */
  aggregate: z.enum(["count", "sum", "length"]).optional(),
  column: columnNameSchema.optional(),
  /**
   * - "exact": the sum equals the total.
   * - "rounding": money that Yandex rounds to 0.01 in each row. The table holds it times the day's `moneyFactor`.
   * - "usual_ratio": only a gross gap from the table's usual ratio counts, as logs never quite equal reports.
   * - "half": events within the rows, such as purchases. Only a lack of over half of them, and of more than two, counts.
   * - "some_rows": needs no `aggregate`. A day with such a total must have at least one row.
   * - "part": the rows may lack any part of the total, so even an empty day is only differing, and not missing. The
   *   sum must equal the total if it usually does in this table. Otherwise it is as "usual_ratio".
   *
   * Left out, the sum is shown, but a gap in it is no reason to read the day again.
   */
  tolerance: z.enum(["exact", "rounding", "usual_ratio", "half", "some_rows", "part"]).optional(),
  /** A read in which this sum is 0 does not replace a stored day in which it is not, whatever the totals say. */
  zero_never_replaces: z.boolean().optional(),
});

/** A day's figures by the name of their measure. One that is left out is unknown. */
export const figuresSchema = z.record(z.string(), z.number());

/** Yandex's answer. A day that is in `days` and not in `by_day` has zeros. Days outside `days` are not checked. */
export const dailyTotalsSchema = z.object({ days: daySetSchema, by_day: z.record(daySchema, figuresSchema) });

export type Measure = z.infer<typeof measureSchema>;
export type Figures = z.infer<typeof figuresSchema>;
export type DailyTotals = z.infer<typeof dailyTotalsSchema>;

/** What a table declares about its totals. */
export interface TotalsRule {
  measures: Measure[];
  /** After a day was read again for changed totals, the next such read waits this many days. Default: 0. */
  waitDays?: number;
  /** What is compared with what, as `romi verify` prints it: VAT, robots, rounding. */
  basis: string;
}

/** A day's totals of these measures, or `undefined` if the day is not checked. */
export function totalsOn(totals: DailyTotals | undefined, day: Day, measures: readonly Measure[]): Figures | undefined {
  if (!totals || !has(totals.days, day)) return undefined;
  const figures = totals.by_day[day];
  return Object.fromEntries(
    measures.flatMap(({ name }) => {
      const total = figures ? figures[name] : 0;
      return total === undefined ? [] : [[name, total]];
    }),
  );
}
