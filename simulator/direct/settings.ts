import { SECOND } from "#shared/days/clock";

/** Read on every call, so a test may change any of them between calls. */
export interface DirectSettings {
  /**
   * Rows in a day's report by campaign, ad and criterion; any further segment doubles them. 0 is an empty day.
   * Up to 1,000 rows a campaign has the shop's clicks; above that they grow with the rows.
   */
  rowsPerDay: number | ((day: string, login: string) => number);
  /** How long an offline report takes. With 0 the first answer is the report. */
  buildMs: number;
  /** The `retryIn` header, in seconds, with HTTP 201 and 202. */
  retryIn: { queued: number; building: number };
  /** What `processingMode: auto` does with a report that could be built online. */
  auto: "online" | "offline";
  /** A larger report cannot be built online. */
  onlineMaxRows: number;
  /** The most rows in one report. */
  maxRows: number;
  /** The most objects in one answer. */
  maxObjects: number;
  /** Enforce the limits on rate, queue, simultaneous calls and points. */
  limits: boolean;
  /** Places in the report queue that other tools hold. */
  foreignReports: number;
  /** Real time that every answer takes, so that simultaneous calls overlap. */
  latencyMs: number;
  /** Compress reports for clients that accept it. */
  gzip: boolean;
  /** Keep each rendered report and serve it again under any name. Renamed objects go unnoticed. */
  cacheReports: boolean;
  /** Changes a row on its way out. `undefined` drops it, while `Total rows` still counts it. */
  corrupt:
    | ((cells: string[], row: { index: number; day: string; columns: string[] }) => string[] | undefined)
    | undefined;

  // Yandex does not document what follows, so each plausible behaviour is on offer.

  /** The order of rows that `OrderBy` leaves tied: new in every report, or always the same. */
  tiedRows: "shuffled" | "stable";
  limitAboveMaxRows: "refuse" | "clamp" | "allow";
  /** Whose the five queue places and the report names are. */
  queueOwner: "token" | "advertiser";
  outsideHistory: "refuse" | "empty";
  futureDates: "refuse" | "empty";
  incompatibleFieldsCode: 4000 | 8000;
  blockedCode: 53 | 54 | 3000;
  /** The HTTP status of a report asked for a login that does not exist. */
  unknownLoginStatus: 400 | 404;
  reportPoints: number;
  maxReportName: number;
  /** Which VAT rate `IncludeVAT: YES` adds: the one of the row's day, or today's. */
  vatRate: "historical" | "current";
  /** A report of an account in tenge has been seen to have no VAT, whatever was asked. */
  vatOnlyForRoubles: boolean;
  /** The column suffix of a retired attribution model. */
  retiredModelSuffix: "converted" | "asked";
  modelsWithoutGoals: "ignore" | "refuse";
  /** What a goal that the client does not have gives. */
  foreignGoal: "dashes" | "refuse";
  fractionalConversions: boolean;
  criterionHasMinusWords: boolean;
  /** Whether `CampaignUrlPath` keeps the query string, where a Wizard campaign has its tags. */
  urlPathKeepsQuery: boolean;
  oneDayTitle: "range" | "date";
  summaryEndsWithNewline: boolean;
  /** Whether `Total rows` follows `Accept-Language: ru`. */
  summaryTranslated: boolean;
  unsetGroupParams: "null" | "absent" | "empty";
  /** Types of campaigns and ads whose `<Type>FieldNames` v501 refuses, and the error code of the refusal. */
  withdrawnTypes: string[];
  withdrawnCode: 8000 | 3500 | 4000;
  /** The `Content-Type` of a report. A proxy may rewrite it. */
  reportContentType: string;
}

export function defaultSettings(): DirectSettings {
  return {
    rowsPerDay: 40,
    buildMs: 5 * SECOND,
    retryIn: { queued: 1, building: 10 },
    auto: "offline",
    onlineMaxRows: 100_000,
    maxRows: 1_000_000,
    maxObjects: 10_000,
    limits: true,
    foreignReports: 0,
    latencyMs: 0,
    gzip: true,
    cacheReports: false,
    corrupt: undefined,
    tiedRows: "shuffled",
    limitAboveMaxRows: "refuse",
    queueOwner: "token",
    outsideHistory: "refuse",
    futureDates: "refuse",
    incompatibleFieldsCode: 4000,
    blockedCode: 54,
    unknownLoginStatus: 400,
    reportPoints: 0,
    maxReportName: 255,
    vatRate: "historical",
    vatOnlyForRoubles: true,
    retiredModelSuffix: "converted",
    modelsWithoutGoals: "ignore",
    foreignGoal: "dashes",
    fractionalConversions: false,
    criterionHasMinusWords: true,
    urlPathKeepsQuery: true,
    oneDayTitle: "range",
    summaryEndsWithNewline: true,
    summaryTranslated: false,
    unsetGroupParams: "null",
    withdrawnTypes: ["DynamicTextCampaign", "SmartCampaign"],
    withdrawnCode: 8000,
    reportContentType: "text/tab-separated-values; charset=utf-8",
  };
}
