import { yesterday } from "../days/calendar.ts";
import { MINUTE, SECOND } from "../days/clock.ts";
import { firstWantedDay } from "../days/due.ts";
import { describeDays } from "../days/ranges.ts";
import { type Reload, startReload } from "../days/reload.ts";
import { ConfigError, messageOf, OutputClosedError, PostponedError } from "../errors.ts";
import type { Inputs } from "../protocol/command-line.ts";
import type { Log } from "../protocol/output.ts";
import type { Runtime } from "../protocol/runtime.ts";
import { hasHistory, type Table } from "../tables/table.ts";
import { contextOf } from "./context.ts";
import { reportFailedDays } from "./failed-days.ts";
import { type Resumed, resume } from "./resume.ts";
import type { SourceConfig } from "./settings.ts";
import type { Source, Stream } from "./source.ts";
import { StateWriter } from "./state-writer.ts";
import { type ReadContext, StreamWork } from "./stream-work.ts";

/** Airbyte drops its queues when a source exits with a failure, so the last states get a head start. */
const HEAD_START_MS = 2 * SECOND;

/** A selected stream in the course of a run. */
interface Reading extends Resumed {
  errors: unknown[];
}

interface OpenReading {
  reading: Reading;
  stream: Stream;
  work: StreamWork;
  started: boolean;
}

/** The read loop of every source. Resolves to false when it has reported a failure. */
export async function read<Config extends SourceConfig, Session>(
  source: Source<Config, Session>,
  config: Config,
  inputs: Inputs,
  runtime: Runtime,
): Promise<boolean> {
  const { output, jobId } = runtime;
  const writer = new StateWriter(output, runtime.clock, jobId !== undefined);
  const clock = writer.waitingClock();
  const rule = {
    startDate: config.start_date,
    lookbackDays: config.lookback_days,
    windowDays: source.facts.windowDays,
  };
  const run: ReadContext = {
    rule,
    clock,
    log: output,
    writer,
    jobId,
    deadline: clock.now() + config.max_wait_minutes * MINUTE,
  };
  const tables = source.streams.flatMap(({ table }) => table(config) ?? []);
  const readings: Reading[] = resume(tables, inputs, yesterday(clock.now()), output).map((resumed) => ({
    ...resumed,
    errors: [],
  }));

  for (const {
    table: { name },
    cursor,
  } of readings) {
    output.status({ name }, "STARTED");
    await writer.state(name, cursor);
  }
  if (config.paused) output.info('The connection is paused. Set "paused" to false, and it catches up.');
  else if (readings.length > 0) {
    await guarded(readings, output, async () => {
      const selected = readings.map(({ table }) => table);
      const session = await source.connect(config, contextOf({ ...runtime, clock }), selected);
      const streams = source.streams.flatMap(({ table, open }) => {
        const found = selected.find(({ name }) => name === table(config)?.name);
        return found ? open(session, found) : [];
      });
      await readStreams(streams, readings, config.reload, run);
    });
  }

  for (const {
    table: { name },
    cursor,
    errors,
  } of readings) {
    await writer.state(name, cursor);
    output.status({ name }, errors.length > 0 ? "INCOMPLETE" : "COMPLETE");
  }
  // Airbyte goes by the first failure, and stops retrying if that is a config error.
  const failures = readings
    .flatMap(({ table: { name }, errors }) => errors.map((error) => ({ name, error, message: messageOf(error) })))
    .filter(({ message }, index, all) => all.findIndex((other) => other.message === message) === index)
    .sort((a, b) => Number(b.error instanceof ConfigError) - Number(a.error instanceof ConfigError));
  for (const { name, error } of failures) output.fail(error, { name });
  if (failures.length > 0 && jobId !== undefined) await clock.sleep(HEAD_START_MS);
  writer.close();
  return failures.length === 0;
}

function allowedReload(reload: Reload, table: Table, log: Log): Reload {
  if (table.reloadDeletes || reload.delete === "nothing") return reload;
  log.warn(`${table.name}: reloads delete nothing, as Yandex can't serve its history again. Days are only replaced.`);
  return { ...reload, delete: "nothing" };
}

/** Gives each stream its turn, and then further turns to those that wait for orders. */
async function readStreams(
  streams: Stream[],
  readings: Reading[],
  reload: Reload | undefined,
  run: ReadContext,
): Promise<void> {
  const { clock, log } = run;
  let waiting = streams.flatMap((stream): OpenReading[] => {
    const reading = readings.find(({ table }) => table.name === stream.table.name);
    if (!reading) return [];
    const cursor =
      reload && hasHistory(stream.table)
        ? startReload(reading.cursor, allowedReload(reload, stream.table, log), yesterday(clock.now()))
        : reading.cursor;
    return [{ reading, stream, work: new StreamWork(stream.table, reading.columns, cursor, run), started: false }];
  });

  while (waiting.length > 0) {
    const pauses: number[] = [];
    const next: OpenReading[] = [];
    for (const open of waiting) {
      const pause = await guarded([open.reading], log, () => advance(open, run));
      if (pause !== undefined && clock.now() < run.deadline) {
        pauses.push(pause);
        next.push(open);
      } else await finish(open, run);
    }
    waiting = next;
    if (waiting.length > 0) await clock.sleep(Math.max(0, Math.min(...pauses, run.deadline - clock.now())));
  }
}

async function advance(open: OpenReading, { rule, clock }: ReadContext): Promise<number | undefined> {
  const { stream, work } = open;
  if (!open.started && hasHistory(stream.table)) {
    open.started = true;
    const newest = yesterday(clock.now());
    const served = stream.served ? await stream.served(firstWantedDay(work.cursor, rule, newest)) : { newest };
    if (served) work.plan({ oldest: stream.table.oldestDay?.(clock.now()), ...served });
  }
  return stream.advance(work);
}

async function finish({ reading, stream, work }: OpenReading, { log, writer }: ReadContext): Promise<void> {
  await guarded([reading], log, async () => stream.close?.(work));
  const left = work.due();
  if (left.length > 0) log.info(`${reading.table.name}: left to the next run: ${describeDays(left)}.`);
  const { error, warning } = reportFailedDays(reading.table.name, work.cursor, work.failures);
  if (warning) log.warn(warning);
  if (error) reading.errors.push(error);
  reading.cursor = work.cursor;
  await writer.state(reading.table.name, reading.cursor);
}

/** Runs a step whose failure ends these streams and no others. */
async function guarded<T>(readings: Reading[], log: Log, step: () => Promise<T>): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof OutputClosedError) throw error;
    if (error instanceof PostponedError) log.warn(error.message);
    else for (const { errors } of readings) errors.push(error);
    return undefined;
  }
}
