import type { z } from "zod";
import { excerpt } from "#shared/http/redaction";
import { bare, choice, flag, integer, list, nearest, text } from "#shared/settings/values";
import { type SourceFacts, sourceSettings } from "#shared/source/settings";
import { SCOPE } from "./errors.ts";
import {
  ATTRIBUTIONS,
  FIELDS,
  findField,
  isWithdrawn,
  type LogSource,
  PAGE_URLS,
  servedModel,
  writtenModel,
} from "./fields/fields.ts";

/** On average, 99% of visits are final after this many days. */
export const CHANGING_DAYS = 3;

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

function columnOf(source: LogSource, typed: string): string | undefined {
  const isPages = source === "visits" && bare(typed).replace(/^ym:s:/, "") === bare(PAGE_URLS);
  return isPages ? PAGE_URLS : findField(source, typed)?.column;
}

/** Keeps the names as they were typed: a model in one, as in `lastUTMSource`, is compared with `attribution` later. */
function fieldList(source: LogSource, usual: string[]): z.ZodType<string[]> {
  const columns = [...FIELDS[source].map(({ column }) => column), ...(source === "visits" ? [PAGE_URLS] : [])];
  const name = text().superRefine((typed, context) => {
    if (columnOf(source, typed)) return;
    const cure = isWithdrawn(source, typed)
      ? "Yandex has retired that field. Remove it."
      : `Did you mean "${nearest(typed.replace(/^ym:\w+:/i, ""), columns)}"?`;
    context.addIssue({ code: "custom", message: `can't be ${JSON.stringify(excerpt(typed, 100))}. ${cure}` });
  });
  return list(name.meta({ enum: columns }), MAX_FIELDS).default(usual);
}

function columnsOf(source: LogSource, names: string[]): string[] {
  return [...new Set(names.flatMap((typed) => columnOf(source, typed) ?? []))];
}

export const FACTS: SourceFacts = {
  name: "yandex-metrica-logs",
  title: "Metrica",
  accountKey: "counter_id",
  formTitle: "Yandex Metrica Logs",
  scopes: [SCOPE],
  apiUrl: "https://api-metrika.yandex.net",
  lookbackDays: CHANGING_DAYS,
  windowDays: 7,
  checkDays: 120,
};

export const settings = sourceSettings(FACTS, {
  counter_id: integer(1, 2 ** 32 - 1).meta({
    group: "account",
    title: "Counter number",
    description: "The number beside the counter's name in Metrica. Each counter needs its own connection.",
    examples: [44147844],
  }),
  fields: fieldList("visits", RECOMMENDED.visits).meta({
    group: "data",
    always_show: true,
    title: "Visit fields",
    description: `Replaces the recommended fields; to add some, use "extra_fields". Always loaded: ${REQUIRED.visits.join(", ")}.`,
  }),
  extra_fields: fieldList("visits", []).meta({
    group: "data",
    always_show: true,
    title: "Extra visit fields",
    description:
      `Loaded on top of the visit fields. ${PAGE_URLS} lists the pages of each visit from 2025-10-10 on, and takes a ` +
      "second log. IsRobotPro needs Metrica Pro.",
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
  hit_fields: fieldList("hits", RECOMMENDED.hits).meta({
    group: "data",
    title: "Hit fields",
    description: `With hits on, loaded on top of ${REQUIRED.hits.join(", ")}.`,
  }),
}).transform((config, context) => {
  const fields = [...config.fields, ...config.extra_fields];
  for (const [index, typed] of fields.entries()) {
    const model = writtenModel(typed);
    if (!model || servedModel(model) === servedModel(config.attribution)) continue;
    const message =
      `has "${typed}" of the model ${model}, but "attribution" is ${config.attribution}, and a table holds one model. ` +
      `Set "attribution" to ${servedModel(model)}, or write "${columnOf("visits", typed)}".`;
    context.addIssue({ code: "custom", path: [index < config.fields.length ? "fields" : "extra_fields"], message });
    break;
  }
  return { ...config, fields: columnsOf("visits", fields), hit_fields: columnsOf("hits", config.hit_fields) };
});

export type Config = z.infer<typeof settings>;
