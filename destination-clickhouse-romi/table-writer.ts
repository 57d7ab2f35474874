import type { Clock } from "#shared/days/clock";
import type { Cursor } from "#shared/days/cursor";
import { ConfigError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import type { Correction } from "#shared/tables/corrections";
import type { Begin, Check, Commit, Marker } from "#shared/tables/markers";
import { selectedColumns } from "#shared/tables/selection";
import { plural } from "#shared/text/plural";
import { correctedCursor } from "./journal/echo.ts";
import type { Entry } from "./journal/entries.ts";
import { type EntryContext, writeEntries } from "./journal/journal.ts";
import { readTableDays } from "./journal/read-table-days.ts";
import { afterEmptying, applyEntries, type TableDays, tornDays } from "./journal/table-days.ts";
import { readCommitEvidence } from "./publish/keep.ts";
import { stageKeptColumns } from "./publish/kept-columns.ts";
import { type NarrowColumn, narrowMoney, narrowStaging } from "./publish/narrow-money.ts";
import { correctionOf, tellFindings, tellOutcome, tellUnfilled } from "./publish/outcome-log.ts";
import { planCommit } from "./publish/plan.ts";
import { countStagedDays, countStoredDays, publishDays, publishSnapshot, type Target } from "./publish/publish.ts";
import { partitionsOf, total } from "./publish/slices.ts";
import { createStaging, dropLeftovers, dropTable, stagingName } from "./publish/staging.ts";
import { StagingWriter } from "./publish/staging-writer.ts";
import { retype, technicalColumns, zonesToSet } from "./tables/ddl.ts";
import { emptyTable, prepareTable } from "./tables/prepare.ts";
import type { StoredTable } from "./tables/stored-table.ts";
import { checkAndNote } from "./totals/check-table.ts";
import type { DatedTable } from "./totals/sums.ts";
import type { Warehouse } from "./warehouse/warehouse.ts";

/** What the tables of one database have in common during a run. */
export interface LoadContext {
  warehouse: Warehouse;
  runId: number;
  clock: Clock;
  log: Log;
}

interface StagedBatch {
  begin: Begin;
  table: StoredTable;
  staging: string;
  rows: StagingWriter;
  /** The columns that the rows fill. */
  columns: string[];
  narrow: NarrowColumn[];
  /** The reload that empties the table at the commit. */
  emptying: string | undefined;
}

/** One table in the course of a run: its open batch, and what is known of its days. */
export class TableWriter {
  readonly #run: LoadContext;
  readonly #name: string;
  readonly #properties: ReadonlySet<string> | undefined;
  #days: TableDays;
  #hasToldUnfilled = false;
  #prepared: { begin: string; table: StoredTable } | undefined;
  #open: StagedBatch | undefined;

  private constructor(run: LoadContext, name: string, properties: ReadonlySet<string> | undefined, days: TableDays) {
    this.#run = run;
    this.#name = name;
    this.#properties = properties;
    this.#days = days;
  }

  /** `properties` are the fields that the catalog selects. */
  static async open(
    run: LoadContext,
    name: string,
    dayColumn: string | undefined,
    properties?: ReadonlySet<string>,
  ): Promise<TableWriter> {
    await dropLeftovers(run.warehouse, name);
    return new TableWriter(run, name, properties, await readTableDays(run.warehouse, name, dayColumn, run.clock.now()));
  }

  /** Where records go now. */
  get batch(): StagingWriter | undefined {
    return this.#open?.rows;
  }

  corrected(cursor: Cursor): Partial<Cursor> {
    return correctedCursor(cursor, this.#days, this.#run.clock.now());
  }

  /** Does what a marker asks for. A commit that mends days answers with what that has changed. */
  async apply(marker: Marker, cursor: Cursor): Promise<Correction | undefined> {
    if (marker.kind === "begin" || marker.kind === "end") {
      await this.discard();
      await (marker.kind === "begin" ? this.#begin(marker) : this.#end(marker.check, cursor));
      return undefined;
    }
    const open = this.#open;
    if (!open) throw new Error("A commit came with no begin before it. Send the source's output whole and in order.");
    await open.rows.finish();
    await narrowStaging(this.#target(open, cursor), open.narrow);
    const correction = marker.kind === "commit" ? await this.#commit(open, marker, cursor) : undefined;
    if (marker.kind === "snapshot") {
      await publishSnapshot(this.#target(open, cursor), marker.rows, marker.keep_by);
      this.#run.log.info(`${this.#name}: stored a snapshot of ${plural(marker.rows, "row")}.`);
    }
    await this.discard();
    return correction;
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
    const { warehouse, runId, clock, log } = this.#run;
    const { layout } = begin;
    const selected = selectedColumns(this.#name, layout, this.#properties);
    const emptying = this.#days.emptiedBy.includes(begin.empties_table ?? "") ? undefined : begin.empties_table;
    if (this.#prepared?.begin !== JSON.stringify(begin)) {
      // Only the first release noted wrong meanings, and its entries have no mode. After any later one, the comments are true.
      const isLabelled = [...this.#days.days.values()].some(({ written }) => written?.mode);
      const columns = isLabelled ? selected.map(({ former_meaning, ...column }) => column) : selected;
      const load = { layout, selected: columns, afresh: emptying !== undefined, now: clock.now() };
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
      columns,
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

  async #commit(open: StagedBatch, commit: Commit, cursor: Cursor): Promise<Correction | undefined> {
    const { day_column: day, path_column: path } = open.begin.layout;
    if (!day || (commit.paths && !path)) {
      throw new ConfigError("A commit names days or paths that its layout lacks. Use a source of the same release.");
    }
    const keys = { day, path: commit.paths && path };
    const staged = await countStagedDays(this.#target(open, cursor), keys, commit);
    if (open.emptying) await this.#empty(open, open.emptying, cursor);
    const { warehouse, clock, log } = this.#run;
    const { begin, columns: filled } = open;
    const table: DatedTable = { warehouse, name: this.#name, columns: open.table.columns, dayColumn: day };
    const stored = await countStoredDays(this.#target(open, cursor), keys, commit);
    const facts = { begin, commit, filled, isChecked: cursor.check_days !== 0, now: clock.now() };
    const evidence = await readCommitEvidence(table, open.staging, this.#days, facts);
    const plans = planCommit(commit, staged, stored, this.#days, evidence);
    open.staging = await stageKeptColumns(table, open, plans, this.#days);
    const [torn, isMonthly] = [tornDays(this.#days), begin.layout.partition === "month"];
    applyEntries(this.#days, await publishDays(this.#target(open, cursor), plans, { keys, staged, torn, isMonthly }));
    this.#days = { ...this.#days, table: open.table, dayColumn: day };

    const correction = correctionOf(plans, begin.measures ?? []);
    tellOutcome(this.#name, plans, correction, log);
    const blanked = plans.flatMap(({ change }) => (change ? evidence.otherColumns(change.day) : []));
    const unfilled = [...blanked, ...(this.#days.lastLoad?.columns ?? []).filter((name) => !filled.includes(name))];
    if (unfilled.length > 0 && !this.#hasToldUnfilled) tellUnfilled(this.#name, [...new Set(unfilled)], log);
    this.#hasToldUnfilled ||= unfilled.length > 0;
    return correction;
  }

  async #end(check: Check | undefined, cursor: Cursor): Promise<void> {
    const { warehouse, log } = this.#run;
    const news = await checkAndNote(
      warehouse,
      this.#context({ ...cursor, ...this.corrected(cursor) }),
      this.#days,
      check,
    );
    for (const stored of news) this.#days.days.set(stored.day, stored);
    tellFindings(this.#name, news, log);
  }

  async #empty(open: StagedBatch, reloadId: string, cursor: Cursor): Promise<void> {
    const { warehouse, log } = this.#run;
    const before = total(await partitionsOf(warehouse, this.#name));
    open.table = await emptyTable(warehouse, open.table, open.begin.layout);
    this.#prepared = undefined;
    this.#days = afterEmptying(this.#days, reloadId);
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

  #context(cursor: Cursor): EntryContext {
    return { table: this.#name, runId: this.#run.runId, now: this.#run.clock.now(), cursor };
  }

  #target({ begin, table, staging, columns }: StagedBatch, cursor: Cursor): Target {
    const { warehouse } = this.#run;
    const { day_column, path_column } = begin.layout;
    const note: Target["note"] = (entries) =>
      writeEntries(warehouse, this.#context(cursor), { day_column, path_column, columns }, entries);
    return { warehouse, table, staging, note };
  }
}
