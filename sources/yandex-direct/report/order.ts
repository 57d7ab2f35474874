import type { DayRange } from "#shared/days/ranges";
import type { Config } from "../config.ts";
import type { Vat } from "../money/vat.ts";
import { attributionModels } from "./columns.ts";
import { FIELDS, type Field, GOAL_FIELDS, isOlderTwin, isSortKey, OLDER_TWINS, REQUIRED_FIELDS } from "./fields.ts";
import { PAGE_ROWS } from "./pages.ts";

/** A row's tags are looked up by these. They are ordered first, so that only the start of each line has to be read. */
export const ORIGIN_FIELDS: Field[] = ["Date", "CampaignId", "AdGroupId", "AdId"];

/** The fields to order for the cost table: those that are stored, and those that only the tags need. */
export function reportFields(chosen: readonly Field[], forMacros: readonly Field[]): Field[] {
  const fields: Field[] = ["CampaignUrlPath", ...REQUIRED_FIELDS, ...chosen, ...forMacros];
  // Nearly every link has {keyword}, which needs the type, and beside a criterion the type adds no rows.
  if (fields.some((field) => field in OLDER_TWINS || isOlderTwin(field))) fields.push("CriterionType");
  const older = chosen.some(isOlderTwin);
  const asked = fields.map((field) => (older && OLDER_TWINS[field]) || field);
  return [...new Set([...ORIGIN_FIELDS, ...FIELDS.filter((field) => asked.includes(field))])];
}

export interface ReportOrder {
  /** All but the report's name. */
  params: object;
  language: "en" | "ru";
  /** Direct builds it only in its queue. */
  offline: boolean;
}

/** Direct translates these, and links carry them in Russian. Reports without them are ordered in English, as documented. */
const TRANSLATED_FIELDS: Field[] = [
  "LocationOfPresenceName",
  "TargetingLocationName",
  "Placement",
  "ExternalNetworkName",
];

export function reportOrder(
  config: Config,
  vat: Vat,
  [from, to]: DayRange,
  fields: readonly Field[],
  offset = 0,
): ReportOrder {
  const byGoal = config.goals?.length && fields.some((field) => GOAL_FIELDS.includes(field));
  const byQuery = fields.includes("Query");
  const type = fields.includes("CampaignId") ? "CUSTOM_REPORT" : "ACCOUNT_PERFORMANCE_REPORT";
  const params = {
    SelectionCriteria: { DateFrom: from, DateTo: to },
    ...(byGoal && { Goals: config.goals, AttributionModels: attributionModels(config) }),
    FieldNames: fields,
    OrderBy: fields.filter(isSortKey).map((Field) => ({ Field })),
    Page: { Limit: PAGE_ROWS, Offset: offset },
    ReportType: byQuery ? "SEARCH_QUERY_PERFORMANCE_REPORT" : type,
    DateRangeType: "CUSTOM_DATE",
    Format: "TSV",
    IncludeVAT: vat.included ? "YES" : "NO",
  };
  return {
    params,
    offline: byQuery,
    language: fields.some((field) => TRANSLATED_FIELDS.includes(field)) ? "ru" : "en",
  };
}
