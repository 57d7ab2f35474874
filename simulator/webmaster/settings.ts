import { DAY, MINUTE } from "#shared/days/clock";
import { SHOP } from "../shop.ts";

/** Each has its own newest day. */
export type Endpoint = "popular" | "history" | "links" | "exports";

/** Days between today in Moscow and the newest day with data. */
type Lag = number | ((today: string) => number);

export type SiteState = "ok" | "removed" | "unverified" | "not-loaded" | "not-indexed";

export interface Site {
  url: string;
  /** Default "ok". */
  state?: SiteState;
  /** The address of the main mirror, on a site that is not it. */
  mainMirror?: string;
}

/** A path, or a path with keys that replace those of the answer. It is listed as it is spelled here. */
export type ImportantPage = string | ({ path: string } & Partial<ImportantUrl>);

export interface ImportantUrl {
  url: string;
  update_date?: string | null;
  change_indicators?: string[] | null;
  indexing_status?: { status?: string | null; http_code?: number | null; access_date?: string | null } | null;
  search_status?: {
    title?: string | null;
    description?: string | null;
    last_access?: string | null;
    excluded_url_status?: string | null;
    bad_http_status?: number | null;
    searchable?: boolean | null;
    target_url?: string | null;
  } | null;
}

export interface Summary {
  sqi: number | null;
  excluded_pages_count: number | null;
  searchable_pages_count: number | null;
  site_problems: Partial<Record<"FATAL" | "CRITICAL" | "POSSIBLE_PROBLEM" | "RECOMMENDATION", number>>;
}

export interface Order {
  /** Counts accepted orders from 0. */
  index: number;
  paths: string[];
  dates: string[];
}

/** Where a setting is a choice of words, nobody has seen what Yandex does, and the first word is the default. */
export interface WebmasterSettings {
  token: string;
  /** The right token gets 403. Any other gets 403 if it looks like a token, and 401 if not. */
  tokenExpired: boolean;
  bearerScheme: "refused" | "accepted";
  scopes: ("hostinfo" | "verify")[];
  userId: number;
  /** Calls past it get 429. */
  rateLimit?: { calls: number; perMs: number; retryAfter?: boolean };

  sites: Site[];
  /** Replaces the state of the shop's own site. */
  siteState?: SiteState;
  removedSiteCode: "HOST_NOT_FOUND" | "HOST_NOT_VERIFIED";
  unverifiedStatus: 404 | 403;
  mirrorStatistics: "zeros" | "error";

  /** Raising a lag takes back no day that has been seen published. */
  lag: Lag;
  lagOf: Partial<Record<Endpoint, Lag>>;
  /** The site had no traffic before it. */
  firstDay: string;
  /** Published days with no traffic at all. */
  zeroDays: string[];
  /** Published days that are answered with zeros and no queries, as in an outage. The truth keeps their figures. */
  blankedDays: string[];
  /** A day is first published with 85% of its clicks, and gains the rest over this many days. */
  clicksGrowForDays: number;
  /** Replaces figures of a day's totals. */
  totalsOf?: (day: string) => { TOTAL_SHOWS?: number; TOTAL_CLICKS?: number } | undefined;
  /** Series that the totals lack although they were asked for. */
  leftOutSeries: string[];
  /** Roughly. Under 15 there are no clicks. */
  showsPerDay: number;
  queriesPerDay: number | ((day: string) => number);

  /** "as-seen" is the comma form for links and SQI, and the dot form elsewhere. */
  timestamps: "as-seen" | "dot" | "comma" | "day";
  missingValues: "null" | "absent";
  popularCount: "number" | "string";
  /** Where the 3000 come from: each ordering's own top, or the top by shows of the range or of its last week. */
  popularPool: "per-ordering" | "shared" | "weekly";
  /** The dates echoed when no asked day has data. */
  emptyEcho: "asked" | "newest" | "null";
  popularTooOld: "empty" | "error";
  offsetPastEnd: "empty" | "error";
  /** What the position series hold on a day without shows or clicks. */
  emptyPositions: "no-point" | "zero" | "null";
  /** The answer to a history range of over a year. */
  longHistory: "drop" | "5xx";
  links: "sparse" | "daily" | "empty-series" | "no-series";
  linkOrder: "shuffled" | "oldest-first" | "newest-first";
  /** Replaces figures of the summary, which otherwise change daily. */
  summary: Partial<Summary>;
  importantPages: ImportantPage[];

