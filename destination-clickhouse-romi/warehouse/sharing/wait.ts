import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { SECOND } from "#shared/days/clock";
import { WarehouseBusyError } from "../errors.ts";

const POLL_MS = SECOND / 5;
const FIRST_DOUBT_MS = 10 * SECOND;

/** The engine that has a directory writes its process id into this file. */
function seemsTaken(directory: string): boolean {
  try {
    const pid = Number(/^PID: (\d+)/.exec(readFileSync(join(directory, "status"), "utf8"))?.[1]);
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/**
 * Calls `open` once no other process has the directory, waiting for at most `patienceMs` of real time. Each failed
 * call makes the engine print an error, so the process id is watched instead. As an id may be another container's or
 * a killed process's, `open` is also tried at growing intervals.
 */
export async function whenFree<T>(
  directory: string,
  open: () => Promise<T>,
  patienceMs: number,
  onWait?: () => void,
): Promise<T> {
  const start = Date.now();
  const waited = (): number => Date.now() - start;
  if (seemsTaken(directory)) onWait?.();
  for (;;) {
    const nextTry = Math.min(patienceMs, Math.max(FIRST_DOUBT_MS, 2 * waited()));
    while (seemsTaken(directory) && waited() < nextTry) await setTimeout(POLL_MS);
    try {
      return await open();
    } catch (error) {
      if (!(error instanceof WarehouseBusyError) || waited() >= patienceMs) throw error;
      await setTimeout(Math.min(patienceMs - waited(), Math.max(POLL_MS, waited() / 2)));
    }
  }
}
