import { z } from "zod";
import { daySchema } from "../days/calendar.ts";
import { type Cursor, cursorSchema } from "../days/cursor.ts";
import { MAX_BATCH_DAYS } from "../days/due.ts";
import { daySetSchema } from "../days/ranges.ts";
import { columnNameSchema, layoutSchema } from "./layout.ts";
import { dailyTotalsSchema, figuresSchema, measureSchema } from "./totals.ts";

const rowCount = z.number().int().min(0);

/** Opens a batch and discards an open one. It travels with the old cursor. */
const beginSchema = z.object({
  kind: z.literal("begin"),
  layout: layoutSchema,
  /** The id of a `delete: table` reload. The commit empties the table first, unless the journal knows this id. */
  empties_table: z.string().max(64).optional(),
  measures: z.array(measureSchema).optional(),
});

const wholeDaySchema = z.object({
  day: daySchema,
  rows: rowCount,
  /**
   * Why the day was read, which decides what it may replace. Only "overwrite" lets no rows replace stored ones.
   * - "replace": it is new, or within the look-back.
   * - "fill": it lies before the first run's window. A day that the table has is kept, unless we stored it unfinished.
   * - "refresh": the same, but within the look-back, so only a day that someone else loaded is kept.
   * - "mend": the check asked for it. A day that history's safeguards protect is kept.
   * - "reload", "overwrite": the user asked for it, so it also takes today's values of the kept columns.
   */
  mode: z.enum(["replace", "fill", "refresh", "mend", "reload", "overwrite"]),
  /** False while Yandex may still change the day. */
  settled: z.boolean(),
  /** Yandex's totals from just before the day was ordered. */
  totals: figuresSchema.optional(),
  /** What the source multiplied Yandex's money by, such as 1.22 for added VAT. Default: 1. */
  money_factor: z.number().positive().optional(),
});

/** Publishes the listed days. Staged rows of other days are from days that failed, and are dropped. */
const commitSchema = z.object({
  kind: z.literal("commit"),
  days: z.array(wholeDaySchema).min(1).max(MAX_BATCH_DAYS),
  /** The batch stands only for these paths of its days. */
  paths: z.array(z.string()).min(1).optional(),
});

/** All that the destination needs to compare a table with Yandex. */
const checkSchema = z.object({
  measures: z.array(measureSchema),
  /** Absent if the table has no totals, or if Yandex did not give them. Rows are counted all the same. */
  totals: dailyTotalsSchema.optional(),
  /** The columns that today's settings fill. */
  columns: z.array(columnNameSchema),
  /** Today's money factors, where they are not 1. */
  money_factors: z.array(z.object({ days: daySetSchema, factor: z.number().positive() })),
  wait_days: z.number().int().min(0),
});

/** Ends a run of a table with history. The destination notes the cursor for `romi status`, and does the check. */
const endSchema = z.object({ kind: z.literal("end"), check: checkSchema.optional() });

/** Publishes the batch as the whole table. */
const snapshotSchema = z.object({
  kind: z.literal("snapshot"),
  rows: rowCount,
  /** The key of a list that only grows: stored rows whose key the batch lacks stay. */
  keep_by: z.array(columnNameSchema).min(1).optional(),
});

const markerSchema = z.discriminatedUnion("kind", [beginSchema, commitSchema, snapshotSchema, endSchema]);

/** The `stream_state` of our STATE messages. */
export const streamStateSchema = cursorSchema.extend({ marker: markerSchema.optional() });

export type Begin = z.infer<typeof beginSchema>;
export type WholeDay = z.infer<typeof wholeDaySchema>;
export type Commit = z.infer<typeof commitSchema>;
export type Check = z.infer<typeof checkSchema>;
export type Marker = z.infer<typeof markerSchema>;
export type StreamState = Cursor & { marker?: Marker | undefined };
