/** For the control characters, `"` (34) and `\` (92). */
const ESCAPES = Array.from({ length: 93 }, (_, byte) =>
  Buffer.from(JSON.stringify(String.fromCharCode(byte)).slice(1, -1)),
);
const LONGEST_ESCAPE = 6;

/** Puts JSON together as bytes. Joining strings and then encoding them takes twice as long. */
export class JsonBytes {
  length = 0;
  #bytes = Buffer.allocUnsafeSlow(1024);
  #view = new DataView(this.#bytes.buffer);

  /** Ready JSON. */
  put(piece: Uint8Array): void {
    this.#reserve(piece.length);
    this.#bytes.set(piece, this.length);
    this.length += piece.length;
  }

  /** Bytes that were written here before. */
  repeat(start: number, end: number): void {
    this.#reserve(end - start);
    this.#bytes.copyWithin(this.length, start, end);
    this.length += end - start;
  }

  /** A few bytes that need no escapes. */
  copy(source: DataView, start: number, end: number): void {
    this.#reserve(end - start);
    const view = this.#view;
    let to = this.length;
    let from = start;
    for (; from + 4 <= end; from += 4, to += 4) view.setInt32(to, source.getInt32(from, true), true);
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
      if (byte > 92 || (byte >= 32 && byte !== 34 && byte !== 92)) bytes[to++] = byte;
      else {
        const json = ESCAPES[byte] as Buffer;
        bytes.set(json, to);
        to += json.length;
      }
    }
    this.length = to;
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
    this.#view = new DataView(this.#bytes.buffer);
    old.copy(this.#bytes, 0, 0, this.length);
  }
}
