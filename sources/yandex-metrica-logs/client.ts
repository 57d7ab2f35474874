import type { z } from "zod";
import { SECOND } from "#shared/days/clock";
import { parseAnswer } from "#shared/http/answers";
import { type HttpRequest, type HttpResponse, request } from "#shared/http/client";
import { createLimiter, type Limiter } from "#shared/http/rate-limit";
import { retry } from "#shared/http/retry";
import type { Access, Context } from "#shared/source/source";
import { AccessDeniedError, errorOf } from "./errors.ts";

const SERVICE = "Metrica";

/** `path` is below the API's host, such as "management/v1/counters". */
export type Call = Pick<HttpRequest, "method" | "query"> & { path: string };

/** Makes calls within Metrica's limits: 3 at once for a user, and 30 a second for an IP address, 10 of them about logs. */
export class MetricaClient {
  readonly #access: Access;
  readonly #context: Context;
  readonly #subject: string;
  readonly #findOwner: (() => Promise<string | undefined>) | undefined;
  readonly #userLimit: Limiter;
  readonly #logsLimit: Limiter;
  readonly #othersLimit: Limiter;
  #ulogin: string | undefined;

  /**
   * `subject` names what the calls are about in errors. `findOwner` is asked when access is denied: if it names an
   * account that the token's user represents, that call and all later ones are made for that account, with `ulogin`.
   */
  constructor(access: Access, context: Context, subject: string, findOwner?: () => Promise<string | undefined>) {
    const { clock, share } = context;
    this.#access = access;
    this.#context = context;
    this.#subject = subject;
    this.#findOwner = findOwner;
    this.#userLimit = share(`metrica user ${access.access_token}`, () => createLimiter(clock, { atOnce: 3 }));
    const perSecond = (part: string, calls: number): Limiter =>
      share(`metrica ${part} ${access.api_url}`, () =>
        createLimiter(clock, { atOnce: Number.POSITIVE_INFINITY, rate: { calls, perMs: 1.1 * SECOND } }),
      );
    this.#logsLimit = perSecond("logs", 9);
    this.#othersLimit = perSecond("others", 18);
  }

  /** One try, whose answer is handed to `use`. */
  async send<T>(call: Call, use: (response: HttpResponse) => Promise<T>): Promise<T> {
    const ulogin = this.#ulogin;
    const http: HttpRequest = {
      service: SERVICE,
      url: `${this.#access.api_url}/${call.path}`,
      method: call.method ?? "GET",
      query: { ulogin, ...call.query },
      headers: { Authorization: `OAuth ${this.#access.access_token}` },
      silenceMs: this.#context.silenceMs,
    };
    const read = async (response: HttpResponse): Promise<T> => {
      if (response.status >= 300) throw await errorOf(response, this.#subject);
      return use(response);
    };
    const addressLimit = call.path.includes("/logrequest") ? this.#logsLimit : this.#othersLimit;
    try {
      return await this.#userLimit(() => addressLimit(() => request(http, read)));
    } catch (error) {
      if (error instanceof AccessDeniedError) this.#ulogin ??= await this.#findOwner?.();
      if (!(error instanceof AccessDeniedError) || this.#ulogin === ulogin) throw error;
      return this.send(call, use);
    }
  }

  askOnce<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return this.send(call, async (response) => parseAnswer(SERVICE, await response.text(), schema));
  }

  /** Tries again after a passing fault. */
  ask<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return retry(this.#context.clock, () => this.askOnce(call, schema));
  }
}
