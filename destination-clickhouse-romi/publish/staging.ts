import { createHash, randomBytes } from "node:crypto";
import { MEBIBYTE } from "#shared/rows/lines";
import { alter } from "../tables/prepare.ts";
import type { StoredTable } from "../tables/stored-table.ts";
import { type Database, engineIn, everywhere, literal, qualified } from "../warehouse/sql.ts";
import { isAtLeast, type Warehouse } from "../warehouse/warehouse.ts";

/** Has a hash of the table's name, since the name itself may already have the greatest length allowed. */
function prefixOf(table: string): string {
  return `_romi_staging_${createHash("sha256").update(table).digest("hex").slice(0, 16)}_`;
}

/** A new name for each batch, so that a delayed insert of another batch or run can't add rows to this one. */
export function stagingName(table: string): string {
  return prefixOf(table) + randomBytes(6).toString("hex");
}

/** Copies the table's columns, keys and storage, as moving parts requires. Not its engine, which may name a Keeper path. */
export function createStagingTable(database: Database & { version: string }, name: string, table: StoredTable): string {
  const engine = engineIn(database, "MergeTree");
  // Merging each few new parts would add a third to the load's work. `table.clauses` always ends with SETTINGS.
  const lateMerges = isAtLeast(database.version, "25.1") ? ", min_parts_to_merge_at_once = 64" : "";
  // An inserted block becomes a compact part: one file, not one for each column.
  const settings = `${lateMerges}, min_bytes_for_wide_part = ${64 * MEBIBYTE}`;
  return `CREATE TABLE ${everywhere(database, name)} AS ${qualified(database, table.name)} ENGINE = ${engine}${table.clauses}${settings}`;
}

/** `changes` are ALTER commands that the table itself gets only at the commit. */
export async function createStaging(
  warehouse: Warehouse,
  name: string,
  table: StoredTable,
  changes: readonly string[],
): Promise<void> {
  await warehouse.run(createStagingTable(warehouse, name, table));
  // Rows must not expire before they are counted.
  if (table.expires) await alter(warehouse, name, ["REMOVE TTL"]);
  await alter(warehouse, name, changes);
}

/** Without SYNC, the rows would take up the disk for eight more minutes. */
export function dropTable(warehouse: Warehouse, name: string): Promise<void> {
  return warehouse.run(`DROP TABLE IF EXISTS ${everywhere(warehouse, name)} SYNC`);
}

/** Drops other runs' staging tables for this table. If such a run is still alive, it fails and publishes nothing. */
export async function dropLeftovers(
  warehouse: Warehouse,
  table: string,
  { own, olderThanSeconds }: { own?: string; olderThanSeconds?: number } = {},
): Promise<void> {
  const aged = olderThanSeconds ? ` AND metadata_modification_time < now() - ${olderThanSeconds}` : "";
  const leftovers = await warehouse.query<{ name: string }>(`
    SELECT name FROM system.tables
    WHERE database = ${literal(warehouse.database)} AND startsWith(name, ${literal(prefixOf(table))})${aged}`);
  for (const { name } of leftovers) if (name !== own) await dropTable(warehouse, name);
}
