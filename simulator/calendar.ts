// The connectors have a calendar of their own. Sharing it would hide its mistakes from the tests.
import { DAY, HOUR } from "#shared/days/clock";

export function utcDay(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function moscowDay(time: number): string {
  return utcDay(time + 3 * HOUR);
}

export function addDays(day: string, count: number): string {
  return utcDay(Date.parse(day) + count * DAY);
}

export function dayNumber(day: string): number {
  return Date.parse(day) / DAY;
}

export function isDay(value: unknown): value is string {
  return typeof value === "string" && !Number.isNaN(Date.parse(value)) && addDays(value, 0) === value;
}

/** Oldest first, both ends included. */
export function daysFrom(first: string, last: string): string[] {
  return Array.from({ length: dayNumber(last) - dayNumber(first) + 1 }, (_, index) => addDays(first, index));
}
