import { parseExactly, throughJsonb } from "./json.ts";
import { type Descriptor, streamKey } from "./protocol.ts";

/** A connection's rows in the platform's database, under the source's names. */
export class SavedStates {
  readonly #rows = new Map<string, string>();

  get isEmpty(): boolean {
    return this.#rows.size === 0;
  }

  /** No state deletes the row. */
  save({ name, namespace }: Descriptor, stream_state: unknown): void {
    const stream = { stream_descriptor: { name, namespace }, stream_state };
    if (stream_state === undefined || stream_state === null) this.#rows.delete(streamKey(stream.stream_descriptor));
    else this.#rows.set(streamKey(stream.stream_descriptor), throughJsonb({ type: "STREAM", stream }));
  }

  of(name: string) {
    const row = this.#rows.get(name);
    return row && JSON.parse(row).stream.stream_state;
  }

  /** The text for `--state`, which is left out when nothing is saved. */
  file(): string | undefined {
    return this.isEmpty ? undefined : throughJsonb(Array.from(this.#rows.values(), (row) => parseExactly(row)));
  }
}
