import { CAMPAIGNS, SHOP, type ShopCampaign } from "../shop.ts";

export interface Keyword {
  id: string;
  text: string;
  userParam1: string | null;
  userParam2: string | null;
}

export interface Ad {
  id: string;
  /** Such as `TEXT_AD`, `RESPONSIVE_AD`, `IMAGE_AD`, or `SHOPPING_AD`, which has no link. */
  type: string;
  href: string | null;
  /** It still has rows in reports, but `ads.get` no longer knows it. */
  deleted?: boolean;
}

export interface Group {
  id: string;
  name: string;
  trackingParams: string | null;
  ads: Ad[];
  keywords: Keyword[];
  deleted?: boolean;
}

export interface Campaign extends ShopCampaign {
  /** The site in its settings. A Wizard campaign, which has no groups, carries its tags here. */
  href: string;
  trackingParams: string | null;
  groups: Group[];
  /** Its keywords are no longer returned. */
  archived?: boolean;
  /** The token has lost its rights to it, so it is in no report and no answer, and no error says so. */
  hidden?: boolean;
}

export interface ClientOptions {
  login: string;
  name?: string;
  currency?: string;
  archived?: boolean;
  blocked?: boolean;
  /** Makes it an advertiser with this token of its own, outside the agency. */
  token?: string;
  /** Its own campaigns, under the ids given. Default: copies of the shop's. */
  campaigns?: readonly ShopCampaign[];
  /** The keywords of each group. Search queries are made from the first. */
  phrases?: readonly string[];
  /** The Metrica counter of its campaigns. Default: the shop's number plus the client's place in the list. */
  counterId?: number;
  /** How many ads it has; 12 at least. */
  ads?: number;
}

export interface Client {
  id: number;
  login: string;
  name: string;
  currency: string;
  archived: boolean;
  blocked: boolean;
  counterId: number;
  /** The login of its agency. */
  agency: string | undefined;
  /** The Metrica goals that it may ask for; `undefined` stands for any. */
  goals: string[] | undefined;
  campaigns: Campaign[];
}

export const AGENCY_LOGIN = "velo-agency";
export const AUTOTARGETING = "---autotargeting";

const GROUP_NAMES = ['Москва, "горячие" запросы', "Регионы \\ остальные"];
const PHRASES = ["купить велосипед -бу -авито", AUTOTARGETING, '"велосипед +для города"', "!горный велосипед 29"];

/** By default a client is a copy of the shop under ids of its own. Number 0 has the shop's campaign ids. */
export function makeClient(number: number, options: ClientOptions): Client {
  const copies = CAMPAIGNS.map((campaign) => ({ ...campaign, id: String(Number(campaign.id) + number * 100) }));
  const campaigns = (options.campaigns ?? copies).map((campaign) => makeCampaign(campaign, options.phrases ?? PHRASES));
  const groups = campaigns.flatMap((campaign) => campaign.groups.map((group) => ({ campaign, group })));
  const count = Math.max(options.ads ?? 0, 2 * groups.length);
  for (const [position, { campaign, group }] of groups.entries()) {
    for (let index = position; index < count; index += groups.length) {
      // Odd and above 2^53, so that an id which passed through a float finds nothing.
      const id = String(1842497672419288605n + BigInt(number) * 10n ** 10n + BigInt(index) * 2n);
      group.ads.push(makeAd(id, index, campaign));
    }
  }
  return {
    id: 116644 + number,
    login: options.login,
    name: options.name ?? (number === 0 ? SHOP.name : options.login),
    currency: options.currency ?? "RUB",
    archived: options.archived ?? false,
    blocked: options.blocked ?? false,
    counterId: options.counterId ?? SHOP.counterId + number,
    agency: options.token === undefined ? AGENCY_LOGIN : undefined,
    goals: undefined,
    campaigns,
  };
}

function tags(campaign: ShopCampaign): string {
  return `utm_source=yandex&utm_medium=cpc&utm_campaign=${encodeURIComponent(campaign.tag)}`;
}

function makeCampaign(campaign: ShopCampaign, phrases: readonly string[]): Campaign {
  if (campaign.kind === "wizard") {
    return { ...campaign, href: `${SHOP.site}/?${tags(campaign)}`, trackingParams: null, groups: [] };
  }
  const unified = campaign.kind === "unified";
  const groups = GROUP_NAMES.map((name, index): Group => {
    const id = `5${campaign.id}${index}`;
    return {
      id,
      name,
      trackingParams: unified && index === 1 ? `${tags(campaign)}&utm_content={gbid}.{ad_id}&utm_term={keyword}` : null,
      ads: [],
      keywords: phrases.map((text, position) => ({
        id: `${id}${position}`,
        text,
        userParam1: position === 0 ? "хит продаж" : null,
        userParam2: position === 0 ? "a&b" : null,
      })),
    };
  });
  const trackingParams = unified
    ? `${tags(campaign)}&utm_content={ad_id}&utm_term={keyword}&utm_id={campaign_id}`
    : null;
  return { ...campaign, href: `${SHOP.site}/`, trackingParams, groups };
}

function makeAd(id: string, index: number, campaign: Campaign): Ad {
  const page = `${SHOP.site}/catalog/`;
  if (campaign.kind === "text") {
    const content = index === 4 ? "{param1}" : "{ad_id}";
    return { id, type: "TEXT_AD", href: `${page}?${tags(campaign)}&utm_content=${content}&utm_term={keyword}#prices` };
  }
  if (index === 6) return { id, type: "TEXT_AD", href: page, deleted: true };
  if (index === 7) return { id, type: "TEXT_AD", href: null };
  if (index === 8) return { id, type: "SHOPPING_AD", href: null };
  // The parameters of the campaign or the group win over this source.
  return { id, type: index % 3 === 0 ? "TEXT_AD" : "RESPONSIVE_AD", href: `${page}?utm_source=ya&from=ad` };
}

/** Gives `utm_campaign` another value in all links and URL parameters of a campaign. */
export function retag(campaign: Campaign, tag: string): void {
  const changed = (text: string): string => text.replace(/(?<=utm_campaign=)[^&#]*/, encodeURIComponent(tag));
  campaign.href = changed(campaign.href);
  for (const owner of [campaign, ...campaign.groups]) owner.trackingParams &&= changed(owner.trackingParams);
  for (const ad of campaign.groups.flatMap(({ ads }) => ads)) ad.href &&= changed(ad.href);
}

const SPARE_DIGITS = 7;

/** A day with more rows than a group has keywords for goes on with made-up ones, which can be looked up too. */
export function keywordAt(group: Group, index: number): Keyword {
  return (
    group.keywords[index] ?? {
      id: group.id + String(index).padStart(SPARE_DIGITS, "0"),
      text: `велосипед модель ${index}`,
      userParam1: null,
      userParam2: null,
    }
  );
}

export function spareKeyword(id: string, groups: Map<string, Group>): { group: Group; keyword: Keyword } | undefined {
  const group = groups.get(id.slice(0, -SPARE_DIGITS));
  const index = Number(id.slice(-SPARE_DIGITS));
  return group && index >= group.keywords.length ? { group, keyword: keywordAt(group, index) } : undefined;
}
