import type { Clock } from "../days/clock.ts";
import type { Output } from "./output.ts";

/** What a connector gets from whoever runs it: its executable, `romi`, or a test. */
export interface Runtime {
  output: Output;
  clock: Clock;
  /** Airbyte's job, which stays the same over its attempts. */
  jobId?: string | undefined;
  /** Connections that get the same map share their rate limits and exchange rates. */
  sharedValues?: Map<string, unknown> | undefined;
  /** How long a server may stay silent, in real time. Default: two minutes. */
  silenceMs?: number | undefined;
}
