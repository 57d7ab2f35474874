import { z } from "zod";
import { daySchema } from "../days/calendar.ts";
import { type Cursor, cursorSchema } from "../days/cursor.ts";
import { MAX_BATCH_DAYS } from "../days/due.ts";
import { layoutSchema } from "./layout.ts";

const rowCount = z.number().int().min(0);

/** Opens a batch and discards an open one. It travels with the old cursor. */
const beginSchema = z.object({
  kind: z.literal("begin"),
  layout: layoutSchema,
  /** The id of a `delete: table` reload. The commit empties the table first, unless the journal knows this id. */
  empties_table: z.string().max(64).optional(),
});

const wholeDaySchema = z.object({
  day: daySchema,
  rows: rowCount,
  /**
   * "replace": the rows replace the day, but no rows keep it. "overwrite": no rows clear it too.
   * "fill": a day that the table has is kept, unless we stored it while it was still changing.
   */
  mode: z.enum(["replace", "overwrite", "fill"]),
  /** False while Yandex may still change the day. */
  settled: z.boolean(),
});

/** Publishes the listed days. Staged rows of other days are from days that failed, and are dropped. */
const commitSchema = z.object({
  kind: z.literal("commit"),
  days: z.array(wholeDaySchema).min(1).max(MAX_BATCH_DAYS),
  /** The batch stands only for these paths of its days. */
  paths: z.array(z.string()).min(1).optional(),
});

/** Publishes the batch as the whole table. */
const snapshotSchema = z.object({ kind: z.literal("snapshot"), rows: rowCount });

const markerSchema = z.discriminatedUnion("kind", [beginSchema, commitSchema, snapshotSchema]);

/** The `stream_state` of our STATE messages. */
export const streamStateSchema = cursorSchema.extend({ marker: markerSchema.optional() });

export type Begin = z.infer<typeof beginSchema>;
export type WholeDay = z.infer<typeof wholeDaySchema>;
export type Commit = z.infer<typeof commitSchema>;
export type Marker = z.infer<typeof markerSchema>;
export type StreamState = Cursor & { marker?: Marker | undefined };
