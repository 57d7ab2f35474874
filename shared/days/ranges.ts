import { z } from "zod";
import { addDays, type Day, daySchema, daysBetween, earlier, later } from "./calendar.ts";

/** Both ends are included. */
export type DayRange = readonly [from: Day, to: Day];
/** Ranges in rising order that neither overlap nor touch. */
export type DaySet = readonly DayRange[];

export const dayRangeSchema: z.ZodType<DayRange> = z.tuple([daySchema, daySchema]);
export const daySetSchema: z.ZodType<DaySet> = z.array(dayRangeSchema).transform((ranges) => union(ranges));

/** Empty when `from` is after `to`. */
export function span(from: Day, to: Day): DaySet {
  return from <= to ? [[from, to]] : [];
}

/** This day and all before it. */
export function upTo(day: Day): DaySet {
  return span("1970-01-01", day);
}

export function setOf(days: Iterable<Day>): DaySet {
  return union(Array.from(days, (day): DayRange => [day, day]));
}

export function union(...sets: (readonly DayRange[])[]): DaySet {
  const merged: [Day, Day][] = [];
  for (const [from, to] of sets.flat().sort(([a], [b]) => (a < b ? -1 : Number(a > b)))) {
    const last = merged.at(-1);
    if (last && daysBetween(last[1], from) <= 1) last[1] = later(last[1], to);
    else if (from <= to) merged.push([from, to]);
  }
  return merged;
}

export function subtract(set: DaySet, removed: DaySet): DaySet {
  return set.flatMap(([start, to]) => {
    const left: DayRange[] = [];
    let from = start;
    for (const [holeFrom, holeTo] of removed) {
      if (holeTo < from || holeFrom > to) continue;
      if (holeFrom > from) left.push([from, addDays(holeFrom, -1)]);
      if (holeTo >= to) return left;
      from = addDays(holeTo, 1);
    }
    return [...left, [from, to] as const];
  });
}

export function intersect(a: DaySet, b: DaySet): DaySet {
  return a.flatMap(([from, to]) => b.flatMap((other) => span(later(from, other[0]), earlier(to, other[1]))));
}

export function has(set: DaySet, day: Day): boolean {
  return set.some(([from, to]) => from <= day && day <= to);
}

export function countDays(set: DaySet): number {
  return set.reduce((count, [from, to]) => count + daysBetween(from, to) + 1, 0);
}

/** Oldest first. */
export function daysOf(set: DaySet): Day[] {
  return set.flatMap(([from, to]) => Array.from({ length: daysBetween(from, to) + 1 }, (_, n) => addDays(from, n)));
}

/** Cuts a set into chunks of at most `longest` days, counting back from the end of each range. Newest first. */
export function chunksOf(set: DaySet, longest: number): DayRange[] {
  return set.toReversed().flatMap(([from, end]) => {
    const chunks: DayRange[] = [];
    for (let to = end; to >= from; to = addDays(to, -longest)) chunks.push([later(from, addDays(to, 1 - longest)), to]);
    return chunks;
  });
}

const RANGES_NAMED = 12;

export function describeDays(set: DaySet): string {
  const named = set.slice(-RANGES_NAMED).map(([from, to]) => (from === to ? from : `${from} to ${to}`));
  const others = countDays(set.slice(0, -RANGES_NAMED));
  return named.join(", ") + (others > 0 ? ` and ${others} earlier days` : "");
}
