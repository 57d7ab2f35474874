import { parse as parseKeepingDigits } from "lossless-json";
import type { z } from "zod";
import type { Day } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { parseAnswer } from "#shared/http/answers";
import { type HttpRequest, request } from "#shared/http/client";
import { createLimiter } from "#shared/http/rate-limit";
import { retry } from "#shared/http/retry";
import type { Access, Context } from "#shared/source/source";
import * as answers from "./answers.ts";
import { errorOf } from "./errors.ts";
import { addressOf, findSite } from "./site.ts";

/** Yandex publishes no rate limit for these calls, so a token makes only a few at once. */
export const CALLS_AT_ONCE = 6;
const INDICATORS = ["TOTAL_SHOWS", "TOTAL_CLICKS", "AVG_SHOW_POSITION", "AVG_CLICK_POSITION"];

export type Ordering = "TOTAL_SHOWS" | "TOTAL_CLICKS";

/** The calls about one site. Each is repeated after a passing fault, except `order`. */
export interface SiteApi {
  address: string;
  summary(): Promise<answers.Summary>;
  popular(days: DayRange, page: { order_by: Ordering; offset: number; limit: number }): Promise<answers.Popular>;
  /** For a year at most. */
  totals(days: DayRange): Promise<answers.Series>;
  links(): Promise<answers.Series>;
  /** Asks once in a run. */
  importantPages(): Promise<answers.ImportantPage[]>;
  exportDays(): Promise<Day[]>;
  exportLimits(): Promise<answers.Limit[]>;
  order(order: { paths: string[]; dates: Day[]; paid: boolean }): Promise<answers.OrderAnswer>;
  taskStatus(id: string): Promise<answers.TaskStatus>;
}

interface Call<T> extends Pick<HttpRequest, "query" | "body"> {
  /** For errors. */
  what: string;
  site?: string;
  path: string;
  schema: z.ZodType<T>;
  parse?: (body: string) => unknown;
}

function send<T>({ access_token, api_url }: Access, context: Context, call: Call<T>): Promise<T> {
  const limiter = context.share(`webmaster ${access_token}`, () =>
    createLimiter(context.clock, { atOnce: CALLS_AT_ONCE }),
  );
  const http: HttpRequest = {
    service: "Webmaster",
    url: `${api_url}/v4/user${call.path}`,
    method: call.body ? "POST" : "GET",
    query: call.query,
    body: call.body,
    headers: {
      Authorization: `OAuth ${access_token}`,
      Accept: "application/json",
      ...(call.body && { "Content-Type": "application/json" }),
    },
    silenceMs: context.silenceMs,
  };
  return limiter(() =>
    request(http, async (response) => {
      if (response.status >= 300) throw await errorOf(response, call.what, call.site);
      return parseAnswer("Webmaster", await response.text(), call.schema, call.parse);
    }),
  );
}

function get<T>(access: Access, context: Context, call: Call<T>): Promise<T> {
  return retry(context.clock, () => send(access, context, call));
}

export async function listSites(access: Access, context: Context): Promise<{ path: string; sites: answers.Site[] }> {
  const { user_id } = await get(access, context, {
    what: "the token's user",
    path: "",
    schema: answers.userSchema,
    // The id has 64 bits.
    parse: (body) => parseKeepingDigits(body, null, String),
  });
  const path = `/${encodeURIComponent(user_id)}/hosts`;
  const { hosts } = await get(access, context, { what: "the list of sites", path, schema: answers.sitesSchema });
  return { path, sites: hosts };
}

export async function openSite(config: Access & { host: string }, context: Context): Promise<SiteApi> {
  const account = await listSites(config, context);
  const site = findSite(config.host, account.sites);
  const address = addressOf(site);
  const root = `${account.path}/${encodeURIComponent(site.host_id)}`;
  const read = <T>(what: string, path: string, schema: z.ZodType<T>, query?: HttpRequest["query"]): Promise<T> =>
    get(config, context, { what, site: address, path: `${root}/${path}`, schema, query });
  const figuresOf = ([date_from, date_to]: DayRange): HttpRequest["query"] => ({
    query_indicator: INDICATORS,
    date_from,
    date_to,
  });
  let pages: Promise<{ urls: answers.ImportantPage[] }> | undefined;

  return {
    address,
    summary: () => read("the summary", "summary", answers.summarySchema),
    popular: (days, page) =>
      read("popular queries", "search-queries/popular", answers.popularSchema, { ...page, ...figuresOf(days) }),
    totals: async (days) =>
      (await read("daily totals", "search-queries/all/history", answers.seriesSchema, figuresOf(days))).indicators,
    async links() {
      const query = { indicator: "LINKS_TOTAL_COUNT" };
      return (await read("external links", "links/external/history", answers.seriesSchema, query)).indicators;
    },
    async importantPages() {
      pages ??= read("important pages", "important-urls", answers.importantPagesSchema);
      return (await pages).urls;
    },
    exportDays: async () => (await read("export dates", "pro/serp/dates", answers.exportDatesSchema)).dates,
    exportLimits: async () => (await read("export limits", "pro/limits", answers.limitsSchema)).limits,
    order: ({ paths, dates, paid }) =>
      send(config, context, {
        what: "a new export",
        site: address,
        path: `${root}/pro/serp/queries/download/`,
        schema: answers.orderAnswerSchema,
        body: JSON.stringify({ dates, paths, region_ids: [], use_pro_tariff: String(paid) }),
      }),
    taskStatus: (id) =>
      read("an export's status", `pro/serp/queries/download/${encodeURIComponent(id)}`, answers.taskStatusSchema),
  };
}
