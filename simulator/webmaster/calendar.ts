import { utcDay } from "../calendar.ts";
import type { WebmasterSettings } from "./settings.ts";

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
