/** Byte loops may read and write this far past their end, so that they can move whole words. */
export const SLACK = 32;

/** Output in the making. Writers reserve space first, and then move `end` themselves. */
export class GrowingBytes {
  bytes: Uint8Array = new Uint8Array(0);
  /** Of the same memory. */
  view: DataView = new DataView(this.bytes.buffer);
  end = 0;
  #capacity = 0;

  reserve(count: number): void {
    if (this.end + count < this.#capacity) return;
    this.#capacity = 2 * (this.end + count);
    const larger = new Uint8Array(this.#capacity + SLACK);
    larger.set(this.bytes.subarray(0, this.end));
    this.bytes = larger;
    this.view = new DataView(larger.buffer);
  }

  /** Hands over a copy of all that was written, and starts again. */
  take(): Buffer {
    const copy = Buffer.allocUnsafeSlow(this.end);
    copy.set(this.bytes.subarray(0, this.end));
    this.end = 0;
    return copy;
  }
}
