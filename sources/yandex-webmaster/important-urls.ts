// The pages that the site's owner monitors in Webmaster, as they are now.
import { MOSCOW } from "#shared/days/calendar";
import type { Row } from "#shared/rows/sink";
import type { Column, Layout } from "#shared/tables/layout";
import type { ImportantPage } from "./answers.ts";
import { defineStream, nullable, required } from "./tables.ts";

const time = (name: string): Column => ({ ...nullable(name, "DateTime"), zone: MOSCOW });

const LAYOUT: Layout = {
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

export const importantUrls = defineStream(
  { id: "important_urls", kind: "snapshot", layout: LAYOUT, key: ["url"] },
  ({ api }, table) => ({
    table,
    async advance(work) {
      await work.storeSnapshot((await api.importantPages()).map(pageRow));
      return undefined;
    },
  }),
);

function pageRow({ indexing_status: indexing, search_status: search, ...page }: ImportantPage): Row {
  return {
    ...page,
    ...search,
    change_indicators: page.change_indicators ?? [],
    indexing_status: indexing?.status,
    indexing_http_code: indexing?.http_code,
    indexing_access_date: indexing?.access_date,
  };
}
