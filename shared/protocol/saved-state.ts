import { existsSync } from "node:fs";
import { z } from "zod";
import { ConfigError } from "../errors.ts";
import { readJsonOrMessages } from "../settings/files.ts";
import { stateSchema } from "./messages.ts";
import type { Log } from "./output.ts";

/** The last `stream_state` of each stream, by the stream's name. */
export type SavedState = ReadonlyMap<string, unknown>;

const entrySchema = z.union([z.object({ state: stateSchema }).transform(({ state }) => state), stateSchema]);

/** Takes Airbyte's list of states or the messages that a destination wrote. */
export function parseSavedState(entries: unknown[]): SavedState {
  const saved = new Map<string, unknown>();
  for (const entry of entries.flat()) {
    const stream = entrySchema.safeParse(entry).data?.stream;
    if (stream) saved.set(stream.stream_descriptor.name, stream.stream_state);
  }
  return saved;
}

export async function readSavedState(path: string, log: Log): Promise<SavedState> {
  if (!existsSync(path)) {
    log.warn(`There is no state file ${path}, so this counts as the first run.`);
    return new Map();
  }
  const entries = (await readJsonOrMessages(path, "state")).flat();
  const isMessage = (entry: unknown): boolean => {
    const state = entrySchema.safeParse(entry).data;
    return state !== undefined && (Boolean(state.type ?? state.stream) || Object.keys(state).length === 0);
  };
  if (entries.every((entry) => entry === null || isMessage(entry))) return parseSavedState(entries);
  throw new ConfigError(`${path} holds no state. Give the destination's saved output, or leave --state out.`);
}
