import { ConfigError } from "#shared/errors";

export const EXIT = { ok: 0, failed: 1, misuse: 2, busy: 3, interrupted: 130 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Another process has the embedded warehouse, or a lease that this one needs. */
export class BusyError extends Error {}

/** The user said no, or pressed Ctrl-C at a question. */
export class CancelledError extends Error {}

export function exitCodeOf(error: unknown): ExitCode {
  if (error instanceof BusyError) return EXIT.busy;
  if (error instanceof CancelledError) return EXIT.interrupted;
  return error instanceof ConfigError ? EXIT.misuse : EXIT.failed;
}
