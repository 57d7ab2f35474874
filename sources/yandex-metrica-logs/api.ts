import { z } from "zod";
import { SECOND } from "#shared/days/clock";
import { ConfigError } from "#shared/errors";
import { parseAnswer } from "#shared/http/answers";
import { type HttpRequest, type HttpResponse, request } from "#shared/http/client";
import { createLimiter, type Limiter } from "#shared/http/rate-limit";
import { retry } from "#shared/http/retry";
import type { Access, Context } from "#shared/source/source";
import { errorOf, RefusalError } from "./errors.ts";
import type { LogPlan } from "./orders/log-set.ts";

const SERVICE = "Metrica";
const COUNTERS_PER_PAGE = 1000;
const PRO_FIELD = "ym:s:isRobotPro";

const listedCounterSchema = z.object({
  id: z.number(),
  name: z.string().nullish(),
  status: z.string().nullish(),
  site: z.string().nullish(),
  site2: z.object({ site: z.string().nullish() }).nullish(),
});
const counterSchema = listedCounterSchema.partial().extend({ time_zone_name: z.string().nullish() });
const idSchema = z.object({ request_id: z.number() });
// Other services' logs are listed too, and an odd one among them must not stop the run.
const logSchema = idSchema.extend({
  // The documentation draws a list of one, and real answers have a text.
  source: z.coerce.string().catch(""),
  date1: z.string().catch(""),
  date2: z.string().catch(""),
  fields: z.array(z.string()).catch([]),
  status: z.string(),
  size: z.number().nullish(),
  parts: z.array(z.object({ part_number: z.number(), size: z.number() })).nullish(),
});
const evaluationSchema = z.object({ possible: z.coerce.boolean(), max_possible_day_quantity: z.number().nullish() });

type ListedCounter = z.infer<typeof listedCounterSchema>;
type Counter = z.infer<typeof counterSchema>;
export type LogRequest = z.infer<typeof logSchema>;
export type Evaluation = z.infer<typeof evaluationSchema>;

type Call = Pick<HttpRequest, "method" | "query"> & { path: string };

/** Makes calls within Metrica's limits: 3 at once for a user, and 10 a second for an IP address. */
class Caller {
  readonly #access: Access;
  readonly #context: Context;
  readonly #subject: string;
  readonly #ofUser: Limiter;
  readonly #ofAddress: Limiter;

  constructor(access: Access, context: Context, subject: string) {
    const { clock, share } = context;
    this.#access = access;
    this.#context = context;
    this.#subject = subject;
    this.#ofUser = share(`metrica user ${access.access_token}`, () => createLimiter(clock, { atOnce: 3 }));
    this.#ofAddress = share(`metrica address ${access.api_url}`, () =>
      createLimiter(clock, { atOnce: Number.POSITIVE_INFINITY, rate: { calls: 9, perMs: 1.1 * SECOND } }),
    );
  }

  send<T>({ path, ...call }: Call, use: (response: HttpResponse) => Promise<T>): Promise<T> {
    const { api_url, access_token } = this.#access;
    const url = `${api_url}/management/v1/${path}`;
    const headers = { Authorization: `OAuth ${access_token}` };
    return this.#ofUser(() =>
      this.#ofAddress(() =>
        request({ ...call, service: SERVICE, url, headers, silenceMs: this.#context.silenceMs }, async (response) => {
          if (response.status >= 300) throw errorOf(response.status, await response.text(), this.#subject);
          return use(response);
        }),
      ),
    );
  }

  askOnce<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return this.send(call, async (response) => parseAnswer(SERVICE, await response.text(), schema));
  }

  ask<T>(call: Call, schema: z.ZodType<T>): Promise<T> {
    return retry(this.#context.clock, () => this.askOnce(call, schema));
  }
}

export async function listCounters(access: Access, context: Context): Promise<ListedCounter[]> {
  const caller = new Caller(access, context, "The list of counters");
  const schema = z.object({ rows: z.number(), counters: z.array(listedCounterSchema).default([]) });
  const all: ListedCounter[] = [];
  for (;;) {
    const query = { per_page: COUNTERS_PER_PAGE, offset: all.length + 1 };
    const { rows, counters } = await caller.ask({ path: "counters", query }, schema);
    all.push(...counters);
    if (counters.length === 0 || all.length >= rows) return all;
  }
}

function queryOf({ source, days: [date1, date2], fields }: LogPlan): HttpRequest["query"] {
  return { date1, date2, source, fields: fields.join(",") };
}

/** The Logs API of one counter. */
export class LogsApi {
  readonly #caller: Caller;
  readonly #id: number;
  readonly #path: string;

  constructor(access: Access, counterId: number, context: Context) {
    this.#caller = new Caller(access, context, `Counter ${counterId}`);
    this.#id = counterId;
    this.#path = `counter/${counterId}`;
  }

  async counter(): Promise<Counter> {
    const cure = 'Check "counter_id" against the list of counters in Metrica.';
    const { counter } = await this.#caller
      .ask({ path: this.#path }, z.object({ counter: counterSchema }))
      .catch((error: unknown) => {
        throw error instanceof RefusalError
          ? new ConfigError(`Counter ${this.#id} was not found. ${error.message} ${cure}`)
          : error;
      });
    if (counter.status === "Deleted") throw new ConfigError(`Counter ${this.#id} is deleted. ${cure}`);
    return counter;
  }

  async evaluate(log: LogPlan): Promise<Evaluation> {
    const call = { path: `${this.#path}/logrequests/evaluate`, query: queryOf(log) };
    try {
      return (await this.#caller.ask(call, z.object({ log_request_evaluation: evaluationSchema })))
        .log_request_evaluation;
    } catch (error) {
      if (!(error instanceof RefusalError && log.fields.includes(PRO_FIELD))) throw error;
      throw new ConfigError(`${error.message} IsRobotPro needs Metrica Pro: without it, remove that field.`);
    }
  }

  /** Not repeated here, as each call makes another log. */
  async create(log: LogPlan): Promise<LogRequest> {
    const query = { ...queryOf(log), attribution: log.attribution };
    const call: Call = { method: "POST", path: `${this.#path}/logrequests`, query };
    const { request_id } = (await this.#caller.askOnce(call, z.object({ log_request: idSchema }))).log_request;
    return {
      request_id,
      source: log.source,
      date1: log.days[0],
      date2: log.days[1],
      fields: log.fields,
      status: "created",
    };
  }

  /** The logs of all who use the counter. */
  async list(): Promise<LogRequest[]> {
    const schema = z.object({ requests: z.array(logSchema).default([]) });
    return (await this.#caller.ask({ path: `${this.#path}/logrequests` }, schema)).requests;
  }

  async get(id: number): Promise<LogRequest> {
    const schema = z.object({ log_request: logSchema });
    return (await this.#caller.ask({ path: `${this.#path}/logrequest/${id}` }, schema)).log_request;
  }

  async end(id: number, how: "clean" | "cancel"): Promise<void> {
    await this.#caller.ask({ method: "POST", path: `${this.#path}/logrequest/${id}/${how}` }, z.unknown());
  }

  /** Not repeated here, as its batch must start again. */
  download(id: number, part: number, use: (chunks: AsyncIterable<Buffer>) => Promise<void>): Promise<void> {
    const path = `${this.#path}/logrequest/${id}/part/${part}/download`;
    return this.#caller.send({ path }, (response) => use(response.chunks()));
  }
}
