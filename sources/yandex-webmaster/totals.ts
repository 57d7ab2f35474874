import { addDays, type Day, daysBetween, later } from "#shared/days/calendar";
import { type DayRange, daysOf, setOf } from "#shared/days/ranges";
import type { DailyTotals, Measure } from "#shared/tables/totals";
import type { Series } from "./answers.ts";
import type { SiteApi } from "./api.ts";

/** Yandex's history starts here. */
export const FIRST_DAY = "2020-01-01";
/** A longer range drops the connection. */
const DAYS_PER_CALL = 365;

/** In an outage Webmaster answers with zeros, which can't be told from a day without traffic. */
export const MEASURES: Measure[] = [
  { name: "shows", aggregate: "sum", column: "total_shows", zero_never_replaces: true },
  { name: "clicks", aggregate: "sum", column: "total_clicks", zero_never_replaces: true },
];

interface DayTotals {
  total_shows: number;
  total_clicks: number;
  avg_show_position: number | null;
  avg_click_position: number | null;
}

type Year = Map<Day, DayTotals>;

/** A site's totals by day. They come in years counted back from yesterday, each asked for at most once in a run. */
export class SiteTotals {
  readonly #api: SiteApi;
  readonly #yesterday: Day;
  readonly #years: Promise<Year>[] = [];

  constructor(api: SiteApi, yesterday: Day) {
    this.#api = api;
    this.#yesterday = yesterday;
  }

  /** A day that is not published yet has zeros, exactly like a day without traffic. */
  async of(day: Day): Promise<DayTotals | undefined> {
    return (await this.#year(this.#indexOf(day))).get(day);
  }

  /** For the check. Days after the last with traffic are left out, as their zeros only mean "not published". */
  async published([from, to]: DayRange): Promise<DailyTotals> {
    const newest = await this.lastTraffic();
    const by_day: DailyTotals["by_day"] = {};
    for (const day of daysOf([[later(from, FIRST_DAY), to]])) {
      const figures = newest && day <= newest ? await this.of(day) : undefined;
      if (figures) by_day[day] = { shows: figures.total_shows, clicks: figures.total_clicks };
    }
    return { days: setOf(Object.keys(by_day)), by_day };
  }

  /** The last day with traffic up to `until`. Without `until` that is the newest day known to be published. */
  async lastTraffic(until: Day = this.#yesterday): Promise<Day | undefined> {
    for (let index = this.#indexOf(until); index <= this.#indexOf(FIRST_DAY); index++) {
      const day = trafficDays(await this.#year(index)).findLast((candidate) => candidate <= until);
      if (day) return day;
    }
    return undefined;
  }

  async firstTraffic(): Promise<Day | undefined> {
    for (let index = this.#indexOf(FIRST_DAY); index >= 0; index--) {
      const [day] = trafficDays(await this.#year(index));
      if (day) return day;
    }
    return undefined;
  }

  #indexOf(day: Day): number {
    return Math.max(0, Math.floor(daysBetween(day, this.#yesterday) / DAYS_PER_CALL));
  }

  #year(index: number): Promise<Year> {
    const to = addDays(this.#yesterday, -index * DAYS_PER_CALL);
    const from = later(FIRST_DAY, addDays(to, 1 - DAYS_PER_CALL));
    this.#years[index] ??= this.#api.totals([from, to]).then((series) => joinByDay(series, from, to));
    return this.#years[index];
  }
}

function trafficDays(year: Year): Day[] {
  return Array.from(year)
    .flatMap(([day, { total_shows, total_clicks }]) => (total_shows > 0 || total_clicks > 0 ? [day] : []))
    .sort();
}

/**
 * Yandex may send no series of clicks for a range that had none. Any other day that lacks its shows or clicks is left
 * out, since a zero would be a guess. That includes a day with a click position and no series of clicks.
 */
function joinByDay(series: Series, from: Day, to: Day): Year {
  const byDay = (indicator: string): Map<Day, number | null> =>
    new Map(series[indicator]?.map(({ date, value }) => [date, value]));
  const allClicks = byDay("TOTAL_CLICKS");
  const showPositions = byDay("AVG_SHOW_POSITION");
  const clickPositions = byDay("AVG_CLICK_POSITION");
  const year: Year = new Map();
  for (const [day, shows] of byDay("TOTAL_SHOWS")) {
    const hadNoClicks = allClicks.size === 0 && !clickPositions.get(day);
    const clicks = hadNoClicks ? 0 : (allClicks.get(day) ?? null);
    if (shows === null || clicks === null || day < from || day > to) continue;
    year.set(day, {
      total_shows: Math.round(shows),
      total_clicks: Math.round(clicks),
      avg_show_position: shows > 0 ? (showPositions.get(day) ?? null) : null,
      avg_click_position: clicks > 0 ? (clickPositions.get(day) ?? null) : null,
    });
  }
  return year;
}
