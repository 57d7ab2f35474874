import { SECOND } from "../days/clock.ts";
import { TransientError } from "../errors.ts";
import type { HttpResponse } from "./client.ts";

/** A timeout, too many calls (Metrica also says that with 420), or a fault of the server or of a proxy before it. */
export function isPassing(status: number): boolean {
  return status === 408 || status === 420 || status === 429 || status >= 500;
}

/** `Retry-After` holds seconds or a date. A date is read against the server's own `Date`, as our clock may be off. */
function askedWait({ header }: Pick<HttpResponse, "header">): number {
  const asked = header("Retry-After") ?? "";
  if (/^\s*[\d.]+\s*$/.test(asked)) return Number(asked) * SECOND || 0;
  return Date.parse(asked) - (Date.parse(header("Date") ?? "") || Date.now()) || 0;
}

/** The error for a passing fault. `retry` then waits for as long as `Retry-After` asks, and at least `waitMs`. */
export function passingError(response: Pick<HttpResponse, "header">, message: string, waitMs = 0): TransientError {
  return new TransientError(message, { waitMs: Math.max(askedWait(response), waitMs) });
}
