import pLimit from "p-limit";
import { addDays, type Day, yesterday } from "#shared/days/calendar";
import { type DayRange, daysOf, describeDays, setOf } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import type { Row, RowSink } from "#shared/rows/sink";
import type { Stream } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { Query } from "./answers.ts";
import { CALLS_AT_ONCE, type Ordering, type SiteApi } from "./api.ts";
import { RefusalError } from "./errors.ts";
import { dailyLayout, defineStream, FIGURES, required, type Session } from "./tables.ts";
import { MEASURES, type SiteTotals } from "./totals.ts";

const PAGE_SIZE = 500;
const MAX_QUERIES = 3000;
/** Yandex has been seen to serve about this many days, counted back from the newest day that has queries. */
const DEPTH_DAYS = 85;
/** The newest day is searched for with up to three calls, each for a range of 60 days. */
const PROBE_DAYS = 60;
const PROBES = 3;
/** Queries need not add up to the totals, so a day with fewer shows may well list none. */
const FEW_SHOWS = 30;

export const popularQueries = defineStream(
  {
    id: "popular_queries",
    kind: "days",
    layout: dailyLayout([required("query_id", "String"), required("query_text", "String"), ...FIGURES], ["query_text"]),
    key: ["date", "query_id"],
    totals: {
      measures: MEASURES,
      basis:
        "The site's shows and clicks. Yandex lists only the top queries, so their sums are not expected to equal " +
        "these. A day is read again when the site's totals for it change.",
    },
  },
  open,
);

function open({ api, totals, context: { clock, log } }: Session, table: Table): Stream {
  const unexplained: Day[] = [];

  /** An empty answer may also mean "not published" or "too old". Only the totals can show that hardly anyone searched. */
  async function wasQuiet(day: Day): Promise<boolean> {
    const [figures, newest] = [await totals.of(day), await totals.lastTraffic()];
    return figures !== undefined && figures.total_shows < FEW_SHOWS && newest !== undefined && day <= newest;
  }

  async function writeDay(day: Day, sink: RowSink): Promise<void> {
    try {
      const rows = await rowsOf(api, day);
      if (rows.length > 0 || (await wasQuiet(day))) return await sink.rows(rows);
      unexplained.push(day);
      sink.leaveDay(day);
    } catch (error) {
      sink.failDay(day, error);
    }
  }

  return {
    table,
    async served(firstWanted) {
      const newest = await newestDay(api, totals, yesterday(clock.now()));
      if (newest) return { newest, oldest: await oldestDay(api, newest, firstWanted ?? newest) };
      log.warn(`${table.name}: Webmaster has no recent queries for ${api.address}.`, { lasting: true });
      return undefined;
    },
    async advance(work) {
      const limit = pLimit(CALLS_AT_ONCE);
      for (const range of work.orders()) {
        await work.store({
          days: [range],
          async read(sink) {
            await limit.map(daysOf([range]).reverse(), (day) => writeDay(day, sink));
          },
        });
      }
      if (unexplained.length > 0) {
        log.warn(
          `${table.name}: Yandex lists no queries for ${describeDays(setOf(unexplained))}, ` +
            "but its totals do not show that there were none. These days stay due while Yandex serves them.",
        );
      }
      return undefined;
    },
  };
}

/**
 * The last day of a range that has queries. Yandex's answer has a `date_to`, which it moves back to that day. If
 * `date_to` is the day that we sent, Yandex may just have repeated it, so that day is asked for alone.
 */
async function lastDayIn(api: SiteApi, [from, to]: DayRange): Promise<Day | undefined> {
  const { queries, date_to } = await api.popular([from, to], { order_by: "TOTAL_SHOWS", offset: 0, limit: 1 });
  if (queries.length === 0) return undefined;
  if (date_to && date_to < to) return date_to;
  return from === to || (await lastDayIn(api, [to, to])) === to ? to : lastDayIn(api, [from, addDays(to, -1)]);
}

/** Days that are too old probably come back empty, but Yandex may refuse them as well. */
function noneIfRefused(error: unknown): undefined {
  if (error instanceof RefusalError && error.status === 400) return undefined;
  throw error;
}

async function newestDay(api: SiteApi, totals: SiteTotals, lastDay: Day): Promise<Day | undefined> {
  let to: Day | undefined = lastDay;
  for (let probe = 0; to && probe < PROBES; probe++) {
    const from = addDays(to, 1 - PROBE_DAYS);
    const found = lastDayIn(api, [from, to]);
    const newest = await (probe === 0 ? found : found.catch(noneIfRefused));
    if (newest) return newest;
    // The totals tell how far to skip, however long the site has been without traffic.
    to = await totals.lastTraffic(addDays(from, -1));
  }
  return undefined;
}

/** The depth is not documented. If older days are wanted, each is asked for in turn, until one has no queries. */
async function oldestDay(api: SiteApi, newest: Day, firstWanted: Day): Promise<Day> {
  let oldest = addDays(newest, 1 - DEPTH_DAYS);
  while (oldest > firstWanted) {
    const day = addDays(oldest, -1);
    if ((await lastDayIn(api, [day, day]).catch(noneIfRefused)) !== day) break;
    oldest = day;
  }
  return oldest;
}

function changedMidway(): Error {
  return new TransientError("Yandex changed the day's queries between two of their pages.");
}

async function top(api: SiteApi, day: Day, order_by: Ordering): Promise<Query[]> {
  const all: Query[] = [];
  for (let count: number | null = null; ; ) {
    const page = await api.popular([day, day], { order_by, offset: all.length, limit: PAGE_SIZE });
    // Figures are sums from the answer's `date_from` to its `date_to`. With other dates they are not this day's.
    const isOfDay = (page.date_from ?? day) === day && (page.date_to ?? day) === day;
    if (count !== null && (!isOfDay || page.count !== count)) throw changedMidway();
    if (!isOfDay) return all;
    count = page.count;
    all.push(...page.queries);
    if (page.queries.length === 0 || all.length >= Math.min(page.count ?? MAX_QUERIES, MAX_QUERIES)) return all;
  }
}

/** Merges the top by shows with the top by clicks. A query that is in both must have the same figures in both. */
async function rowsOf(api: SiteApi, day: Day): Promise<Row[]> {
  const byShows = await top(api, day, "TOTAL_SHOWS");
  const byClicks = byShows.length > 0 ? await top(api, day, "TOTAL_CLICKS") : [];
  if (byClicks.length === 0 && byShows.some(({ indicators }) => indicators.TOTAL_CLICKS)) throw changedMidway();
  const merged = new Map<string, Query>();
  for (const query of [...byShows, ...byClicks]) {
    const { TOTAL_SHOWS, TOTAL_CLICKS } = (merged.get(query.query_id) ?? query).indicators;
    if (TOTAL_SHOWS !== query.indicators.TOTAL_SHOWS || TOTAL_CLICKS !== query.indicators.TOTAL_CLICKS)
      throw changedMidway();
    merged.set(query.query_id, query);
  }
  return Array.from(merged.values(), ({ query_id, query_text, indicators }) => ({
    date: day,
    query_id,
    query_text,
    total_shows: Math.round(indicators.TOTAL_SHOWS ?? 0),
    total_clicks: Math.round(indicators.TOTAL_CLICKS ?? 0),
    avg_show_position: indicators.AVG_SHOW_POSITION,
    avg_click_position: indicators.AVG_CLICK_POSITION,
  }));
}
