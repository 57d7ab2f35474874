import pLimit from "p-limit";
import type { Day } from "#shared/days/calendar";
import { HOUR } from "#shared/days/clock";
import { request } from "#shared/http/client";
import { retry } from "#shared/http/retry";
import type { Context } from "#shared/source/source";
import { type Conversion, KeyRefusedError, type Provider, type RateTable } from "./provider.ts";

const CALLS_AT_ONCE = 4;
/** One failed day may be that day's fault. */
const FAILED_DAYS_OF_AN_OUTAGE = 2;

/** Asks one provider for all connections of a process: each question once, and none while it is out of service. */
export class Desk {
  readonly #provider: Provider;
  readonly #answers = new Map<string, Promise<RateTable>>();
  /** One call at a time, until the provider has shown that it works. */
  readonly #slots = pLimit(1);
  #failuresInARow = 0;
  #closed: { until: number; error: unknown } | undefined;

  constructor(provider: Provider) {
    this.#provider = provider;
  }

  /** An answer that was given before the day's rate was `final` does not stand for the final one. */
  ask(day: Day, conversion: Conversion, final: boolean, context: Context): Promise<RateTable> {
    const key = JSON.stringify([this.#provider.call(day, conversion), final]);
    const answer = this.#answers.get(key) ?? this.#slots(() => this.#fetch(day, conversion, context));
    this.#answers.set(key, answer);
    answer.catch(() => this.#answers.delete(key));
    return answer;
  }

  async #fetch(day: Day, conversion: Conversion, { clock, silenceMs }: Context): Promise<RateTable> {
    if (this.#closed && clock.now() < this.#closed.until) throw this.#closed.error;
    const { name, call, read } = this.#provider;
    try {
      const table = await retry(clock, () =>
        request({ service: name, silenceMs, ...call(day, conversion) }, (response) => read(response, day)),
      );
      this.#failuresInARow = 0;
      this.#slots.concurrency = CALLS_AT_ONCE;
      return table;
    } catch (error) {
      this.#slots.concurrency = 1;
      if (++this.#failuresInARow >= FAILED_DAYS_OF_AN_OUTAGE || error instanceof KeyRefusedError) {
        this.#closed = { until: clock.now() + HOUR, error };
      }
      throw error;
    }
  }
}
