import type { Clock } from "#shared/days/clock";
import type { SelectedStream } from "#shared/protocol/catalog";
import { parseSavedState } from "#shared/protocol/saved-state";
import { connection, type SyncOptions } from "../../support/connection.ts";
import type { Row, Subject } from "./subject.ts";
import type { Runner, World } from "./world.ts";

/** How one run differs from a sound one. */
export interface Conditions extends SyncOptions {
  overrides?: Row;
  /** Default: the world's, over HTTP. */
  warehouse?: { config: unknown };
  /** How many of the destination's echoes are saved. */
  saves?(echoes: number): number;
}

export function catalogOf({ selects, tables }: Subject): SelectedStream[] | undefined {
  return selects ? tables.map(({ name }) => ({ name, fullRefresh: false, overwrite: false })) : undefined;
}

/** The real source and the real destination, in this process. */
export function inProcess(
  world: World,
  clock: Clock,
  { overrides, warehouse = world.destination, saves, ...options }: Conditions = {},
): Runner {
  return async (state) => {
    const { subject } = world;
    const link = connection({ source: subject.source, config: subject.config, warehouse, clock });
    for (const [stream, saved] of state) link.state.set(stream, saved);
    const { ok, errors, messages } = await link.sync(overrides, { catalog: catalogOf(subject), ...options });
    const echoes = messages.filter((message) => message.type === "STATE" && "destinationStats" in message.state);
    return {
      ok,
      errors,
      output: [...new Set(messages.map((message) => JSON.stringify(message)))].join("\n"),
      saved: parseSavedState(echoes.slice(0, saves?.(echoes.length))),
    };
  };
}
