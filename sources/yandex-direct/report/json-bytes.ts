import { GrowingBytes } from "#shared/rows/growing-bytes";
import { DECIMALS } from "../money/money.ts";

/** For the control characters, `"` (34) and `\` (92). */
const ESCAPES = Array.from({ length: 93 }, (_, byte) =>
  Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);
const LONGEST_ESCAPE = 6;
const [MINUS, POINT, ZERO] = [45, 46, 48];

/** Puts JSON together as bytes. Joining strings and then encoding them takes twice as long. */
export class JsonBytes extends GrowingBytes {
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

  /** Millionths, as a decimal. */
  money(micros: bigint): void {
    const digits = (micros < 0n ? -micros : micros).toString();
    this.reserve(digits.length + DECIMALS + 2);
    const { bytes } = this;
    let to = this.end;
    if (micros < 0n) bytes[to++] = MINUS;
    for (let place = Math.max(digits.length, DECIMALS + 1); place > 0; place--) {
      if (place === DECIMALS) bytes[to++] = POINT;
      bytes[to++] = place > digits.length ? ZERO : digits.charCodeAt(digits.length - place);
    }
    this.end = to;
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
