import type { Readable, Writable } from "node:stream";
import type { Clock } from "#shared/days/clock";

export type OutputStream = Writable & { isTTY?: boolean; columns?: number };

/** With this argument, romi's executable runs the embedded engine for its parent. */
export const ENGINE_CHILD = "--engine-child";

/** What a command gets from its process. A test passes its own streams and clock. */
export interface Host {
  stdin: Readable & { isTTY?: boolean };
  stdout: OutputStream;
  stderr: OutputStream;
  env: Record<string, string | undefined>;
  cwd: string;
  clock: Clock;
  /** The path of romi's own script, for starting children. Absent where romi runs inside another program, such as a test. */
  executable?: string | undefined;
  /** From this call on, Ctrl-C aborts the signal and no longer ends the process. For commands that must clean up. */
  catchInterrupt(): AbortSignal;
}
