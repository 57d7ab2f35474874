import { NotYetError } from "../errors.ts";
import type { ReportFile } from "./report-file.ts";

/** Direct builds this many reports of a user at once, whichever tools have ordered them. */
const QUEUE_SIZE = 5;
/** A downloaded report lies on disk until it is stored. With this many, a table orders no more. */
const DOWNLOADED_PER_TABLE = 5;

/** One report, from before it is ordered until it is collected. */
export interface ReportJob {
  /** Lower ones are ordered first. One below 0 is needed to finish a batch, and is never held back for the disk's sake. */
  rank: number;
  /** The name of the table that it is for. */
  table: string;
  /** Orders the report or asks after it. Throws a `NotYetError` until it has downloaded it. */
  call(): Promise<ReportFile>;
  /** The call that is under way. It never rejects. */
  running?: Promise<void> | undefined;
  /** Direct's last answer, and when to call again. */
  notYet?: { error: NotYetError; until: number } | undefined;
  /** When Direct began to build it. */
  queuedAt?: number;
  result?: { file: ReportFile } | { error: unknown };
}

const isAtDirect = (job: ReportJob): boolean => !job.result && job.notYet?.error.reason === "building";
const takesSlot = (job: ReportJob): boolean => job.running !== undefined || isAtDirect(job);

/**
 * Keeps Direct's queue full with the reports of all connections that share a token. It has no timers: whichever
 * connection is waiting calls `startCalls`, and so does each call as it ends.
 */
export class ReportQueue {
  /** When the last report was finished. */
  finishedAt = 0;
  readonly #now: () => number;
  #jobs: ReportJob[] = [];
  /** How many slots of the queue are known to be ours. The rest are held by other tools, or by reports of an earlier run. */
  #slots = QUEUE_SIZE;
  /** Direct's last "the queue is full". After `until`, one more slot is tried. */
  #full: ReportJob["notYet"];

  constructor(now: () => number) {
    this.#now = now;
  }

  add(job: ReportJob): void {
    this.#jobs = [...this.#jobs, job].sort((a, b) => a.rank - b.rank);
  }

  remove(job: ReportJob): void {
    this.#jobs = this.#jobs.filter((other) => other !== job);
  }

  /** Asks after the reports whose time has come, and orders as many others as fit. */
  startCalls(now = this.#now()): void {
    const slots = Math.min(QUEUE_SIZE, this.#slots + (now < (this.#full?.until ?? 0) ? 0 : 1));
    let free = slots - this.#jobs.filter(takesSlot).length;
    for (const job of this.#jobs) {
      if (job.result || job.running || now < (job.notYet?.until ?? 0)) continue;
      if (isAtDirect(job) || (free > 0 && this.#hasDiskFor(job) && free-- > 0)) job.running = this.#call(job);
    }
  }

  /** When, after `startCalls(now)`, it next has something to do, unless a call ends before that. */
  nextCallAt(now: number): number | undefined {
    const waiting = this.#jobs.filter((job) => !job.result && !job.running);
    const times = [this.#full, ...waiting.map(({ notYet }) => notYet)].flatMap((wait) => wait?.until ?? []);
    return times.filter((time) => time > now).sort((a, b) => a - b)[0];
  }

  /** When the latest of the reports that Direct is building was queued. */
  lastQueuedAt(): number | undefined {
    const times = this.#jobs.filter(isAtDirect).flatMap(({ queuedAt }) => queuedAt ?? []);
    return times.length > 0 ? Math.max(...times) : undefined;
  }

  runningCalls(): Promise<void>[] {
    return this.#jobs.flatMap(({ running }) => running ?? []);
  }

  /** Why a job is not finished. */
  delayOf(job: ReportJob): NotYetError | undefined {
    return (job.notYet ?? (this.#slots < QUEUE_SIZE ? this.#full : undefined))?.error;
  }

  #hasDiskFor({ rank, table }: ReportJob): boolean {
    return rank < 0 || this.#jobs.filter((job) => job.result && job.table === table).length < DOWNLOADED_PER_TABLE;
  }

  async #call(job: ReportJob): Promise<void> {
    try {
      const file = await job.call();
      if (this.#jobs.includes(job)) job.result = { file };
      else file.file.close();
    } catch (error) {
      if (error instanceof NotYetError) this.#delay(job, error);
      else job.result = { error };
    }
    job.running = undefined;
    if (job.result) this.finishedAt = this.#now();
    this.startCalls();
  }

  #delay(job: ReportJob, error: NotYetError): void {
    const notYet = { error, until: this.#now() + error.waitMs };
    const others = this.#jobs.filter((other) => other !== job);
    if (error.reason === "queue is full") {
      // The job keeps its rank, and takes the first slot that one of ours gives up.
      job.notYet = undefined;
      this.#full = notYet;
      this.#slots = others.filter(takesSlot).length;
    } else {
      job.notYet = notYet;
      if (!isAtDirect(job)) return;
      job.queuedAt ??= this.#now();
      this.#slots = Math.max(this.#slots, 1 + others.filter(isAtDirect).length);
    }
  }
}
