import { addDays } from "#shared/days/calendar";
import { countDays, type DayRange } from "#shared/days/ranges";
import type { Evaluation } from "../api.ts";
import type { Desk } from "./log-queue.ts";
import type { LogPlan } from "./log-set.ts";

interface Placed {
  days: DayRange;
  ids: number[];
}

/** The part of the free space that a log would take. Only `possible` is reliable, so the estimate gives way to it. */
function spaceTaken(log: LogPlan, { possible, max_possible_day_quantity: fitting }: Evaluation): number {
  if (typeof fitting !== "number") return possible ? 0 : 2;
  const estimate = countDays([log.days]) / Math.max(fitting, 0);
  if (possible) return Math.min(estimate, 1);
  return estimate > 1 ? estimate : 2;
}

/** Orders all logs of a set or none, as half a set would hold space that its other half needs. */
async function createAll(desk: Desk, logs: LogPlan[]): Promise<number[] | undefined> {
  const ids: number[] = [];
  for (const log of logs) {
    try {
      ids.push(await desk.create(log));
    } catch (error) {
      // The status and the words with which Metrica tells of a lack of space are unknown.
      const isFull = await desk.api.evaluate(log).then(
        ({ possible }) => !possible,
        () => false,
      );
      await desk.remove(ids);
      if (isFull) return undefined;
      throw error;
    }
  }
  return ids;
}

/** Orders the newest of these days that fit into the counter's space, or nothing if not even the last one does. */
export async function place(
  desk: Desk,
  [from, to]: DayRange,
  logsOf: (days: DayRange) => LogPlan[],
): Promise<Placed | undefined> {
  for (let count = countDays([[from, to]]); ; ) {
    const days: DayRange = [addDays(to, 1 - count), to];
    const logs = logsOf(days);
    let taken = 0;
    let possible = true;
    for (const log of logs) {
      const evaluation = await desk.api.evaluate(log);
      taken += spaceTaken(log, evaluation);
      possible &&= evaluation.possible;
    }
    // The estimate is rough, so a single day gets its try.
    const ids = possible && (taken <= 1 || count === 1) ? await createAll(desk, logs) : undefined;
    if (ids) return { days, ids };
    if (count === 1) return undefined;
    count = Math.max(1, Math.floor(count / (taken > 1 ? taken : 2)));
  }
}
