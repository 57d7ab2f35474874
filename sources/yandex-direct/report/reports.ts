import { setTimeout } from "node:timers/promises";
import { MINUTE, SECOND } from "#shared/days/clock";
import type { Context } from "#shared/source/source";
import { type DirectApi, SHORTEST_WAIT } from "../api.ts";
import type { Config } from "../config.ts";
import { postponed } from "../errors.ts";
import type { ReportOrder } from "./order.ts";
import { type ReportJob, ReportQueue } from "./queue.ts";
import type { ReportFile } from "./report-file.ts";

/** Stands in for a table's name. */
const TOTALS = "";
const LONGEST_SLEEP = 30 * SECOND;
const LONGEST_GRACE = 160 * MINUTE;

/** The reports of one connection in one run. Several are ordered at once, and are collected as they become ready. */
export class Reports {
  /** Past `max_wait_minutes`, the run ends once no report has been queued or finished for this long. */
  #graceMs = SHORTEST_WAIT;
  /** Whether a wait has needed more than `SHORTEST_WAIT`, and whether one was given up while Direct was building. */
  #wasSlow = false;
  #leftReports = false;
  readonly #api: DirectApi;
  readonly #context: Context;
  readonly #queue: ReportQueue;
  readonly #jobs = new Set<ReportJob>();
  readonly #logged = new Set<string>();
  /** When the present wait began. It is kept after a wait has failed, so that the next table does not wait as long again. */
  #waitingSince: number | undefined;
  #firstCollectedAt = Infinity;

  constructor({ api_url, access_token }: Config, api: DirectApi, context: Context) {
    this.#api = api;
    this.#context = context;
    this.#queue = context.share(`direct ${api_url} ${access_token} queue`, () => new ReportQueue(context.clock.now));
  }

  /**
   * No run can collect a report that another has ordered. So after a run that gave up on one, the next waits twice as
   * long, or no run might ever wait long enough. `undefined` stands for `SHORTEST_WAIT`.
   */
  nextGraceMs(): number | undefined {
    if (this.#leftReports) return Math.min(2 * this.#graceMs, LONGEST_GRACE);
    return this.#wasSlow && this.#graceMs > SHORTEST_WAIT ? this.#graceMs : undefined;
  }

  /** Takes the `nextGraceMs` of the run before. */
  extendGrace(graceMs = 0): void {
    this.#graceMs = Math.max(this.#graceMs, graceMs);
  }

  /** Nothing is sent to Direct before the next `waitUntil`, so that all tables can first say what they need. */
  order(order: ReportOrder, table: string, rank: number): ReportJob {
    const job = { rank, table, call: this.#api.reportCall(order) };
    this.#jobs.add(job);
    this.#queue.add(job);
    return job;
  }

  /** Direct can't cancel a report: one that it has queued is built all the same, and frees its slot then. */
  cancel(job: ReportJob): void {
    this.#remove(job);
    if (job.result && "file" in job.result) job.result.file.file.close();
  }

  /** Waits for a report. The caller closes its file. */
  async collect(job: ReportJob, giveUpAt?: () => number): Promise<ReportFile> {
    try {
      const result = await this.waitUntil(() => job.result, job, giveUpAt);
      this.#firstCollectedAt = Math.min(this.#firstCollectedAt, this.#context.clock.now());
      if ("error" in result) throw result.error;
      return result.file;
    } finally {
      this.#remove(job);
    }
  }

  /** They are ordered first. No day is committed without them, so they are given up when they keep rows waiting too long. */
  collectTotals(order: ReportOrder): Promise<ReportFile> {
    return this.collect(this.order(order, TOTALS, 0), () => this.#firstCollectedAt + SHORTEST_WAIT);
  }

  /** Whether a report of another table is ready to be collected. */
  hasReadyBeside(table: string): boolean {
    return [...this.#jobs].some((job) => job.result && job.table !== table && job.table !== TOTALS);
  }

  /**
   * Runs the queue until `found` answers. Once `max_wait_minutes` is over, a run still waits for as long as reports keep
   * coming. Then the `PostponedError` says what holds `job` up.
   */
  async waitUntil<T>(found: () => T | undefined, job: ReportJob, giveUpAt = (): number => Infinity): Promise<T> {
    const { clock, log } = this.#context;
    const queue = this.#queue;
    for (;;) {
      const now = clock.now();
      queue.startCalls(now);
      const value = found();
      if (value !== undefined) {
        this.#waitingSince = undefined;
        return value;
      }
      this.#waitingSince ??= now;
      const calls = queue.runningCalls();
      if (calls.length > 0) {
        // A download may take minutes, and other reports are asked after meanwhile. This bounds I/O, so it is real time.
        await Promise.race([...calls, setTimeout(SECOND, undefined, { ref: false })]);
        continue;
      }
      const next = queue.nextCallAt(now);
      const delay = queue.delayOf(job);
      const queuedAt = queue.lastQueuedAt();
      const progressAt = Math.max(this.#waitingSince, queue.finishedAt, queuedAt ?? 0);
      // Another connection may free a slot at any time, so a long sleep is cut short.
      const wakeAt = Math.min(next ?? Infinity, now + LONGEST_SLEEP);
      const until = next ?? wakeAt;
      const isOver = until > Math.max(this.#api.deadline, progressAt + this.#graceMs);
      this.#wasSlow ||= until > progressAt + SHORTEST_WAIT;
      this.#leftReports ||= isOver && queuedAt !== undefined;
      if (isOver || until > giveUpAt()) throw postponed(delay?.message ?? "Direct is still building other reports.");
      if (delay && delay.reason !== "building" && !this.#logged.has(delay.reason)) {
        this.#logged.add(delay.reason);
        log.info(`${delay.message} Waiting.`);
      }
      await clock.sleep(wakeAt - now);
    }
  }

  #remove(job: ReportJob): void {
    this.#jobs.delete(job);
    this.#queue.remove(job);
  }
}
