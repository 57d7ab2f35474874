import type { Readable, Writable } from "node:stream";
import type { Clock } from "#shared/days/clock";

export type OutputStream = Writable & { isTTY?: boolean; columns?: number };

/** All that a command may touch outside its files: the process gives the real thing, and a test its own. */
export interface Host {
  stdin: Readable & { isTTY?: boolean };
  stdout: OutputStream;
  stderr: OutputStream;
  env: Record<string, string | undefined>;
  cwd: string;
  clock: Clock;
  /** From this call on, Ctrl-C aborts the signal and no longer ends the process. For commands that must clean up. */
  catchInterrupt(): AbortSignal;
}
