import { transfer } from "#cli/sync/transfer";
import { parseWarehouseConfig } from "#destination/config";
import { type Clock, DAY } from "#shared/days/clock";
import type { SelectedStream } from "#shared/protocol/catalog";
import { parseSavedState } from "#shared/protocol/saved-state";
import { connection, type SyncOptions } from "../../support/connection.ts";
import type { Row, Subject } from "./subject.ts";
import type { Known, Runner, World } from "./world.ts";

/** How one run differs from a sound one. */
export interface Conditions extends SyncOptions, Known {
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
  trueClock: Clock,
  { overrides, warehouse = world.destination, saves, clockOffDays = 0, ...options }: Conditions = {},
): Runner {
  const clock: Clock = { now: () => trueClock.now() + clockOffDays * DAY, sleep: (ms) => trueClock.sleep(ms) };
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

/** The same as `romi sync` moves it: a lost day is noticed before the source starts, and a second pass mends. */
export function likeRomi(world: World, clock: Clock): Runner {
  return async (state) => {
    const { source, config, tables } = world.subject;
    const catalog = catalogOf(world.subject);
    const { tables: declared, config: checked } = source.prepare(config);
    const link = {
      title: source.name,
      settings: config,
      config: checked,
      tables: catalog ? declared.filter(({ name }) => tables.some((table) => table.name === name)) : declared,
      source: {
        read: (inputs, runtime) => source.read({ ...inputs, catalog }, runtime),
      },
    };
    const told: string[] = [];
    const tell = (_, text: string) => told.push(text);
    const session = {
      clock,
      signal: new AbortController().signal,
      sharedValues: new Map(),
      target: parseWarehouseConfig(world.warehouse.config),
      store: { save: async () => {} },
      // A pipe saves an echo with its marker, and romi without.
      states: new Map(Array.from(state, ([name, cursor]) => [name, { ...(cursor as Row), marker: undefined }])),
      progress: { note: tell, step: tell },
    };
    const errors: string[] = [];
    const result = { days: [], rows: 0, corrections: new Map(), errors, warnings: new Set() };
    await transfer(link, session, (wait) => wait, result);
    world.story.push("  as romi sync does it");
    const output = [...told, ...errors, JSON.stringify([...session.states])].join("\n");
    return { ok: errors.length === 0, errors, output, saved: session.states };
  };
}
