import { seeded } from "../random.ts";
import { campaignClicks } from "../shop.ts";
import type { Ad, Campaign, Client, Group } from "./account.ts";

/**
 * One campaign's day. A line is one ad with one criterion, and its figures follow from its number, so no line is stored.
 * Each line has two halves, which differ in every further segment.
 */
export interface Block {
  day: string;
  campaign: Campaign;
  ads: { group: Group; ad: Ad }[];
  lines: number;
  clicks: number;
  /** In hundredths of the account's currency. */
  clickPrice: number;
  salt: number;
}

export interface Fact {
  block: Block;
  line: number;
  /** `undefined` is the whole line. */
  half: number | undefined;
}

/** Money is in whole hundredths, without VAT. */
export interface Figures {
  impressions: number;
  clicks: number;
  cost: number;
  bounces: number;
  conversions: number;
  revenue: number;
}

const ROUBLES_PER_UNIT: Record<string, number> = { RUB: 1, BYN: 27, KZT: 0.16, TRY: 1.7, UAH: 1.7, UZS: 0.006 };

export function hash(salt: number, index: number): number {
  let mixed = Math.imul(salt ^ Math.imul(index + 1, 0x9e3779b9), 0x21f0aaad);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return (mixed ^ (mixed >>> 15)) >>> 2;
}

const fraction = (salt: number, index: number): number => hash(salt, index) / 2 ** 30;

export function saltOf(...keys: (string | number)[]): number {
  return seeded(...keys).int(0, 2 ** 30 - 1);
}

/** Lays out a client's days. Each campaign gets one line, and the rest are shared out by the number of ads. */
export function planner(seed: number, client: Client): (day: string, rows: number, revision: number) => Block[] {
  const campaigns = client.campaigns.map((campaign) => ({
    campaign,
    ads: campaign.groups.flatMap((group) => group.ads.map((ad) => ({ group, ad }))),
  }));
  const adCount = campaigns.reduce((sum, { ads }) => sum + ads.length, 0) || 1;

  return (day, rows, revision) => {
    const spare = Math.max(0, rows - campaigns.length);
    const scale = rows > 1000 ? Math.ceil(rows / 300) : 1;
    let adsSoFar = 0;
    return campaigns.slice(0, rows).map(({ campaign, ads }) => {
      const before = Math.floor((spare * adsSoFar) / adCount);
      adsSoFar += ads.length;
      return {
        day,
        campaign,
        ads,
        lines: 1 + Math.floor((spare * adsSoFar) / adCount) - before,
        // A revision takes back a click, as Yandex does with fraudulent ones.
        clicks: Math.max(0, campaignClicks(seed, campaign, day) * scale - revision),
        clickPrice: (campaign.clickPrice * 100) / (ROUBLES_PER_UNIT[client.currency] ?? 80),
        salt: saltOf(seed, campaign.id, day, revision),
      };
    });
  };
}

function clicksBefore({ clicks, lines, salt }: Block, line: number): number {
  if (line === 0) return 0;
  return line === lines ? clicks : Math.floor((clicks * (line + fraction(salt, line))) / lines);
}

function share(whole: number, half: number | undefined): number {
  return half === undefined ? whole : Math.floor((whole + half) / 2);
}

export function noFigures(): Figures {
  return { impressions: 0, clicks: 0, cost: 0, bounces: 0, conversions: 0, revenue: 0 };
}

/** `goal` tells one goal and attribution model from another. */
export function addFigures(sum: Figures, { block, line, half }: Fact, goal = 0): void {
  const clicks = clicksBefore(block, line + 1) - clicksBefore(block, line);
  const salt = hash(block.salt + 1, line);
  const conversions = share(Math.floor(clicks * block.campaign.orderRate + fraction(salt, goal + 4)), half);
  sum.impressions += share(clicks * 9 + 2 + (hash(salt, 0) % 60), half);
  sum.clicks += share(clicks, half);
  sum.cost += share(clicks, half) * Math.round(block.clickPrice * (0.9 + fraction(salt, 1) / 5));
  sum.bounces += share(Math.floor(clicks * 0.2 + fraction(salt, 2)), half);
  sum.conversions += conversions;
  sum.revenue += conversions * (900_000 + (hash(salt, 3) % 2_000_000));
}

export function blockFigures(block: Block): Figures {
  const sum = noFigures();
  for (let line = 0; line < block.lines; line++) addFigures(sum, { block, line, half: undefined });
  return sum;
}

/** Numbers the lines of several blocks, or their halves, from 0. */
export function numberFacts(blocks: Block[], halved: boolean): { count: number; at(index: number): Fact } {
  const starts: number[] = [];
  let lines = 0;
  for (const block of blocks) {
    starts.push(lines);
    lines += block.lines;
  }
  return {
    count: halved ? lines * 2 : lines,
    at(index) {
      const line = halved ? index >>> 1 : index;
      let low = 0;
      let high = blocks.length - 1;
      while (low < high) {
        const middle = (low + high + 1) >>> 1;
        if ((starts[middle] as number) <= line) low = middle;
        else high = middle - 1;
      }
      return {
        block: blocks[low] as Block,
        line: line - (starts[low] as number),
        half: halved ? index & 1 : undefined,
      };
    },
  };
}
