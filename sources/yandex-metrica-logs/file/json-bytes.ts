import { GrowingBytes, SLACK } from "#shared/rows/growing-bytes";

/** Text that is written for each row, cut into 8-byte words. ASCII never spells a NaN, so floats carry it intact. */
export interface Literal {
  first: number;
  second: number;
  third: number;
  rest: Float64Array;
  length: number;
}

const WORD = 8;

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

export class JsonBytes extends GrowingBytes {
  write(text: Literal): void {
    this.end = writeLiteral(this.view, this.end, text);
  }

  byte(byte: number): void {
    this.view.setUint8(this.end++, byte);
  }
}
