// Numbers and times, checked in full: ClickHouse would wrap 300 into a UInt8 and turn 31 February into March.
// Each function copies the value that starts at `at` to `out` as JSON, and answers with where it ends, or with BAD.
import type { JsonBytes } from "#shared/rows/json-bytes";
import { QUOTE, textAt } from "./text-cells.ts";

export const BAD = -1;

const PLUS = 0x2b;
const MINUS = 0x2d;
const POINT = 0x2e;
export const ZERO = 0x30;
const COLON = 0x3a;
const SPACE = 0x20;
const LETTER_T = 0x54;
const LETTER_E = 0x65;
const LOWER_CASE = 0x20;

/** Wall-clock times as YYYYMMDDhhmm. The first is included and the second is not. */
export type TimeGap = readonly [from: number, to: number];

export interface IntegerRange {
  /** The digits of the largest value, and of the smallest without its sign. An unsigned type has none of the latter. */
  highest: Uint8Array;
  lowest: Uint8Array;
  quoted: boolean;
}

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 <= 9;
}

/** Whether all four bytes are ASCII digits: only 0x30 to 0x39 start with 0x3 both before and after adding 6. */
function areDigits(word: number): boolean {
  return (word & 0xf0f0f0f0) === 0x30303030 && ((word + 0x06060606) & 0xf0f0f0f0) === 0x30303030;
}

function exceeds(view: DataView, start: number, limit: Uint8Array): boolean {
  for (let at = 0; at < limit.length; at++) {
    const difference = view.getUint8(start + at) - (limit[at] as number);
    if (difference !== 0) return difference > 0;
  }
  return false;
}

export function copyInteger(view: DataView, at: number, out: JsonBytes, range: IntegerRange): number {
  const target = out.view;
  let end = out.end;
  let limit = range.highest;
  if (range.quoted) target.setUint8(end++, QUOTE);
  if (view.getUint8(at) === MINUS) {
    limit = range.lowest;
    target.setUint8(end++, MINUS);
    at++;
  }
  const start = at;
  for (; ; at += 4, end += 4) {
    const word = view.getInt32(at, true);
    if (!areDigits(word)) break;
    target.setInt32(end, word, true);
  }
  for (let byte = view.getUint8(at); isDigit(byte); byte = view.getUint8(++at)) target.setUint8(end++, byte);
  const length = at - start;
  if (length === 0 || length > limit.length || (length > 1 && view.getUint8(start) === ZERO)) return BAD;
  if (length === limit.length && exceeds(view, start, limit)) return BAD;
  if (range.quoted) target.setUint8(end++, QUOTE);
  out.end = end;
  return at;
}

function digitsEnd(view: DataView, start: number): number {
  let at = start;
  while (isDigit(view.getUint8(at))) at++;
  return at > start ? at : BAD;
}

/** Shorter numbers without an exponent are all within a float's range. */
const SAFE_FLOAT_LENGTH = 300;

export function copyFloat(view: DataView, start: number, out: JsonBytes): number {
  let at = digitsEnd(view, view.getUint8(start) === MINUS ? start + 1 : start);
  if (at !== BAD && view.getUint8(at) === POINT) at = digitsEnd(view, at + 1);
  if (at === BAD) return BAD;
  const hasExponent = (view.getUint8(at) | LOWER_CASE) === LETTER_E;
  if (hasExponent) {
    const sign = view.getUint8(at + 1);
    at = digitsEnd(view, sign === MINUS || sign === PLUS ? at + 2 : at + 1);
    if (at === BAD) return BAD;
  }
  if (hasExponent || at - start > SAFE_FLOAT_LENGTH) {
    if (!Number.isFinite(Number(textAt(view, start, at)))) return BAD;
  }
  out.byte(QUOTE);
  for (let next = start; next < at; next++) out.byte(view.getUint8(next));
  out.byte(QUOTE);
  return at;
}

/** Two digits as a number. Other bytes give 9999, which fails every range check. */
function pairAt(view: DataView, at: number): number {
  const pair = view.getUint16(at, true) ^ 0x3030;
  return (pair | (pair + 0x0606)) & 0xf0f0 ? 9999 : (pair & 15) * 10 + (pair >> 8);
}

