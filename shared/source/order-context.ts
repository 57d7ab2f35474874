import { z } from "zod";
import { daySchema } from "../days/calendar.ts";
import { dailyTotalsSchema } from "../tables/totals.ts";

/** What held when days were ordered. That, not the time of the download, decides how they are stored. */
export const orderContextSchema = z.object({
  /** The newest day that Yandex served. It decides which days settle. */
  newest: daySchema.optional(),
  /** The last reload that had started. An order does not count for a later one. */
  reload: z.string().optional(),
  /** From `work.totalsOf`. */
  totals: dailyTotalsSchema.optional(),
});

export type OrderContext = z.infer<typeof orderContextSchema>;
