import { setImmediate } from "node:timers/promises";
import type { Clock } from "#shared/days/clock";

export interface SimulatedClock extends Clock {
  advance(ms: number): void;
}

/** A clock on which sleeping takes no real time. The simulator and the connectors under test share one. */
export function simulatedClock(start: string | number): SimulatedClock {
  let time = new Date(start).getTime();
  return {
    now: () => time,
    advance(ms) {
      time += ms;
    },
    async sleep(ms) {
      const wakeAt = time + ms;
      await setImmediate();
      time = Math.max(time, wakeAt);
    },
  };
}
