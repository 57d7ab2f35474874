import { isDay } from "../calendar.ts";
import { badField } from "./replies.ts";

const INDICATORS = ["TOTAL_SHOWS", "TOTAL_CLICKS", "AVG_SHOW_POSITION", "AVG_CLICK_POSITION"] as const;
const DEVICE_SHARES = { ALL: 1, DESKTOP: 0.35, MOBILE_AND_TABLET: 0.65, MOBILE: 0.6, TABLET: 0.05 };

export type Indicator = (typeof INDICATORS)[number];

export function oneOf<Word extends string>(name: string, value: string | null, words: readonly Word[]): Word {
  const word = words.find((candidate) => candidate === value);
  if (word === undefined) throw badField(name, value, `Expected one of ${words.join(", ")}`);
  return word;
}

export function indicators(query: URLSearchParams): Indicator[] {
  return query.getAll("query_indicator").map((value) => oneOf("query_indicator", value, INDICATORS));
}

/** The part of the traffic that comes from the asked devices. */
export function deviceShare(query: URLSearchParams): number {
  const devices = Object.keys(DEVICE_SHARES) as (keyof typeof DEVICE_SHARES)[];
  return DEVICE_SHARES[oneOf("device_type_indicator", query.get("device_type_indicator") ?? "ALL", devices)];
}

export function integer(query: URLSearchParams, name: string, min: number, max: number): number | undefined {
  const value = query.get(name);
  if (value === null) return undefined;
  if (!/^\d+$/.test(value) || Number(value) < min || Number(value) > max) {
    throw badField(name, value, `Expected an integer from ${min} to ${max}`);
  }
  return Number(value);
}

export function dayRange(query: URLSearchParams, defaultFrom: string, defaultTo: string): [string, string] {
  const from = query.get("date_from") ?? defaultFrom;
  const to = query.get("date_to") ?? defaultTo;
  if (!isDay(from)) throw badField("date_from", from, "Expected a date");
  if (!isDay(to)) throw badField("date_to", to, "Expected a date");
  if (from > to) throw badField("date_from", from, "date_from is after date_to");
  return [from, to];
}
