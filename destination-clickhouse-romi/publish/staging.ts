import { createHash, randomBytes } from "node:crypto";
import { MEBIBYTE } from "#shared/rows/lines";
import { alter } from "../tables/prepare.ts";
import type { StoredTable } from "../tables/stored-table.ts";
import { type Database, engineIn, everywhere, literal, qualified } from "../warehouse/sql.ts";
import { isAtLeast, type Warehouse } from "../warehouse/warehouse.ts";

/** A hash stands for the table, whose own name may already be as long as a name can be. */
function prefixOf(table: string): string {
  return `_romi_staging_${createHash("sha256").update(table).digest("hex").slice(0, 16)}_`;
}

/** Each batch has its own, so that nothing late from another batch or run can land in it. */
export function stagingName(table: string): string {
  return prefixOf(table) + randomBytes(6).toString("hex");
}

/** Parts move only between tables with the same columns, keys and storage. A copied engine would share its Keeper path. */
export function createStagingTable(database: Database & { version: string }, name: string, table: StoredTable): string {
  const engine = engineIn(database, "MergeTree");
  // Merging each few new parts would add a third to the load's work. The clauses always end with settings.
  const lateMerges = isAtLeast(database.version, "25.1") ? ", min_parts_to_merge_at_once = 64" : "";
  // A block becomes one file, not one for each column.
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

/** Drops what other runs have staged for a table. One that is still alive fails, and publishes nothing of it. */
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
