import { type Random, seeded } from "../random.ts";
import type { ShopCampaign } from "../shop.ts";
import type { Day } from "./day.ts";
import { adOrigin, landingUrl, ORGANIC, type Origin, unpaidOrigin } from "./origin.ts";
import { DEVICES, type Device, type Page, PRODUCTS, type Product, REGIONS, type Region } from "./scenery.ts";
import { DAY_SECONDS, eventId } from "./time.ts";

interface Purchase {
  id: string;
  product: Product;
  quantity: number;
}

export interface Visit {
  day: Day;
  index: number;
  id: string;
  clientId: string;
  /** A number that the small details of a visit are read from, so that fields nobody orders cost nothing. */
  trait: number;
  /** On the counter's wall clock. */
  start: number;
  duration: number;
  pageViews: number;
  isNew: boolean;
  origin: Origin;
  firstOrigin: Origin;
  firstPage: Page;
  lastPage: Page;
  device: Device;
  region: Region;
  purchases: Purchase[];
}

/** No visit that starts before this second of its day reaches midnight. */
const LATE_EVENING = 23 * 3600;

/** Every day with two visits or more has one that views pages on both sides of midnight. */
const staysOverMidnight = (index: number): boolean => index % 200 === 1;

function startSecond(random: Random, index: number): number {
  if (staysOverMidnight(index)) return DAY_SECONDS - random.int(1, 50);
  return Math.floor(DAY_SECONDS * (random.chance(0.25) ? random.next() : 0.3 + 0.35 * (random.next() + random.next())));
}

/** Far cheaper than making the visit. */
export function mayReachMidnight(day: Day, index: number): boolean {
  return startSecond(seeded(day.key, index), index) >= LATE_EVENING;
}

/** Distinct for every event of a counter, and growing with `step` (0 to 60) within one second of a visit. */
export function watchId(day: Day, index: number, wall: number, step: number): string {
  const mixed = Math.imul(index * 2 + ((day.midnight / DAY_SECONDS) % 2) + day.counterId, 0x9e3779b1);
  return eventId(wall - day.offset, step * 2 ** 32 + ((mixed ^ (mixed >>> 15)) >>> 0));
}

export function anyPage(random: Random, { wording }: Day): Page {
  return random.pick(random.chance(0.02) ? wording.oddPages : wording.pages);
}

function campaignOf(random: Random, day: Day, index: number): ShopCampaign | undefined {
  if (day.ads) return day.ads.find(({ end }) => index < end)?.campaign;
  let draw = random.next() / 0.45;
  for (const campaign of day.campaigns) {
    draw -= campaign.share;
    if (draw < 0) return campaign;
  }
  return undefined;
}

/** A real client id is the second of the first visit followed by random digits. Some are above 2^63, and some are 0. */
function clientId(random: Random, firstSeen: number): string {
  if (random.chance(0.04)) return "0";
  return `${firstSeen}${random.chance(0.07) && firstSeen < 1_844_674_407 ? "7" : ""}${random.int(1e8, 1e9 - 1)}`;
}

function purchasesOf(random: Random, day: Day, index: number, origin: Origin): Purchase[] {
  if (!random.chance(origin.orderRate) || !day.ecommerce) return [];
  const id = `${day.date.replaceAll("-", "").slice(2)}-${index + 1}`;
  const purchase = { id, product: random.pick(PRODUCTS), quantity: random.chance(0.14) ? 2 : 1 };
  // A reloaded thank-you page reports its order again.
  return random.chance(0.06) ? [purchase, purchase] : [purchase];
}

function freshVisit(day: Day, index: number): Visit {
  const random = seeded(day.key, index);
  const start = day.midnight + startSecond(random, index);
  const id = watchId(day, index, start, 0);
  const campaign = campaignOf(random, day, index);
  const origin = campaign ? adOrigin(random, campaign, random.pick(day.wording.phrases)) : unpaidOrigin(random);
  const purchases = purchasesOf(random, day, index, origin);
  const engaged = purchases.length > 0 || staysOverMidnight(index);
  const pageViews = (engaged ? 3 : 1) + Math.floor(random.next() ** 3 * 10);
  const seconds = pageViews > 1 ? (pageViews - 1) * random.int(engaged ? 30 : 0, 90) : random.int(0, 1) * 15;
  const isNew = random.chance(0.6);
  const landing = origin.utm ? random.pick(day.wording.pages) : anyPage(random, day);
  const firstPage = { url: landingUrl(landing.url, origin, id), title: landing.title };
  return {
    day,
    index,
    id,
    clientId: clientId(random, start - day.offset - (isNew ? 0 : random.int(3600, 9e6))),
    trait: random.int(0, 2 ** 30),
    start,
    duration: seconds + (index % 5 === 0 ? day.revision : 0),
    pageViews,
    isNew,
    origin,
    firstOrigin: isNew ? origin : ORGANIC,
    firstPage,
    lastPage: pageViews === 1 ? firstPage : purchases.length > 0 ? day.wording.thankYou : anyPage(random, day),
    device: random.pick(DEVICES),
    region: random.pick(REGIONS),
    purchases,
  };
}

/** One buyer in ten opens the thank-you page again an hour later, and the order shows in that visit too. */
function visitAsMade(day: Day, index: number): Visit {
  const earlier = index % 10 === 9 ? freshVisit(day, index - 1) : undefined;
  if (!earlier?.purchases.length || earlier.start + 3600 >= day.midnight + LATE_EVENING) return freshVisit(day, index);
  const start = earlier.start + 3600;
  return {
    ...earlier,
    index,
    id: watchId(day, index, start, 0),
    start,
    duration: 0,
    pageViews: 1,
    isNew: false,
    firstPage: earlier.lastPage,
    purchases: earlier.purchases.slice(0, 1),
  };
}

export function makeVisit(day: Day, index: number): Visit {
  const visit = visitAsMade(day, index);
  for (const [number, buyer] of day.latePurchases.entries()) {
    const product = PRODUCTS[number % PRODUCTS.length] as Product;
    if (buyer === index) visit.purchases.push({ id: `${day.date}-late-${number + 1}`, product, quantity: 1 });
  }
  return visit;
}
