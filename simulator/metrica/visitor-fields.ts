import { type Field, parallel, scalars } from "./field.ts";
import type { Origin } from "./origin.ts";
import type { Visit } from "./visit.ts";

const isPortrait = ({ device }: Visit): boolean => device.width < device.height;
const density = ({ device }: Visit): number => (device.category === "1" ? 1 : 3);

/** What visits and hits both tell about the visitor. */
export const VISITOR_FIELDS: Field<Visit>[] = [
  ...scalars<Visit>("UInt64", {
    clientID: (visit) => visit.clientId,
    counterUserIDHash: (visit) => BigInt.asUintN(64, BigInt(visit.clientId) * 0x9e3779b97f4a7c15n).toString(),
  }),
  ...scalars<Visit>("UInt32", {
    counterID: (visit) => visit.day.counterId,
    regionCountryID: (visit) => visit.region.countryId,
    regionCityID: (visit) => visit.region.cityId,
  }),
  ...scalars<Visit>("Int16", { clientTimeZone: (visit) => visit.region.zone }),
  ...scalars<Visit>("UInt16", {
    browserMajorVersion: (visit) => 120 + (visit.trait % 20),
    browserMinorVersion: (visit) => (visit.trait % 4 ? visit.trait % 10 : null),
    browserEngineVersion1: (visit) => (visit.device.engine === "Blink" ? 537 : 605),
    browserEngineVersion2: (visit) => (visit.device.engine === "Blink" ? 36 : 1),
    browserEngineVersion3: (visit) => (visit.device.engine === "Blink" ? 0 : 15),
    browserEngineVersion4: () => 0,
    screenWidth: (visit) => visit.device.width,
    screenHeight: (visit) => visit.device.height,
    physicalScreenWidth: (visit) => visit.device.width * density(visit),
    physicalScreenHeight: (visit) => visit.device.height * density(visit),
    windowClientWidth: (visit) => visit.device.width - (visit.trait % 18),
    windowClientHeight: (visit) => visit.device.height - 80 - (visit.trait % 90),
  }),
  ...scalars<Visit>("UInt8", {
    cookieEnabled: (visit) => Number(visit.clientId !== "0"),
    javascriptEnabled: () => 1,
    screenColors: (visit) => (visit.trait % 3 ? 24 : 32),
    screenOrientation: (visit) => (isPortrait(visit) ? 1 : 2),
  }),
  ...scalars<Visit>("String", {
    ipAddress: ({ trait }) => (trait % 9 ? `${trait % 2 ? "192.0.2" : "198.51.100"}.xxx` : "2001:db8::xxx"),
    regionCountry: (visit) => visit.region.country,
    regionCity: (visit) => visit.region.city,
    from: (visit) => (visit.origin.kind === "referral" ? "forum" : ""),
    browserLanguage: (visit) => (visit.region.countryId === 84 ? "en" : "ru"),
    browserCountry: (visit) => (visit.region.countryId === 84 ? "us" : "ru"),
    deviceCategory: (visit) => visit.device.category,
    mobilePhone: (visit) => visit.device.maker,
    mobilePhoneModel: (visit) => visit.device.model,
    operatingSystemRoot: (visit) => visit.device.systemRoot,
    operatingSystem: (visit) => visit.device.system,
    browser: (visit) => visit.device.browser,
    browserEngine: (visit) => visit.device.engine,
    screenFormat: (visit) => visit.device.format,
    screenOrientationName: (visit) => (isPortrait(visit) ? "portrait" : "landscape"),
    networkType: () => "",
  }),
];

export const ORIGIN_FIELDS: Field<Origin>[] = [
  ...scalars<Origin>("UInt64", {
    DirectClickOrder: ({ ad }) => ad?.campaign.id ?? null,
    DirectBannerGroup: ({ ad }) => ad?.group ?? "0",
  }),
  ...scalars<Origin>("UInt8", { hasGCLID: () => 0, hasSBCLID: () => 0 }),
  ...scalars<Origin>("String", {
    TrafficSource: ({ kind }) => kind,
    AdvEngine: ({ ad }) => (ad ? "ya_direct" : "ya_undefined"),
    ReferalSource: ({ referer }) => referer.split("/")[2] ?? "",
    SearchEngineRoot: ({ searchEngine }) => searchEngine ?? "",
    SearchEngine: ({ searchEngine }) => (searchEngine ? `${searchEngine}_search` : ""),
    SocialNetwork: ({ social }) => social ?? "",
    SocialNetworkProfile: ({ social }) => (social ? "velo_shop_club" : ""),
    DirectClickBanner: ({ ad }) => (ad ? `${ad.campaign.kind === "wizard" ? "M-" : ""}${ad.banner}` : "0"),
    DirectClickOrderName: ({ ad }) => ad?.campaign.name ?? "0",
    ClickBannerGroupName: ({ ad }) => (ad ? `Группа ${ad.group.at(-1)}` : ""),
    DirectClickBannerName: ({ ad }) => (ad ? 'Велосипеды 26" и 29" с доставкой' : "0"),
    DirectPhraseOrCond: ({ ad, utm }) => (ad && utm ? utm.term : ""),
    DirectPlatformType: ({ ad }) => (ad ? (ad.onSearch ? "search" : "context") : ""),
    DirectPlatform: ({ ad }) => (ad ? (ad.onSearch ? "Яндекс" : "dzen.ru") : ""),
    DirectConditionType: ({ ad }) => (ad ? "phrase" : ""),
    CurrencyID: ({ ad }) => (ad ? "643" : ""),
    UTMCampaign: ({ utm }) => utm?.campaign ?? "",
    UTMContent: ({ utm }) => utm?.content ?? "",
    UTMMedium: ({ utm }) => utm?.medium ?? "",
    UTMSource: ({ utm }) => utm?.source ?? "",
    UTMTerm: ({ utm }) => utm?.term ?? "",
    openstatAd: ({ kind }) => (kind === "email" ? "header" : ""),
    openstatCampaign: ({ kind }) => (kind === "email" ? "weekly" : ""),
    openstatService: ({ kind }) => (kind === "email" ? "mail" : ""),
    openstatSource: ({ kind }) => (kind === "email" ? "newsletter" : ""),
    GCLID: () => "",
    SBCLID: () => "",
    RecommendationSystem: () => "[]",
    Messenger: ({ messenger }) => messenger ?? "[]",
  }),
];

export const VISIT_PARAMS = { account: { tier: "rider's club" }, test: 'wheel 29"' };
const PARAM_PATHS = [
  ["account", "tier", VISIT_PARAMS.account.tier],
  ["test", VISIT_PARAMS.test],
];

export function paramFields<Row>(hasParams: (row: Row) => boolean): Field<Row>[] {
  const levels = Array.from({ length: 10 }, (_, level) => [level + 1, (path: string[]) => path[level] ?? ""]);
  return parallel(
    "parsedParamsKey",
    (row) => (hasParams(row) ? PARAM_PATHS : []),
    scalars<string[]>("String", Object.fromEntries(levels)),
  );
}
