import { yesterday } from "../days/calendar.ts";
import { MINUTE, SECOND } from "../days/clock.ts";
import type { Cursor } from "../days/cursor.ts";
import { type DayRule, firstWantedDay } from "../days/due.ts";
import { type DayRange, describeDays, union } from "../days/ranges.ts";
import { cancelledDays, type Reload, startReload } from "../days/reload.ts";
import { ConfigError, messageOf, OutputClosedError, PostponedError } from "../errors.ts";
import type { Inputs } from "../protocol/command-line.ts";
import type { Log } from "../protocol/output.ts";
import type { Runtime } from "../protocol/runtime.ts";
import { hasHistory } from "../tables/table.ts";
import type { DailyTotals } from "../tables/totals.ts";
import { contextOf } from "./context.ts";
import { reportFailedDays } from "./failed-days.ts";
import { type Resumed, resume } from "./resume.ts";
import type { SourceConfig, SourceFacts } from "./settings.ts";
import type { Source, Stream } from "./source.ts";
import { StateWriter } from "./state-writer.ts";
import { type ReadContext, StreamWork } from "./stream-work.ts";
import { openStreams, tablesOf } from "./streams.ts";

/** Airbyte drops its queues when a source exits with a failure, so the source waits for its last states to be read. */
const HEAD_START_MS = 2 * SECOND;

/** A selected table in the course of a run. It has `work` once the source has connected. */
interface Reading extends Resumed {
  errors: unknown[];
  work?: StreamWork;
}

interface OpenReading {
  reading: Reading;
  stream: Stream;
  work: StreamWork;
  isClosed?: boolean;
}

/** The read loop of every source. Resolves to false when it has reported a failure. */
export async function read<Config extends SourceConfig, Session>(
  source: Source<Config, Session>,
  config: Config,
  inputs: Inputs,
  runtime: Runtime,
): Promise<boolean> {
  const { output, jobId } = runtime;
  const { mendLimits } = inputs;
  const writer = new StateWriter(output, runtime.clock, jobId !== undefined);
  const clock = writer.waitingClock();
  const deadline = clock.now() + config.max_wait_minutes * MINUTE;
  const run: ReadContext = {
    clock,
    log: output,
    writer,
    jobId,
    deadline,
    mendLimits,
    totals: Promise.resolve(undefined),
  };
  const readings: Reading[] = resume(tablesOf(source, config), config, inputs, yesterday(clock.now()), output)
    .filter(({ table }) => !mendLimits || mendLimits.has(table.name))
    .map((resumed) => ({ ...resumed, errors: [] }));

  for (const { table, cursor } of readings) {
    output.status({ name: table.name }, "STARTED");
    await writer.state(table.name, cursor);
  }
  if (config.start_date && config.start_date > yesterday(clock.now())) {
    output.warn(
      `"start_date" is ${config.start_date}, and no day is loaded before it is over. Check its year and month.`,
    );
  }
  if (config.paused) output.info('The connection is paused. Set "paused" to false, and it catches up.');
  else if (readings.length > 0) {
    await guarded(readings, output, async () => {
      const selected = readings.map(({ table }) => table);
      const session = await source.connect(config, contextOf({ ...runtime, clock }), selected);
      const planned: OpenReading[] = [];
      for (const stream of openStreams(source, config, session, selected)) {
        const reading = readings.find(({ table }) => table.name === stream.table.name);
        const open =
          reading && (await guarded([reading], output, () => plan(reading, stream, config, source.facts, run)));
        if (open) planned.push(open);
      }
      const { totals } = source;
      if (totals) run.totals = askForTotals(planned, (days) => totals(session, days), output);
      try {
        await takeTurns(planned, run);
      } finally {
        // Once the output is closed no stream finishes, but each must still free its files and its share of a queue.
        await Promise.allSettled(planned.map(close));
      }
    });
  }

  for (const { table, cursor, work, errors } of readings) {
    if (hasHistory(table)) {
      const marker = (await work?.end()) ?? { kind: "end" };
      await writer.state(table.name, work?.cursor ?? cursor, marker);
    }
    await writer.state(table.name, work?.cursor ?? cursor);
    output.status({ name: table.name }, errors.length > 0 ? "INCOMPLETE" : "COMPLETE");
  }
  // Airbyte goes by the first failure, and stops retrying if that is a config error.
  const failures = readings
    .flatMap(({ table, errors }) => errors.map((error) => ({ name: table.name, error, message: messageOf(error) })))
    .filter(({ message }, index, all) => all.findIndex((other) => other.message === message) === index)
    .sort((a, b) => Number(b.error instanceof ConfigError) - Number(a.error instanceof ConfigError));
  for (const { name, error } of failures) output.fail(error, { name });
  if (failures.length > 0 && jobId !== undefined) await clock.sleep(HEAD_START_MS);
  writer.close();
  return failures.length === 0;
}

