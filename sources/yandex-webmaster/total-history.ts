import { addDays, type Day, earlier, later } from "#shared/days/calendar";
import { daysOf } from "#shared/days/ranges";
import type { Row, RowSink } from "#shared/rows/sink";
import type { Stream } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import { WINDOW_DAYS } from "./config.ts";
import { MissingScopeError, NoDataError, RefusalError } from "./errors.ts";
import { dailyLayout, defineStream, FIGURES, nullable, type Session } from "./tables.ts";
import { FIRST_DAY, MEASURES } from "./totals.ts";

type LinkPoints = { date: Day; value: number | null }[];

export const totalHistory = defineStream(
  {
    id: "total_history",
    kind: "days",
    layout: dailyLayout([...FIGURES, nullable("external_links_count", "Count")]),
    key: ["date"],
    // Positions and the count of links can change while shows and clicks do not. Reading more days costs no call.
    minLookbackDays: 14,
    totals: {
      measures: MEASURES.map((measure) => ({ ...measure, tolerance: "exact" })),
      basis: "The site's shows and clicks on all devices. They must be equal.",
    },
  },
  open,
);

function open({ api, totals, context: { log } }: Session, table: Table): Stream {
  /** Oldest first, and empty if the site or the token has no links. A passing fault is thrown, so that it stores no NULL. */
  async function readLinks(): Promise<LinkPoints> {
    try {
      const points = (await api.links()).LINKS_TOTAL_COUNT ?? [];
      return points.filter(({ value }) => value !== null).sort((a, b) => a.date.localeCompare(b.date));
    } catch (error) {
      // A site that nobody links to may have no history at all.
      const none = error instanceof NoDataError || (error instanceof RefusalError && error.status === 404);
      if (!(none || error instanceof MissingScopeError)) throw error;
      log.warn(`${table.name}: external_links_count stays NULL. ${error.message}`, { lasting: true });
      return [];
    }
  }

  async function write(days: Day[], links: LinkPoints, sink: RowSink): Promise<void> {
    const rows: Row[] = [];
    for (const day of days) {
      const figures = await totals.of(day);
      const external_links_count = links.findLast(({ date }) => date <= day)?.value ?? null;
      if (figures) rows.push({ date: day, ...figures, external_links_count });
      else sink.leaveDay(day);
    }
    if (rows.length < days.length) log.warn(`${table.name}: Yandex left days out of its totals. They stay due.`);
    await sink.rows(rows);
  }

  return {
    table,
    // Zeros mean "no traffic" only between two days with traffic. Later days are not published yet, and on earlier
    // ones Yandex may not have known the site.
    async served(firstWanted) {
      const newest = await totals.lastTraffic();
      if (!newest) {
        log.warn(`${table.name}: Webmaster has no shows or clicks for ${api.address} yet.`, { lasting: true });
        return undefined;
      }
      const first = later(FIRST_DAY, earlier(firstWanted ?? newest, addDays(newest, 1 - WINDOW_DAYS)));
      return { newest, oldest: (await totals.lastTraffic(first)) ? FIRST_DAY : await totals.firstTraffic() };
    },
    async advance(work) {
      let links: Promise<LinkPoints> | undefined;
      if (!work.columns.some(({ name }) => name === "external_links_count")) links = Promise.resolve([]);
      for (const range of work.orders()) {
        await work.store({
          days: [range],
          async read(sink) {
            links ??= readLinks();
            await write(daysOf([range]), await links, sink);
          },
        });
      }
      return undefined;
    },
  };
}
