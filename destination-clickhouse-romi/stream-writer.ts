import { CURSOR_FORMAT } from "#shared/days/cursor";
import { ConfigError } from "#shared/errors";
import type { State } from "#shared/protocol/messages";
import { streamStateSchema } from "#shared/tables/markers";
import type { TableWriter } from "./table-writer.ts";

/** Turns one stream's records and states into calls of its table's writer, and into echoes. */
export class StreamWriter {
  readonly #openTable: (dayColumn: string | undefined) => Promise<TableWriter>;
  #table: TableWriter | undefined;
  #records = 0;
  /** Under Airbyte a source repeats a state by the dozen, to push it through the platform's buffer. */
  #repeat: { received: string; echoed: unknown } | undefined;

  constructor(openTable: (dayColumn: string | undefined) => Promise<TableWriter>) {
    this.#openTable = openTable;
  }

  async records(bytes: Buffer, bounds: readonly number[]): Promise<void> {
    const batch = this.#table?.batch;
    if (!batch) {
      throw new ConfigError(
        "Its records come with no batch markers. This destination takes only the Yandex sources of romi-connectors. " +
          "For any other source, use Airbyte's own ClickHouse destination.",
      );
    }
    this.#records += bounds.length / 2;
    await batch.add(bytes, bounds);
  }

  /** Does what the state's marker asks for, and only then gives the echo. */
  async state(state: State & { stream: object }): Promise<State> {
    const stream_state = await this.#applied(state.stream.stream_state);
    const destinationStats = { recordCount: this.#records };
    this.#records = 0;
    return { ...state, stream: { ...state.stream, stream_state }, destinationStats };
  }

  async close(): Promise<void> {
    await this.#table?.discard();
  }

  async #applied(payload: unknown): Promise<unknown> {
    const received = JSON.stringify(payload);
    if (this.#repeat && this.#repeat.received === received) return this.#repeat.echoed;
    const ours = streamStateSchema.safeParse(payload);
    if (!ours.success) {
      if (!(payload instanceof Object && "marker" in payload && "format" in payload)) return payload;
      const [issue] = ours.error.issues;
      throw new ConfigError(
        `Its batch marker is not of format ${CURSOR_FORMAT} (${issue?.path.join(".")}: ${issue?.message}). ` +
          "Use a source and a destination of the same release.",
      );
    }

    const { marker, ...cursor } = ours.data;
    this.#table ??= await this.#openTable(
      cursor.day_column ?? (marker?.kind === "begin" ? marker.layout.day_column : undefined),
    );
    const correction = marker && (await this.#table.apply(marker, cursor));
    // A year of totals is of no use in a saved state.
    const echoedMarker = marker?.kind === "end" ? undefined : marker && { ...marker, correction };
    const echoed = { ...(payload as object), ...this.#table.corrected(cursor), marker: echoedMarker };
    this.#repeat = marker ? undefined : { received, echoed };
    return echoed;
  }
}
