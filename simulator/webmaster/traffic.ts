import { addDays, dayNumber } from "../calendar.ts";
import { type Random, seeded } from "../random.ts";
import type { Indicator } from "./parameters.ts";
import { type Site, type Summary, settingFor } from "./settings.ts";
import { originOf } from "./sites.ts";
import type { World } from "./world.ts";

/** All that a site's figures depend on. They are made anew on demand, whether Yandex has published them or not. */
export type Traffic = Pick<World, "seed" | "settings" | "revisions" | "newestDay"> & { site: Site };

export interface Figures extends Record<Indicator, number | null> {
  TOTAL_SHOWS: number;
  TOTAL_CLICKS: number;
}

export const NO_TRAFFIC: Figures = {
  TOTAL_SHOWS: 0,
  TOTAL_CLICKS: 0,
  AVG_SHOW_POSITION: null,
  AVG_CLICK_POSITION: null,
};

export function randomFor({ seed, site, revisions }: Traffic, day: string, ...keys: string[]): Random {
  return seeded(seed, "webmaster", originOf(site), day, revisions.get(day) ?? 0, ...keys);
}

export function hasTraffic({ settings, site }: Traffic, day: string): boolean {
  return !site.mainMirror && day >= settings.firstDay && !settings.zeroDays.includes(day);
}

/** The part of a day's final clicks that Yandex has counted so far. */
function clicksSoFar({ settings, newestDay }: Traffic, day: string, clicks: number): number {
  if (settings.clicksGrowForDays === 0) return clicks;
  const age = Math.max(0, dayNumber(newestDay("history")) - dayNumber(day));
  return Math.ceil(clicks * Math.min(1, 0.85 + (0.15 * age) / settings.clicksGrowForDays));
}

function figures(random: Random, shows: number, clicks: number): Figures {
  return {
    TOTAL_SHOWS: shows,
    TOTAL_CLICKS: clicks,
    AVG_SHOW_POSITION: shows > 0 ? random.int(24, 120) / 8 : null,
    AVG_CLICK_POSITION: clicks > 0 ? random.int(3, 24) / 3 : null,
  };
}

/** As at Yandex, they are not the sum of the day's queries. */
export function dayTotals(traffic: Traffic, day: string, share = 1): Figures {
  if (!hasTraffic(traffic, day)) return NO_TRAFFIC;
  const random = randomFor(traffic, day, "totals");
  const shows = Math.ceil(traffic.settings.showsPerDay * share * (0.8 + 0.4 * random.next()));
  const clicks = clicksSoFar(traffic, day, Math.floor(shows * (0.03 + 0.02 * random.next())));
  return { ...figures(random, shows, clicks), ...traffic.settings.totalsOf?.(day) };
}

export function queryCount(traffic: Traffic, day: string): number {
  return hasTraffic(traffic, day) ? settingFor(traffic.settings.queriesPerDay, day) : 0;
}

/** Figures by the index of the phrase. The head is the same every day; the tail changes, also with a revision. */
export function dayQueries(traffic: Traffic, day: string, share: number): Map<number, Figures> {
  const count = queryCount(traffic, day);
  const random = randomFor(traffic, day, "queries");
  const queries = new Map<number, Figures>();
  for (let rank = 0; rank < count; rank++) {
    const shows = Math.ceil(((traffic.settings.showsPerDay * share) / 15 / (rank + 1) ** 0.8) * (0.5 + random.next()));
    // Rare queries get clicks too, at times more than shows, so the two orderings differ.
    const clicks = Math.floor(shows * 0.08 * random.next()) + (random.chance(0.15) ? random.int(1, 2) : 0);
    queries.set(
      rank < count * 0.8 ? rank : rank + count * random.int(0, 3),
      figures(random, shows, clicksSoFar(traffic, day, clicks)),
    );
  }
  return queries;
}

/** The count of external links, on the days that have a point. */
export function linkPoint({ seed, settings, site }: Traffic, day: string): number | undefined {
  if (site.mainMirror || day < settings.firstDay) return undefined;
  const random = seeded(seed, "links", site.url, day);
  const present = settings.links === "daily" || (settings.links === "sparse" && random.chance(0.2));
  return present ? 200 + dayNumber(day) - dayNumber(settings.firstDay) + random.int(0, 30) : undefined;
}

export function latestLinkCount(traffic: Traffic, onOrBefore: string): number | null {
  for (let day = onOrBefore; day >= traffic.settings.firstDay; day = addDays(day, -1)) {
    const count = linkPoint(traffic, day);
    if (count !== undefined) return count;
  }
  return null;
}

export function summaryOn(traffic: Traffic, day: string): Summary {
  if (traffic.site.mainMirror) return { sqi: 0, excluded_pages_count: 0, searchable_pages_count: 0, site_problems: {} };
  const random = randomFor(traffic, day, "summary");
  const problems = {
    CRITICAL: Number(random.chance(0.1)),
    POSSIBLE_PROBLEM: random.int(0, 1),
    RECOMMENDATION: random.int(0, 3),
  };
  return {
    sqi: 10 * seeded(traffic.seed, "sqi", traffic.site.url, day.slice(0, 7)).int(24, 29),
    excluded_pages_count: random.int(180, 240),
    searchable_pages_count: random.int(1400, 1500),
    site_problems: Object.fromEntries(Object.entries(problems).filter(([, count]) => count > 0)),
    ...traffic.settings.summary,
  };
}
