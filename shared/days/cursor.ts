import { createHash } from "node:crypto";
import { z } from "zod";
import { daySchema } from "./calendar.ts";
import { dayRangeSchema, daySetSchema } from "./ranges.ts";

export const CURSOR_FORMAT = 1;

/** What a stream keeps between runs. The source writes it, and the destination corrects it in its echoes. */
export const cursorSchema = z.object({
  format: z.literal(CURSOR_FORMAT),
  /** Lets the destination hold any state against the table, also in a run with no batch. */
  day_column: z.string().optional(),
  /** Yesterday, as of the first run. */
  started: daySchema,
  /** Where the first run's window starts: the first day without `start_date`. Earlier days only fill gaps. */
  window_start: daySchema.optional(),
  /** The days that the table should hold, as of the last run that reached Yandex. */
  expected: dayRangeSchema.optional(),
  /** Days that are stored and no longer change. */
  settled: daySetSchema,
  /** Stands in for `settled` in a stream that settles by path and day. Paths with the same days share an entry. */
  paths: z.array(z.object({ ids: z.array(z.string()), settled: daySetSchema })).optional(),
  reload: z
    .object({
      id: z.string(),
      left: daySetSchema,
      /** Days that come back empty are cleared. */
      clears: z.boolean(),
      /** The table has yet to be emptied. */
      empties_table: z.boolean(),
    })
    .optional(),
  applied_reloads: z.array(z.string()).optional(),
  /** Entry n holds the days that have failed more than n runs since they were last stored. */
  failed: z.array(daySetSchema).optional(),
  /** The days that failed in this Airbyte job, which its further attempts leave alone. */
  tried: z.object({ job: z.string(), days: daySetSchema }).optional(),
  /** Wanted days that Yandex no longer serves, once they have had their warning. */
  unserved: daySetSchema.optional(),
  /** Belongs to the source: orders in progress, exchange rates. */
  memo: z.unknown().optional(),
});

export type Cursor = z.infer<typeof cursorSchema>;

/** Stands for a path in the cursor, as a path may be thousands of characters long. */
export function pathId(path: string): string {
  return createHash("sha256").update(path).digest("base64url").slice(0, 10);
}

export function newCursor(yesterday: string): Cursor {
  return { format: CURSOR_FORMAT, started: yesterday, settled: [] };
}
