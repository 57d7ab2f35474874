/** Text that is written for each row, cut into 8-byte words. ASCII never spells a NaN, so floats carry it intact. */
export interface Literal {
  words: Float64Array;
  length: number;
}

export const WORD = 8;

export function literal(ascii: string): Literal {
  const bytes = Buffer.alloc(Math.ceil(ascii.length / WORD) * WORD, ascii);
  const words = Float64Array.from({ length: bytes.length / WORD }, (_, at) => bytes.readDoubleLE(at * WORD));
  return { words, length: ascii.length };
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** JSON in the making. Writers reserve space first, and then move `end` themselves. */
export class JsonBytes {
  view: DataView = new DataView(new ArrayBuffer(0));
  end = 0;

  reserve(count: number): void {
    if (this.end + count + WORD <= this.view.byteLength) return;
    const larger = new Uint8Array(2 * (this.end + count + WORD));
    larger.set(new Uint8Array(this.view.buffer, 0, this.end));
    this.view = viewOf(larger);
  }

  write({ words, length }: Literal): void {
    const { view, end } = this;
    for (let at = 0; at < words.length; at++) view.setFloat64(end + at * WORD, words[at] as number, true);
    this.end = end + length;
  }

  byte(byte: number): void {
    this.view.setUint8(this.end++, byte);
  }

  /** Hands over a copy of all that was written, and starts again. */
  take(): Buffer {
    const copy = Buffer.from(new Uint8Array(this.view.buffer, 0, this.end));
    this.end = 0;
    return copy;
  }
}