/** Starts a reload that the cursor has not seen, as far as the table allows it. */
function withReload({ table, cursor }: Reading, asked: Reload, { log, clock }: ReadContext): Cursor {
  const reload: Reload = table.reloadDeletes ? asked : { ...asked, delete: "nothing" };
  const started = startReload(cursor, reload, yesterday(clock.now()));
  if (started === cursor) return cursor;
  if (reload.delete !== asked.delete) {
    log.warn(`${table.name}: reloads delete nothing, as Yandex can't serve its history again. Days are only replaced.`);
  }
  const cancelled = cancelledDays(cursor, reload);
  if (cancelled.length > 0) {
    log.warn(`${table.name}: this reload cancels what was left of the last one: ${describeDays(cancelled)}.`);
  }
  return started;
}

/** Decides which of a table's days are due. */
async function plan(
  reading: Reading,
  stream: Stream,
  config: SourceConfig,
  { windowDays }: SourceFacts,
  run: ReadContext,
): Promise<OpenReading> {
  const { table } = stream;
  const lookbackDays = Math.max(config.lookback_days, table.minLookbackDays ?? 1);
  const rule: DayRule = { startDate: config.start_date, lookbackDays, windowDays };
  const cursor = config.reload && hasHistory(table) ? withReload(reading, config.reload, run) : reading.cursor;
  const work = new StreamWork(stream, reading.columns, cursor, rule, run);
  reading.work = work;
  if (hasHistory(table)) {
    const newest = yesterday(run.clock.now());
    const served = stream.served ? await stream.served(firstWantedDay(cursor, rule, newest)) : { newest };
    if (served) work.plan({ oldest: table.oldestDay?.(run.clock.now()), ...served });
  }
  return { reading, stream, work };
}

/** One call for all tables. It never rejects: a check that fails must not fail the load. */
async function askForTotals(
  planned: OpenReading[],
  ask: (days: DayRange) => Promise<DailyTotals>,
  log: Log,
): Promise<DailyTotals | undefined> {
  const wanted = union(...planned.map(({ work }) => work.wantedTotals()));
  const [from, to] = [wanted[0]?.[0], wanted.at(-1)?.[1]];
  try {
    return from && to ? await ask([from, to]) : undefined;
  } catch (error) {
    log.warn(`This run's days are not checked against Yandex's totals. ${messageOf(error)}`);
    return undefined;
  }
}

/** Gives each stream its turn, and then further turns to those that wait for orders. */
async function takeTurns(planned: OpenReading[], run: ReadContext): Promise<void> {
  const { clock, log } = run;
  for (let waiting = planned; waiting.length > 0; ) {
    const pauses: number[] = [];
    const next: OpenReading[] = [];
    for (const open of waiting) {
      const pause = await guarded([open.reading], log, () => open.stream.advance(open.work));
      if (pause !== undefined && clock.now() < run.deadline) {
        pauses.push(pause);
        next.push(open);
      } else await finish(open, run);
    }
    waiting = next;
    if (waiting.length > 0) await clock.sleep(Math.max(0, Math.min(...pauses, run.deadline - clock.now())));
  }
}

async function close(open: OpenReading): Promise<void> {
  if (open.isClosed) return;
  open.isClosed = true;
  await open.stream.close?.(open.work);
}

async function finish(open: OpenReading, { log, writer, jobId }: ReadContext): Promise<void> {
  const { reading, work } = open;
  const { name } = reading.table;
  await guarded([reading], log, () => close(open));
  const left = work.due();
  if (left.length > 0) log.info(`${name}: left to the next run: ${describeDays(left)}.`);
  const { error, warning } = reportFailedDays(name, work.cursor, work.failures, jobId !== undefined);
  if (warning) log.warn(warning);
  if (error) reading.errors.push(error);
  await writer.state(name, work.cursor);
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
