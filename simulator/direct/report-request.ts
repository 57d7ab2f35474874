import { z } from "zod";
import { addDays } from "../calendar.ts";
import { historyStart } from "./calendar.ts";
import { DIMENSIONS, FILTER_ONLY, type View } from "./dimensions.ts";
import { Refusal, validated } from "./errors.ts";
import { METRICS } from "./metrics.ts";

const words = (text: string): string[] => text.split(" ");

const PERIODS = words("Date Week Month Quarter Year");
const CRITERION = words("Criterion CriterionId CriterionType");
const CRITERIA = words("Criteria CriteriaId CriteriaType");
const TARGET_FILTERS = words("AudienceTargetId DynamicTextAdTargetId Keyword SmartAdTargetId");
const FROM_IMPRESSIONS = words(
  "Impressions Ctr AvgImpressionPosition WeightedImpressions WeightedCtr AvgTrafficVolume",
);
const NOT_SORTABLE = words("Criterion CriterionId Criteria CriteriaId");
const NOT_FILTERABLE = [
  ...PERIODS,
  ...NOT_SORTABLE,
  ...words("AdGroupName Bounces CampaignName CampaignUrlPath LocationOfPresenceName Sessions TargetingLocationName"),
];
const OF_OTHER_REPORTS = [
  ...words("AvgCpm AvgImpressionFrequency AvgVideoCompleteCost CPV ImpressionReach"),
  ...words("Complete FirstQuartile Midpoint ThirdQuartile Views").flatMap((name) => [
    `Video${name}`,
    `Video${name}Rate`,
  ]),
];
const QUERY_FIELDS = words("Query MatchedKeyword");
const QUERY_HISTORY_DAYS = 180;
const BELOW_AD = [...NOT_SORTABLE, ...TARGET_FILTERS, "RlAdjustmentId"];
const BELOW_CAMPAIGN = [...BELOW_AD, ...words("AdId AdGroupId AdGroupName")];

/** Reach reports are not simulated. */
const REPORT_TYPES = {
  CUSTOM_REPORT: { groupedBy: [], lacks: [] },
  ACCOUNT_PERFORMANCE_REPORT: {
    groupedBy: [],
    lacks: [...BELOW_CAMPAIGN, ...words("CampaignId CampaignName CampaignUrlPath")],
  },
  CAMPAIGN_PERFORMANCE_REPORT: { groupedBy: ["CampaignId"], lacks: BELOW_CAMPAIGN },
  ADGROUP_PERFORMANCE_REPORT: { groupedBy: ["AdGroupId"], lacks: [...BELOW_AD, "AdId"] },
  AD_PERFORMANCE_REPORT: { groupedBy: ["AdId"], lacks: BELOW_AD },
  CRITERIA_PERFORMANCE_REPORT: { groupedBy: ["AdGroupId", "CriteriaId"], lacks: ["AdId", "AdFormat"] },
  SEARCH_QUERY_PERFORMANCE_REPORT: {
    groupedBy: ["AdGroupId", "Query"],
    lacks: [
      ...words(
        "AdFormat AdNetworkType Age CarrierType ClickType Device ExternalNetworkName Gender MobilePlatform Slot",
      ),
      ...words(
        "LocationOfPresenceId LocationOfPresenceName TargetingLocationId TargetingLocationName RlAdjustmentId Sessions",
      ),
    ],
  },
} satisfies Record<string, { groupedBy: string[]; lacks: string[] }>;

const HIDDEN_GROUPING: Record<string, string> = {
  Placement: "AdNetworkType",
  Criterion: "CriterionId",
  Criteria: "CriteriaId",
};

const field = z.enum([...Object.keys({ ...DIMENSIONS, ...METRICS, ...FILTER_ONLY }), ...OF_OTHER_REPORTS], {
  error: (issue) => `${String(issue.input)} is not a field`,
});
const filter = z.strictObject({
  Field: field,
  Operator: z.enum([
    ...words("EQUALS NOT_EQUALS IN NOT_IN LESS_THAN GREATER_THAN STARTS_WITH_IGNORE_CASE STARTS_WITH_ANY_IGNORE_CASE"),
    ...words("DOES_NOT_START_WITH_IGNORE_CASE DOES_NOT_START_WITH_ALL_IGNORE_CASE"),
  ]),
  Values: z.array(z.string()).min(1).max(10_000),
});
const params = z.strictObject({
  SelectionCriteria: z.strictObject({
    DateFrom: z.iso.date().optional(),
    DateTo: z.iso.date().optional(),
    Filter: z.array(filter).optional(),
  }),
  Goals: z.array(z.string().regex(/^\d+$/)).min(1).max(10).optional(),
  AttributionModels: z
    .array(z.enum(words("LC FCCD LSCCD AUTO FC LSC LYDC LYDCCD")))
    .min(1)
    .optional(),
  FieldNames: z.array(field).min(1),
  Page: z.strictObject({ Limit: z.int(), Offset: z.int().optional() }).optional(),
  OrderBy: z
    .array(z.strictObject({ Field: field, SortOrder: z.enum(["ASCENDING", "DESCENDING"]).optional() }))
    .optional(),
  ReportName: z.string().min(1),
  ReportType: z.keyof(z.object(REPORT_TYPES)),
  DateRangeType: z.string().regex(/^(CUSTOM_DATE|TODAY|YESTERDAY|LAST_(3|5|7|14|30|90|365)_DAYS)$/),
  Format: z.literal("TSV"),
  IncludeVAT: z.enum(["YES", "NO"]),
  IncludeDiscount: z.enum(["YES", "NO"]).optional(),
});
const request = z.strictObject({ params });

export type Filter = z.infer<typeof filter>;
export type ReportParams = z.infer<typeof params>;

