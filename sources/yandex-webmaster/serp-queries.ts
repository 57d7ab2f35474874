import { yesterday } from "#shared/days/calendar";
import type { Served } from "#shared/days/due";
import { PATHS_REMEMBERED } from "#shared/days/outcome";
import { type DaySet, describeDays, intersect, setOf, subtract } from "#shared/days/ranges";
import type { Context, Stream, Work } from "#shared/source/source";
import type { Layout } from "#shared/tables/layout";
import type { Table } from "#shared/tables/table";
import type { SiteApi } from "./api.ts";
import { Collector } from "./exports/collector.ts";
import { type ExportContext, OrderRound } from "./exports/orders.ts";
import { pathsOf } from "./exports/paths.ts";
import { TaskStore } from "./exports/task-store.ts";
import { dailyLayout, defineStream, nullable, required, type Session } from "./tables.ts";

const LAYOUT: Layout = {
  ...dailyLayout(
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

/** Queries by important page and region. An export costs quota, so the table has no totals that could order one again. */
export const serpQueries = defineStream(
  { id: "serp_queries", kind: "pages", layout: LAYOUT, key: ["date", "host", "path", "query", "region_id"] },
  (session, table) => new SerpQueries(session, table),
);

class SerpQueries implements Stream {
  readonly table: Table;
  readonly #api: SiteApi;
  readonly #context: Context;
  readonly #usePaid: boolean;
  #available: DaySet = [];
  #paths: string[] = [];
  #started: { exporting: ExportContext; collector: Collector } | undefined;
  /** An error that stops new orders. `close` throws it, so that files which are paid for are collected first. */
  #orderingError: unknown;

  constructor({ api, context, config }: Session, table: Table) {
    this.table = table;
    this.#api = api;
    this.#context = context;
    this.#usePaid = config.use_paid_quota;
  }

  async served(): Promise<Served | undefined> {
    const { clock, log } = this.#context;
    try {
      this.#paths = await this.#importantPaths();
      if (this.#paths.length === 0) {
        log.info(`${this.table.name}: the site has no important pages in Webmaster, so nothing is ordered.`);
        return undefined;
      }
      this.#available = setOf((await this.#api.exportDays()).filter((day) => day <= yesterday(clock.now())));
    } catch (error) {
      this.#orderingError = error;
      return undefined;
    }
    const [oldest, newest] = [this.#available[0]?.[0], this.#available.at(-1)?.[1]];
    if (oldest && newest) return { oldest, newest, gaps: subtract([[oldest, newest]], this.#available) };
    log.warn(`${this.table.name}: Webmaster offers no days to export yet.`, { lasting: true });
    return undefined;
  }

  async advance(work: Work): Promise<number | undefined> {
    const first = !this.#started;
    this.#started ??= this.#start(work);
    const { exporting, collector } = this.#started;
    // A file's link expires after a day, so ready files are downloaded before anything is ordered.
    const lost = await collector.collect();
    if ((first || lost) && !this.#orderingError) {
      await this.#order(exporting).catch((error: unknown) => {
        this.#orderingError = error;
      });
    }
    return collector.pause();
  }

  async close(): Promise<void> {
    this.#started?.collector.close();
    if (this.#orderingError) throw this.#orderingError;
  }

  #start(work: Work): { exporting: ExportContext; collector: Collector } {
    const tasks = new TaskStore(work, this.#context.clock.now());
    const exporting = { ...this.#context, name: this.table.name, api: this.#api, work, tasks };
    return { exporting, collector: new Collector(exporting) };
  }

  async #importantPaths(): Promise<string[]> {
    const paths = pathsOf((await this.#api.importantPages()).map(({ url }) => url));
    if (paths.length <= PATHS_REMEMBERED) return paths;
    throw new Error(
      `${this.table.name}: the site has over ${PATHS_REMEMBERED} important pages. Monitor fewer in Webmaster.`,
    );
  }

  async #order(exporting: ExportContext): Promise<void> {
    const { name, work, tasks, clock, log } = exporting;
    await new OrderRound(exporting, this.#paths, this.#available, this.#usePaid).orderAll();

    const held = intersect(tasks.held(clock.now()), work.due());
    if (held.length > 0) {
      log.warn(
        `${name}: the exports of ${describeDays(held)} could not be read twice or more. ` +
          "To save quota, they are ordered again only after a week or longer. A reload orders them now.",
      );
    }
  }
}
