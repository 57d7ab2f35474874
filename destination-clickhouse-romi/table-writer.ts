import type { Clock } from "#shared/days/clock";
import type { Cursor } from "#shared/days/cursor";
import { ConfigError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import type { Begin, Commit, Marker } from "#shared/tables/markers";
import { selectedColumns } from "#shared/tables/selection";
import { plural } from "#shared/text/plural";
import { afterEmptying, afterEntries, type History, truthfulCursor } from "./journal/history.ts";
import { type Entry, writeEntries } from "./journal/journal.ts";
import { readHistory } from "./journal/read-history.ts";
import { type NarrowColumn, narrowMoney, narrowStaging } from "./publish/narrow-money.ts";
import { tellOutcome } from "./publish/outcome-log.ts";
import { countStagedDays, publishDays, publishSnapshot, type Target } from "./publish/publish.ts";
import { partitionsOf, total } from "./publish/slices.ts";
import { createStaging, dropLeftovers, dropTable, stagingName } from "./publish/staging.ts";
import { StagingWriter } from "./publish/staging-writer.ts";
import { retype, technicalColumns, zonesToSet } from "./tables/ddl.ts";
import { emptyTable, prepareTable } from "./tables/prepare.ts";
import type { StoredTable } from "./tables/stored-table.ts";
import type { Warehouse } from "./warehouse/warehouse.ts";

/** What the tables of one database have in common during a run. */
export interface LoadContext {
  warehouse: Warehouse;
  runId: number;
  clock: Clock;
  log: Log;
}

interface OpenBatch {
  begin: Begin;
  table: StoredTable;
  staging: string;
  rows: StagingWriter;
  narrow: NarrowColumn[];
  /** The reload that empties the table at the commit. */
  emptying: string | undefined;
}

/** One table in the course of a run: its open batch, and what is known of its days. */
export class TableWriter {
  readonly #run: LoadContext;
  readonly #name: string;
  readonly #properties: ReadonlySet<string> | undefined;
  #history: History;
  #prepared: { begin: string; table: StoredTable } | undefined;
  #open: OpenBatch | undefined;

  private constructor(run: LoadContext, name: string, properties: ReadonlySet<string> | undefined, history: History) {
    this.#run = run;
    this.#name = name;
    this.#properties = properties;
    this.#history = history;
  }

  /** `properties` are the fields that the catalog selects. */
  static async open(
    run: LoadContext,
    name: string,
    dayColumn: string | undefined,
    properties?: ReadonlySet<string>,
  ): Promise<TableWriter> {
    await dropLeftovers(run.warehouse, name);
    return new TableWriter(run, name, properties, await readHistory(run.warehouse, name, dayColumn));
  }

  /** Where records go now. */
  get batch(): StagingWriter | undefined {
    return this.#open?.rows;
  }

  truthful(cursor: Cursor): Cursor {
    return truthfulCursor(cursor, this.#history);
  }

  async apply(marker: Marker, cursor: Cursor): Promise<void> {
    if (marker.kind === "begin") return this.#begin(marker);
    const open = this.#open;
    if (!open) throw new Error("A commit came with no begin before it. Send the source's output whole and in order.");
    await open.rows.finish();
    await narrowStaging(this.#target(open, cursor), open.narrow);
    if (marker.kind === "commit") await this.#commit(open, marker, cursor);
    else {
      await publishSnapshot(this.#target(open, cursor), marker.rows);
      this.#run.log.info(`${this.#name}: stored a snapshot of ${plural(marker.rows, "row")}.`);
    }
    await this.discard();
  }

  /** Drops the open batch, if there is one. */
  async discard(): Promise<void> {
    const open = this.#open;
    if (!open) return;
    this.#open = undefined;
    await open.rows.abandon();
    await dropTable(this.#run.warehouse, open.staging);
  }

  async #begin(begin: Begin): Promise<void> {
    await this.discard();
    const { warehouse, runId, clock, log } = this.#run;
    const { layout } = begin;
    const selected = selectedColumns(this.#name, layout, this.#properties);
    const emptying = this.#history.emptiedBy.includes(begin.empties_table ?? "") ? undefined : begin.empties_table;
    if (this.#prepared?.begin !== JSON.stringify(begin)) {
      const load = { layout, selected, afresh: emptying !== undefined, now: clock.now() };
      this.#prepared = { begin: JSON.stringify(begin), table: await prepareTable(warehouse, this.#name, load, log) };
    }

    // In quotes, a time is read as seconds by a DateTime64 column too.
    const values: Record<string, number> = { rc_import_id: runId, rc_created_at: Math.floor(clock.now() / 1000) };
    const constants = Object.fromEntries(technicalColumns(layout).map(({ name }) => [name, String(values[name])]));
    const { table } = this.#prepared;
    const staging = stagingName(this.#name);
    const columns = selected.map(({ name }) => name);
    const narrow = narrowMoney(table, selected);
    this.#open = {
      begin,
      table,
      staging,
      emptying,
      narrow,
      rows: new StagingWriter(warehouse, staging, columns, constants),
    };
    await createStaging(warehouse, staging, table, [
      ...(emptying ? zonesToSet(table, layout.columns) : []),
      ...narrow.map(({ name, ours }) => retype(name, ours)),
    ]);
    // ClickHouse has no lock. As each writer first makes its own staging table and then drops all others, only one of
    // two that overlap can publish. Both would double a day, or undo each other's pages of it.
    await dropLeftovers(warehouse, this.#name, { own: staging });
  }

  async #commit(open: OpenBatch, commit: Commit, cursor: Cursor): Promise<void> {
    const { day_column: day, path_column: path } = open.begin.layout;
    if (!day || (commit.paths && !path)) {
      throw new ConfigError("A commit names days or paths that its layout lacks. Use a source of the same release.");
    }
    const keys = { day, path: commit.paths && path };
    const staged = await countStagedDays(this.#target(open, cursor), keys, commit);
    if (open.emptying) await this.#empty(open, open.emptying, cursor);
    const plans = await publishDays(this.#target(open, cursor), keys, commit, staged, this.#history);
    const entries = plans.map(({ entry }) => entry);
    this.#history = afterEntries(this.#history, entries);
    tellOutcome(this.#name, plans, this.#run.log);
  }

  async #empty(open: OpenBatch, reloadId: string, cursor: Cursor): Promise<void> {
    const { warehouse, log } = this.#run;
    const before = total(await partitionsOf(warehouse, this.#name));
    open.table = await emptyTable(warehouse, open.table, open.begin.layout);
    this.#prepared = undefined;
    this.#history = afterEmptying(this.#history, reloadId);
    const entry: Entry = {
      outcome: "emptied",
      rows_before: before,
      rows_after: 0,
      settled: false,
      reload_id: reloadId,
    };
    await this.#target(open, cursor).note([entry]);
    log.info(`${this.#name}: emptied of ${plural(before, "row")}, as the reload asks.`);
  }

  #target({ begin, table, staging }: OpenBatch, cursor: Cursor): Target {
    const { warehouse, runId, clock } = this.#run;
    const context = {
      table: this.#name,
      runId,
      now: clock.now(),
      dayColumn: begin.layout.day_column,
      pathColumn: begin.layout.path_column,
      windowStart: cursor.window_start,
      expected: cursor.expected,
    };
    return { warehouse, table, staging, note: (entries) => writeEntries(warehouse, context, entries) };
  }
}
