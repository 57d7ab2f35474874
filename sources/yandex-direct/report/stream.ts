import type { Day } from "#shared/days/calendar";
import { type DayRange, subtract } from "#shared/days/ranges";
import type { RowSink } from "#shared/rows/sink";
import type { Context, Stream, Work } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { Advertiser } from "../account.ts";
import type { DirectApi } from "../api.ts";
import type { Config } from "../config.ts";
import { tableOf } from "../tables.ts";
import { type Field, isSortKey, type TableId } from "./fields.ts";
import { Loader } from "./loader.ts";
import { reportOrder } from "./order.ts";
import { pagesOf } from "./pages.ts";
import type { ReportJob } from "./queue.ts";
import type { ReportFile } from "./report-file.ts";
import type { Reports } from "./reports.ts";

/** What the tables of one run share. */
export interface Session {
  config: Config;
  context: Context;
  api: DirectApi;
  advertiser: Advertiser;
  reports: Reports;
}

/** The first page of a batch's report. */
interface Pending {
  range: DayRange;
  job: ReportJob;
}

/** The rank of a report that an open batch is waiting for. */
const URGENT = -1;

/** Orders all the reports that a table needs at once, and stores each as it becomes ready. */
export class ReportStream implements Stream {
  readonly table: Table;
  readonly #session: Session;
  readonly #id: TableId;
  #loader: Loader | undefined;
  /** Newest days first. */
  #pending: Pending[] = [];

  constructor(session: Session, id: TableId) {
    this.table = tableOf(session.config, id, session.advertiser);
    this.#session = session;
    this.#id = id;
  }

  moneyFactor(day: Day): number {
    const [numerator, denominator] = this.#session.advertiser.vat.factorOn(day);
    return Number(numerator) / Number(denominator);
  }

  /** Stores one report at most, so that the tables take turns and all get their recent days first. */
  async advance(work: Work): Promise<number | undefined> {
    if (this.#loader)
      await this.#storeNext(work, this.#loader, () => this.#session.reports.hasReadyBeside(this.table.name));
    else {
      this.#loader = new Loader(this.#session, this.#id, work);
      this.#orderAll(work.orders(), this.#loader.fields);
    }
    return this.#pending.length > 0 ? 0 : undefined;
  }

  /** When `max_wait_minutes` is over, reports are still stored for as long as they keep coming. */
  async close(work: Work): Promise<void> {
    const loader = this.#loader;
    try {
      while (loader && this.#pending.length > 0) await this.#storeNext(work, loader, () => false);
    } finally {
      await loader?.close();
    }
  }

  #order(range: DayRange, fields: readonly Field[], rank: number, offset = 0): ReportJob {
    const { config, advertiser, reports } = this.#session;
    return reports.order(reportOrder(config, advertiser.vat, range, fields, offset), this.table.name, rank);
  }

  /** Replaces the pending reports. */
  #orderAll(ranges: readonly DayRange[], fields: readonly Field[]): void {
    for (const { job } of this.#pending) this.#session.reports.cancel(job);
    this.#pending = ranges.map((range, rank) => ({ range, job: this.#order(range, fields, rank) }));
  }

  /** Waits for a report of this table and stores it, unless `yields` says first that another table has one. */
  async #storeNext(work: Work, loader: Loader, yields: () => boolean): Promise<void> {
    const { api, reports } = this.#session;
    const [first] = this.#pending;
    const ready = (): Pending | "yield" | undefined => {
      // A report of newer days that is being downloaded goes before an older one that is ready.
      const next = this.#pending.find(({ job }) => job.result || job.running);
      if (next?.job.result) return next;
      return yields() && !this.#pending.some(({ job }) => job.result) ? "yield" : undefined;
    };
    try {
      const next = first && (await reports.waitUntil(ready, first.job));
      if (!next || next === "yield") return;
      this.#pending = this.#pending.filter((other) => other !== next);
      // Days that the table already has are not worth a wait of hours.
      api.waitsForPoints = subtract(work.due(), work.differing()).length > 0;
      let unread: ReportJob | undefined = next.job;
      const read = (sink: RowSink): Promise<void> => {
        const job = unread;
        unread = undefined;
        return this.#read(next.range, job, loader, sink);
      };
      await work
        .store({ days: [next.range], lastFinalDay: loader.lastFinalDay(), read })
        .finally(() => unread && reports.cancel(unread));
      await loader.saveState();
    } catch (error) {
      this.#orderAll([], []);
      throw error;
    }
  }

  /** Reads all pages of a report. Without `firstPage`, it is ordered anew. */
  async #read(range: DayRange, firstPage: ReportJob | undefined, loader: Loader, sink: RowSink): Promise<void> {
    const { fields } = loader;
    const download = (offset: number): Promise<ReportFile> =>
      this.#session.reports.collect((offset === 0 && firstPage) || this.#order(range, fields, URGENT, offset));
    for await (const page of pagesOf(download, fields.filter(isSortKey))) {
      await loader.write(page, sink);
      if (loader.fields !== fields) break;
    }
    if (loader.fields !== fields) {
      this.#orderAll(
        this.#pending.map((other) => other.range),
        loader.fields,
      );
      await sink.restart();
      return this.#read(range, undefined, loader, sink);
    }
  }
}