export const DATE_LENGTH = 10;
const MONTH_DAYS = Uint8Array.of(0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31);
/** The years that ClickHouse's DateTime holds. */
const FIRST_YEAR = 1970;
const LAST_YEAR = 2105;

/** A real date as YYYYMMDD, or BAD. */
export function dateAt(view: DataView, at: number): number {
  if (view.getUint8(at + 4) !== MINUS || view.getUint8(at + 7) !== MINUS) return BAD;
  const year = pairAt(view, at) * 100 + pairAt(view, at + 2);
  const month = pairAt(view, at + 5);
  const day = pairAt(view, at + 8);
  if (year < FIRST_YEAR || year > LAST_YEAR || month > 12 || day < 1) return BAD;
  const leapDay = month === 2 && year % 4 === 0 && year !== 2100 ? 1 : 0;
  return day > (MONTH_DAYS[month] as number) + leapDay ? BAD : year * 10000 + month * 100 + day;
}

function writeDate(view: DataView, at: number, target: DataView, end: number): void {
  target.setUint8(end, QUOTE);
  target.setFloat64(end + 1, view.getFloat64(at, true), true);
  target.setUint16(end + 9, view.getUint16(at + 8));
}

export function copyDate(view: DataView, at: number, out: JsonBytes): number {
  if (dateAt(view, at) === BAD) return BAD;
  writeDate(view, at, out.view, out.end);
  out.end += 1 + DATE_LENGTH;
  out.byte(QUOTE);
  return at + DATE_LENGTH;
}

const MINUTES_END = 16;
const SECONDS_END = 19;

/** The time of day in a date and time, as hhmmss, or BAD. Zero seconds may be left out. */
export function timeAt(view: DataView, at: number): number {
  if (view.getUint8(at + 13) !== COLON) return BAD;
  const separator = view.getUint8(at + DATE_LENGTH);
  if (separator !== SPACE && separator !== LETTER_T) return BAD;
  const hasSeconds = view.getUint8(at + MINUTES_END) === COLON;
  const hours = pairAt(view, at + 11);
  const minutes = pairAt(view, at + 14);
  const seconds = hasSeconds ? pairAt(view, at + 17) : 0;
  return hours > 23 || minutes > 59 || seconds > 59 ? BAD : hours * 10000 + minutes * 100 + seconds;
}

export function timeEnd(view: DataView, at: number): number {
  return at + (view.getUint8(at + MINUTES_END) === COLON ? SECONDS_END : MINUTES_END);
}

export function copyDateTime(view: DataView, at: number, out: JsonBytes, gaps: readonly TimeGap[]): number {
  const date = dateAt(view, at);
  const time = timeAt(view, at);
  if (date === BAD || time === BAD) return BAD;
  const minute = date * 10000 + time / 100;
  for (let n = 0; n < gaps.length; n++) {
    const gap = gaps[n] as TimeGap;
    if (minute >= gap[0] && minute < gap[1]) return BAD;
  }
  const { view: target, end } = out;
  const hasSeconds = view.getUint8(at + MINUTES_END) === COLON;
  writeDate(view, at, target, end);
  target.setUint8(end + 11, LETTER_T);
  target.setInt32(end + 12, view.getInt32(at + 11));
  target.setUint8(end + 16, view.getUint8(at + 15));
  target.setUint8(end + 17, COLON);
  target.setUint16(end + 18, hasSeconds ? view.getUint16(at + 17) : (ZERO << 8) | ZERO);
  target.setUint8(end + 20, QUOTE);
  out.end = end + 21;
  return timeEnd(view, at);
}

/** Up to 15 digits as a number, or BAD for anything else. An empty range gives 0. */
export function numberIn(view: DataView, start: number, end: number): number {
  let value = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true);
    if (!areDigits(word)) return BAD;
    const pairs = ((word & 0x000f000f) * 10 + ((word >> 8) & 0x000f000f)) | 0;
    value = value * 10000 + ((pairs & 0xff) * 100 + (pairs >> 16));
  }
  for (; at < end; at++) {
    const byte = view.getUint8(at);
    if (!isDigit(byte)) return BAD;
    value = value * 10 + (byte - ZERO);
  }
  return value;
}
