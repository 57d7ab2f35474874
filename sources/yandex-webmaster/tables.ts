import { MOSCOW } from "#shared/days/calendar";
import type { Column, Layout } from "#shared/tables/layout";
import { tableName } from "#shared/tables/names";
import type { Table, TableKind } from "#shared/tables/table";
import type { Config } from "./config.ts";
import { parseHost } from "./site.ts";

const required = (name: string, type: Column["type"]): Column => ({ name, type, required: true });
const nullable = (name: string, type: Column["type"]): Column => ({ name, type, nullable: true });
const time = (name: string): Column => ({ ...nullable(name, "DateTime"), zone: MOSCOW });

/** Webmaster usually publishes a day two or three days late. */
const LAG_DAYS = 3;

const FIGURES: Column[] = [
  { name: "total_shows", type: "Count" },
  { name: "total_clicks", type: "Count" },
  nullable("avg_show_position", "Float64"),
  nullable("avg_click_position", "Float64"),
];

function daily(columns: Column[], sortKey: string[] = []): Layout {
  return {
    columns: [required("date", "Date"), ...columns],
    sort_key: ["date", ...sortKey],
    day_column: "date",
    partition: "day",
    technical: "created",
  };
}

const POPULAR_QUERIES = daily(
  [required("query_id", "String"), required("query_text", "String"), ...FIGURES],
  ["query_text"],
);

const TOTAL_HISTORY = daily([...FIGURES, nullable("external_links_count", "Count")]);

const SUMMARY = daily([
  nullable("sqi", "UInt32"),
  nullable("searchable_pages_count", "Count"),
  nullable("excluded_pages_count", "Count"),
  { name: "problems_fatal", type: "UInt32" },
  { name: "problems_critical", type: "UInt32" },
  { name: "problems_possible", type: "UInt32" },
  { name: "problems_recommendation", type: "UInt32" },
]);

const IMPORTANT_URLS: Layout = {
  columns: [
    required("url", "String"),
    time("update_date"),
    { name: "change_indicators", type: "String", array: true },
    nullable("indexing_status", "String"),
    nullable("indexing_http_code", "UInt16"),
    time("indexing_access_date"),
    nullable("title", "String"),
    nullable("description", "String"),
    nullable("excluded_url_status", "String"),
    nullable("target_url", "String"),
    time("last_access"),
    nullable("bad_http_status", "UInt16"),
    nullable("searchable", "Bool"),
  ],
  sort_key: ["url"],
  partition: "none",
  technical: "created",
};

const SERP_QUERIES: Layout = {
  ...daily(
    [
      required("host", "Label"),
      required("path", "String"),
      required("query", "String"),
      { ...nullable("region_id", "Int32"), required: true },
      { name: "region_name", type: "Label" },
      { name: "clicks", type: "Count" },
      { name: "impressions", type: "Count" },
      nullable("position", "Float64"),
    ],
    ["host", "path", "query"],
  ),
  path_column: "path",
};

export function tablesOf({
  host,
  connection_id,
}: Config): Record<"popular" | "history" | "summary" | "important" | "serp", Table> {
  const table = (set: string, kind: TableKind, layout: Layout, key: string[]): Table => ({
    id: set,
    kind,
    lagDays: LAG_DAYS,
    name: tableName("ywm", parseHost(host)?.name ?? host, connection_id, set),
    layout,
    key,
  });
  return {
    popular: table("popular_queries", "days", POPULAR_QUERIES, ["date", "query_id"]),
    history: table("total_history", "days", TOTAL_HISTORY, ["date"]),
    summary: table("summary", "daily_snapshot", SUMMARY, ["date"]),
    important: table("important_urls", "snapshot", IMPORTANT_URLS, ["url"]),
    serp: table("serp_queries", "pages", SERP_QUERIES, ["date", "host", "path", "query", "region_id"]),
  };
}
