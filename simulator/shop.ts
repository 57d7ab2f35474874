import { seeded } from "./random.ts";

/** One invented bicycle shop, which all simulated APIs describe, so that Direct's cost joins to Metrica's visits. */
export const SHOP = {
  name: "Velo Shop",
  token: "y0_simulated-token",
  login: "velo-shop",
  counterId: 44147844,
  site: "https://velo-shop.example",
  pages: ["/", "/catalog/", "/catalog/gornye/", "/catalog/detskie/", "/sale?season=winter", "/delivery", "/cart"],
} as const;

export interface ShopCampaign {
  id: string;
  name: string;
  kind: "unified" | "text" | "wizard";
  /** The `utm_campaign` of its links, as Metrica shows it. Source and medium are `yandex` and `cpc`. */
  tag: string;
  /** Its part of the shop's ad clicks. */
  share: number;
  /** In roubles, without VAT. */
  clickPrice: number;
  /** The part of its visits that end in an order. */
  orderRate: number;
}

export const CAMPAIGNS: readonly ShopCampaign[] = [
  { id: "700010001", name: "Бренд, поиск", kind: "unified", tag: "бренд", share: 0.2, clickPrice: 38, orderRate: 0.03 },
  {
    id: "700010002",
    name: "Горные велосипеды",
    kind: "unified",
    tag: "горные",
    share: 0.35,
    clickPrice: 96,
    orderRate: 0.018,
  },
  {
    id: "700010003",
    name: "Детские велосипеды",
    kind: "text",
    tag: "kids",
    share: 0.2,
    clickPrice: 74,
    orderRate: 0.014,
  },
  {
    id: "700010004",
    name: "Мастер кампаний",
    kind: "wizard",
    tag: "master",
    share: 0.25,
    clickPrice: 88,
    orderRate: 0.004,
  },
];

/** The clicks that Direct bills for a campaign on a day. Most of them become visits in Metrica. */
export function campaignClicks(seed: number, campaign: ShopCampaign, day: string): number {
  return Math.round(600 * campaign.share * (0.75 + seeded(seed, "clicks", campaign.id, day).next() / 2));
}
