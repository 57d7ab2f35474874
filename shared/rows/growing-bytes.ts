/** Byte loops may read and write this far past their end, so that they can move whole words. */
export const SLACK = 32;

/** Output in the making. Writers reserve space first, and then move `end` themselves. */
export class GrowingBytes {
  bytes: Uint8Array = new Uint8Array(0);
  /** Of the same memory. */
  view: DataView = new DataView(this.bytes.buffer);
  end = 0;
  #capacity = 0;
  #spare: Uint8Array = new Uint8Array(0);

  reserve(count: number): void {
    if (this.end + count < this.#capacity) return;
    const larger = new Uint8Array(2 * (this.end + count) + SLACK);
    larger.set(this.bytes.subarray(0, this.end));
    this.#use(larger);
  }

  /**
   * Hands over all that was written, and goes on in the memory that it handed over the time before, which must be free
   * by the next write. New memory for each piece would make V8 collect its whole heap several times a second.
   */
  take(): Buffer {
    const { bytes, end } = this;
    this.#use(this.#spare);
    this.#spare = bytes;
    this.end = 0;
    return Buffer.from(bytes.buffer, 0, end);
  }

  #use(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer);
    this.#capacity = bytes.length - SLACK;
  }
}
