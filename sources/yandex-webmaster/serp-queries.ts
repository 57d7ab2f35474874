import { yesterday } from "#shared/days/calendar";
import type { Served } from "#shared/days/due";
import { PATHS_REMEMBERED } from "#shared/days/outcome";
import { type DaySet, describeDays, intersect, setOf, subtract } from "#shared/days/ranges";
import type { Context, Stream, Work } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { SiteApi } from "./api.ts";
import { Collector } from "./exports/collector.ts";
import { Ledger } from "./exports/ledger.ts";
import { type ExportRun, OrderRound } from "./exports/orders.ts";
import { pathsOf } from "./exports/paths.ts";

/** Queries by important page and region, which Yandex exports to order. */
export class SerpQueries implements Stream {
  readonly table: Table;
  readonly #api: SiteApi;
  readonly #context: Context;
  readonly #usePaid: boolean;
  #available: DaySet = [];
  #paths: string[] = [];
  #started: { run: ExportRun; collector: Collector } | undefined;
  /** What stops new orders is thrown only at the end, as the files that are paid for must still be collected. */
  #obstacle: unknown;

  constructor(table: Table, api: SiteApi, context: Context, usePaid: boolean) {
    this.table = table;
    this.#api = api;
    this.#context = context;
    this.#usePaid = usePaid;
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
      this.#obstacle = error;
      return undefined;
    }
    const [oldest, newest] = [this.#available[0]?.[0], this.#available.at(-1)?.[1]];
    if (oldest && newest) return { oldest, newest, gaps: subtract([[oldest, newest]], this.#available) };
    log.warn(`${this.table.name}: Webmaster offers no days to export yet.`);
    return undefined;
  }

  async advance(work: Work): Promise<number | undefined> {
    const first = !this.#started;
    this.#started ??= this.#start(work);
    const { run, collector } = this.#started;
    // A link dies after a day, so files come before orders.
    const lost = await collector.collect();
    if ((first || lost) && !this.#obstacle) {
      await this.#order(run).catch((error: unknown) => {
        this.#obstacle = error;
      });
    }
    return collector.pause();
  }

  async close(): Promise<void> {
    this.#started?.collector.close();
    if (this.#obstacle) throw this.#obstacle;
  }

  #start(work: Work): { run: ExportRun; collector: Collector } {
    const ledger = new Ledger(work, this.#context.clock.now());
    const run = { ...this.#context, name: this.table.name, api: this.#api, work, ledger };
    return { run, collector: new Collector(run) };
  }

  async #importantPaths(): Promise<string[]> {
    const paths = pathsOf((await this.#api.importantPages()).map(({ url }) => url));
    if (paths.length <= PATHS_REMEMBERED) return paths;
    throw new Error(
      `${this.table.name}: the site has over ${PATHS_REMEMBERED} important pages. Monitor fewer in Webmaster.`,
    );
  }

  async #order(run: ExportRun): Promise<void> {
    const { name, work, ledger, clock, log } = run;
    await new OrderRound(run, this.#paths, this.#available, this.#usePaid).place();

    const held = intersect(ledger.held(clock.now()), work.due());
    if (held.length > 0) {
      log.warn(
        `${name}: the exports of ${describeDays(held)} could not be read twice or more. ` +
          "To save quota, they are ordered again only after a week or longer. A reload orders them now.",
      );
    }
  }
}
