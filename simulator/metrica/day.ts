import { SECOND } from "#shared/days/clock";
import { seeded } from "../random.ts";
import { campaignClicks, type ShopCampaign } from "../shop.ts";
import { type Goal, type LateReach, withSteps } from "./goals.ts";
import { WORDINGS, type Wording } from "./scenery.ts";
import type { Counter, LogSource, MetricaSettings } from "./settings.ts";
import { DAY_SECONDS, midnightOf, zoneOffset } from "./time.ts";

/** Raw cells by field name, or a whole raw line. */
export type GivenRow = Record<string, string> | string;

/** What a test has done to a day. */
export interface DayChanges {
  revision: number;
  addedVisits: number;
  lateReaches: LateReach[];
  /** The indexes of visits that got a purchase afterwards, once for each. */
  latePurchases: number[];
  given: Partial<Record<LogSource, GivenRow[]>>;
}

/** All that is needed to make any visit of one day of one counter. It never changes. */
export interface Day extends DayChanges {
  date: string;
  counterId: number;
  key: number;
  midnight: number;
  /** The counter's offset from UTC at noon, in seconds. */
  offset: number;
  visits: number;
  /** Visits below `end`, and not of an earlier campaign, are its. Undefined when the volume is set by hand. */
  ads: { campaign: ShopCampaign; end: number }[] | undefined;
  campaigns: readonly ShopCampaign[];
  /** Those whose reaches have appeared by now, steps included. */
  goals: Goal[];
  ecommerce: boolean;
  wording: Wording;
}

export const UNCHANGED: DayChanges = { revision: 0, addedVisits: 0, lateReaches: [], latePurchases: [], given: {} };

const VISITS_PER_CLICK = 0.9;

export function planDay(
  seed: number,
  { visitsPerDay, text }: MetricaSettings,
  counter: Counter,
  date: string,
  changes: DayChanges,
  ageInDays: number,
): Day {
  const random = seeded(seed, "visits", counter.id, date);
  const key = random.int(0, 2 ** 30);
  const midnight = midnightOf(date);
  let paid = 0;
  const ads = counter.campaigns.map((campaign) => {
    paid += Math.round(VISITS_PER_CLICK * campaignClicks(seed, campaign, date));
    return { campaign, end: paid };
  });
  const chosen = typeof visitsPerDay === "function" ? visitsPerDay(date, counter.id) : visitsPerDay;
  const usual = date < counter.createTime.slice(0, 10) ? 0 : (chosen ?? paid + random.int(560, 760));
  return {
    ...changes,
    date,
    counterId: counter.id,
    key,
    midnight,
    offset: zoneOffset(counter.timeZone, (midnight + DAY_SECONDS / 2) * SECOND),
    visits: changes.given.visits?.length ?? Math.max(0, usual + changes.addedVisits),
    ads: chosen === undefined ? ads : undefined,
    campaigns: counter.campaigns,
    goals: withSteps(counter.goals).filter(({ afterDays }) => !afterDays || afterDays <= ageInDays),
    ecommerce: counter.ecommerce,
    wording: WORDINGS[text],
  };
}
