import { byteText, detached, plainText } from "#shared/rows/byte-text";
import { inLatin } from "#shared/tables/names";
import { NO_VALUE } from "../report/cells.ts";
import type { Field } from "../report/fields.ts";

/** How a macro's value is made from a report's row. */
export interface MacroRule {
  fields: readonly [Field] | readonly [Field, Field];
  /** From the cells of those fields, in byte text. `undefined` leaves the macro as it is written. */
  value(first: string, second: string): string | undefined;
  /** For {param1} and {param2}: `value` gives a keyword's id, and the macro is filled with this parameter of that keyword. */
  keywordParameter?: 0 | 1;
}

const known = (cell: string): string | undefined => (cell === NO_VALUE ? undefined : cell);

function copied(field: Field): MacroRule {
  return { fields: [field], value: known };
}

function translated(field: Field, words: Record<string, string>): MacroRule {
  const values = new Map(Object.entries(words));
  return { fields: [field], value: (cell) => values.get(cell) };
}

/** Direct leaves such a macro empty when the ad was shown for another kind of criterion. Wizard rows name no kind. */
function ofCriterion(field: Field, types: readonly string[], tidy: (cell: string) => string = String): MacroRule {
  return {
    fields: [field, "CriterionType"],
    value(cell, type) {
      if (type === NO_VALUE) return undefined;
      return types.includes(type) ? known(tidy(cell)) : "";
    },
  };
}

function withoutMinusWords(keyword: string): string {
  const end = keyword.indexOf(" -");
  return end < 0 ? keyword : keyword.slice(0, end);
}

let lastName = { cell: "", latin: "" };

/** Yandex does not publish its transliteration, so this is ours. A campaign's rows come together, so the last is kept. */
function latinName(cell: string): string | undefined {
  if (cell !== lastName.cell) lastName = { cell: detached(cell), latin: byteText(inLatin(plainText(cell))) };
  return known(lastName.latin);
}

const PHRASES = ["KEYWORD", "AUTOTARGETING"];
// AUDIENCE_TARGET, DYNAMIC_TEXT_AD_TARGET and SMART_BANNER_FILTER are values of the older field, CriteriaType.
const AUDIENCES = ["RETARGETING", "INTERESTS_AND_DEMOGRAPHICS", "MOBILE_APP_CATEGORY", "AUDIENCE_TARGET"];
const FILTERS = ["WEBPAGE_FILTER", "FEED_FILTER", "OFFER_RETARGETING", "DYNAMIC_TEXT_AD_TARGET", "SMART_BANNER_FILTER"];

const RULES: Record<string, MacroRule> = {
  campaign_id: copied("CampaignId"),
  campaign_name: copied("CampaignName"),
  campaign_name_lat: { fields: ["CampaignName"], value: latinName },
  campaign_type: translated("CampaignType", {
    UNIFIED_CAMPAIGN: "type1",
    TEXT_CAMPAIGN: "type1",
    MOBILE_APP_CAMPAIGN: "type2",
    DYNAMIC_TEXT_CAMPAIGN: "type3",
    SMART_CAMPAIGN: "type4",
    MCBANNER_CAMPAIGN: "type6",
  }),
  gbid: copied("AdGroupId"),
  ad_id: copied("AdId"),
  banner_id: copied("AdId"),
  keyword: ofCriterion("Criterion", PHRASES, withoutMinusWords),
  "#": {
    fields: ["Criterion", "CriterionType"],
    value: (cell, type) => (type === "KEYWORD" ? known(withoutMinusWords(cell)) : undefined),
  },
  phrase_id: ofCriterion("CriterionId", PHRASES),
  // On a keyword's row, real clicks carry the keyword's id here too.
  retargeting_id: ofCriterion("CriterionId", [...PHRASES, ...AUDIENCES]),
  adtarget_id: ofCriterion("CriterionId", FILTERS),
  adtarget_name: ofCriterion("Criterion", FILTERS),
  param1: { ...ofCriterion("CriterionId", PHRASES), keywordParameter: 0 },
  param2: { ...ofCriterion("CriterionId", PHRASES), keywordParameter: 1 },
  device_type: translated("Device", { DESKTOP: "desktop", MOBILE: "mobile", TABLET: "tablet" }),
  source_type: translated("AdNetworkType", { SEARCH: "search", AD_NETWORK: "context" }),
  source: {
    fields: ["Placement", "AdNetworkType"],
    // Reports call Yandex's own search "Яндекс", and name partner sites by their domains.
    value: (placement, network) =>
      network === "SEARCH" && /^(?:[^.]*|(?:yandex|ya)\.[a-z.]+)$/i.test(placement) ? "none" : known(placement),
  },
  position_type: {
    fields: ["Slot", "AdNetworkType"],
    value(slot, network) {
      if (network === "AD_NETWORK") return "none";
      if (slot === "PREMIUMBLOCK" || slot === "ALONE") return "premium";
      return slot === "OTHER" ? "other" : undefined;
    },
  },
  region_id: copied("LocationOfPresenceId"),
  region_name: copied("LocationOfPresenceName"),
  coef_goal_context_id: { fields: ["RlAdjustmentId"], value: (cell) => known(cell) ?? "" },
};

export const MACRO_RULES: ReadonlyMap<string, MacroRule> = new Map(Object.entries(RULES));
