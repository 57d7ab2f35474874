import { DAY, SECOND } from "#shared/days/clock";
import { CAMPAIGNS, SHOP, type ShopCampaign } from "../shop.ts";
import { type Goal, SHOP_GOALS } from "./goals.ts";

export type LogSource = "visits" | "hits";

export interface Counter {
  id: number;
  name: string;
  site: string;
  /** The tokens that may read it. */
  tokens: string[];
  timeZone: string;
  /** Sent as it is written here. Days before it have no visits. */
  createTime: string;
  permission: string;
  status: "Active" | "Deleted";
  pro: boolean;
  goals: Goal[];
  /** Without it, no visit has a purchase. */
  ecommerce: boolean;
  /** The Direct campaigns that its ad visits are credited to. Their clicks set the volume, as in the shop's. */
  campaigns: readonly ShopCampaign[];
}

export interface Order {
  counterId: number;
  source: LogSource;
  date1: string;
  date2: string;
  /** As they were sent. */
  fields: string[];
  attribution: string;
}

/** `awaiting_retry` lasts one more preparation time, and then the log is ready. */
export type Outcome = "processed" | "awaiting_retry" | "processing_failed" | "canceled";

interface RowPosition {
  source: LogSource;
  day: string;
  /** Counted from 0 among the day's rows in this log. */
  row: number;
  fields: string[];
}

/** Every setting may be changed while the simulator runs. A log that is prepared already stays as it is. */
export interface MetricaSettings {
  counters: Counter[];
  /** The live tokens and their logins. Any other token is invalid. */
  tokens: Record<string, string>;
  /** Yandex's pages disagree on it. */
  badTokenStatus: 401 | 403;
  /** Caps `per_page` in the list of counters. */
  countersPerPage: number;
  /** By login: the logins whose representative it is. It may read the counters that their tokens may. */
  represents: Record<string, string[]>;
  /** Whether a representative must send `ulogin` with the calls about one counter too. Yandex does not say. */
  uloginEverywhere: boolean;
  /** What `useDeleted=true` lists. Yandex does not say. */
  deletedGoals: "added" | "alone";

  /** The share of visits that reports have on top of the logs'. It may be negative. */
  reportGap: number | ((day: string) => number);
  reportSampling: "unless-full-accuracy" | "always";
  /** `data_lag`: reports lack the visits of this many last seconds. */
  reportLagSeconds: number;
  /** Metrics that reports give as `null`. The e-commerce ones always are, on a counter without it. */
  nullMetrics: string[];
  /** A report of more days is refused as too heavy. */
  reportMaxDays: number;
  /** Caps `limit`. */
  reportRowsPerPage: number;
  reportsPerFiveMinutes: number;

  /** Left undefined, the volume follows the shop's ad clicks: about 1,200 visits a day. */
  visitsPerDay: number | ((day: string, counterId: number) => number) | undefined;
  /** `long-cyrillic` makes addresses, titles and search phrases hundreds of letters long. */
  text: "usual" | "long-cyrillic";

  /** From the order to its outcome, by the passed clock. `Infinity` holds logs in the queue until it is lowered. */
  prepareMs: number | ((order: Order) => number);
  /** A function is asked once for each order, when it is placed. */
  outcome: Outcome | ((order: Order) => Outcome);
  /** How long a ready log lives. Yandex does not publish the real figure. */
  lifetimeMs: number;
  /** Whether cleaned, cancelled and failed logs stay in the list. */
  listFinished: boolean;
  /** What an order equal to one in the queue gets. */
  repeatedOrder: "new-log" | "empty-202";
  quotaBytes: number;

  rateLimits: boolean;
  /** Of the Logs API. The whole API takes 30. */
  callsPerSecond: number;
  parallelCalls: number;
  callsPerDay: number;
  /** Yandex's pages disagree on it. */
  throttleStatus: 420 | 429;

  /** A part ends with the row that takes it to this size. */
  partBytes: number;
  /** Whether `Accept-Encoding: gzip` is honoured. */
  gzip: boolean;
  /** The real form is unknown, so `varied` goes through all three. */
  emptyLog: "no-parts" | "empty-list" | "header-only" | "varied";
  /** Whether the header keeps `<attribution>` or has the model in its place. */
  header: "as-sent" | "resolved";
  /** How items of text and time arrays are quoted: as seen for each field, always `'a'`, or always `\'a\'`. */
  arrayQuotes: "by-field" | "plain" | "escaped";
  /** Gets each row's raw cells when a log is prepared, and returns those to write, or `null` to leave the row out. */
  corrupt: ((cells: string[], position: RowPosition) => string[] | null) | undefined;
  /** Cuts a day in new logs to this many rows, with a size to match, while reports stay right. 0 gives an empty day. */
  rowLimit: ((day: string, source: LogSource) => number | undefined) | undefined;
  /** Keeps files until `close()`, so that an equal order is not rendered again. */
  cache: boolean;
}

export function shopCounter(changes: Partial<Counter> = {}): Counter {
  return {
    id: SHOP.counterId,
    name: SHOP.name,
    site: new URL(SHOP.site).host,
    tokens: [SHOP.token],
    timeZone: "Europe/Moscow",
    createTime: "2015-03-12T11:24:05+03:00",
    permission: "own",
    status: "Active",
    pro: false,
    goals: SHOP_GOALS,
    ecommerce: true,
    campaigns: CAMPAIGNS,
    ...changes,
  };
}

export function defaultSettings(): MetricaSettings {
  return {
    counters: [shopCounter()],
    tokens: { [SHOP.token]: SHOP.login },
    badTokenStatus: 403,
    countersPerPage: 1000,
    represents: {},
    uloginEverywhere: true,
    deletedGoals: "alone",
    reportGap: 0.01,
    reportSampling: "unless-full-accuracy",
    reportLagSeconds: 0,
    nullMetrics: [],
    reportMaxDays: Number.POSITIVE_INFINITY,
    reportRowsPerPage: Number.POSITIVE_INFINITY,
    reportsPerFiveMinutes: 200,
    visitsPerDay: undefined,
    text: "usual",
    prepareMs: SECOND,
    outcome: "processed",
    lifetimeMs: 7 * DAY,
    listFinished: true,
    repeatedOrder: "new-log",
    quotaBytes: 10 * 2 ** 30,
    rateLimits: true,
    callsPerSecond: 10,
    parallelCalls: 3,
    callsPerDay: 5000,
    throttleStatus: 429,
    partBytes: 128 * 2 ** 20,
    gzip: true,
    emptyLog: "varied",
    header: "as-sent",
    arrayQuotes: "by-field",
    corrupt: undefined,
    rowLimit: undefined,
    cache: false,
  };
}
