import type { WarehouseConfig } from "#destination/index";
import { clickhouseRomi } from "#destination/index";
import { today } from "#shared/days/calendar";
import { type Clock, MINUTE } from "#shared/days/clock";
import { cursorSchema } from "#shared/days/cursor";
import { daysToMend, MENDED_PER_RUN } from "#shared/days/mend";
import { type DaySet, setOf, union } from "#shared/days/ranges";
import { messageOf } from "#shared/errors";
import type { Message, State } from "#shared/protocol/messages";
import { Output } from "#shared/protocol/output";
import type { Correction } from "#shared/tables/corrections";
import type { StreamState } from "#shared/tables/markers";
import { listen } from "../listener.ts";
import { type Connection, overlay } from "../project/connections.ts";
import type { StateStore } from "../store/state-store.ts";
import { Pipe } from "./pipe.ts";
import type { Progress } from "./progress.ts";
import type { Idle } from "./slots.ts";
import type { LastingWarnings } from "./warnings.ts";

/** What the connections of one run share. */
export interface SyncContext {
  clock: Clock;
  signal: AbortSignal;
  sharedValues: Map<string, unknown>;
  target: WarehouseConfig;
  store: StateStore;
  /** By table, as saved. */
  states: Map<string, unknown>;
  progress: Progress;
}

export interface Transferred {
  days: DaySet;
  rows: number;
  /** By table: what the days that the check asked for have changed. */
  corrections: Map<string, Correction[]>;
  errors: string[];
  /** One of the errors is the source's, and only the user can mend it. */
  refused: boolean;
  /** The destination has given up on a table. */
  tableFailed: boolean;
  warnings: LastingWarnings;
}

function stateLine(name: string, stream_state: unknown): string {
  const state: State = { type: "STREAM", stream: { stream_descriptor: { name }, stream_state } };
  return `${JSON.stringify({ type: "STATE", state })}\n`;
}

/**
 * Loads a connection, and adds to `result`. If its check then wants days again, a second pass reads those, so that one sync mends them.
 */
export async function transfer(
  connection: Connection,
  context: SyncContext,
  idle: Idle,
  result: Transferred,
): Promise<void> {
  const deadline = context.clock.now() + connection.config.max_wait_minutes * MINUTE;
  const mended = await runPass(connection, context, idle, result);
  const limits = connection.tables.flatMap(({ name }): [string, number][] => {
    const cursor = cursorSchema.safeParse(context.states.get(name)).data;
    const limit = Math.max(0, MENDED_PER_RUN - (mended.get(name) ?? 0));
    // Yandex has not prepared what the first pass ordered, so another order would wait too.
    const due = cursor && !cursor.ordered && daysToMend(cursor, today(context.clock.now()), limit);
    return due && due.missing.length + due.differing.length > 0 ? [[name, limit]] : [];
  });
  if (limits.length > 0 && result.errors.length === 0 && !context.signal.aborted) {
    // The two passes share one `max_wait_minutes`.
    const max_wait_minutes = Math.max(0, Math.floor((deadline - context.clock.now()) / MINUTE));
    const settings = overlay(connection.settings, { max_wait_minutes });
    await runPass({ ...connection, settings }, context, idle, result, new Map(limits));
  }
}

/**
 * Pipes a connection's source into the destination, saves the states that come back, and adds to `result`.
 * Answers with how many days of each table were read because the check had asked for them.
 */
async function runPass(
  connection: Connection,
  context: SyncContext,
  idle: Idle,
  result: Transferred,
  mendLimits?: ReadonlyMap<string, number>,
): Promise<Map<string, number>> {
  const { clock, signal, sharedValues, target, store, states, progress } = context;
  const mended = new Map<string, number>();
  let lostTables = 0;

  function onMessage(message: Message, fromSource: boolean): void {
    // Once the destination has ended, the source only reports that its output was closed.
    if (fromSource && !pipe.isOpen) return;
    if (message.type === "LOG") {
      const { level, message: text, lasting } = message.log;
      const isNews = level === "WARN" && (!lasting || result.warnings.add(text));
      if (isNews) progress.note("warning", `${connection.title}: ${text}`);
      else progress.step(connection, text);
    } else if (message.type === "TRACE" && message.trace.type === "ERROR") {
      result.errors.push(message.trace.error.message);
      result.refused ||= fromSource && message.trace.error.failure_type === "config_error";
      result.tableFailed ||= !fromSource;
      // The destination reports each table once and skips its rows from then on, so Yandex would be asked in vain.
      if (!fromSource && ++lostTables === connection.tables.length) pipe.end();
    }
  }

  async function keep({ stream }: State): Promise<void> {
    if (!stream) return;
    const { name } = stream.stream_descriptor;
    const { marker, ...cursor } = stream.stream_state as StreamState;
    if (JSON.stringify(cursor) !== JSON.stringify(states.get(name))) {
      await store.save("state", [name, cursor]).catch((error: unknown) => {
        result.errors.push(`The state of ${name} was not saved. ${messageOf(error)}`);
        throw error;
      });
      states.set(name, cursor);
    }
    if (marker?.kind === "snapshot") result.rows += marker.rows;
    if (marker?.kind !== "commit") return;
    result.days = union(result.days, setOf(marker.days.map(({ day }) => day)));
    result.rows += marker.days.reduce((sum, { rows }) => sum + rows, 0);
    mended.set(name, (mended.get(name) ?? 0) + marker.days.filter(({ mode }) => mode === "mend").length);
    const { correction } = marker as { correction?: Correction };
    if (correction) result.corrections.set(name, [...(result.corrections.get(name) ?? []), correction]);
  }

  const pipe = new Pipe((message) => onMessage(message, true));
  const output = new Output(pipe.input, clock);
  const end = (): void => pipe.end();

  async function read(): Promise<void> {
    // The destination takes the days that a table lacks out of its echo, so a dropped table refills in this very run.
    const saved = connection.tables.filter(({ name }) => states.has(name));
    if (saved.length > 0) await output.write(saved.map(({ name }) => stateLine(name, states.get(name))).join(""));
    await connection.source.read(
      { config: connection.settings, state: states, mendLimits },
      { output, clock, sharedValues },
    );
  }

  signal.addEventListener("abort", end);
  // The source is not awaited: once the destination has ended, it may be asleep for minutes, and ends at its next write.
  read().then(end, end);
  const echoes = listen(clock, (message) =>
    message.type === "STATE" ? keep(message.state) : onMessage(message, false),
  );
  await clickhouseRomi.write({ config: target }, { output: echoes, clock, sharedValues }, pipe.output(idle));
  await echoes.write("").catch(() => {});
  signal.removeEventListener("abort", end);
  end();
  return mended;
}
