import { z } from "zod";
import { type Day, daySchema } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { ConfigError } from "#shared/errors";
import type { Access, Context } from "#shared/source/source";
import { type Call, MetricaClient } from "./client.ts";
import { AccessDeniedError, RefusalError } from "./errors.ts";

const MANAGEMENT = "management/v1";
const COUNTERS_PER_PAGE = 1000;
const REPORT_ROWS_PER_PAGE = 10_000;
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
  attribution: z.string().catch(""),
  status: z.string(),
  size: z.number().nullish(),
  parts: z.array(z.object({ part_number: z.number(), size: z.number() })).nullish(),
});
const evaluationSchema = z.object({ possible: z.coerce.boolean(), max_possible_day_quantity: z.number().nullish() });
const stepSchema = z.object({ id: z.number().nullish(), name: z.string().nullish(), type: z.string().nullish() });
const goalSchema = stepSchema.extend({ steps: z.array(stepSchema).nullish() });
const reportSchema = z.object({
  data: z.array(
    z.object({ dimensions: z.tuple([z.object({ name: daySchema })]), metrics: z.array(z.number().nullable()) }),
  ),
  total_rows: z.number(),
  sampled: z.coerce.boolean(),
  data_lag: z.number().nullish(),
});

type ListedCounter = z.infer<typeof listedCounterSchema>;
type Counter = z.infer<typeof counterSchema>;
export type LogRequest = z.infer<typeof logSchema>;
export type Evaluation = z.infer<typeof evaluationSchema>;

/** What Metrica needs to know to prepare a log. */
export interface LogQuery {
  source: "visits" | "hits";
  days: DayRange;
  fields: string[];
  attribution?: string | undefined;
}

export interface Goal {
  id: number;
  name: string;
  /** Such as "url", "action" or "cdp_order_paid". */
  type: string;
  /** For a step of a composite goal: that goal's id. */
  parentId: number | null;
}

/** A day without visits has no row. */
interface Report {
  rows: { day: Day; values: Map<string, number | null> }[];
  sampled: boolean;
  /** How far the report is behind the present. */
  lagSeconds: number;
}

async function countersOf(client: MetricaClient, ulogin?: string): Promise<ListedCounter[]> {
  const schema = z.object({ rows: z.number(), counters: z.array(listedCounterSchema).default([]) });
  const all: ListedCounter[] = [];
  for (;;) {
    const query = { per_page: COUNTERS_PER_PAGE, offset: all.length + 1, ulogin };
    const { rows, counters } = await client.ask({ path: `${MANAGEMENT}/counters`, query }, schema);
    all.push(...counters);
    if (counters.length === 0 || all.length >= rows) return all;
  }
}

/** A list that Metrica refuses is taken as empty, so that one closed account does not hide the others. */
function emptyIfRefused(error: unknown): [] {
  if (error instanceof RefusalError || error instanceof AccessDeniedError) return [];
  throw error;
}

/** The counters of the accounts whose representative the token's user is. A run asks for them once for each token. */
function representedCounters(access: Access, context: Context): Promise<(ListedCounter & { owner: string })[]> {
  const client = new MetricaClient(access, context, "The list of accounts");
  const schema = z.object({ accounts: z.array(z.object({ user_login: z.string() })).default([]) });
  return context.share(`metrica represented ${access.api_url} ${access.access_token}`, async () => {
    const owners = await client
      .ask({ path: `${MANAGEMENT}/accounts` }, schema)
      .then(({ accounts }) => accounts.map(({ user_login }) => user_login), emptyIfRefused);
    const lists = owners.map(async (owner) =>
      (await countersOf(client, owner).catch(emptyIfRefused)).map((counter) => ({ ...counter, owner })),
    );
    return (await Promise.all(lists)).flat();
  });
}

/** The live counters that a token may read: its user's own, those shared with it, and those of accounts it represents. */
export async function listCounters(access: Access, context: Context): Promise<ListedCounter[]> {
  const own = await countersOf(new MetricaClient(access, context, "The list of counters"));
  const byId = new Map([...own, ...(await representedCounters(access, context))].map((each) => [each.id, each]));
  return [...byId.values()].filter(({ status }) => status !== "Deleted");
}

function queryOf({ source, days: [date1, date2], fields }: LogQuery): Call["query"] {
  return { date1, date2, source, fields: fields.join(",") };
}

/** The calls about one counter. */
export class CounterApi {
  readonly id: number;
  readonly #client: MetricaClient;
  readonly #path: string;

