import { Writable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import type { Message } from "#shared/protocol/messages";
import type { Idle } from "./slots.ts";

interface Piece {
  bytes: Buffer;
  taken(error?: Error): void;
}

const FOR_PEOPLE = /^\{"type":"(LOG|TRACE)"/;

/**
 * Carries a source's RECORD and STATE lines to the destination, one write at a time. A write returns only when the
 * destination asks for the next, so nothing piles up, and a state has been dealt with before the source waits.
 */
export class Pipe {
  readonly input: Writable;
  #piece: Piece | undefined;
  #ended = false;
  #wake = (): void => {};

  /** `onMessage` gets the messages that are meant for people. */
  constructor(onMessage: (message: Message) => void) {
    this.input = new Writable({
      decodeStrings: false,
      write: (chunk: string | Buffer, _, taken) => {
        if (typeof chunk === "string" && FOR_PEOPLE.test(chunk)) {
          onMessage(JSON.parse(chunk));
          taken();
          return;
        }
        this.#piece = { bytes: typeof chunk === "string" ? Buffer.from(chunk) : chunk, taken };
        if (this.#ended) this.end();
        else this.#wake();
      },
    });
  }

  get isOpen(): boolean {
    return !this.#ended;
  }

  async *output(idle: Idle): AsyncGenerator<Buffer> {
    while (!this.#ended) {
      if (!this.#piece) await idle(new Promise<void>((resolve) => (this.#wake = resolve)));
      const piece = this.#piece;
      if (!piece) continue;
      yield piece.bytes;
      // A source can write rows without ever waiting for I/O. This lets the callbacks of a running insert take their turn.
      await setImmediate();
      if (this.#ended) return;
      this.#piece = undefined;
      piece.taken();
    }
  }

  /** The destination sees the end of its input, and a source that still writes is told that nobody reads. */
  end(): void {
    this.#ended = true;
    this.#piece?.taken(new Error("the warehouse takes no more"));
    this.#piece = undefined;
    this.#wake();
  }
}
