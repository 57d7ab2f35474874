import { type SerpRow, serpRows } from "./export-rows.ts";
import { importantUrls, pathOf } from "./important-pages.ts";
import { ORDERINGS, topQueries } from "./popular.ts";
import type { ImportantUrl } from "./settings.ts";
import { siteAt } from "./sites.ts";
import { dayTotals, type Figures, latestLinkCount, summaryOn, type Traffic } from "./traffic.ts";
import type { World } from "./world.ts";

interface FigureColumns {
  date: string;
  total_shows: number;
  total_clicks: number;
  avg_show_position: number | null;
  avg_click_position: number | null;
}

type PopularRow = FigureColumns & { query_id: string; query_text: string };
type HistoryRow = FigureColumns & { external_links_count: number | null };

interface SummaryRow {
  date: string;
  sqi: number | null;
  searchable_pages_count: number | null;
  excluded_pages_count: number | null;
  problems_fatal: number;
  problems_critical: number;
  problems_possible: number;
  problems_recommendation: number;
}

/** Times are Moscow's, as `2026-09-03 01:15:07`. */
interface ImportantRow {
  url: string;
  update_date: string | null;
  change_indicators: string[];
  indexing_status: string | null;
  indexing_http_code: number | null;
  indexing_access_date: string | null;
  title: string | null;
  description: string | null;
  excluded_url_status: string | null;
  target_url: string | null;
  last_access: string | null;
  bad_http_status: number | null;
  searchable: boolean | null;
}

/** The right rows of each table. A day that is not published yet has none; one too old to be served keeps its own. */
export interface Truth {
  popularQueries(day: string): PopularRow[];
  totalHistory(day: string): HistoryRow[];
  /** As a run on that day sees it. Default: today. */
  summary(day?: string): SummaryRow[];
  importantUrls(day?: string): ImportantRow[];
  /** For the important pages by default. `path` is what the file says when the page is ordered in this spelling. */
  serpQueries(day: string, paths?: string[]): SerpRow[];
}

function figureColumns(date: string, figures: Figures): FigureColumns {
  return {
    date,
    total_shows: figures.TOTAL_SHOWS,
    total_clicks: figures.TOTAL_CLICKS,
    avg_show_position: figures.AVG_SHOW_POSITION,
    avg_click_position: figures.AVG_CLICK_POSITION,
  };
}

function moscowTime(timestamp: string | null | undefined): string | null {
  return timestamp ? `${timestamp.slice(0, 10)} ${timestamp.slice(11, 19) || "00:00:00"}` : null;
}

function importantRow({ indexing_status: indexing, search_status: search, ...page }: ImportantUrl): ImportantRow {
  return {
    url: page.url,
    update_date: moscowTime(page.update_date),
    change_indicators: page.change_indicators ?? [],
    indexing_status: indexing?.status ?? null,
    indexing_http_code: indexing?.http_code ?? null,
    indexing_access_date: moscowTime(indexing?.access_date),
    title: search?.title ?? null,
    description: search?.description ?? null,
    excluded_url_status: search?.excluded_url_status ?? null,
    target_url: search?.target_url ?? null,
    last_access: moscowTime(search?.last_access),
    bad_http_status: search?.bad_http_status ?? null,
    searchable: search?.searchable ?? null,
  };
}

export function truthOf(world: World, siteUrl: string): Truth {
  const { settings } = world;
  const traffic = (): Traffic => ({ ...world, site: siteAt(settings, siteUrl) });
  return {
    popularQueries(day) {
      if (day > world.newestDay("popular")) return [];
      const both = ORDERINGS.flatMap((ordering) => topQueries(traffic(), [day], ordering));
      return Array.from(new Map(both.map((query) => [query.id, query])).values(), ({ id, text, figures }) => ({
        ...figureColumns(day, figures),
        query_id: id,
        query_text: text,
      }));
    },
    totalHistory(day) {
      if (day > world.newestDay("history")) return [];
      const [earlier = day] = [day, world.newestDay("links")].sort();
      const links = settings.scopes.includes("hostinfo") ? latestLinkCount(traffic(), earlier) : null;
      return [{ ...figureColumns(day, dayTotals(traffic(), day)), external_links_count: links }];
    },
    summary(day = world.today()) {
      const { site_problems: problems, ...counts } = summaryOn(traffic(), day);
      return [
        {
          date: day,
          ...counts,
          problems_fatal: problems.FATAL ?? 0,
          problems_critical: problems.CRITICAL ?? 0,
          problems_possible: problems.POSSIBLE_PROBLEM ?? 0,
          problems_recommendation: problems.RECOMMENDATION ?? 0,
        },
      ];
    },
    importantUrls: (day = world.today()) => importantUrls(traffic(), day).map(importantRow),
    serpQueries(day, paths = settings.importantPages.map(pathOf)) {
      if (day > world.newestDay("exports") || settings.exportGaps.includes(day)) return [];
      const site = traffic();
      return paths.flatMap((path) => [...serpRows(site, path, day)]);
    },
  };
}
