import { type Ad, AUTOTARGETING, type Client, type Group, type Keyword, keywordAt } from "./account.ts";
import { mondayOf } from "./calendar.ts";
import { type Fact, hash, saltOf } from "./facts.ts";
import type { DirectSettings } from "./settings.ts";

export const NO_VALUE = "--";

export interface View {
  client: Client;
  version: string;
  settings: DirectSettings;
}

export type Dimension = (fact: Fact, view: View) => string;

function adOf({ block, line }: Fact): { group: Group; ad: Ad } | undefined {
  return block.ads[line % (block.ads.length || 1)];
}

function keywordOf(fact: Fact): Keyword | undefined {
  const found = adOf(fact);
  return found && keywordAt(found.group, Math.floor(fact.line / fact.block.ads.length));
}

const criterion: Dimension = (fact, { settings }) => {
  const text = keywordOf(fact)?.text ?? AUTOTARGETING;
  return settings.criterionHasMinusWords ? text : text.replace(/ -.*/, "");
};
const criterionId: Dimension = (fact) => keywordOf(fact)?.id ?? NO_VALUE;
const criterionType: Dimension = (fact, view) =>
  criterion(fact, view) === AUTOTARGETING ? "AUTOTARGETING" : "KEYWORD";

// biome-ignore format: a list
const QUERY_ENDINGS = [
  "цена", "недорого", "отзывы", "своими руками", '"с доставкой"', "бесплатно", "б\\у", "в рассрочку", "фото 😀",
  "в москве", "ремонт", '26"', "вакансии", "акция\\",
];

/** Each line has a query of its own. Campaign Wizard's row stands for the rare queries, which Direct folds into one. */
const query: Dimension = (fact) => {
  const keyword = adOf(fact)?.group.keywords[0];
  if (!keyword) return NO_VALUE;
  const ending = QUERY_ENDINGS[fact.line] ?? `${QUERY_ENDINGS[fact.line % QUERY_ENDINGS.length]} ${fact.line}`;
  return `${keyword.text.replace(/ -.*/, "")} ${ending}`;
};

/** Fields that the day, the ad and the criterion fix. */
const OF_LINE: Record<string, Dimension> = {
  Date: ({ block }) => block.day,
  Week: ({ block }) => mondayOf(block.day),
  Month: ({ block }) => `${block.day.slice(0, 8)}01`,
  Quarter: ({ block }) =>
    `${block.day.slice(0, 5)}${["01", "04", "07", "10"][Math.floor((Number(block.day.slice(5, 7)) - 1) / 3)]}-01`,
  Year: ({ block }) => `${block.day.slice(0, 5)}01-01`,
  ClientLogin: (_, { client }) => client.login,
  CampaignId: ({ block }) => block.campaign.id,
  CampaignName: ({ block }) => block.campaign.name,
  CampaignType: ({ block }, { version }) =>
    block.campaign.kind === "unified" && version === "v501" ? "UNIFIED_CAMPAIGN" : "TEXT_CAMPAIGN",
  CampaignUrlPath: ({ block }, { settings }) =>
    settings.urlPathKeepsQuery ? block.campaign.href : block.campaign.href.replace(/\?.*/, ""),
  AdGroupId: (fact) => adOf(fact)?.group.id ?? NO_VALUE,
  AdGroupName: (fact) => adOf(fact)?.group.name ?? NO_VALUE,
  AdId: (fact) => adOf(fact)?.ad.id ?? NO_VALUE,
  Criterion: criterion,
  CriterionId: criterionId,
  CriterionType: criterionType,
  Criteria: criterion,
  CriteriaId: criterionId,
  CriteriaType: criterionType,
  Query: query,
  MatchedKeyword: criterion,
};

/** Segments of one family move together, as a region's id and name do. */
function segment(family: string, ...values: string[]): Dimension {
  const salt = saltOf(family);
  return ({ block, line, half = 0 }) => values[(hash(block.salt ^ salt, line) + half) % values.length] as string;
}

const REGION_IDS = ["213", "2", "54", "65"];
const REGION_NAMES = ["Москва", "Санкт-Петербург", "Екатеринбург", "Новосибирск"];

/** Fields that split a line in two. */
export const SEGMENTS: Record<string, Dimension> = {
  AdFormat: segment("format", "TEXT", "IMAGE", "VIDEO", "ADAPTIVE_IMAGE"),
  AdNetworkType: segment("network", "SEARCH", "AD_NETWORK", "SEARCH", "AD_NETWORK"),
  Placement: segment(
    "network",
    "Яндекс",
    "dzen.ru",
    "dzen.ru",
    "com.example.game",
    "Яндекс",
    "news.example",
    "Яндекс",
    "com.example.torch",
  ),
  ExternalNetworkName: segment("network", NO_VALUE, "Яндекс", NO_VALUE, "Smaato"),
  Slot: segment("network", "PREMIUMBLOCK", "OTHER", "ALONE", "OTHER"),
  Age: segment("age", "AGE_0_17", "AGE_18_24", "AGE_25_34", "AGE_35_44", "AGE_45_54", "AGE_55", "UNKNOWN"),
  CarrierType: segment("carrier", "CELLULAR", "STATIONARY", "UNKNOWN"),
  ClickType: segment("click", "TITLE", "SITELINK1", "BUTTON", "UNKNOWN"),
  Device: segment("device", "DESKTOP", "MOBILE", "TABLET"),
  MobilePlatform: segment("device", "OTHER", "ANDROID", "IOS"),
  Gender: segment("gender", "GENDER_MALE", "GENDER_FEMALE", "UNKNOWN"),
  IncomeGrade: segment("income", "VERY_HIGH", "HIGH", "ABOVE_AVERAGE", "OTHER"),
  LocationOfPresenceId: segment("presence", ...REGION_IDS),
  LocationOfPresenceName: segment("presence", ...REGION_NAMES),
  TargetingLocationId: segment("targeting", ...REGION_IDS),
  TargetingLocationName: segment("targeting", ...REGION_NAMES),
  MatchType: segment("match", "KEYWORD", "SYNONYM", "RELATED_KEYWORD", "NONE"),
  RlAdjustmentId: segment("adjustment", NO_VALUE, "31400159"),
  TargetingCategory: segment("category", "EXACT", "ALTERNATIVE", "COMPETITOR", "BROADER", "ACCESSORY"),
};

export const DIMENSIONS: Record<string, Dimension> = { ...OF_LINE, ...SEGMENTS };

/** Fields that can be filtered by but are never columns. */
export const FILTER_ONLY: Record<string, Dimension> = {
  Keyword: criterion,
  AudienceTargetId: () => NO_VALUE,
  DynamicTextAdTargetId: () => NO_VALUE,
  SmartAdTargetId: () => NO_VALUE,
  PurchaseGoals: () => NO_VALUE,
};
