import { yesterday } from "../days/calendar.ts";
import { MINUTE, SECOND } from "../days/clock.ts";
import { firstWantedDay } from "../days/due.ts";
import { describeDays } from "../days/ranges.ts";
import { type Reload, startReload } from "../days/reload.ts";
import type { Inputs } from "../protocol/command-line.ts";
import { ConfigError, messageOf, OutputClosedError, PostponedError } from "../protocol/errors.ts";
import type { Log } from "../protocol/output.ts";
import type { Runtime } from "../protocol/runtime.ts";
import { contextOf } from "./context.ts";
import { reportFailedDays } from "./failed-days.ts";
import { type Resumed, resume } from "./resume.ts";
import type { SourceConfig } from "./settings.ts";
import type { Source, Stream } from "./source.ts";
import { StateWriter } from "./state-writer.ts";
import { type Run, StreamWork } from "./stream-work.ts";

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
export async function read<Config extends SourceConfig>(
  source: Source<Config>,
  config: Config,
  inputs: Inputs,
  runtime: Runtime,
): Promise<boolean> {
  const { output, jobId } = runtime;
  const writer = new StateWriter(output, runtime.clock);
  const clock = writer.waitingClock();
  const rule = { startDate: config.start_date, lookbackDays: config.lookback_days, windowDays: source.windowDays };
  const run: Run = {
    rule,
    clock,
    log: output,
    writer,
    jobId,
    deadline: clock.now() + config.max_wait_minutes * MINUTE,
  };
  const readings: Reading[] = resume(source.tables(config), inputs, yesterday(clock.now()), output).map((resumed) => ({
    ...resumed,
    errors: [],
  }));

  for (const { name, cursor } of readings) {
    output.status({ name }, "STARTED");
    await writer.state(name, cursor);
  }
  if (config.paused) output.info('The connection is paused. Set "paused" to false, and it catches up.');
  else if (readings.length > 0) {
    await guarded(readings, output, async () => {
      const selected = readings.map(({ name }) => name);
      const streams = await source.open(config, contextOf({ ...runtime, clock }), selected);
      await readStreams(streams, readings, allowedReload(config.reload, source.reloadDeletes, output), run);
    });
  }

  for (const { name, cursor, errors } of readings) {
    await writer.state(name, cursor);
    output.status({ name }, errors.length > 0 ? "INCOMPLETE" : "COMPLETE");
  }
  // Airbyte goes by the first failure, and stops retrying if that is a config error.
  const failures = readings
    .flatMap(({ name, errors }) => errors.map((error) => ({ name, error, message: messageOf(error) })))
    .filter(({ message }, index, all) => all.findIndex((other) => other.message === message) === index)
    .sort((a, b) => Number(b.error instanceof ConfigError) - Number(a.error instanceof ConfigError));
  for (const { name, error } of failures) output.fail(error, { name });
  if (failures.length > 0 && jobId !== undefined) await clock.sleep(HEAD_START_MS);
  writer.close();
  return failures.length === 0;
}

function allowedReload(reload: Reload | undefined, mayDelete: boolean, log: Log): Reload | undefined {
  if (!reload || mayDelete || reload.delete === "nothing") return reload;
  log.warn("This source's reloads delete nothing, as Yandex can't serve its history again. Days are only replaced.");
  return { ...reload, delete: "nothing" };
}

/** Gives each stream its turn, and then further turns to those that wait for orders. */
async function readStreams(
  streams: Stream[],
  readings: Reading[],
  reload: Reload | undefined,
  run: Run,
): Promise<void> {
  const { clock, log } = run;
  let waiting = streams.flatMap((stream): OpenReading[] => {
    const reading = readings.find(({ name }) => name === stream.table.name);
    if (!reading) return [];
    const cursor =
      reload && stream.served ? startReload(reading.cursor, reload, yesterday(clock.now())) : reading.cursor;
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

async function advance(open: OpenReading, { rule, clock }: Run): Promise<number | undefined> {
  const { stream, work } = open;
  if (!open.started) {
    open.started = true;
    const served = await stream.served?.(firstWantedDay(work.cursor, rule, yesterday(clock.now())));
    if (served) work.plan(served);
  }
  return stream.advance(work);
}

async function finish({ reading, stream, work }: OpenReading, { log, writer }: Run): Promise<void> {
  await guarded([reading], log, async () => stream.close?.(work));
  const left = work.due();
  if (left.length > 0) log.info(`${reading.name}: left to the next run: ${describeDays(left)}.`);
  const { error, warning } = reportFailedDays(reading.name, work.cursor, work.failures);
  if (warning) log.warn(warning);
  if (error) reading.errors.push(error);
  reading.cursor = work.cursor;
  await writer.state(reading.name, reading.cursor);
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
