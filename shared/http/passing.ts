import { SECOND } from "../days/clock.ts";
import { TransientError } from "../errors.ts";
import type { HttpResponse } from "./client.ts";

/** A timeout, too many calls (Metrica also says that with 420), or a fault of the server or of a proxy before it. */
export function isPassing(status: number): boolean {
  return status === 408 || status === 420 || status === 429 || status >= 500;
}

/** The error for a passing fault. `retry` then waits for as long as `Retry-After` asks, and at least `waitMs`. */
export function passingError(response: Pick<HttpResponse, "header">, message: string, waitMs = 0): TransientError {
  const asked = Number(response.header("Retry-After")) * SECOND || 0;
  return new TransientError(message, { waitMs: Math.max(asked, waitMs) });
}
