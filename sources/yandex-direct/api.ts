import { text } from "node:stream/consumers";
import type { z } from "zod";
import { MINUTE, SECOND } from "#shared/days/clock";
import { parseAnswer } from "#shared/http/answers";
import { type HttpResponse, request } from "#shared/http/client";
import { createLimiter, type Limiter } from "#shared/http/rate-limit";
import { retry } from "#shared/http/retry";
import type { Access, Context } from "#shared/source/source";
import { errorOf, NotYetError, postponed } from "./errors.ts";
import type { ReportOrder } from "./report/order.ts";
import { type ReportFile, saveReport } from "./report/report-file.ts";

interface Caller extends Access {
  login?: string;
  use_operator_units?: boolean;
}

const SERVICE = "Direct";
/** A report has no id that a later run could collect, so even a run that may not wait gives each call this long. */
export const SHORTEST_WAIT = 5 * MINUTE;

/** Ids come as bare numbers of up to 19 digits, which `JSON.parse` would round. */
function parseKeepingIds(body: string): unknown {
  return JSON.parse(body.replace(/"Id"\s*:\s*(\d+)/g, '"Id":"$1"'));
}

/** A report's bytes, or the text of an error that came with HTTP 200. Its first sign tells: a proxy may change `Content-Type`. */
async function reportOrText(response: HttpResponse): Promise<AsyncIterable<Buffer> | string> {
  const chunks = response.chunks()[Symbol.asyncIterator]();
  const first: Buffer = (await chunks.next()).value ?? Buffer.alloc(0);
  async function* all(): AsyncGenerator<Buffer> {
    yield first;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  if (!/^\s*\{/.test(first.toString("utf8", 0, 100))) return all();
  return text(all());
}

/** The calls of one advertiser, within Direct's limits. */
export class DirectApi {
  /** Until when queues and points are waited for. */
  readonly deadline: number;
  /** Whether `get` waits for spent points to refill. */
  waitsForPoints = true;
  readonly #caller: Caller;
  readonly #context: Context;
  readonly #calls: Limiter;
  readonly #reports: Limiter;

  constructor(caller: Caller, context: Context, deadline = 0) {
    this.#caller = caller;
    this.#context = context;
    this.deadline = deadline;
    const key = `direct ${caller.api_url} ${caller.login ?? caller.access_token}`;
    // Direct allows an advertiser five calls at once, and 20 report calls in 10 seconds.
    this.#calls = context.share(`${key} calls`, () => createLimiter(context.clock, { atOnce: 4 }));
    this.#reports = context.share(`${key} reports`, () =>
      createLimiter(context.clock, { atOnce: 4, rate: { calls: 19, perMs: 11 * SECOND } }),
    );
  }

  /** The `get` method of an object service. Unified campaigns need v501. */
  async get<T>(service: string, params: object, answer: z.ZodType<T>, version = "v501"): Promise<T> {
    const { clock, log } = this.#context;
    const until = Math.max(this.deadline, clock.now() + SHORTEST_WAIT);
    const use = async (response: HttpResponse): Promise<T> => {
      const body = await response.text();
      if (response.status !== 200 || /^\s*\{\s*"error"/.test(body)) throw errorOf(response, body, this.#caller.login);
      return parseAnswer(SERVICE, body, answer, parseKeepingIds);
    };
    for (let waits = 0; ; waits++) {
      try {
        return await retry(clock, () => this.#post(`${version}/${service}`, { method: "get", params }, {}, use));
      } catch (error) {
        if (!(error instanceof NotYetError)) throw error;
        if (!this.waitsForPoints || clock.now() + error.waitMs > until) throw postponed(error.message);
        if (waits === 0) log.info(`${error.message} Waiting.`);
        await clock.sleep(error.waitMs);
      }
    }
  }

  /** The call that orders a report and, sent again, asks after it. It throws a `NotYetError` until the report comes. */
  reportCall({ params, language, offline }: ReportOrder): () => Promise<ReportFile> {
    // The same name would bring the same stored file for five hours.
    const newName = (): string => `romi-${crypto.randomUUID()}`;
    let name = newName();
    const headers = {
      processingMode: offline ? "offline" : "auto",
      returnMoneyInMicros: "false",
      skipReportHeader: "true",
      "Accept-Language": language,
    };

    const use = async (response: HttpResponse): Promise<ReportFile> => {
      const { status } = response;
      const body = status === 200 ? await reportOrText(response) : await response.text();
      if (typeof body !== "string") return saveReport(body);
      if ((status === 201 || status === 202) && !body.includes('"error"')) {
        const seconds = Math.min(Math.max(Number(response.header("retryIn")) || 10, 1), 600);
        throw new NotYetError("building", "Direct is still building a report.", seconds * SECOND);
      }
      // The build has failed, and must start over.
      if (status === 500) name = newName();
      throw errorOf(response, body, this.#caller.login);
    };

    const send = async (): Promise<ReportFile> => {
      try {
        return await this.#post("v501/reports", { params: { ...params, ReportName: name } }, headers, use);
      } catch (error) {
        // Any fault may mean that the report is too large to be built within one request.
        if (!(error instanceof NotYetError)) headers.processingMode = "offline";
        throw error;
      }
    };
    return () => retry(this.#context.clock, () => this.#reports(send));
  }

  #post<T>(
    path: string,
    body: object,
    own: Record<string, string>,
    use: (response: HttpResponse) => Promise<T>,
  ): Promise<T> {
    const { api_url, access_token, login, use_operator_units } = this.#caller;
    const headers = {
      Authorization: `Bearer ${access_token}`,
      "Content-Type": "application/json; charset=utf-8",
      "Accept-Language": "en",
      ...(login && { "Client-Login": login }),
      ...(use_operator_units && { "Use-Operator-Units": "true" }),
      ...own,
    };
    const url = `${api_url}/json/${path}`;
    const { silenceMs } = this.#context;
    return this.#calls(() =>
      request({ service: SERVICE, url, method: "POST", headers, body: JSON.stringify(body), silenceMs }, use),
    );
  }
}
