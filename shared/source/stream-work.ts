import type { z } from "zod";
import { addDays, type Day, today, yesterday } from "../days/calendar.ts";
import type { Clock } from "../days/clock.ts";
import { type Cursor, pathId } from "../days/cursor.ts";
import {
  backlogSize,
  type DayRule,
  dueDays,
  dueDaysOfPath,
  expectedDays,
  lagOf,
  lastSettlingDay,
  ordersOf,
  planDays,
  type Served,
} from "../days/due.ts";
import { daysToMend } from "../days/mend.ts";
import { afterFailing, triedInJob } from "../days/outcome.ts";
import {
  type DayRange,
  type DaySet,
  describeDays,
  intersect,
  setOf,
  span,
  subtract,
  union,
  upTo,
} from "../days/ranges.ts";
import { advanceReload } from "../days/reload.ts";
import { ConfigError, messageOf, OutputClosedError, PostponedError, TransientError } from "../errors.ts";
import { retry } from "../http/retry.ts";
import { recordStart } from "../protocol/messages.ts";
import type { Log } from "../protocol/output.ts";
import type { Row } from "../rows/sink.ts";
import type { Column } from "../tables/layout.ts";
import type { Marker } from "../tables/markers.ts";
import type { Table } from "../tables/table.ts";
import { type DailyTotals, totalsOn } from "../tables/totals.ts";
import { plural } from "../text/plural.ts";
import { checkOf, measuresOf, totalsFor } from "./check.ts";
import { commitOf } from "./commit.ts";
import type { FailedDays } from "./failed-days.ts";
import { OpenBatch } from "./open-batch.ts";
import type { OrderContext } from "./order-context.ts";
import type { Batch, Stream, Work } from "./source.ts";
import type { StateWriter } from "./state-writer.ts";

/** What the streams of one run have in common. */
export interface ReadContext {
  clock: Clock;
  log: Log;
  writer: StateWriter;
  jobId: string | undefined;
  deadline: number;
  /** The connection's totals, once they have been asked for. `undefined` means "not checked". */
  totals: Promise<DailyTotals | undefined>;
  /** In a second pass, which only mends: how many differing days each table may still read. */
  mendLimits: ReadonlyMap<string, number> | undefined;
}

/** One stream's cursor in the course of a run. */
export class StreamWork implements Work {
  readonly columns: readonly Column[];
  readonly deadline: number;
  readonly failures: FailedDays[] = [];
  orderContext: OrderContext;
  cursor: Cursor;
  readonly #stream: Stream;
  readonly #table: Table;
  readonly #rule: DayRule;
  readonly #run: ReadContext;
  /** Days that this run has stored, failed or left, and does not order again. */
  #tried: DaySet = [];
  #paths: readonly string[] = [];
  #mend: { missing: DaySet; differing: DaySet } = { missing: [], differing: [] };
  /** The cursor as this run planned it, and the newest day of the run before. */
  #start: { cursor: Cursor; newestBefore: Day } | undefined;

  constructor(stream: Stream, columns: readonly Column[], cursor: Cursor, rule: DayRule, run: ReadContext) {
    this.columns = columns;
    this.deadline = run.deadline;
    this.cursor = cursor;
    // A stream collects earlier orders even if `plan` is never called, so the reload's id is set here already.
    this.orderContext = { reload: cursor.applied_reloads?.at(-1) };
    this.#stream = stream;
    this.#table = stream.table;
    this.#rule = rule;
    this.#run = run;
  }

