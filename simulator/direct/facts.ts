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
  /** Conversions that came after the day, for every goal. They are on the first line. */
  lateConversions: number;
  salt: number;
}

/**
 * What Yandex does to a day after the fact.
 * - "recount": every figure of every campaign moves.
 * - "refund": each campaign loses an invalid click, and its cost.
 * - "charge": cost grows by a tenth and nothing else moves, as with pay-per-conversion.
 * - "conversion": each campaign is credited one more conversion and its revenue, and nothing else moves.
 */
export type LateChange = "recount" | "refund" | "charge" | "conversion";

/** How often each has happened to a day. */
export type LateChanges = Partial<Record<LateChange, number>>;

export interface Fact {
  block: Block;
  /** `ALL_LINES` is the whole block. */
  line: number;
  /** `undefined` is the whole line. */
  half: number | undefined;
}

export const ALL_LINES = -1;

/** Money is in whole hundredths, without VAT. */
export interface Figures {
  impressions: number;
  clicks: number;
  cost: number;
  /** The exact cost less `cost`: under half a hundredth for each line. A row that sums lines is rounded only once. */
  costRemainder: number;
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
export function planner(seed: number, client: Client): (day: string, rows: number, changes: LateChanges) => Block[] {
  const campaigns = client.campaigns.map((campaign) => ({
    campaign,
    ads: campaign.groups.flatMap((group) => group.ads.map((ad) => ({ group, ad }))),
  }));
  const adCount = campaigns.reduce((sum, { ads }) => sum + ads.length, 0) || 1;

  return (day, rows, { recount = 0, refund = 0, charge = 0, conversion = 0 }) => {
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
        clicks: Math.max(0, campaignClicks(seed, campaign, day) * scale - recount - refund),
        clickPrice: (campaign.clickPrice * (100 + 10 * charge)) / (ROUBLES_PER_UNIT[client.currency] ?? 80),
        lateConversions: conversion,
        salt: saltOf(seed, campaign.id, day, recount),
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
  return { impressions: 0, clicks: 0, cost: 0, costRemainder: 0, bounces: 0, conversions: 0, revenue: 0 };
}

/** `goal` tells one goal and attribution model from another. */
export function addFigures(sum: Figures, { block, line, half }: Fact, goal = 0): void {
  if (line === ALL_LINES) {
    for (let each = 0; each < block.lines; each++) addFigures(sum, { block, line: each, half }, goal);
    return;
  }
  const clicks = clicksBefore(block, line + 1) - clicksBefore(block, line);
  const salt = hash(block.salt + 1, line);
  const late = line === 0 ? block.lateConversions : 0;
  const conversions = share(late + Math.floor(clicks * block.campaign.orderRate + fraction(salt, goal + 4)), half);
  sum.impressions += share(clicks * 9 + 2 + (hash(salt, 0) % 60), half);
  sum.clicks += share(clicks, half);
  sum.cost += share(clicks, half) * Math.round(block.clickPrice * (0.9 + fraction(salt, 1) / 5));
  if (clicks > 0) sum.costRemainder += (0.98 * (fraction(salt, -2) - 0.5) * share(clicks, half)) / clicks;
  sum.bounces += share(Math.floor(clicks * 0.2 + fraction(salt, 2)), half);
  sum.conversions += conversions;
  sum.revenue += conversions * (900_000 + (hash(salt, 3) % 2_000_000));
}

/** The smallest things that a report tells apart. */
export type Grain = "block" | "line" | "half";

/** Numbers several blocks, their lines or the halves of those, from 0. */
export function numberFacts(blocks: Block[], grain: Grain): { count: number; at(index: number): Fact } {
  if (grain === "block") {
    return {
      count: blocks.length,
      at: (index) => ({ block: blocks[index] as Block, line: ALL_LINES, half: undefined }),
    };
  }
  const halved = grain === "half";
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
