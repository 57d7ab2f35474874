// The two streams of how things are today. Yandex keeps no history of them, so no day is ever due.
import { today } from "#shared/days/calendar";
import type { Clock } from "#shared/days/clock";
import { setOf } from "#shared/days/ranges";
import type { Row } from "#shared/rows/sink";
import type { Stream } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { ImportantPage } from "./answers.ts";
import type { SiteApi } from "./api.ts";

export function summary(table: Table, api: SiteApi, clock: Clock): Stream {
  return {
    table,
    async advance(work) {
      const { site_problems: problems, ...counts } = await api.summary();
      const row = {
        date: today(clock.now()),
        ...counts,
        problems_fatal: problems?.FATAL ?? 0,
        problems_critical: problems?.CRITICAL ?? 0,
        problems_possible: problems?.POSSIBLE_PROBLEM ?? 0,
        problems_recommendation: problems?.RECOMMENDATION ?? 0,
      };
      await work.store({ days: setOf([row.date]), read: (sink) => sink.rows([row]) });
      return undefined;
    },
  };
}

export function importantUrls(table: Table, api: SiteApi): Stream {
  return {
    table,
    async advance(work) {
      await work.storeSnapshot((await api.importantPages()).map(pageRow));
      return undefined;
    },
  };
}

function pageRow({ indexing_status: indexing, search_status: search, ...page }: ImportantPage): Row {
  return {
    ...page,
    change_indicators: page.change_indicators ?? [],
    indexing_status: indexing?.status ?? null,
    indexing_http_code: indexing?.http_code ?? null,
    indexing_access_date: indexing?.access_date ?? null,
    title: search?.title ?? null,
    description: search?.description ?? null,
    excluded_url_status: search?.excluded_url_status ?? null,
    target_url: search?.target_url ?? null,
    last_access: search?.last_access ?? null,
    bad_http_status: search?.bad_http_status ?? null,
    searchable: search?.searchable ?? null,
  };
}
