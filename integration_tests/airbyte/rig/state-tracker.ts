import { streamKey } from "./protocol.ts";

interface Pending {
  id: number;
  records: number;
}

/** The platform's books of one attempt: state ids, record counts and what is committed. Streams go by mapped names. */
export class StateTracker {
  committedRecords = 0;
  #lastId = 0;
  readonly #sinceState = new Map<string, number>();
  readonly #pending = new Map<string, Pending[]>();
  readonly #complain: (complaint: string) => void;

  constructor(complain: (complaint: string) => void) {
    this.#complain = complain;
  }

  record(stream: string): void {
    this.#sinceState.set(stream, (this.#sinceState.get(stream) ?? 0) + 1);
  }

  hasSentState(stream: string): boolean {
    return this.#pending.has(stream);
  }

  /** Gives a state its id, and its count if it has none. */
  sent(state) {
    const stream = streamKey(state.stream.stream_descriptor);
    const records = this.#sinceState.get(stream) ?? 0;
    const { sourceStats = { recordCount: records } } = state;
    this.#sinceState.delete(stream);
    if (state.id !== undefined) this.#complain(`The source set a state id for ${stream}.`);
    if (Number(sourceStats.recordCount) !== records) {
      this.#complain(`Checksum: the source counts ${sourceStats.recordCount} records of ${stream}, not ${records}.`);
    }
    this.#lastId += 1;
    this.#pending.set(stream, [...(this.#pending.get(stream) ?? []), { id: this.#lastId, records }]);
    return { ...state, id: this.#lastId, sourceStats };
  }

  /** An echo acknowledges its own state and the earlier ones of its stream. */
  echoed({ id, stream: { stream_descriptor }, destinationStats }): void {
    if (!Number.isInteger(id)) throw new Error("State message does not contain id");
    const stream = streamKey(stream_descriptor);
    const pending = this.#pending.get(stream) ?? [];
    const acknowledged = pending.splice(0, pending.findIndex((entry) => entry.id === id) + 1);
    const own = acknowledged.at(-1);
    if (!own) this.#complain(`State ${id} of ${stream} was never sent, or was acknowledged already.`);
    else if (destinationStats && destinationStats.recordCount !== own.records) {
      this.#complain(
        `Checksum: the destination counts ${destinationStats.recordCount} records of ${stream}, not ${own.records}.`,
      );
    }
    for (const { records } of acknowledged) this.committedRecords += records;
  }
}
