import { ConfigError } from "#shared/protocol/errors";
import type { Log } from "#shared/protocol/output";
import type { Layout } from "#shared/tables/layout";
import { everywhere, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { allColumns, columnsToAdd, createTable, meaningsToSet, zonesToSet } from "./ddl.ts";
import { type Load, obstacles } from "./obstacles.ts";
import { describeTable, type StoredTable } from "./stored-table.ts";

const OBSTACLES_NAMED = 5;

export async function alter(warehouse: Warehouse, table: string, commands: readonly string[]): Promise<void> {
  if (commands.length > 0) await warehouse.run(`ALTER TABLE ${qualified(warehouse, table)} ${commands.join(", ")}`);
}

/** Comments are the one change that a replica keeps to itself. */
async function comment(warehouse: Warehouse, table: string, commands: readonly string[]): Promise<void> {
  if (commands.length > 0) await warehouse.run(`ALTER TABLE ${everywhere(warehouse, table)} ${commands.join(", ")}`);
}

async function described(warehouse: Warehouse, name: string): Promise<StoredTable> {
  const table = await describeTable(warehouse, name);
  if (!table) throw new Error(`The table ${name} was dropped during the run. The next run fills it again.`);
  return table;
}

async function isEmpty(warehouse: Warehouse, name: string): Promise<boolean> {
  return (await warehouse.query(`SELECT 1 FROM ${qualified(warehouse, name)} LIMIT 1`)).length === 0;
}

function tellAbout({ name, columns, views }: StoredTable, layout: Layout, log: Log): void {
  const ours = new Set(allColumns(layout).map((column) => column.name));
  const others = columns.filter((column) => !column.computed && !ours.has(column.name)).map((column) => column.name);
  if (others.length > 0) log.info(`${name}: these settings don't fill the columns ${others.join(", ")}.`);
  if (views.length > 0) {
    log.warn(
      `${name}: days are swapped in, which the materialized view ${views.join(", ")} does not see. ` +
        "Use a refreshable view (REFRESH EVERY 1 HOUR) instead.",
    );
  }
}

/** Creates the table, or adds the columns that it lacks. Refuses, before any write, one that can't hold the rows. */
export async function prepareTable(warehouse: Warehouse, name: string, load: Load, log: Log): Promise<StoredTable> {
  const { layout, selected } = load;
  let table = await describeTable(warehouse, name);
  if (!table) {
    await warehouse.run(createTable(warehouse, name, layout));
    table = await described(warehouse, name);
  }
  const adding = columnsToAdd(table, layout);
  const zones = zonesToSet(table, layout);
  const meanings = meaningsToSet(table, selected);
  const differs = adding.length + zones.length + meanings.length > 0;
  const empty = differs && (await isEmpty(warehouse, name));
  const reasons = obstacles(warehouse, table, { ...load, afresh: load.afresh || empty });
  if (reasons.length > 0) {
    throw new ConfigError(`Nothing was written to this table. ${reasons.slice(0, OBSTACLES_NAMED).join(" ")}`);
  }
  tellAbout(table, layout, log);

  if (!differs) return table;
  await alter(warehouse, name, empty ? [...adding, ...zones] : adding);
  // Rows that someone else loaded have no noted meaning, and are taken to have ours. An emptying notes it later.
  if (empty || !load.afresh) await comment(warehouse, name, meanings);
  return described(warehouse, name);
}

/** Removes all rows, after which the columns take the layout's zones and meanings. */
export async function emptyTable(warehouse: Warehouse, table: StoredTable, layout: Layout): Promise<StoredTable> {
  await warehouse.run(`TRUNCATE TABLE ${qualified(warehouse, table.name)}`);
  await alter(warehouse, table.name, zonesToSet(table, layout));
  await comment(warehouse, table.name, meaningsToSet(table, layout.columns));
  return described(warehouse, table.name);
}
