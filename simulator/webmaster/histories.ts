import { addDays, dayNumber, daysFrom } from "../calendar.ts";
import { json, type Reply } from "../http.ts";
import { seeded } from "../random.ts";
import { timestamp } from "./calendar.ts";
import { dayRange, deviceShare, type Indicator, indicators, oneOf } from "./parameters.ts";
import { sparseJson, withFloats } from "./replies.ts";
import type { Site } from "./settings.ts";
import { dayTotals, linkPoint, NO_TRAFFIC, summaryOn } from "./traffic.ts";
import type { World } from "./world.ts";

const LONGEST_RANGE = 366;
const FIRST_SQI_DAY = "2018-01-01";

/** The connection closes before the first byte of the promised body. */
const DROPPED: Reply = { status: 200, headers: { "content-length": "65536", connection: "close" } };

export function queryHistory(world: World, site: Site, query: URLSearchParams): Reply {
  const { settings } = world;
  const asked = indicators(query);
  const share = deviceShare(query);
  const [from, to] = dayRange(query, addDays(world.today(), -6), world.today());
  if (dayNumber(to) - dayNumber(from) >= LONGEST_RANGE)
    return settings.longHistory === "drop" ? DROPPED : { status: 504 };

  const newest = world.newestDay("history");
  const days = daysFrom(from, to).map((day) => ({
    date: timestamp(settings, "dot", day),
    figures:
      day > newest || settings.blankedDays.includes(day) ? NO_TRAFFIC : dayTotals({ ...world, site }, day, share),
  }));
  function series(name: Indicator): object[] {
    return days
      .map(({ date, figures }) => ({ date, value: figures[name] ?? (settings.emptyPositions === "zero" ? 0 : null) }))
      .filter(({ value }) => value !== null || settings.emptyPositions === "null");
  }
  const body = {
    indicators: Object.fromEntries(
      asked.filter((name) => !settings.leftOutSeries.includes(name)).map((name) => [name, series(name)]),
    ),
  };
  return json(200, withFloats(sparseJson(settings, body)));
}

export function linkHistory(world: World, site: Site, query: URLSearchParams): Reply {
  const { settings } = world;
  const indicator = oneOf("indicator", query.get("indicator"), ["LINKS_TOTAL_COUNT"]);
  if (settings.links === "no-series") return json(200, { indicators: {} });

  const traffic = { ...world, site };
  const random = seeded(world.seed, "link order");
  const points = world
    .publishedDays("links")
    .map((day, index) => ({
      day,
      value: linkPoint(traffic, day),
      rank: { shuffled: random.next(), "oldest-first": index, "newest-first": -index }[settings.linkOrder],
    }))
    .filter(({ value }) => value !== undefined)
    .sort((one, other) => one.rank - other.rank)
    .map(({ day, value }) => ({ date: timestamp(settings, "comma", day), value }));
  return json(200, { indicators: { [indicator]: points } });
}

export function sqiHistory(world: World, site: Site, query: URLSearchParams): Reply {
  const [from, to] = dayRange(query, addDays(world.today(), -365), world.today());
  const points = daysFrom(FIRST_SQI_DAY, world.today())
    .filter((day) => day.endsWith("-01") && day >= from && day <= to)
    .map((day) => ({ date: timestamp(world.settings, "comma", day), value: summaryOn({ ...world, site }, day).sqi }));
  return json(200, { points });
}
