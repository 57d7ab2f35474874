import type { Random } from "../random.ts";
import type { ShopCampaign } from "../shop.ts";

/** Where a visit came from, as an attribution model sees it. */
export interface Origin {
  kind: string;
  referer: string;
  orderRate: number;
  searchEngine?: string;
  social?: string;
  messenger?: string;
  utm?: { source: string; medium: string; campaign: string; content: string; term: string };
  ad?: { campaign: ShopCampaign; group: string; banner: string; onSearch: boolean };
}

export const ORGANIC: Origin = {
  kind: "organic",
  referer: "https://yandex.ru/search/?lr=213&clid=2270455&search_source=yaru_desktop_common&text=велосипеды",
  orderRate: 0.011,
  searchEngine: "yandex",
};
const GOOGLE: Origin = { ...ORGANIC, referer: "https://www.google.com/", searchEngine: "google" };
const DIRECT: Origin = { kind: "direct", referer: "", orderRate: 0.016 };

const UNPAID: Origin[] = [
  ...Array<Origin>(7).fill(ORGANIC),
  ...Array<Origin>(3).fill(GOOGLE),
  ...Array<Origin>(4).fill(DIRECT),
  { kind: "referral", referer: "https://velo-forum.example/topic/Какой велосипед выбрать?page=2", orderRate: 0.008 },
  { kind: "social", referer: "https://vk.com/", orderRate: 0.004, social: "vkontakte" },
  { kind: "messenger", referer: "", orderRate: 0.006, messenger: "[,,,telegram]" },
  {
    kind: "email",
    referer: "",
    orderRate: 0.02,
    utm: { source: "newsletter", medium: "email", campaign: "weekly", content: "", term: "" },
  },
];

export function unpaidOrigin(random: Random): Origin {
  return random.pick(UNPAID);
}

export function adOrigin(random: Random, campaign: ShopCampaign, term: string): Origin {
  const group = random.int(1, 3);
  const banner = `17${campaign.id.slice(2)}${group}${random.int(1, 2)}`;
  const onSearch = random.chance(0.7);
  return {
    kind: "ad",
    referer: onSearch ? "https://yandex.ru/" : "https://dzen.ru/",
    orderRate: campaign.orderRate,
    utm: { source: "yandex", medium: "cpc", campaign: campaign.tag, content: banner, term },
    // The groups are those of Direct's simulator. The Campaign Wizard has none.
    ad: { campaign, group: campaign.kind === "wizard" ? "0" : `5${campaign.id}${group % 2}`, banner, onSearch },
  };
}

export function landingUrl(url: string, { utm, ad }: Origin, clickId: string): string {
  if (!utm) return url;
  const tagged = `${url}${url.includes("?") ? "&" : "?"}utm_source=${utm.source}&utm_medium=${utm.medium}&utm_campaign=${utm.campaign}`;
  return ad ? `${tagged}&utm_content=${utm.content}&utm_term=${encodeURIComponent(utm.term)}&yclid=${clickId}` : tagged;
}
