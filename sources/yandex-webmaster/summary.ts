// The site's state on the day of the run. Yandex keeps no history of it, so no earlier day is ever due.
import { today } from "#shared/days/calendar";
import { setOf } from "#shared/days/ranges";
import { dailyLayout, defineStream, nullable } from "./tables.ts";

const LAYOUT = dailyLayout([
  nullable("sqi", "UInt32"),
  nullable("searchable_pages_count", "Count"),
  nullable("excluded_pages_count", "Count"),
  { name: "problems_fatal", type: "UInt32" },
  { name: "problems_critical", type: "UInt32" },
  { name: "problems_possible", type: "UInt32" },
  { name: "problems_recommendation", type: "UInt32" },
]);

export const summary = defineStream(
  { id: "summary", kind: "daily_snapshot", layout: LAYOUT, key: ["date"] },
  ({ api, context: { clock } }, table) => ({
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
  }),
);
