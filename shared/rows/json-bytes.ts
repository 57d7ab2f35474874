import { GrowingBytes, SLACK } from "./growing-bytes.ts";

/** Text that is written for each row, cut into 8-byte words. ASCII never spells a NaN, so floats carry it intact. */
export interface Literal {
  first: number;
  second: number;
  third: number;
  rest: Float64Array;
  length: number;
}

const WORD = 8;
/** The JSON of each byte up to the backslash (92), which is the last that needs an escape. */
const ESCAPES = Array.from({ length: 93 }, (_, byte) =>
  Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);
const LONGEST_ESCAPE = 6;
const LONGEST_AMOUNT = 16;

export function literal(ascii: string): Literal {
  const count = Math.max(3, Math.ceil(ascii.length / WORD));
  const bytes = Buffer.from(ascii.padEnd(count * WORD));
  const words = Array.from({ length: count }, (_, at) => bytes.readDoubleLE(at * WORD));
  const [first = 0, second = 0, third = 0, ...rest] = words;
  return { first, second, third, rest: Float64Array.from(rest), length: ascii.length };
}

/** Answers with where the text ends. */
export function writeLiteral(target: DataView, end: number, text: Literal): number {
  target.setFloat64(end, text.first, true);
  target.setFloat64(end + 8, text.second, true);
  target.setFloat64(end + 16, text.third, true);
  if (text.length > 24) writeWords(target, end + 24, text.rest);
  return end + text.length;
}

function writeWords(target: DataView, end: number, words: Float64Array): void {
  for (let at = 0; at < words.length; at++) target.setFloat64(end + at * 8, words[at] as number, true);
}

/** A view of these bytes with slack after them. It is a copy only if their memory has none. */
export function viewOf(bytes: Uint8Array): DataView {
  const length = bytes.length + SLACK;
  const { buffer, byteOffset } =
    bytes.byteOffset + length <= bytes.buffer.byteLength ? bytes : Buffer.concat([bytes], length);
  return new DataView(buffer, byteOffset, length);
}

/**
 * Puts JSON together as bytes. Joining strings and then encoding them takes twice as long. `write` and `byte` need
 * space that the caller has reserved; the other methods reserve their own.
 */
export class JsonBytes extends GrowingBytes {
  write(text: Literal): void {
    this.end = writeLiteral(this.view, this.end, text);
  }

  byte(byte: number): void {
    this.view.setUint8(this.end++, byte);
  }

  /** Ready JSON. */
  put(piece: Uint8Array): void {
    this.reserve(piece.length);
    this.bytes.set(piece, this.end);
    this.end += piece.length;
  }

  /** Bytes that were written here before. */
  repeat(start: number, end: number): void {
    this.reserve(end - start);
    this.bytes.copyWithin(this.end, start, end);
    this.end += end - start;
  }

  /** A few bytes that need no escapes. */
  copy(source: DataView, start: number, end: number): void {
    this.reserve(end - start);
    const { view } = this;
    let to = this.end;
    let from = start;
    for (; from + 4 <= end; from += 4, to += 4) view.setInt32(to, source.getInt32(from, true), true);
    while (from < end) view.setUint8(to++, source.getUint8(from++));
    this.end = to;
  }

  /** An amount below a billion, given in millionths and with no sign: 1500000 is 1.500000. */
  money(micros: number): void {
    this.reserve(LONGEST_AMOUNT);
    const whole = Math.floor(micros / 1e6);
    this.#digits(whole, 1);
    this.byte(0x2e);
    this.#digits(micros - whole * 1e6, 6);
  }

  /** A number below a billion, padded with zeros to `least` digits. */
  #digits(number: number, least: number): void {
    let rest = number | 0;
    let length = 1;
    for (let limit = 10; limit <= rest || length < least; limit *= 10) length++;
    const { bytes, end } = this;
    for (let at = end + length - 1; at >= end; at--, rest = (rest / 10) | 0) bytes[at] = 0x30 + (rest % 10);
    this.end = end + length;
  }

  /** Byte text, as the inside of a JSON string. */
  escaped(text: string): void {
    this.reserve(text.length * LONGEST_ESCAPE);
    const { bytes } = this;
    let to = this.end;
    for (let n = 0; n < text.length; n++) {
      const byte = text.charCodeAt(n);
      if (byte > 92 || (byte >= 32 && byte !== 34 && byte !== 92)) bytes[to++] = byte;
      else {
        const json = ESCAPES[byte] as Buffer;
        bytes.set(json, to);
        to += json.length;
      }
    }
    this.end = to;
  }
}
