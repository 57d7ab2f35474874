import { addDays } from "#shared/days/calendar";
import { countDays, type DayRange } from "#shared/days/ranges";
import type { Evaluation } from "../api.ts";
import type { LogSource } from "../fields/fields.ts";
import type { LogQueue } from "./log-queue.ts";
import type { LogPlan } from "./log-set.ts";

interface CreatedLogs {
  days: DayRange;
  ids: number[];
}

/** The share of the free space that a log would take. Where Metrica's estimate contradicts `possible`, `possible` wins. */
function spaceTaken(log: LogPlan, { possible, max_possible_day_quantity: fitting }: Evaluation): number {
  if (typeof fitting !== "number") return possible ? 0 : 2;
  const estimate = countDays([log.days]) / Math.max(fitting, 0);
  if (possible) return Math.min(estimate, 1);
  return estimate > 1 ? estimate : 2;
}

/** Orders all logs of a set or none, as half a set would hold space that its other half needs. */
async function createAll(queue: LogQueue, stream: LogSource, logs: LogPlan[]): Promise<number[] | undefined> {
  const ids: number[] = [];
  for (const log of logs) {
    try {
      ids.push(await queue.create(stream, log));
    } catch (error) {
      // How Metrica words a refusal for lack of space is unknown, so `evaluate` is asked whether that was the cause.
      const isFull = await queue.api.evaluate(log).then(
        ({ possible }) => !possible,
        () => false,
      );
      await queue.remove(ids);
      if (isFull) return undefined;
      throw error;
    }
  }
  return ids;
}

/** Orders the newest of these days that fit into the counter's space, or nothing if not even the last one does. */
export async function createLogs(
  queue: LogQueue,
  stream: LogSource,
  [from, to]: DayRange,
  logsOf: (days: DayRange) => LogPlan[],
): Promise<CreatedLogs | undefined> {
  for (let count = countDays([[from, to]]); ; ) {
    const days: DayRange = [addDays(to, 1 - count), to];
    const logs = logsOf(days);
    let taken = 0;
    let possible = true;
    for (const log of logs) {
      const evaluation = await queue.api.evaluate(log);
      taken += spaceTaken(log, evaluation);
      possible &&= evaluation.possible;
    }
    // The estimate is rough, so a single day is ordered even if the estimate says that it won't fit.
    const ids = possible && (taken <= 1 || count === 1) ? await createAll(queue, stream, logs) : undefined;
    if (ids) return { days, ids };
    if (count === 1) return undefined;
    count = Math.max(1, Math.floor(count / (taken > 1 ? taken : 2)));
  }
}
