import pLimit from "p-limit";
import type { Clock } from "../days/clock.ts";

/** Runs a call once the limits allow it. */
export type Limiter = <T>(call: () => Promise<T>) => Promise<T>;

interface Limits {
  atOnce: number;
  /** At most `calls` start in any `perMs`. Leave a margin: the server times them as they arrive. */
  rate?: { calls: number; perMs: number };
}

export function createLimiter(clock: Clock, { atOnce, rate }: Limits): Limiter {
  const slots = pLimit(atOnce);
  const gate = pLimit(1);
  const starts: number[] = [];

  async function awaitTurn({ calls, perMs }: NonNullable<Limits["rate"]>): Promise<void> {
    const oldest = starts.length >= calls ? starts.shift() : undefined;
    const wait = oldest === undefined ? 0 : oldest + perMs - clock.now();
    // A shared limiter uses the clock of the connection that made it. That clock writes a state before it sleeps, and
    // rejects once if the connection's output has closed. The second call only sleeps, so other connections go on.
    if (wait > 0) await clock.sleep(wait).catch(() => clock.sleep(wait));
    starts.push(clock.now());
  }

  return (call) =>
    slots(async () => {
      if (rate) await gate(awaitTurn, rate);
      return call();
    });
}
