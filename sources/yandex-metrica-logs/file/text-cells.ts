// Text in Metrica's files has backslash escapes, and CSV quoting around those if it holds a double quote.

import { JsonBytes } from "#shared/rows/json-bytes";
import { LINE_FEED } from "#shared/rows/lines";

export const TAB = 0x09;
export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
const SPACE = 0x20;
const ZERO = 0x30;
const LETTER_U = 0x75;
const HEX = Buffer.from("0123456789abcdef");

/** The most bytes of JSON that one byte of a cell can become: a control byte is written as `\u001f`. */
export const MAX_GROWTH = 6;

/** By the byte after a backslash: what the pair stands for, or -1 if it stays as it is. */
const UNESCAPED = new Int16Array(256).fill(-1);
for (const pair of ["\\\\", "''", "t\t", "n\n", "r\r", "0\0", "b\b", "f\f"]) {
  UNESCAPED[pair.charCodeAt(0)] = pair.charCodeAt(1);
}

export function endsCell(byte: number): boolean {
  return byte === TAB || byte === LINE_FEED;
}

export function textAt(view: DataView, start: number, end: number): string {
  return Buffer.from(view.buffer, view.byteOffset + start, end - start).toString();
}

/** The index of the first byte of a word whose top bit is set in `marks`. */
function firstMarked(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

export function cellEnd(view: DataView, at: number): number {
  for (;;) {
    const word = view.getInt32(at, true);
    // The subtraction sets the top bit of the first byte that is a line feed or lower.
    const low = (word - 0x0b0b0b0b) & ~word & 0x80808080;
    if (low === 0) at += 4;
    else {
      at += firstMarked(low);
      if (view.getUint8(at) >= TAB) return at;
      at++;
    }
  }
}

/** True for a cell like `"TV 32"" black"`: in quotes, with at least one doubled quote inside and no single one. */
export function isCsvQuoted(view: DataView, start: number, end: number): boolean {
  if (end - start < 4 || view.getUint8(start) !== QUOTE || view.getUint8(end - 1) !== QUOTE) return false;
  let doubled = false;
  for (let at = start + 1; at < end - 1; at++) {
    if (view.getUint8(at) !== QUOTE) continue;
    if (++at === end - 1 || view.getUint8(at) !== QUOTE) return false;
    doubled = true;
  }
  return doubled;
}

/** Puts the cell into `to` without its CSV quoting, with a line feed past its end as in a file. */
export function csvUnquote(view: DataView, start: number, end: number, to: JsonBytes): void {
  to.end = 0;
  to.reserve(end - start);
  for (let at = start + 1; at < end - 1; at++) {
    const byte = view.getUint8(at);
    to.byte(byte);
    if (byte === QUOTE) at++;
  }
  to.view.setUint8(to.end, LINE_FEED);
}

/** Puts the cell into `to` with one layer of backslash escapes removed, likewise with a line feed past its end. */
export function unescapeOnce(view: DataView, start: number, end: number, to: JsonBytes): void {
  to.end = 0;
  to.reserve(end - start);
  const target = to.view;
  let length = 0;
  for (let at = start; at < end; at++) {
    const byte = view.getUint8(at);
    const meant = byte === BACKSLASH && at + 1 < end ? (UNESCAPED[view.getUint8(at + 1)] as number) : -1;
    target.setUint8(length++, meant < 0 ? byte : meant);
    if (meant >= 0) at++;
  }
  target.setUint8(length, LINE_FEED);
  to.end = length;
}

/** Writes escaped text as the inside of a JSON string. */
export function writeEscaped(view: DataView, start: number, stop: number, out: JsonBytes): void {
  const target = out.view;
  let end = out.end;
  for (let at = start; at < stop; at++) {
    let byte = view.getUint8(at);
    if (byte === BACKSLASH && at + 1 < stop) {
      const meant = UNESCAPED[view.getUint8(at + 1)] as number;
      if (meant >= 0) {
        byte = meant;
        at++;
      }
    }
    if (byte < SPACE) {
      target.setInt32(end, (BACKSLASH << 24) | (LETTER_U << 16) | (ZERO << 8) | ZERO);
      target.setUint8(end + 4, HEX[byte >> 4] as number);
      target.setUint8(end + 5, HEX[byte & 15] as number);
      end += MAX_GROWTH;
      continue;
    }
    if (byte === QUOTE || byte === BACKSLASH) target.setUint8(end++, BACKSLASH);
    target.setUint8(end++, byte);
  }
  out.end = end;
}

const unquoted = new JsonBytes();

/** Copies the text cell at `start` as a JSON string, and answers with where the cell ends. */
export function copyText(view: DataView, start: number, out: JsonBytes): number {
  const end = cellEnd(view, start);
  out.byte(QUOTE);
  if (isCsvQuoted(view, start, end)) {
    csvUnquote(view, start, end, unquoted);
    writeEscaped(unquoted.view, 0, unquoted.end, out);
  } else writeEscaped(view, start, end, out);
  out.byte(QUOTE);
  return end;
}

/** Copies text four bytes at a time, and answers with its length up to the first control byte, quote or backslash. */
export function copyPlainText(view: DataView, start: number, target: DataView, end: number): number {
  for (let length = 0; ; length = (length + 4) | 0) {
    const word = view.getInt32((start + length) | 0, true);
    target.setInt32((end + length) | 0, word, true);
    // A subtraction sets a byte's top bit if the byte is too low: first for controls and quotes, then for backslashes.
    const low = ((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101);
    const special = low & ~word & 0x80808080;
    if (special !== 0) return length + firstMarked(special);
  }
}
