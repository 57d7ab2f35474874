import { createHash } from "node:crypto";
import { z } from "zod";
import { daySchema } from "#shared/days/calendar";
import { HOUR, MINUTE, SECOND } from "#shared/days/clock";
import { type DaySet, dayRangeSchema, daySetSchema, intersect, subtract, union } from "#shared/days/ranges";
import { orderContextSchema } from "#shared/source/order-context";
import type { LogPlan } from "./log-set.ts";

export const LONGEST_WAIT_HOURS = 70;
export const LONGEST_PAUSE = 5 * MINUTE;

const orderSchema = z.object({
  days: dayRangeSchema,
  /** One for each log of the set. */
  ids: z.array(z.number()),
  /** From `digestOf`. */
  digest: z.string(),
  /** The `OrderContext` of the run that placed the order. "stamp" is its key in stored states. */
  stamp: orderContextSchema.extend({ newest: daySchema }),
  /** When they were ordered. */
  at: z.number(),
  /** How many earlier orders of these days ended without a log. */
  lost: z.number(),
});
const waitSchema = z.object({ days: daySetSchema, since: z.number() });

/** A stream's own part of the saved state. */
export const stateSchema = z.object({
  orders: z.array(orderSchema),
  /** The days that wait for space in the counter's quota. */
  waits: z.array(waitSchema),
  /** By id: when to remove a log that has this connection's signature and belongs to none of `orders`. */
  leftovers: z.record(z.string(), z.number()).optional(),
});

export type Order = z.infer<typeof orderSchema>;
type Wait = z.infer<typeof waitSchema>;
export type LogState = z.infer<typeof stateSchema>;

/** A hash of the logs' days, fields and attribution. An order whose hash is no longer today's is placed again. */
export function digestOf(logs: LogPlan[]): string {
  const asked = logs.map(({ days, fields, attribution }) => [days, fields, attribution]);
  return createHash("sha256").update(JSON.stringify(asked)).digest("hex").slice(0, 12);
}

export function isOverdue(since: number, now: number): boolean {
  return now - since >= LONGEST_WAIT_HOURS * HOUR;
}

export function waitsWithin(waits: Wait[], days: DaySet): Wait[] {
  return waits.map((wait) => ({ ...wait, days: intersect(wait.days, days) })).filter((wait) => wait.days.length > 0);
}

export function waitingDays(waits: Wait[]): DaySet {
  return union(...waits.map(({ days }) => days));
}

/** Starts the wait of those days that had none. Overdue waits become one, which keeps the state small. */
export function withWaiting(waits: Wait[], days: DaySet, now: number): Wait[] {
  const overdue = waits.filter(({ since }) => isOverdue(since, now));
  return [
    { days: waitingDays(overdue), since: overdue[0]?.since ?? now },
    ...waits.filter((wait) => !overdue.includes(wait)),
    { days: subtract(days, waitingDays(waits)), since: now },
  ].filter((wait) => wait.days.length > 0);
}

/** Pauses grow with the wait, so that three hours of it cost about 60 of the 5,000 daily calls. */
export function pauseAfter(waitedMs: number): number {
  return Math.min(Math.max(waitedMs / 4, SECOND), LONGEST_PAUSE);
}