  plan(served: Served): void {
    const { log, jobId, clock, mendLimits } = this.#run;
    const { name, lagDays = 0 } = this.#table;
    const { unserved: warned = [], expected } = this.cursor;
    const lag_days = lagOf(lagDays, served.newest, yesterday(clock.now()));
    this.cursor = { ...planDays(this.cursor, this.#rule, served), lag_days };
    this.#start = { cursor: this.cursor, newestBefore: expected?.[1] ?? served.newest };
    this.#mend = daysToMend(this.cursor, today(clock.now()), mendLimits?.get(name));
    this.orderContext = { ...this.orderContext, newest: served.newest };
    const gone = subtract(this.cursor.unserved ?? [], warned);
    if (gone.length > 0) log.warn(`${name}: Yandex does not serve ${describeDays(gone)}, so they are left out.`);

    this.#tried = intersect(triedInJob(this.cursor, jobId), this.cursor.failed?.[0] ?? []);
    const error = new TransientError("They failed in an earlier attempt of this job, whose log has the cause.");
    if (this.#tried.length > 0) this.failures.push({ days: this.#tried, error });
  }

  /** The days whose totals this run needs: those that it checks, and any older ones that it loads. */
  wantedTotals(): DaySet {
    const isChecked = this.#table.totals && this.cursor.check_days !== 0 && !this.#run.mendLimits;
    return isChecked ? union(this.#checkedDays(), this.due()) : [];
  }

  async totalsOf(days: DaySet): Promise<DailyTotals | undefined> {
    return this.#table.totals && totalsFor(this.#table, await this.#run.totals, days);
  }

  /** Notes whether the backlog has shrunk, and gives the marker that ends this table's run. */
  async end(): Promise<Marker> {
    const { newest } = this.orderContext;
    if (!this.#start || !newest || this.#run.mendLimits) return { kind: "end" };
    const paths = this.#table.kind === "pages" ? this.#paths : undefined;
    const hasShrunk =
      backlogSize(this.cursor, newest, paths) < backlogSize(this.#start.cursor, this.#start.newestBefore, paths);
    const shrankAt = hasShrunk ? this.#run.clock.now() : this.cursor.backlog_shrank_at;
    // Once nothing is left, days that are due later are no part of this backlog.
    this.cursor = { ...this.cursor, backlog_shrank_at: this.due().length > 0 ? shrankAt : undefined };
    if (this.cursor.check_days === 0) return { kind: "end" };
    const totals = await this.totalsOf(this.#checkedDays());
    return { kind: "end", check: checkOf(this.#stream, this.columns, expectedDays(this.cursor), totals) };
  }

  due(): DaySet {
    if (this.#table.kind === "pages") return union(...this.duePaths(this.#paths).values());
    return subtract(union(this.#unsettledDays(), this.#mend.missing, this.#mend.differing), this.#tried);
  }

  differing(): DaySet {
    return subtract(this.#mend.differing, union(this.#unsettledDays(), this.#tried));
  }

  duePaths(paths: readonly string[]): Map<string, DaySet> {
    const { newest } = this.orderContext;
    this.#paths = paths;
    if (!newest) return new Map();
    this.cursor = { ...this.cursor, wanted_paths: paths.map(pathId) };
    const due = paths.map((path) => [path, dueDaysOfPath(this.cursor, newest, path)] as const);
    const reloading = intersect(this.cursor.reload?.left ?? [], upTo(newest));
    if (paths.length > 0)
      this.cursor = advanceReload(this.cursor, subtract(reloading, union(...due.map(([, days]) => days))));
    return new Map(due.map(([path, days]) => [path, subtract(days, this.#tried)]));
  }

  orders(days: DaySet = this.due()): DayRange[] {
    const { newest } = this.orderContext;
    const differing = intersect(days, this.differing());
    return newest
      ? [subtract(days, differing), differing].flatMap((set) => ordersOf(set, this.cursor, this.#rule, newest))
      : [];
  }

  stillChanges(day: Day): boolean {
    return this.orderContext.newest !== undefined && day > lastSettlingDay(this.#rule, this.orderContext.newest);
  }

  loadState<Saved>(schema: z.ZodType<Saved>): Saved | undefined {
    if (this.cursor.memo === undefined || this.cursor.memo === null) return undefined;
    const saved = schema.safeParse(this.cursor.memo);
    if (saved.success) return saved.data;
    throw new ConfigError(
      `The saved state of ${this.#table.name} has a "memo" that can't be read, and it may list orders that are paid ` +
        'for. If a newer release wrote it, use that release. Otherwise remove "memo" or clear the state: the table keeps its rows.',
    );
  }

  async saveState(sourceState: unknown, openOrders: Cursor["ordered"] = []): Promise<void> {
    const { writer } = this.#run;
    this.cursor = { ...this.cursor, memo: sourceState, ordered: openOrders.length > 0 ? openOrders : undefined };
    await writer.state(this.#table.name, this.cursor);
    // An order's id must not sit in Airbyte's buffer while the next call hangs or a long download runs.
    await writer.pushThrough();
  }

  async store({ days, paths, orderContext, lastFinalDay, read }: Batch): Promise<DaySet> {
    const batch = this.#open(days);
    try {
      await retry(this.#run.clock, async () => {
        await batch.restart();
        await read(batch);
        await batch.finish();
      });
    } catch (error) {
      this.fail(days, error);
      return [];
    }

    for (const [day, error] of batch.failures) this.fail(setOf([day]), error);
    const ordered = orderContext ?? { ...this.orderContext, totals: await this.totalsOf(days) };
    const { commit, cursor, stored } = commitOf(this.cursor, this.#rule, this.orderContext, {
      rowsByDay: batch.rowsByDay,
      paths,
      ordered,
      lastFinalDay,
      mending: union(this.#mend.missing, this.#mend.differing),
      evidenceOf: (day) => ({
        totals: totalsOn(ordered.totals, day, this.#table.totals?.measures ?? []),
        money_factor: this.#stream.moneyFactor?.(day),
      }),
    });
    // A day from an earlier run's order may be out of date already, so this run may order it again.
    // A batch of some paths marks no day as tried, as its other paths may still be due.
    const fresh = ordered.newest === this.orderContext.newest && ordered.reload === this.orderContext.reload;
    this.#mend = { missing: subtract(this.#mend.missing, stored), differing: subtract(this.#mend.differing, stored) };
    if (!paths) this.#tried = union(this.#tried, fresh ? days : subtract(days, stored));
    if (stored.length === 0) return [];

    this.cursor = cursor;
    await this.#run.writer.state(this.#table.name, this.cursor, commit);
    const rows = commit.days.reduce((sum, day) => sum + day.rows, 0);
    this.#run.log.info(`${this.#table.name}: read ${describeDays(stored)}, ${plural(rows, "row")}.`);
    return stored;
  }

  async storeSnapshot(rows: Iterable<Row>): Promise<void> {
    const { jobId } = this.#run;
    // Airbyte takes committed records for progress, and would retry a failing job 20 times if each attempt had some.
    if (jobId !== undefined && this.cursor.snapshot_job === jobId) return;
    const batch = this.#open([]);
    await batch.restart();
    await batch.rows(rows);
    await batch.finish();
    const { name, kind, key } = this.#table;
    this.cursor = { ...this.cursor, snapshot_job: jobId };
    const keep_by = kind === "growing_list" ? key : undefined;
    await this.#run.writer.state(name, this.cursor, { kind: "snapshot", rows: batch.total, keep_by });
  }

  fail(days: DaySet, error: unknown): void {
    if (error instanceof ConfigError || error instanceof PostponedError || error instanceof OutputClosedError)
      throw error;
    const counted = union(...this.failures.map((failure) => failure.days));
    this.cursor = afterFailing(this.cursor, subtract(days, counted), this.#run.jobId);
    this.#tried = union(this.#tried, days);
    this.failures.push({ days, error });
    this.#run.log.warn(`${this.#table.name}: ${describeDays(days)} failed. ${messageOf(error)}`);
  }

  #unsettledDays(): DaySet {
    const { newest } = this.orderContext;
    return newest && !this.#run.mendLimits ? dueDays(this.cursor, newest) : [];
  }

  #checkedDays(): DaySet {
    const { newest } = this.orderContext;
    const count = this.cursor.check_days ?? 0;
    // Counted from today and not from the newest day, so that a year of a source that lags is still one call.
    const first = addDays(today(this.#run.clock.now()), -count);
    return newest ? intersect(expectedDays(this.cursor), span(first, newest)) : [];
  }

  #open(days: DaySet): OpenBatch {
    const { name, layout } = this.#table;
    const { writer, clock } = this.#run;
    return new OpenBatch(days, {
      recordStart: recordStart(name, clock.now()),
      columns: this.columns,
      layout,
      begin: () => {
        const { reload } = this.cursor;
        return writer.state(name, this.cursor, {
          kind: "begin",
          layout,
          empties_table: reload?.empties_table ? reload.id : undefined,
          measures: measuresOf(this.#table, this.columns),
        });
      },
      records: (lines, count) => writer.records(name, lines, count),
    });
  }
}
