import pLimit from "p-limit";
import { addDays, type Day } from "#shared/days/calendar";
import { HOUR } from "#shared/days/clock";
import { request } from "#shared/http/client";
import { retry } from "#shared/http/retry";
import type { Context } from "#shared/source/source";
import { type Conversion, KeyRefusedError, type Provider, type RateTable } from "./provider.ts";

const CALLS_AT_ONCE = 4;
/** A provider may fail for one date and work for the others, so one failure is not yet an outage. */
const FAILED_DAYS_OF_AN_OUTAGE = 2;

interface Answer {
  table: RateTable;
  /** The day had not ended in UTC by the provider's own clock, whatever ours says. */
  isEarly: boolean;
}

/** Calls one provider for all connections of a process. Answers are cached, and a provider that is down is skipped for an hour. */
export class ProviderClient {
  readonly #provider: Provider;
  readonly #answers = new Map<string, Promise<Answer>>();
  /** One call at a time, until the provider has shown that it works. */
  readonly #slots = pLimit(1);
  #failuresInARow = 0;
  #closed: { until: number; error: unknown } | undefined;

  constructor(provider: Provider) {
    this.#provider = provider;
  }

  /** A provisional rate is cached apart from the `final` one, so that the final one is still fetched. */
  ask(day: Day, conversion: Conversion, final: boolean, context: Context): Promise<Answer> {
    const key = JSON.stringify([this.#provider.call(day, conversion), final]);
    const answer = this.#answers.get(key) ?? this.#slots(() => this.#fetch(day, conversion, context));
    this.#answers.set(key, answer);
    answer.catch(() => this.#answers.delete(key));
    return answer;
  }

  async #fetch(day: Day, conversion: Conversion, { clock, silenceMs }: Context): Promise<Answer> {
    if (this.#closed && clock.now() < this.#closed.until) throw this.#closed.error;
    const { name, call, read } = this.#provider;
    try {
      const answer = await retry(clock, () =>
        request({ service: name, silenceMs, ...call(day, conversion) }, async (response) => ({
          table: await read(response, day),
          isEarly: Date.parse(response.header("date") ?? "") < Date.parse(addDays(day, 1)),
        })),
      );
      this.#failuresInARow = 0;
      this.#slots.concurrency = CALLS_AT_ONCE;
      return answer;
    } catch (error) {
      this.#slots.concurrency = 1;
      if (++this.#failuresInARow >= FAILED_DAYS_OF_AN_OUTAGE || error instanceof KeyRefusedError) {
        this.#closed = { until: clock.now() + HOUR, error };
      }
      throw error;
    }
  }
}