  constructor(access: Access, id: number, context: Context) {
    this.id = id;
    this.#path = `${MANAGEMENT}/counter/${id}`;
    this.#client = new MetricaClient(access, context, `Counter ${id}`, async () => {
      const counters = await representedCounters(access, context);
      return counters.find((counter) => counter.id === id)?.owner;
    });
  }

  async counter(): Promise<Counter> {
    const cure = 'Check "counter_id" against the list of counters in Metrica.';
    const { counter } = await this.#client
      .ask({ path: this.#path }, z.object({ counter: counterSchema }))
      .catch((error: unknown) => {
        throw error instanceof RefusalError
          ? new ConfigError(`Counter ${this.id} was not found. ${error.message} ${cure}`)
          : error;
      });
    if (counter.status === "Deleted") throw new ConfigError(`Counter ${this.id} is deleted. ${cure}`);
    return counter;
  }

  /** Steps follow their goal. With `useDeleted`, the list has the deleted goals, and may or may not have the live ones. */
  async goals(useDeleted = false): Promise<Goal[]> {
    const call = { path: `${this.#path}/goals`, query: useDeleted ? { useDeleted: "true" } : {} };
    const { goals } = await this.#client.ask(call, z.object({ goals: z.array(goalSchema).default([]) }));
    const listed = ({ id, name, type }: z.infer<typeof stepSchema>, parentId: number | null): Goal[] =>
      typeof id === "number" ? [{ id, name: name ?? "", type: type ?? "", parentId }] : [];
    return goals.flatMap((goal) => [
      ...listed(goal, null),
      ...(goal.steps ?? []).flatMap((step) => listed(step, goal.id ?? null)),
    ]);
  }

  /** These metrics by day, in the counter's zone, from all visits and with no filter, as in the logs. */
  async report([date1, date2]: DayRange, metrics: string[]): Promise<Report> {
    const byDay = { ids: this.id, date1, date2, dimensions: "ym:s:date", sort: "ym:s:date", accuracy: "full" };
    const report: Report = { rows: [], sampled: false, lagSeconds: 0 };
    for (;;) {
      const query = { ...byDay, metrics: metrics.join(), limit: REPORT_ROWS_PER_PAGE, offset: report.rows.length + 1 };
      const page = await this.#client.ask({ path: "stat/v1/data", query }, reportSchema);
      for (const row of page.data) {
        const values = new Map(metrics.map((name, at) => [name, row.metrics[at] ?? null]));
        report.rows.push({ day: row.dimensions[0].name, values });
      }
      report.sampled ||= page.sampled;
      report.lagSeconds = Math.max(report.lagSeconds, page.data_lag ?? 0);
      if (report.rows.length >= page.total_rows) return report;
      if (page.data.length === 0) throw new Error(`Metrica sent ${report.rows.length} of ${page.total_rows} days.`);
    }
  }

  async evaluate(log: LogQuery): Promise<Evaluation> {
    const call = { path: `${this.#path}/logrequests/evaluate`, query: queryOf(log) };
    try {
      return (await this.#client.ask(call, z.object({ log_request_evaluation: evaluationSchema })))
        .log_request_evaluation;
    } catch (error) {
      if (!(error instanceof RefusalError && log.fields.includes(PRO_FIELD))) throw error;
      throw new ConfigError(`${error.message} IsRobotPro needs Metrica Pro: without it, remove that field.`);
    }
  }

  /** Makes one try only, since each call that arrives creates another log. */
  async create(log: LogQuery): Promise<LogRequest> {
    const query = { ...queryOf(log), attribution: log.attribution };
    const call: Call = { method: "POST", path: `${this.#path}/logrequests`, query };
    const { request_id } = (await this.#client.askOnce(call, z.object({ log_request: idSchema }))).log_request;
    return {
      request_id,
      source: log.source,
      date1: log.days[0],
      date2: log.days[1],
      fields: log.fields,
      attribution: log.attribution ?? "",
      status: "created",
    };
  }

  /** Lists the logs of all the counter's users, other services included. */
  async list(): Promise<LogRequest[]> {
    const schema = z.object({ requests: z.array(logSchema).default([]) });
    return (await this.#client.ask({ path: `${this.#path}/logrequests` }, schema)).requests;
  }

  async get(id: number): Promise<LogRequest> {
    const schema = z.object({ log_request: logSchema });
    return (await this.#client.ask({ path: `${this.#path}/logrequest/${id}` }, schema)).log_request;
  }

  async end(id: number, how: "clean" | "cancel"): Promise<void> {
    await this.#client.ask({ method: "POST", path: `${this.#path}/logrequest/${id}/${how}` }, z.unknown());
  }

  /** Makes one try only: after a fault the whole batch must be read again, as some of its rows have been sent. */
  download(id: number, part: number, use: (chunks: AsyncIterable<Buffer>) => Promise<void>): Promise<void> {
    const path = `${this.#path}/logrequest/${id}/part/${part}/download`;
    return this.#client.send({ path }, (response) => use(response.chunks()));
  }
}
