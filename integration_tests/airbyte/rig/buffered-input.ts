import type { Writable } from "node:stream";

/** Java's writer and its encoder hold 8 KB each. */
const BUFFER_BYTES = 16 * 1024;

/** The destination's stdin. Bytes leave only in full buffers, cut anywhere, also inside a character. */
export class BufferedInput {
  readonly #stdin: Writable;
  #held = Buffer.alloc(0);

  constructor(stdin: Writable) {
    // A destination that has gone shows in its exit code.
    this.#stdin = stdin.on("error", () => {});
  }

  async line(text: string): Promise<void> {
    const bytes = Buffer.concat([this.#held, Buffer.from(`${text}\n`)]);
    const full = bytes.length - (bytes.length % BUFFER_BYTES);
    this.#held = bytes.subarray(full);
    if (full > 0) await new Promise((resolve) => this.#stdin.write(bytes.subarray(0, full), resolve));
  }

  /** Nothing in the end of input tells the destination whether the source failed. */
  close(): void {
    this.#stdin.end(this.#held);
  }

  /** A hard stop loses what was held. */
  abandon(): void {
    this.#stdin.end();
  }
}
