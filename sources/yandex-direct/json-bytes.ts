/** Where a piece lies in a `JsonBytes`. */
export interface Piece {
  readonly start: number;
  readonly end: number;
}

const ESCAPES = Array.from({ length: 256 }, (_, byte) => {
  const json = JSON.stringify(String.fromCharCode(byte)).slice(1, -1);
  return json.length > 1 ? json : undefined;
});
const LONGEST_ESCAPE = 6;
const DECIMALS = 6;
/** The money columns are `Decimal(18, 6)`. */
const MAX_DIGITS = 18;
const [POINT, ZERO] = [46, 48];

/** Puts JSON together as bytes. Joining strings and then encoding them takes four times as long. */
export class JsonBytes {
  length = 0;
  view: DataView;
  #bytes: Buffer;

  constructor() {
    this.#bytes = Buffer.allocUnsafeSlow(1024);
    this.view = new DataView(this.#bytes.buffer);
  }

  /** Bytes that are ready JSON. */
  copy(source: DataView, start: number, end: number): void {
    this.#reserve(end - start);
    const { view } = this;
    let to = this.length;
    let from = start;
    for (; from + 8 <= end; from += 8, to += 8) {
      view.setInt32(to, source.getInt32(from, true), true);
      view.setInt32(to + 4, source.getInt32(from + 4, true), true);
    }
    while (from < end) view.setUint8(to++, source.getUint8(from++));
    this.length = to;
  }

  /** Byte text, as the inside of a JSON string. */
  escaped(text: string): void {
    this.#reserve(text.length * LONGEST_ESCAPE);
    const bytes = this.#bytes;
    let to = this.length;
    for (let n = 0; n < text.length; n++) {
      const byte = text.charCodeAt(n);
      const json = ESCAPES[byte];
      if (json === undefined) bytes[to++] = byte;
      else for (let at = 0; at < json.length; at++) bytes[to++] = json.charCodeAt(at);
    }
    this.length = to;
  }

  /** An amount in millionths, as a decimal. */
  money(micros: bigint): void {
    if (micros < 0n) this.escaped("-");
    const digits = (micros < 0n ? -micros : micros).toString();
    if (digits.length > MAX_DIGITS) throw new Error("An amount reaches a trillion, which its column can't hold.");
    this.#reserve(MAX_DIGITS + 1);
    const bytes = this.#bytes;
    const point = digits.length - DECIMALS;
    let to = this.length;
    for (let n = Math.min(0, point - 1); n < digits.length; n++) {
      if (n === point) bytes[to++] = POINT;
      bytes[to++] = n < 0 ? ZERO : digits.charCodeAt(n);
    }
    this.length = to;
  }

  /** Keeps ready JSON here, to be copied many times. */
  piece(json: string): Piece {
    this.#reserve(3 * json.length);
    const start = this.length;
    this.length += this.#bytes.write(json, start);
    return { start, end: this.length };
  }

  /** Gives a copy of all that was written, and starts anew. */
  take(): Buffer {
    const bytes = Buffer.from(this.#bytes.subarray(0, this.length));
    this.length = 0;
    return bytes;
  }

  #reserve(count: number): void {
    if (this.length + count <= this.#bytes.length) return;
    const old = this.#bytes;
    this.#bytes = Buffer.allocUnsafeSlow(2 * (this.length + count));
    this.view = new DataView(this.#bytes.buffer);
    old.copy(this.#bytes, 0, 0, this.length);
  }
}
