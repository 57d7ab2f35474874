import { ConfigError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import type { Column, Layout } from "#shared/tables/layout";
import { meaningIn } from "#shared/tables/meanings";
import { everywhere, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { allColumns, columnsToAdd, createTable, meaningsToSet, zonesToSet } from "./ddl.ts";
import { type Load, obstacles } from "./obstacles.ts";
import { describeTable, type StoredTable } from "./stored-table.ts";
import { changesClocks, foreignZone } from "./type-fit.ts";

const OBSTACLES_NAMED = 5;

export function alterTable(warehouse: Warehouse, table: string, commands: readonly string[]): string {
  return `ALTER TABLE ${qualified(warehouse, table)} ${commands.join(", ")}`;
}

export async function alter(warehouse: Warehouse, table: string, commands: readonly string[]): Promise<void> {
  if (commands.length > 0) await warehouse.run(alterTable(warehouse, table, commands));
}

/** ClickHouse does not replicate a change of comments, so this ALTER needs ON CLUSTER. */
export async function comment(warehouse: Warehouse, table: string, commands: readonly string[]): Promise<void> {
  if (commands.length > 0) await warehouse.run(`ALTER TABLE ${everywhere(warehouse, table)} ${commands.join(", ")}`);
}

export async function described(warehouse: Warehouse, name: string): Promise<StoredTable> {
  const table = await describeTable(warehouse, name);
  if (!table) throw new Error(`The table ${name} was dropped during the run. The next run fills it again.`);
  return table;
}

export async function isEmpty(warehouse: Warehouse, name: string): Promise<boolean> {
  return (await warehouse.query(`SELECT 1 FROM ${qualified(warehouse, name)} LIMIT 1`)).length === 0;
}

const namesOf = (columns: readonly { name: string }[]): string => columns.map(({ name }) => name).join(", ");

/** Logs how a table that someone else made differs from ours in what it stores: unfilled columns, NULLs, zones, views. */
function logDifferences(table: StoredTable, { layout, selected }: Load, log: Log): void {
  const { name, columns, views } = table;
  const ours = new Set(allColumns(layout).map((column) => column.name));
  const others = columns.filter((column) => !column.computed && !ours.has(column.name));
  if (others.length > 0) log.info(`${name}: these settings don't fill the columns ${namesOf(others)}.`);
  const mayLack = new Set(selected.filter(({ nullable }) => nullable).map((column) => column.name));
  const filled = columns.filter((column) => mayLack.has(column.name) && !column.type.includes("Nullable("));
  if (filled.length > 0) {
    log.info(
      `${name}: the columns ${namesOf(filled)} are not Nullable, so a missing value becomes 0 or their default.`,
    );
  }
  const shifted = selected.filter((column) => foreignZone(table, column));
  if (shifted.length > 0) {
    log.info(`${name}: the columns ${namesOf(shifted)} show times as Yandex wrote them, but under another zone.`);
  }
  if (views.length > 0) {
    log.warn(
      `${name}: days are swapped in, which the materialized view ${views.join(", ")} does not see. ` +
        "Use a refreshable view (REFRESH EVERY 1 HOUR) instead.",
    );
  }
}

/** Rows that someone else loaded have no noted meaning, and are taken to have ours. */
function logAssumedMeanings({ name, columns }: StoredTable, selected: readonly Column[], log: Log): void {
  const unnoted = new Set(columns.filter(({ comment }) => !meaningIn(comment)).map((column) => column.name));
  const assumed = selected.filter((column) => column.meaning && unnoted.has(column.name));
  if (assumed.length === 0) return;
  log.warn(
    `${name}: its rows are taken to hold ${assumed.map((column) => `${column.name} "${column.meaning}"`).join(", ")}, ` +
      "as new ones will, and that is added to the comments. If they hold something else, reload their days.",
  );
}

/** Creates the table, or adds the columns that it lacks. Refuses, before any write, one that can't hold the rows. */
export async function prepareTable(warehouse: Warehouse, name: string, load: Load, log: Log): Promise<StoredTable> {
  const { layout, selected } = load;
  const found = await describeTable(warehouse, name);
  if (!found) await warehouse.run(createTable(warehouse, name, layout));
  const table = found ?? (await described(warehouse, name));
  const adding = columnsToAdd(table, layout);
  // Only a zone with summer time can shift a time. A column in any other zone is left as it is.
  const withSummerTime = selected.filter((column) => changesClocks(foreignZone(table, column) ?? "UTC", load.now));
  const zones = zonesToSet(table, withSummerTime);
  const meanings = meaningsToSet(table, selected);
  const differs = adding.length + zones.length + meanings.length > 0;
  const empty = differs && (await isEmpty(warehouse, name));
  const reasons = obstacles(warehouse, table, { ...load, afresh: load.afresh || empty });
  if (reasons.length > 0) {
    throw new ConfigError(`Nothing was written to this table. ${reasons.slice(0, OBSTACLES_NAMED).join(" ")}`);
  }

  await alter(warehouse, name, empty ? [...adding, ...zones] : adding);
  // If a reload is about to empty the table, `emptyTable` writes the comments.
  if (empty || !load.afresh) await comment(warehouse, name, meaningsToSet(table, selected, !empty));
  if (!empty && !load.afresh) logAssumedMeanings(table, selected, log);
  const prepared = differs ? await described(warehouse, name) : table;
  logDifferences(prepared, load, log);
  return prepared;
}

/** Removes all rows, after which the columns take the layout's zones and meanings. */
export async function emptyTable(warehouse: Warehouse, table: StoredTable, layout: Layout): Promise<StoredTable> {
  await warehouse.run(`TRUNCATE TABLE ${qualified(warehouse, table.name)}`);
  await alter(warehouse, table.name, zonesToSet(table, layout.columns));
  await comment(warehouse, table.name, meaningsToSet(table, layout.columns));
  return described(warehouse, table.name);
}
