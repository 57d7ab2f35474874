// The fields of reports, as of Direct's reference of May 2026.

/** `cost` is money that is spent, and follows the VAT setting. `income` is money that Yandex derives from revenue. */
export type FieldKind = "date" | "id" | "enum" | "text" | "count" | "decimal" | "cost" | "income";

export const REQUIRED_FIELDS = ["Date", "Cost", "Clicks", "Impressions"] as const;

// biome-ignore format: a table
export const FIELD_KINDS = {
  CampaignId: "id", CampaignName: "text", CampaignType: "enum", CampaignUrlPath: "text",
  AdGroupId: "id", AdGroupName: "text", AdId: "id", AdFormat: "enum",
  Criterion: "text", CriterionId: "id", CriterionType: "enum",
  Criteria: "text", CriteriaId: "id", CriteriaType: "enum",
  MatchType: "enum", TargetingCategory: "enum", RlAdjustmentId: "id",
  AdNetworkType: "enum", ExternalNetworkName: "text", Placement: "text", Slot: "enum",
  Device: "enum", MobilePlatform: "enum", CarrierType: "enum", Age: "enum", Gender: "enum", IncomeGrade: "enum",
  LocationOfPresenceId: "id", LocationOfPresenceName: "text", TargetingLocationId: "id", TargetingLocationName: "text",
  ClientLogin: "text",
  Ctr: "decimal", WeightedCtr: "decimal", WeightedImpressions: "decimal", AvgCpc: "cost", AvgEffectiveBid: "cost",
  AvgClickPosition: "decimal", AvgImpressionPosition: "decimal", AvgTrafficVolume: "decimal",
  Sessions: "count", Bounces: "count", BounceRate: "decimal", AvgPageviews: "decimal",
  // Some attribution models may give a part of a conversion.
  Conversions: "decimal", ConversionRate: "decimal", CostPerConversion: "cost",
  Revenue: "income", Profit: "income", GoalsRoi: "decimal",
  PurchaseRevenue: "income", PurchaseProfit: "income", PurchaseGoalsRoi: "decimal",
  Query: "text",
  Date: "date", Cost: "cost", Clicks: "count", Impressions: "count",
} as const satisfies Record<string, FieldKind>;

export type Field = keyof typeof FIELD_KINDS;
/** Those of a custom report. Only a search query report has `Query`. */
export const FIELDS: Field[] = (Object.keys(FIELD_KINDS) as Field[]).filter((field) => field !== "Query");

// biome-ignore format: a list
export const DEFAULT_FIELDS: Field[] = [
  "CampaignId", "CampaignName", "AdGroupId", "AdGroupName", "AdId", "Criterion", "CriterionId",
];

/** The tables that `extra_tables` can add, with the fields that split their rows. */
export const BREAKDOWNS = {
  search_queries: ["CampaignId", "AdGroupId", "Criterion", "Query", "MatchType"],
  placements: ["CampaignId", "AdNetworkType", "Placement"],
} as const satisfies Record<string, readonly Field[]>;

type ExtraTable = keyof typeof BREAKDOWNS;
export type TableId = "cost" | ExtraTable;
export const EXTRA_TABLES = Object.keys(BREAKDOWNS) as ExtraTable[];

/** With goals, each of these is replaced by one column for each goal and attribution model. */
export const GOAL_FIELDS: readonly Field[] = [
  "Conversions",
  "ConversionRate",
  "CostPerConversion",
  "GoalsRoi",
  "Revenue",
];

/** The older name of each of these fields. One report can't have both kinds. */
export const OLDER_TWINS: Partial<Record<Field, Field>> = {
  Criterion: "Criteria",
  CriterionId: "CriteriaId",
  CriterionType: "CriteriaType",
};

/** Fields that a custom report has, but never beside this required one. */
export const EXCLUDED_BY: Record<string, Field> = {
  ClickType: "Impressions",
  Week: "Date",
  Month: "Date",
  Quarter: "Date",
  Year: "Date",
};

export function isOlderTwin(field: Field): boolean {
  return Object.values(OLDER_TWINS).includes(field);
}

/** Whether a report can be sorted by it. Texts are left out, as Yandex may sort two different texts as equal. */
export function isSortKey(field: Field): boolean {
  return ["date", "id", "enum"].includes(FIELD_KINDS[field]) && field !== "CriterionId" && field !== "CriteriaId";
}
