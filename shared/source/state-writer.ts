import { type Clock, MINUTE, SECOND } from "../days/clock.ts";
import type { Cursor } from "../days/cursor.ts";
import type { Message } from "../protocol/messages.ts";
import type { Output } from "../protocol/output.ts";
import type { Marker } from "../tables/markers.ts";

/** Airbyte holds up to 16 KB of the destination's input until more follows. */
const PLATFORM_BUFFER_BYTES = 24 * 1024;
/** Airbyte can be set to end a source that sends no RECORD or STATE for hours. */
const HEARTBEAT_MS = 10 * MINUTE;

/** Writes a run's RECORD and STATE messages, and keeps the record counts that Airbyte checks. */
export class StateWriter {
  readonly #output: Output;
  readonly #clock: Clock;
  readonly #underAirbyte: boolean;
  readonly #recordsSinceState = new Map<string, number>();
  #last: { stream: string; cursor: Cursor; at: number; through: boolean } | undefined;

  constructor(output: Output, clock: Clock, underAirbyte: boolean) {
    this.#underAirbyte = underAirbyte;
    this.#output = output;
    this.#clock = clock;
  }

  records(stream: string, lines: Uint8Array | string, count: number): Promise<void> {
    this.#recordsSinceState.set(stream, (this.#recordsSinceState.get(stream) ?? 0) + count);
    return this.#output.write(lines);
  }

  state(stream: string, cursor: Cursor, marker?: Marker): Promise<void> {
    this.#last = { stream, cursor, at: this.#clock.now(), through: false };
    return this.#output.write(this.#line(stream, cursor, marker));
  }

  /** Repeats the last state, without its marker, until all before it have left Airbyte's buffer. A pipe has none. */
  async pushThrough(): Promise<void> {
    const last = this.#last;
    if (!this.#underAirbyte || !last || (last.through && this.#clock.now() - last.at < HEARTBEAT_MS)) return;
    this.#last = { ...last, at: this.#clock.now(), through: true };
    const first = this.#line(last.stream, last.cursor);
    const repeat = this.#line(last.stream, last.cursor);
    await this.#output.write(first + repeat.repeat(last.through ? 0 : PLATFORM_BUFFER_BYTES / repeat.length));
  }

  /** A rate limiter that other connections share may sleep on this run's clock later. That must no longer write states. */
  close(): void {
    this.#last = undefined;
  }

  /** A clock that calls `pushThrough` before each sleep of a second or more. */
  waitingClock(): Clock {
    return {
      now: () => this.#clock.now(),
      sleep: async (ms) => {
        if (ms >= SECOND) await this.pushThrough();
        await this.#clock.sleep(ms);
      },
    };
  }

  #line(name: string, cursor: Cursor, marker?: Marker): string {
    const sourceStats = { recordCount: this.#recordsSinceState.get(name) ?? 0 };
    this.#recordsSinceState.delete(name);
    const stream = { stream_descriptor: { name }, stream_state: { ...cursor, marker } };
    const message: Message = { type: "STATE", state: { type: "STREAM", stream, sourceStats } };
    return `${JSON.stringify(message)}\n`;
  }
}
