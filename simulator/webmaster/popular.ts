import { addDays, daysFrom } from "../calendar.ts";
import { json, type Reply } from "../http.ts";
import { seeded } from "../random.ts";
import { dayRange, deviceShare, indicators, integer, oneOf } from "./parameters.ts";
import { phrase } from "./phrases.ts";
import { badField, sparseJson, withFloats } from "./replies.ts";
import type { Site } from "./settings.ts";
import { dayQueries, type Figures, queryCount, type Traffic } from "./traffic.ts";
import type { World } from "./world.ts";

const TOP = 3000;
const PAGE = 500;
export const ORDERINGS = ["TOTAL_SHOWS", "TOTAL_CLICKS"] as const;
type Ordering = (typeof ORDERINGS)[number];

interface RankedQuery {
  id: string;
  text: string;
  figures: Figures;
}

const identities = new Map<number, { id: string; signedId: bigint; text: string }>();

function identity(index: number): { id: string; signedId: bigint; text: string } {
  let known = identities.get(index);
  if (!known) {
    const random = seeded("query", index);
    const bits = (BigInt(random.int(0, 2 ** 32 - 1)) << 32n) | BigInt(random.int(0, 2 ** 32 - 1));
    known = { id: bits.toString(16).padStart(16, "0"), signedId: BigInt.asIntN(64, bits), text: phrase(index) };
    identities.set(index, known);
  }
  return known;
}

function add(one: Figures, other: Figures): Figures {
  function mean(position: keyof Figures, weight: Ordering): number | null {
    const total = one[weight] + other[weight];
    return total > 0 ? ((one[position] ?? 0) * one[weight] + (other[position] ?? 0) * other[weight]) / total : null;
  }
  return {
    TOTAL_SHOWS: one.TOTAL_SHOWS + other.TOTAL_SHOWS,
    TOTAL_CLICKS: one.TOTAL_CLICKS + other.TOTAL_CLICKS,
    AVG_SHOW_POSITION: mean("AVG_SHOW_POSITION", "TOTAL_SHOWS"),
    AVG_CLICK_POSITION: mean("AVG_CLICK_POSITION", "TOTAL_CLICKS"),
  };
}

/** Sums over the days, largest first. Ties go by the id, read as a signed number. */
function ranking(
  traffic: Traffic,
  days: string[],
  ordering: Ordering,
  share: number,
): (RankedQuery & { signedId: bigint })[] {
  const sums = new Map<number, Figures>();
  for (const day of days) {
    for (const [index, figures] of dayQueries(traffic, day, share)) {
      const earlier = sums.get(index);
      sums.set(index, earlier ? add(earlier, figures) : figures);
    }
  }
  return Array.from(sums, ([index, figures]) => {
    const { id, signedId, text } = identity(index);
    return { id, signedId, text, figures };
  }).sort((one, other) => other.figures[ordering] - one.figures[ordering] || (one.signedId < other.signedId ? -1 : 1));
}

/** All pages of one ordering. */
export function topQueries(traffic: Traffic, days: string[], ordering: Ordering, share = 1): RankedQuery[] {
  const all = ranking(traffic, days, ordering, share);
  const { popularPool } = traffic.settings;
  const last = days.at(-1);
  if (popularPool === "per-ordering" || !last) return all.slice(0, TOP);
  const poolDays = popularPool === "weekly" ? daysFrom(addDays(last, -6), last) : days;
  const pool = new Set(
    ranking(traffic, poolDays, "TOTAL_SHOWS", share)
      .slice(0, TOP)
      .map(({ id }) => id),
  );
  return all.filter(({ id }) => pool.has(id));
}

export function popularQueries(world: World, site: Site, query: URLSearchParams): Reply {
  const { settings } = world;
  const traffic = { ...world, site };
  const newest = world.newestDay("popular");
  const ordering = oneOf("order_by", query.get("order_by"), ORDERINGS);
  const asked = indicators(query);
  const offset = integer(query, "offset", 0, 2 ** 31 - 1) ?? 0;
  const limit = integer(query, "limit", 1, PAGE) ?? PAGE;
  const [from, to] = dayRange(query, addDays(newest, -6), world.today());
  if (settings.popularTooOld === "error" && to < world.oldestDay("popular")) {
    throw badField("date_from", from, "The date is too far in the past");
  }

  const days = world
    .publishedDays("popular")
    .filter((day) => day >= from && day <= to && queryCount(traffic, day) > 0 && !settings.blankedDays.includes(day));
  const top = topQueries(traffic, days, ordering, deviceShare(query));
  if (settings.offsetPastEnd === "error" && offset > 0 && offset >= top.length) {
    throw badField("offset", String(offset), "The offset is past the end");
  }
  const [emptyFrom, emptyTo] = { asked: [from, to], newest: [newest, newest], null: [null, null] }[settings.emptyEcho];
  const body = {
    count: settings.popularCount === "string" ? String(top.length) : top.length,
    queries: top.slice(offset, offset + limit).map(({ id, text, figures }) => ({
      query_id: id,
      query_text: text,
      indicators: Object.fromEntries(asked.map((name) => [name, figures[name]])),
    })),
    date_from: days[0] ?? emptyFrom,
    date_to: days.at(-1) ?? emptyTo,
  };
  return json(200, withFloats(sparseJson(settings, body)));
}
