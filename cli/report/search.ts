// Webmaster's search traffic over a period.
import type { Warehouse } from "#destination/index";
import { type DayRange, has, setOf, subtract } from "#shared/days/ranges";
import { seoSql } from "../views/sql/breakdown.ts";
import { changeOf, type SearchFigures, type SearchTraffic } from "./model.ts";
import { type Scope, within } from "./scope.ts";

type SearchDay = SearchTraffic["days"][number];

function over(all: SearchDay[], period: DayRange): Pick<SearchTraffic, "days" | "lacking" | "total"> {
  const days = all.filter(({ day }) => has([period], day));
  const sum = (name: "shows" | "clicks"): number => days.reduce((total, each) => total + each[name], 0);
  const [shows, clicks] = [sum("shows"), sum("clicks")];
  return {
    days,
    lacking: subtract([period], setOf(days.map(({ day }) => day))),
    total: { shows, clicks, ctr_percent: shows > 0 ? Math.round((10_000 * clicks) / shows) / 100 : null },
  };
}

/** A site with no day in the period is left out. */
export async function readSearch(warehouse: Warehouse, scope: Scope): Promise<SearchTraffic[]> {
  const sites: SearchTraffic[] = [];
  for (const site of scope.client.sites) {
    const all = await warehouse.query<SearchDay>(`
      SELECT day, shows, clicks FROM (${seoSql({ ...scope.client, sites: [site] })})
      WHERE ${within(scope.range)} AND shows IS NOT NULL ORDER BY day`);
    const days = all.map(({ day, shows, clicks }) => ({ day, shows: Number(shows), clicks: Number(clicks) }));
    const now = over(days, scope.period);
    const before = scope.previousPeriod && over(days, scope.previousPeriod);
    const change = (name: keyof SearchFigures): number | null =>
      changeOf(now.total[name], before?.total[name] ?? null, name === "ctr_percent");
    if (now.days.length === 0) continue;
    sites.push({
      host: site.host,
      ...now,
      ...(before && before.days.length > 0 && { previous: before.total }),
      ...(before?.lacking.length === 0 &&
        now.lacking.length === 0 && {
          change: { shows: change("shows"), clicks: change("clicks"), ctr_percent: change("ctr_percent") },
        }),
    });
  }
  return sites;
}
