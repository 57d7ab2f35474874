import { DAY, HOUR } from "#shared/days/clock";
import type { WebmasterSettings } from "./settings.ts";

const utcDay = (time: number): string => new Date(time).toISOString().slice(0, 10);

export const moscowDay = (time: number): string => utcDay(time + 3 * HOUR);
export const addDays = (day: string, days: number): string => utcDay(Date.parse(day) + days * DAY);
export const dayNumber = (day: string): number => Date.parse(day) / DAY;

export function isDay(value: unknown): value is string {
  return typeof value === "string" && !Number.isNaN(Date.parse(value)) && addDays(value, 0) === value;
}

/** Oldest first, both ends included. */
export function daysFrom(first: string, last: string): string[] {
  return Array.from({ length: dayNumber(last) - dayNumber(first) + 1 }, (_, index) => addDays(first, index));
}

export function lastDayOfMonth(day: string): string {
  return utcDay(Date.UTC(Number(day.slice(0, 4)), Number(day.slice(5, 7)), 0));
}

export function timestamp(
  settings: WebmasterSettings,
  seenAs: "dot" | "comma",
  day: string,
  time = "00:00:00",
): string {
  const form = settings.timestamps === "as-seen" ? seenAs : settings.timestamps;
  return { dot: `${day}T${time}.000+03:00`, comma: `${day}T${time},000+0300`, day }[form];
}
