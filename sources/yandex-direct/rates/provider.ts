import type { Day } from "#shared/days/calendar";
import { TransientError } from "#shared/errors";
import type { HttpRequest, HttpResponse } from "#shared/http/client";
import type { Ratio } from "../money/money.ts";

export interface Conversion {
  from: string;
  to: readonly string[];
}

/** Units of each currency per unit of one base currency. The rate from A to B is B's entry over A's, in the same table. */
export type RateTable = ReadonlyMap<string, Ratio>;

export interface Provider {
  name: string;
  /** Its address and key: connections that agree on them share its answers. */
  identity: string;
  /** A day's rate keeps moving until that day ends in UTC. */
  followsUtcDay: boolean;
  call(day: Day, conversion: Conversion): Pick<HttpRequest, "url" | "query" | "headers">;
  /** An empty table if it has no rates for that day. Throws what `failureOf` gives if it refuses the call. */
  read(response: Pick<HttpResponse, "status" | "bytes" | "text">, day: Day): Promise<RateTable>;
}

/** The provider will refuse every other day as well. */
export class KeyRefusedError extends Error {}

export function failureOf(name: string, status: number): Error {
  return new TransientError(`${name} answered with HTTP ${status}.`);
}

/** Leaves out rates that are not positive numbers. */
export function rateTable(entries: (readonly [currency: string, Ratio | undefined])[]): RateTable {
  return new Map(entries.filter((entry): entry is [string, Ratio] => entry[1] !== undefined));
}