export interface ReportRequest {
  params: ReportParams;
  from: string;
  to: string;
  /** The fields that tell rows apart, printed or not. */
  groupedBy: string[];
  offset: number;
  limit: number;
}

export function readReportRequest(body: unknown, view: View, today: string): ReportRequest {
  const { params } = validated(request, body);
  const { settings } = view;
  if (params.ReportName.length > settings.maxReportName) throw new Refusal(4000, "ReportName is too long");
  checkFields(params);
  checkCompatibility(params, settings.incompatibleFieldsCode);
  checkGoals(params, view);

  const { from, to } = period(params, today);
  if (from > to) throw new Refusal(4001, "DateFrom is later than DateTo");
  if (from < historyStart(today) && settings.outsideHistory === "refuse") {
    throw new Refusal(4001, `Statistics are available from ${historyStart(today)}`);
  }
  // Whether the 180th day itself is served is unknown.
  if (isQueryReport(params) && from <= addDays(today, -QUERY_HISTORY_DAYS)) {
    throw new Refusal(4001, `Search queries are available for the last ${QUERY_HISTORY_DAYS} days`);
  }
  if (to > today && settings.futureDates === "refuse") throw new Refusal(4001, "DateTo is in the future");

  const { Limit = settings.maxRows, Offset = 0 } = params.Page ?? {};
  if (Limit < 1 || Offset < 0 || (Limit > settings.maxRows && settings.limitAboveMaxRows === "refuse")) {
    throw new Refusal(4002, `Limit must be from 1 to ${settings.maxRows}, and Offset not negative`);
  }
  const limit = settings.limitAboveMaxRows === "clamp" ? Math.min(Limit, settings.maxRows) : Limit;

  const printed = params.FieldNames.filter((name) => name in DIMENSIONS);
  const hidden = printed.flatMap((name) => HIDDEN_GROUPING[name] ?? []);
  const groupedBy = [...new Set([...printed, ...hidden, ...REPORT_TYPES[params.ReportType].groupedBy])];
  return { params, from, to, groupedBy, offset: Offset, limit };
}

export function isQueryReport({ ReportType }: ReportParams): boolean {
  return ReportType === "SEARCH_QUERY_PERFORMANCE_REPORT";
}

function period({ DateRangeType, SelectionCriteria }: ReportParams, today: string): { from: string; to: string } {
  const { DateFrom, DateTo } = SelectionCriteria;
  if (DateRangeType === "CUSTOM_DATE") {
    if (!DateFrom || !DateTo) throw new Refusal(4001, "CUSTOM_DATE needs DateFrom and DateTo");
    return { from: DateFrom, to: DateTo };
  }
  if (DateFrom || DateTo) throw new Refusal(4001, "DateFrom and DateTo go only with CUSTOM_DATE");
  if (DateRangeType === "TODAY") return { from: today, to: today };
  return { from: addDays(today, -Number(DateRangeType.split("_")[1] ?? 1)), to: addDays(today, -1) };
}

function filteredFields(params: ReportParams): string[] {
  return params.SelectionCriteria.Filter?.map(({ Field }) => Field) ?? [];
}

function checkFields(params: ReportParams): void {
  const columns = params.FieldNames;
  const filtered = filteredFields(params);
  const sorted = params.OrderBy?.map(({ Field }) => Field) ?? [];
  const lacking = [
    ...OF_OTHER_REPORTS,
    ...(isQueryReport(params) ? [] : QUERY_FIELDS),
    ...REPORT_TYPES[params.ReportType].lacks,
  ];
  const rules: [names: string[], breaks: (name: string, index: number) => boolean, why: string][] = [
    [[...columns, ...filtered], (name) => lacking.includes(name), `is not allowed in ${params.ReportType}`],
    [columns, (name) => name in FILTER_ONLY, "can only be used in Filter"],
    [columns, (name, index) => columns.indexOf(name) < index, "is repeated in FieldNames"],
    [filtered, (name) => NOT_FILTERABLE.includes(name), "cannot be used in Filter"],
    [filtered, (name, index) => filtered.indexOf(name) < index, "is repeated in Filter"],
    [sorted, (name) => NOT_SORTABLE.includes(name), "cannot be used in OrderBy"],
    [sorted, (name) => !columns.includes(name), "is in OrderBy but not in FieldNames"],
  ];
  for (const [names, breaks, why] of rules) {
    const name = names.find(breaks);
    if (name) throw new Refusal(4000, `The field ${name} ${why}`);
  }
}

function checkCompatibility(params: ReportParams, code: number): void {
  const filtered = filteredFields(params);
  const used = [...params.FieldNames, ...filtered];
  const among = (names: string[]): string[] => names.filter((name) => used.includes(name));
  const clashes = [
    among(PERIODS),
    [among(["ClickType"])[0], among(FROM_IMPRESSIONS)[0]],
    [among(CRITERION)[0], among(CRITERIA)[0]],
    [...TARGET_FILTERS, "CriterionType", "CriteriaType"].filter((name) => filtered.includes(name)),
  ];
  for (const [first, second] of clashes) {
    if (first && second) throw new Refusal(code, `The fields ${first} and ${second} are incompatible`);
  }
}

function checkGoals({ Goals, AttributionModels }: ReportParams, { client, settings }: View): void {
  if (AttributionModels && !Goals && settings.modelsWithoutGoals === "refuse") {
    throw new Refusal(4000, "AttributionModels needs Goals");
  }
  const foreign = Goals?.find((goal) => client.goals?.includes(goal) === false);
  if (foreign && settings.foreignGoal === "refuse") throw new Refusal(4000, `The goal ${foreign} is not available`);
}