  freeUnitsPerDay: number;
  /** 0 means no paid plan. */
  paidUnitsPerMonth: number;
  limitsListed: "both" | "paid-only";
  /** What an order with `use_pro_tariff: "true"` spends. */
  paidOrders: "free-first" | "paid-only";
  booleanTariff: "refused" | "accepted";
  repeatedOrders: "charged" | "free";
  failedTasks: "charged" | "refunded";
  /** Every order gets an empty 504 and costs nothing. */
  ordersDown: boolean;
  /** Published days that cannot be exported. */
  exportGaps: string[];
  /** How Yandex takes a path with non-ASCII letters, sent as it is or percent-encoded. */
  rawPaths: "accepted" | "refused" | "no-rows";
  encodedPaths: "accepted" | "no-rows";
  /** Milliseconds from an order to its outcome. */
  exportDelay: number | ((order: Order) => number);
  taskFails: boolean | ((order: Order) => boolean);
  /** Milliseconds from an order until its id is unknown. */
  tasksKeptFor: number;
  unknownTask: "code" | "error_code" | "empty-404";
  /** Milliseconds, counted from the moment when the file is ready. */
  linkLife: number;
  repeatedPoll: "same-link" | "fresh-link";
  deadLinkStatus: 410 | 403 | 404;
  /** Where `storage` is served. Without it, links point at the API's own origin. */
  storageUrl?: string;
  downloadHeaders: Record<string, string>;

  // A file follows these as they stood when it was ordered.
  /** For one path and day. The function gets the path decoded. */
  exportRows: number | ((path: string, day: string) => number);
  filePaths: "as-ordered" | "encoded" | "decoded";
  rowOrder: "mixed" | "by-day" | "by-path";
  emptyFile: "blank" | "header" | "no-bytes";
  bom: boolean;
  crlf: boolean;
  lineBreaksInQueries: boolean;
  /** Some rows have an empty `position` or `regionId`. */
  emptyFields: boolean;
  /** Asked at each download. Line 0 is the header. */
  corruptLine?: (line: string, lineNumber: number, order: Order) => string;
}

export function defaultSettings(): WebmasterSettings {
  const { host } = new URL(SHOP.site);
  return {
    token: SHOP.token,
    tokenExpired: false,
    bearerScheme: "refused",
    scopes: ["hostinfo", "verify"],
    userId: 1130000061234567,

    // The shop comes after its look-alike and its mirrors, so that taking the first match goes wrong.
    sites: [
      { url: `https://my-${host}` },
      { url: `http://${host}`, mainMirror: SHOP.site },
      { url: `https://www.${host}`, mainMirror: SHOP.site },
      { url: SHOP.site },
      { url: "https://веломагазин.испытание" },
      { url: "https://velo-prokat.example", state: "unverified" },
    ],
    removedSiteCode: "HOST_NOT_FOUND",
    unverifiedStatus: 404,
    mirrorStatistics: "zeros",

    lag: 2,
    lagOf: {},
    firstDay: "2020-01-01",
    zeroDays: [],
    blankedDays: [],
    clicksGrowForDays: 0,
    leftOutSeries: [],
    showsPerDay: 6000,
    queriesPerDay: 120,

    timestamps: "as-seen",
    missingValues: "null",
    popularCount: "number",
    popularPool: "per-ordering",
    emptyEcho: "asked",
    popularTooOld: "empty",
    offsetPastEnd: "empty",
    emptyPositions: "no-point",
    longHistory: "drop",
    links: "sparse",
    linkOrder: "shuffled",
    summary: {},
    importantPages: [...SHOP.pages],

    freeUnitsPerDay: 100,
    paidUnitsPerMonth: 0,
    limitsListed: "both",
    paidOrders: "free-first",
    booleanTariff: "refused",
    repeatedOrders: "charged",
    failedTasks: "charged",
    ordersDown: false,
    exportGaps: [],
    rawPaths: "accepted",
    encodedPaths: "accepted",
    exportDelay: 20 * MINUTE,
    taskFails: false,
    tasksKeptFor: Number.POSITIVE_INFINITY,
    unknownTask: "code",
    linkLife: DAY,
    repeatedPoll: "same-link",
    deadLinkStatus: 410,
    downloadHeaders: { "content-type": "application/octet-stream" },

    exportRows: (path) => (path === "/cart" ? 0 : 12),
    filePaths: "as-ordered",
    rowOrder: "mixed",
    emptyFile: "blank",
    bom: false,
    crlf: false,
    lineBreaksInQueries: false,
    emptyFields: false,
  };
}

/** The value of a setting that may be a function. */
export function settingFor<Value extends number | boolean, Keys extends unknown[]>(
  setting: Value | ((...keys: Keys) => Value),
  ...keys: Keys
): Value {
  return typeof setting === "function" ? setting(...keys) : setting;
}
