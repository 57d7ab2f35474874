import { DAY, MINUTE, SECOND } from "#shared/days/clock";
import { utcDay } from "../calendar.ts";

// A "wall" time counts seconds since 1970 on some zone's wall clock, as Metrica's times carry no offset.

export const DAY_SECONDS = DAY / SECOND;
export const MOSCOW_OFFSET = 3 * 3600;

const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => String(value).padStart(2, "0"));
const dayTexts = new Map<number, string>();
const zoneFormats = new Map<string, Intl.DateTimeFormat>();

export function midnightOf(day: string): number {
  return Date.parse(day) / SECOND;
}

export function dayText(wall: number): string {
  const number = Math.floor(wall / DAY_SECONDS);
  let text = dayTexts.get(number);
  if (text === undefined) {
    text = utcDay(number * DAY);
    dayTexts.set(number, text);
  }
  return text;
}

export function timeText(wall: number): string {
  const second = wall % DAY_SECONDS;
  const minute = Math.floor(second / 60);
  return `${dayText(wall)} ${TWO_DIGITS[Math.floor(minute / 60)]}:${TWO_DIGITS[minute % 60]}:${TWO_DIGITS[second % 60]}`;
}

/** In seconds east of UTC. */
export function zoneOffset(timeZone: string, now: number): number {
  const format =
    zoneFormats.get(timeZone) ?? new Intl.DateTimeFormat("sv", { timeZone, dateStyle: "short", timeStyle: "medium" });
  zoneFormats.set(timeZone, format);
  return Math.round((Date.parse(`${format.format(now).replace(" ", "T")}Z`) - now) / MINUTE) * 60;
}

export function todayIn(timeZone: string, now: number): string {
  return dayText(now / SECOND + zoneOffset(timeZone, now));
}

const ID_STEPS_PER_SECOND = 1_000_000n << 18n;

/**
 * Real visit and hit ids fit this rule: microseconds since 20 January of the current UTC year, shifted by 18 bits.
 * The first 19 days of a year are negative and so wrap to above 2^63. `withinSecond` is below 262,144,000,000.
 */
export function eventId(utcSecond: number, withinSecond: number): string {
  const origin = Date.UTC(Number(dayText(utcSecond).slice(0, 4)), 0, 20) / SECOND;
  return BigInt.asUintN(64, BigInt(utcSecond - origin) * ID_STEPS_PER_SECOND + BigInt(withinSecond)).toString();
}
