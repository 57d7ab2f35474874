import { messageOf, OutputClosedError } from "#shared/errors";
import type { SelectedStream } from "#shared/protocol/catalog";
import type { Descriptor } from "#shared/protocol/messages";
import type { Runtime } from "#shared/protocol/runtime";
import type { WarehouseConfig } from "./config.ts";
import { openJournal } from "./journal/journal.ts";
import { StreamWriter } from "./stream-writer.ts";
import { type LoadContext, TableWriter } from "./table-writer.ts";
import { UnknownTableError } from "./warehouse/errors.ts";
import { openWarehouse } from "./warehouse/warehouse.ts";

/** Opens a database for a run, whose id is Airbyte's job or else the next of our own numbers. */
async function openContext(
  config: WarehouseConfig,
  { output, clock, jobId, silenceMs }: Runtime,
): Promise<LoadContext> {
  const warehouse = await openWarehouse(config, silenceMs);
  try {
    warehouse.assertWritable();
    const ownId = await openJournal(warehouse);
    return { warehouse, clock, log: output, runId: /^\d{1,9}$/.test(jobId ?? "") ? Number(jobId) : ownId };
  } catch (error) {
    await warehouse.close();
    throw error;
  }
}

/** The streams of one `write`. A failure ends its own stream and no other. */
export class Streams {
  readonly #config: WarehouseConfig;
  readonly #catalog: SelectedStream[];
  readonly #runtime: Runtime;
  readonly #contexts = new Map<string, Promise<LoadContext>>();
  readonly #writers = new Map<string, StreamWriter>();
  readonly #failed = new Set<StreamWriter>();

  constructor(config: WarehouseConfig, catalog: SelectedStream[], runtime: Runtime) {
    this.#config = config;
    this.#catalog = catalog;
    this.#runtime = runtime;
  }

  get ok(): boolean {
    return this.#failed.size === 0;
  }

  async with(descriptor: Descriptor, step: (writer: StreamWriter) => Promise<void>): Promise<void> {
    const writer = this.#writerOf(descriptor);
    if (this.#failed.has(writer)) return;
    try {
      await step(writer);
    } catch (error) {
      if (error instanceof OutputClosedError) throw error;
      this.#failed.add(writer);
      // A database that can't be opened ends the whole run, so that the source stops asking Yandex in vain.
      await Promise.all(this.#contexts.values());
      if (error instanceof UnknownTableError) {
        error.message = `A table was dropped during the run. The next runs fill it again. ${error.message}`;
      }
      if (error instanceof Error && !error.message.startsWith(`${descriptor.name} `)) {
        error.message = `${descriptor.name}: ${error.message}`;
      }
      this.#runtime.output.fail(error, descriptor);
    }
  }

  async close(): Promise<void> {
    for (const writer of this.#writers.values()) {
      await writer.close().catch((error: unknown) => {
        this.#runtime.output.warn(`A staging table is left for the next run to drop. ${messageOf(error)}`);
      });
    }
    for (const context of await Promise.allSettled(this.#contexts.values())) {
      if (context.status === "fulfilled") await context.value.warehouse.close();
    }
  }

  #contextOf({ namespace }: Descriptor): Promise<LoadContext> {
    const database = namespace || this.#config.database;
    const context = this.#contexts.get(database) ?? openContext({ ...this.#config, database }, this.#runtime);
    this.#contexts.set(database, context);
    return context;
  }

  #writerOf(descriptor: Descriptor): StreamWriter {
    const { name, namespace } = descriptor;
    const key = JSON.stringify([namespace || "", name]);
    const open = async (dayColumn: string | undefined): Promise<TableWriter> => {
      const selected = this.#catalog.find((each) => each.name === name && (each.namespace || "") === (namespace || ""));
      return TableWriter.open(await this.#contextOf(descriptor), name, dayColumn, selected?.properties);
    };
    const writer = this.#writers.get(key) ?? new StreamWriter(open);
    this.#writers.set(key, writer);
    return writer;
  }
}
