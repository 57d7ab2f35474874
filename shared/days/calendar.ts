import dayjs from "dayjs";
import customParseFormat from "dayjs/plugin/customParseFormat.js";
import timezone from "dayjs/plugin/timezone.js";
import utc from "dayjs/plugin/utc.js";
import { z } from "zod";
import { DAY, HOUR } from "./clock.ts";

dayjs.extend(customParseFormat);
dayjs.extend(utc);
dayjs.extend(timezone);

/** A calendar day as `YYYY-MM-DD`, so that days compare as strings do. */
export type Day = string;
export const daySchema = z.iso.date();

export const MOSCOW = "Europe/Moscow";
const MOSCOW_OFFSET = 3 * HOUR;
const FORMAT = "YYYY-MM-DD";

export function utcDay(time: number): Day {
  return new Date(time).toISOString().slice(0, 10);
}

export function addDays(day: Day, count: number): Day {
  return utcDay(Date.parse(day) + count * DAY);
}

export function daysBetween(from: Day, to: Day): number {
  return (Date.parse(to) - Date.parse(from)) / DAY;
}

export function earlier(a: Day, b: Day): Day {
  return a < b ? a : b;
}

export function later(a: Day, b: Day): Day {
  return a > b ? a : b;
}

export function today(now: number, timeZone: string = MOSCOW): Day {
  // Moscow has no summer time, and loading the zone database would slow every start.
  return timeZone === MOSCOW ? utcDay(now + MOSCOW_OFFSET) : dayjs(now).tz(timeZone).format(FORMAT);
}

/** `YYYY-MM-DDThh:mm:ss`, as a `DateTime` column in Moscow's zone takes it. */
export function moscowClock(time: number): string {
  return new Date(time + MOSCOW_OFFSET).toISOString().slice(0, 19);
}

export function yesterday(now: number, timeZone: string = MOSCOW): Day {
  return addDays(today(now, timeZone), -1);
}

/** Reads a date as people type it. A form like 01/02/2026 means different days to different people and is not read. */
export function typedDay(text: string): Day | undefined {
  const padded = text
    .trim()
    .replace(/[T ]00:00(:00(\.0+)?)?Z?$/, "")
    .replace(/\b\d\b/g, "0$&");
  return [FORMAT, "DD.MM.YYYY", "YYYY.MM.DD", "YYYY/MM/DD"]
    .map((format) => dayjs.utc(padded, format, true))
    .find((date) => date.isValid())
    ?.format(FORMAT);
}
