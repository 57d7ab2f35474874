import { addDays } from "../calendar.ts";
import { SHOP } from "../shop.ts";
import { timestamp } from "./calendar.ts";
import type { ImportantPage, ImportantUrl } from "./settings.ts";
import { originOf } from "./sites.ts";
import { randomFor, type Traffic } from "./traffic.ts";

export const pathOf = (page: ImportantPage): string => (typeof page === "string" ? page : page.path);

/** Of every seven pages, four are in search, one redirects, one is not crawled yet and one is closed to robots. */
function describe(traffic: Traffic, today: string, path: string, index: number): ImportantUrl {
  const url = originOf(traffic.site) + path;
  const random = randomFor(traffic, today, "page", path);
  // Before 03:00 in Moscow it is still yesterday in UTC.
  const daysAgo = (days: number): string =>
    timestamp(traffic.settings, "dot", addDays(today, -days), `0${random.int(0, 5)}:${random.int(10, 59)}:07`);
  const crawled = {
    url,
    update_date: daysAgo(1),
    change_indicators: random.pick([[], [], ["TITLE", "DESCRIPTION"], ["SEARCH_STATUS"]]),
    indexing_status: { status: "HTTP_2XX", http_code: 200, access_date: daysAgo(2) },
    search_status: {
      title: `${SHOP.name}: велосипеды "с завода", раздел ${index + 1}`,
      description: index % 2 === 0 ? "Горные, городские и детские велосипеды с доставкой по России." : null,
      last_access: daysAgo(4),
      excluded_url_status: null,
      bad_http_status: null,
      searchable: true,
      target_url: null,
    },
  };
  switch (index % 7) {
    case 4:
      return {
        ...crawled,
        change_indicators: ["INDEXING_HTTP_CODE"],
        indexing_status: { ...crawled.indexing_status, status: "HTTP_3XX", http_code: 302 },
        search_status: {
          ...crawled.search_status,
          excluded_url_status: "REDIRECT_NOTSEARCHABLE",
          bad_http_status: 302,
          searchable: false,
          target_url: `${originOf(traffic.site)}/catalog/?sale=1`,
        },
      };
    case 5:
      return { url, update_date: null, indexing_status: null };
    case 6:
      return { ...crawled, search_status: { excluded_url_status: "ROBOTS_URL_ERROR", searchable: false } };
    default:
      return crawled;
  }
}

export function importantUrls(traffic: Traffic, today: string): ImportantUrl[] {
  if (traffic.site.mainMirror) return [];
  return traffic.settings.importantPages.map((page, index) => {
    const { path, ...replaced } = typeof page === "string" ? { path: page } : page;
    return { ...describe(traffic, today, path, index), ...replaced };
  });
}
