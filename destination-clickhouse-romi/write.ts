import { z } from "zod";
import type { SelectedStream } from "#shared/protocol/catalog";
import { type State, stateSchema } from "#shared/protocol/messages";
import type { Output } from "#shared/protocol/output";
import type { Runtime } from "#shared/protocol/runtime";
import { lineBlocks, MEBIBYTE } from "#shared/rows/lines";
import { jsonIn } from "#shared/text/json";
import type { WarehouseConfig } from "./config.ts";
import { messageReader } from "./input/messages.ts";
import { Streams } from "./streams.ts";

/** More than the longest line that a source accepts from Yandex, with room for JSON's escapes. */
const MAX_MESSAGE_BYTES = 32 * MEBIBYTE;

const messageSchema = z.object({
  type: z.string(),
  state: stateSchema.optional(),
  log: z.object({ message: z.string() }).optional(),
});

async function echo(state: State, streams: Streams, output: Output): Promise<void> {
  const { stream } = state;
  if (!stream) {
    // A state that names no stream covers all of them, so it is echoed only if none has failed.
    if (streams.ok) await output.send({ type: "STATE", state });
    return;
  }
  await streams.with(stream.stream_descriptor, async (writer) => {
    await output.send({ type: "STATE", state: await writer.state({ ...state, stream }) });
  });
}

/** Stores the batches of the input and echoes its states. Resolves to false when it has reported a failure. */
export async function write(
  config: WarehouseConfig,
  catalog: SelectedStream[] | undefined,
  runtime: Runtime,
  input: AsyncIterable<Buffer>,
): Promise<boolean> {
  const { output } = runtime;
  for (const { name } of catalog?.filter(({ overwrite }) => overwrite) ?? []) {
    output.info(
      `${name}: "Clear" and "Overwrite" delete no rows here, as they can't be told from a source that died. ` +
        'To empty the table, give the source a reload with "delete: table".',
    );
  }

  const streams = new Streams(config, catalog ?? [], runtime);
  const read = messageReader();
  let unreadable = 0;
  try {
    for await (const block of lineBlocks(input, MAX_MESSAGE_BYTES)) {
      for (const found of read(block)) {
        if ("bounds" in found) {
          await streams.with(found.stream, (writer) => writer.records(block, found.bounds));
          continue;
        }
        const message = messageSchema.safeParse(jsonIn(found.text.trim())).data;
        if (message?.type === "STATE" && message.state) await echo(message.state, streams, output);
        else if (message?.log) output.relay(message.log.message);
        else if ((!message || message.type === "RECORD") && found.ended && found.text.trim()) unreadable++;
      }
    }
  } finally {
    await streams.close();
  }
  if (unreadable > 0) output.warn(`Skipped lines of the input that are not Airbyte messages: ${unreadable}.`);
  return streams.ok;
}
