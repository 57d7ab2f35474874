import type { z } from "zod";
import type { Day } from "../days/calendar.ts";
import type { Clock } from "../days/clock.ts";
import type { Cursor } from "../days/cursor.ts";
import { type DayRule, dueDays, dueDaysOfPath, lastSettlingDay, ordersOf, planDays, type Served } from "../days/due.ts";
import { afterFailing, triedInJob } from "../days/outcome.ts";
import { type DayRange, type DaySet, describeDays, intersect, setOf, subtract, union, upTo } from "../days/ranges.ts";
import { advanceReload } from "../days/reload.ts";
import { ConfigError, messageOf, OutputClosedError, PostponedError, TransientError } from "../errors.ts";
import { retry } from "../http/retry.ts";
import { recordStart } from "../protocol/messages.ts";
import type { Log } from "../protocol/output.ts";
import type { Row } from "../rows/sink.ts";
import type { Column } from "../tables/layout.ts";
import type { Table } from "../tables/table.ts";
import { plural } from "../text/plural.ts";
import { commitOf } from "./commit.ts";
import type { FailedDays } from "./failed-days.ts";
import { OpenBatch } from "./open-batch.ts";
import type { OrderContext } from "./order-context.ts";
import type { Batch, Work } from "./source.ts";
import type { StateWriter } from "./state-writer.ts";

/** What the streams of one run have in common. */
export interface ReadContext {
  rule: DayRule;
  clock: Clock;
  log: Log;
  writer: StateWriter;
  jobId: string | undefined;
  deadline: number;
}

/** One stream's cursor in the course of a run. */
export class StreamWork implements Work {
  readonly columns: readonly Column[];
  readonly deadline: number;
  readonly failures: FailedDays[] = [];
  orderContext: OrderContext;
  cursor: Cursor;
  readonly #table: Table;
  readonly #run: ReadContext;
  /** Days that this run has stored, failed or left, and does not order again. */
  #tried: DaySet = [];
  #paths: readonly string[] = [];

  constructor(table: Table, columns: readonly Column[], cursor: Cursor, run: ReadContext) {
    this.columns = columns;
    this.deadline = run.deadline;
    this.cursor = cursor;
    // Earlier orders are collected also when `plan` never comes, and must not count for a reload that is newer.
    this.orderContext = { reload: cursor.applied_reloads?.at(-1) };
    this.#table = table;
    this.#run = run;
  }

  plan(served: Served): void {
    const { rule, log, jobId } = this.#run;
    const warned = this.cursor.unserved ?? [];
    this.cursor = planDays(this.cursor, rule, served);
    this.orderContext = { ...this.orderContext, newest: served.newest };
    const gone = subtract(this.cursor.unserved ?? [], warned);
    if (gone.length > 0)
      log.warn(`${this.#table.name}: Yandex does not serve ${describeDays(gone)}, so they are left out.`);

    this.#tried = intersect(triedInJob(this.cursor, jobId), this.cursor.failed?.[0] ?? []);
    const error = new TransientError("They failed in an earlier attempt of this job, whose log has the cause.");
    if (this.#tried.length > 0) this.failures.push({ days: this.#tried, error });
  }

  due(): DaySet {
    if (this.#table.layout.path_column) return union(...this.duePaths(this.#paths).values());
    return this.orderContext.newest ? subtract(dueDays(this.cursor, this.orderContext.newest), this.#tried) : [];
  }

  duePaths(paths: readonly string[]): Map<string, DaySet> {
    const { newest } = this.orderContext;
    this.#paths = paths;
    if (!newest) return new Map();
    const due = paths.map((path) => [path, dueDaysOfPath(this.cursor, newest, path)] as const);
    const reloading = intersect(this.cursor.reload?.left ?? [], upTo(newest));
    if (paths.length > 0)
      this.cursor = advanceReload(this.cursor, subtract(reloading, union(...due.map(([, days]) => days))));
    return new Map(due.map(([path, days]) => [path, subtract(days, this.#tried)]));
  }

  orders(days: DaySet = this.due()): DayRange[] {
    return this.orderContext.newest ? ordersOf(days, this.cursor, this.#run.rule, this.orderContext.newest) : [];
  }

  stillChanges(day: Day): boolean {
    return this.orderContext.newest !== undefined && day > lastSettlingDay(this.#run.rule, this.orderContext.newest);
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

  async saveState(sourceState: unknown): Promise<void> {
    const { writer } = this.#run;
    this.cursor = { ...this.cursor, memo: sourceState };
    await writer.state(this.#table.name, this.cursor);
    // An order's id must not sit in Airbyte's buffer while the next call hangs or a long download runs.
    await writer.pushThrough();
  }

  async store({ days, paths, orderContext = this.orderContext, lastFinalDay, read }: Batch): Promise<DaySet> {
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
    const { rowsByDay } = batch;
    const { commit, cursor, stored } = commitOf(this.cursor, this.#run.rule, this.orderContext, {
      rowsByDay,
      paths,
      orderContext,
      lastFinalDay,
    });
    // Days of an order from an earlier run may be due again at once. A batch of paths says nothing of the other paths.
    const fresh = orderContext.newest === this.orderContext.newest && orderContext.reload === this.orderContext.reload;
    if (!paths) this.#tried = union(this.#tried, fresh ? days : subtract(days, stored));
    if (stored.length === 0) return [];

    this.cursor = cursor;
    await this.#run.writer.state(this.#table.name, this.cursor, commit);
    const rows = commit.days.reduce((sum, day) => sum + day.rows, 0);
    this.#run.log.info(`${this.#table.name}: read ${describeDays(stored)}, ${plural(rows, "row")}.`);
    return stored;
  }

  async storeSnapshot(rows: Iterable<Row>): Promise<void> {
    const batch = this.#open([]);
    await batch.restart();
    await batch.rows(rows);
    await batch.finish();
    await this.#run.writer.state(this.#table.name, this.cursor, { kind: "snapshot", rows: batch.total });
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
        });
      },
      records: (lines, count) => writer.records(name, lines, count),
    });
  }
}
