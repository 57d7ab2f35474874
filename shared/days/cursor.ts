import { createHash } from "node:crypto";
import { z } from "zod";
import { daySchema } from "./calendar.ts";
import { dayRangeSchema, daySetSchema } from "./ranges.ts";

export const CURSOR_FORMAT = 1;

/** What a stream keeps between runs. The source writes it, and the destination corrects it in its echoes. */
export const cursorSchema = z.object({
  format: z.literal(CURSOR_FORMAT),
  /** Tells the destination which column holds the day, also in a run that sends no batch and so no layout. */
  day_column: z.string().optional(),
  /** Yesterday, as of the first run. */
  started: daySchema,
  /** Where the first run's window starts: the first day without `start_date`. Earlier days are loaded only if the table lacks them. */
  window_start: daySchema.optional(),
  /** The days that the table should hold, as of the last run that reached Yandex. */
  expected: dayRangeSchema.optional(),
  /** The period of the reload that last emptied the table. It is expected too, whatever reload follows. */
  refill: daySetSchema.optional(),
  /** By how many days Yandex was behind yesterday in that run, or the table's usual lag if that is more. */
  lag_days: z.number().optional(),
  /** The settings of the last run. The destination and `romi status` see no config of a table that Airbyte loads. */
  check_days: z.number().optional(),
  start_date: daySchema.optional(),
  paused: z.boolean().optional(),
  /** Days that are stored and no longer change. */
  settled: daySetSchema,
  /** Used in place of `settled` by a table of pages. Paths with the same days share an entry. */
  paths: z.array(z.object({ ids: z.array(z.string()), settled: daySetSchema })).optional(),
  /** The ids of the paths that each day should have. */
  wanted_paths: z.array(z.string()).optional(),
  /**
   * Settled days that the check wants read again, most urgent first, and not before the date `from`. The destination
   * sets this in each echo. Days that are `missing` don't count against the limit of a run.
   */
  mend: z
    .array(z.object({ days: daySetSchema, from: daySchema.optional(), missing: z.boolean().optional() }))
    .optional(),
  /** Days that Yandex is preparing, and when each order's time limit ends. */
  ordered: z.array(z.object({ days: daySetSchema, until: z.number() })).optional(),
  /** When a run last ended with fewer days due than the run before it had left. */
  backlog_shrank_at: z.number().optional(),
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
  /** The Airbyte job that stored this snapshot. Its further attempts skip it. */
  snapshot_job: z.string().optional(),
  /** Wanted days that Yandex no longer serves. The log warns of each day once, when it is added here. */
  unserved: daySetSchema.optional(),
  /** The source's own state: orders in progress, exchange rates. */
  memo: z.unknown().optional(),
});

export type Cursor = z.infer<typeof cursorSchema>;

/** A short id for a path in the cursor, as a path may be thousands of characters long. */
export function pathId(path: string): string {
  return createHash("sha256").update(path).digest("base64url").slice(0, 10);
}

export function newCursor(yesterday: string): Cursor {
  return { format: CURSOR_FORMAT, started: yesterday, settled: [] };
}
