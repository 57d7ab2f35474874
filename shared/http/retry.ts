import { type Clock, MINUTE, SECOND } from "../days/clock.ts";
import { TransientError } from "../errors.ts";

const PAUSES = [1, 2, 5, 12].map((seconds) => seconds * SECOND);
const LONGEST_WAIT = 10 * MINUTE;

/**
 * Repeats a whole operation after a passing fault: five tries in 20 seconds, or as slowly as `waitMs` demands.
 * What an inner `retry` gave up on is not tried again by an outer one.
 */
export async function retry<T>(clock: Clock, operation: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await operation();
    } catch (error) {
      if (!(error instanceof TransientError) || error.retried) throw error;
      const pause = PAUSES[failures];
      if (pause === undefined)
        throw new TransientError(`${error.message} Tried ${failures + 1} times.`, { retried: true });
      await clock.sleep(Math.min(Math.max(pause, error.waitMs), LONGEST_WAIT));
    }
  }
}
