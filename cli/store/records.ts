import { z } from "zod";
import { daySetSchema } from "#shared/days/ranges";

/** What romi keeps in the warehouse, by kind. */
export const RECORDS = {
  /** By table: the last state that the destination echoed. */
  state: z.unknown(),
  /** By connection. */
  run: z.object({
    at: z.number(),
    outcome: z.enum(["succeeded", "failed", "interrupted", "paused"]),
    /** An access error has stopped the connection until its check passes. */
    blocked: z.boolean(),
    lastError: z.object({ at: z.number(), message: z.string() }).optional(),
    /** When each lasting warning last came, by its fingerprint. */
    warned: z.record(z.string(), z.number()).optional(),
  }),
  /** By connection: what the notices so far have said. `late` and `held` are by table, `causes` are fingerprints. */
  told: z.object({
    blocked: z.boolean(),
    causes: z.array(z.string()).optional(),
    late: z.record(z.string(), daySetSchema),
    held: z.record(z.string(), daySetSchema).optional(),
  }),
  /** By the token's variable: the day of expiry that a notice has named. */
  reminded: z.string(),
  /** By the UUID of another warehouse's database: when `romi copy` had brought all of it. */
  copied: z.object({ at: z.number() }),
  /** By run: the connections that it has yet to finish. */
  lease: z.object({ host: z.string(), pid: z.number(), process: z.string(), keys: z.array(z.string()) }),
};

export type Kind = keyof typeof RECORDS;
export type RecordOf<K extends Kind> = z.infer<(typeof RECORDS)[K]>;
export type RunRecord = RecordOf<"run">;
export type Told = RecordOf<"told">;
