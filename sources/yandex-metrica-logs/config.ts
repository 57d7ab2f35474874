import type { z } from "zod";
import { choice, flag, integer, list } from "#shared/protocol/settings";
import { sourceSettings } from "#shared/source/settings";
import { ATTRIBUTIONS, FIELDS, findField, type LogSource } from "./fields.ts";

export const SCOPES = ["metrika:read"];
export const WINDOW_DAYS = 7;
/** On average, 99% of visits are final after this many days. */
export const CHANGING_DAYS = 3;
export const PAGE_URLS = "PageURLs";

// biome-ignore format: a table
export const REQUIRED: Record<LogSource, string[]> = {
  visits: [
    "VisitID", "Date", "DateTime", "ClientID", "IsNewUser", "StartURL", "EndURL", "PageViews", "VisitDuration",
    "Bounce", "TrafficSource",
  ],
  hits: ["WatchID", "Date", "DateTime", "ClientID", "URL", "IsPageView"],
};

const UTM = ["UTMSource", "UTMMedium", "UTMCampaign", "UTMContent", "UTMTerm"];
// biome-ignore format: a table
const RECOMMENDED: Record<LogSource, string[]> = {
  visits: [
    ...UTM, "AdvEngine", "SearchEngineRoot", "Referer", "DirectClickOrder", "DirectBannerGroup", "DirectClickBanner",
    "GoalsID", "GoalsDateTime", "GoalsPrice", "PurchaseID", "PurchaseRevenue", "PurchaseCurrency", "RegionCountry",
    "RegionCity", "DeviceCategory", "OperatingSystemRoot",
  ],
  hits: ["VisitID", "Title", "Referer", "GoalsID", ...UTM, "DeviceCategory", "Link", "Download", "NotBounce"],
};

const MAX_FIELDS = 500;

function fieldList(source: LogSource, extra: string[] = []): z.ZodType<string[]> {
  const columns = [...FIELDS[source].map(({ column }) => column), ...extra];
  const column = choice(columns, (typed) => findField(source, typed)?.column);
  return list(column, MAX_FIELDS).default(RECOMMENDED[source]);
}

export const settings = sourceSettings(
  {
    title: "Yandex Metrica Logs",
    scopes: SCOPES,
    apiUrl: "https://api-metrika.yandex.net",
    lookbackDays: CHANGING_DAYS,
    windowDays: WINDOW_DAYS,
  },
  {
    counter_id: integer(1, 2 ** 32 - 1).meta({
      group: "account",
      title: "Counter number",
      description: "The number beside the counter's name in Metrica. Each counter needs its own connection.",
      examples: [44147844],
    }),
    fields: fieldList("visits", [PAGE_URLS]).meta({
      group: "data",
      always_show: true,
      title: "Visit fields",
      description:
        `Loaded on top of ${REQUIRED.visits.join(", ")}. ${PAGE_URLS} lists the pages of each visit from 2025-10-10 ` +
        "on, and takes a second log. IsRobotPro needs Metrica Pro.",
    }),
    attribution: choice(ATTRIBUTIONS)
      .default("CROSS_DEVICE_LAST_SIGNIFICANT")
      .meta({
        group: "data",
        always_show: true,
        title: "Attribution model",
        description:
          "Decides which source, UTM tags and Direct campaign a visit gets. A table holds one model. " +
          "Yandex now offers the first four.",
      }),
    include_hits: flag().default(false).meta({
      group: "data",
      always_show: true,
      title: "Load hits too",
      description: "Fills a second table with a row for each page view and event.",
    }),
    hit_fields: fieldList("hits").meta({
      group: "data",
      title: "Hit fields",
      description: `With hits on, loaded on top of ${REQUIRED.hits.join(", ")}.`,
    }),
  },
);

export type MetricaConfig = z.infer<typeof settings>;
