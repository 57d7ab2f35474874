/** Only the user can mend it: a setting, a token, a right. It is never retried. */
export class ConfigError extends Error {}

/** A passing fault. `retry` tries again, unless that has been done already. */
export class TransientError extends Error {
  /** The wait that the API asked for. */
  readonly waitMs: number;
  readonly retried: boolean;

  constructor(message: string, { waitMs = 0, retried = false }: { waitMs?: number; retried?: boolean } = {}) {
    super(message);
    this.waitMs = waitMs;
    this.retried = retried;
  }
}

/** A spent quota or a wait that is too long. The run warns and still succeeds, and the days stay due. */
export class PostponedError extends Error {}

/** Whoever read our output has gone, so nothing more can be stored. */
export class OutputClosedError extends Error {}

export type FailureType = "config_error" | "transient_error" | "system_error";

export function failureType(error: unknown): FailureType {
  if (error instanceof ConfigError) return "config_error";
  return error instanceof TransientError ? "transient_error" : "system_error";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
