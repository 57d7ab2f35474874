import { Ajv, type ValidateFunction } from "ajv";
import { type Choices, type ConfiguredStream, mapped } from "./catalog.ts";
import { parseExactly } from "./json.ts";
import { type Descriptor, type Message, streamKey } from "./protocol.ts";
import type { StateTracker } from "./state-tracker.ts";

const ajv = new Ajv({
  strict: false,
  formats: { date: /^\d{4}-\d\d-\d\d$/, "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/ },
});

/** Turns the source's records and states into those that the destination gets. What it throws fails the sync. */
export class Mapper {
  /** Fields that the source sent and the catalog lacks. */
  readonly stripped = new Set<string>();
  readonly #streams: Map<string, ConfiguredStream & { fits: ValidateFunction }>;
  readonly #choices: Choices;
  readonly #states: StateTracker;
  readonly #complain: (complaint: string) => void;

  constructor(
    catalog: ConfiguredStream[],
    choices: Choices,
    states: StateTracker,
    complain: (complaint: string) => void,
  ) {
    this.#streams = new Map(
      catalog.map((entry) => [streamKey(entry.stream), { ...entry, fits: ajv.compile(entry.stream.json_schema) }]),
    );
    this.#choices = choices;
    this.#states = states;
    this.#complain = complain;
  }

  record({ record }: Extract<Message, { type: "RECORD" }>, line: string): object {
    const entry = this.#streams.get(streamKey({ name: record.stream, namespace: record.namespace }));
    if (!entry) throw new Error(`A record of ${record.stream}, which is not in the catalog.`);
    const keyless = entry.primary_key.every(([field]) => (record.data[field] ?? null) === null);
    if (keyless && entry.destination_sync_mode === "append_dedup") {
      throw new Error(`A record of ${record.stream} has a null primary key.`);
    }
    if (!entry.fits(record.data)) this.#complain(`${record.stream}: ${ajv.errorsText(entry.fits.errors)}.`);

    const exact = parseExactly(line).record;
    for (const field of Object.keys(exact.data)) {
      if (field in entry.stream.json_schema.properties) continue;
      this.stripped.add(field);
      delete exact.data[field];
    }
    const { name, namespace } = mapped(entry.stream, this.#choices);
    this.#states.record(streamKey({ name, namespace }));
    return { type: "RECORD", record: { ...exact, stream: name, namespace } };
  }

  state(state): object {
    if (state.type !== "STREAM") throw new Error(`A state of type ${state.type}.`);
    const stream = { ...state.stream, stream_descriptor: mapped(state.stream.stream_descriptor, this.#choices) };
    return { type: "STATE", state: this.#states.sent({ ...state, stream }) };
  }

  /** After a source that ended well, a full-refresh stream that can't resume and sent no state gets an empty one. */
  missingStates(): object[] {
    return [...this.#streams.values()]
      .filter(({ stream, sync_mode }) => sync_mode === "full_refresh" && !stream.is_resumable)
      .filter(({ stream }) => !this.#states.hasSentState(streamKey(mapped(stream, this.#choices))))
      .map(({ stream: { name, namespace } }) =>
        this.state({ type: "STREAM", stream: { stream_descriptor: { name, namespace }, stream_state: {} } }),
      );
  }

  /** The source's name for an echoed descriptor. One that was never sent stays as it is. */
  unmapped(descriptor: Descriptor): Descriptor {
    const isIt = ({ stream }): boolean => streamKey(mapped(stream, this.#choices)) === streamKey(descriptor);
    return [...this.#streams.values()].find(isIt)?.stream ?? descriptor;
  }
}
