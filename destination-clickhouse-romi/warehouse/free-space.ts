// ClickHouse removes replaced parts and deleted rows in the background, starting some minutes later. The embedded
// engine seldom lives that long, so we have it done before it stops.
import { nameOf, type TableName } from "./lazy-tables.ts";

type Query = <Row>(sql: string) => Promise<Row[]>;

/** A table is rewritten once it holds this many rows for each that is not deleted. */
const MOST_ROWS_PER_LIVE_ROW = 1.25;

/** Rewrites the parts that have many deleted rows. Without room for a copy, such a mutation would wait for ever. */
async function removeDeletedRows(query: Query): Promise<void> {
  const masked = await query<TableName & { stored: number }>(`
    SELECT database, table, toFloat64(sum(rows)) AS stored FROM system.parts WHERE active GROUP BY database, table
    HAVING max(has_lightweight_delete) AND 2 * sum(bytes_on_disk) < (SELECT min(unreserved_space) FROM system.disks)`);
  for (const table of masked) {
    const [live] = await query<{ rows: number }>(`SELECT toFloat64(count()) AS rows FROM ${nameOf(table)}`);
    if (table.stored <= MOST_ROWS_PER_LIVE_ROW * (live?.rows ?? 0)) continue;
    await query(`ALTER TABLE ${nameOf(table)} APPLY DELETED MASK SETTINGS mutations_sync = 2`);
  }
}

/** Frees the disk space of replaced and deleted rows, in the tables that are loaded. */
export async function freeSpace(query: Query): Promise<void> {
  const withParts = (where: string): Promise<TableName[]> =>
    query(`SELECT DISTINCT database, table FROM system.parts WHERE ${where}`);
  const loaded = await withParts("1");
  if (loaded.length === 0) return;
  // Replaced parts that earlier processes left are found in the background.
  for (const table of loaded) await query(`SYSTEM WAIT LOADING PARTS ${nameOf(table)}`);
  await removeDeletedRows(query);
  // Dropping a partition that does not exist removes replaced parts at once. A swap also leaves an empty part that
  // hides the replaced ones, which goes in a later round.
  for (let round = 0; round < 3; round++) {
    const tables = await withParts("NOT active OR rows = 0");
    if (tables.length === 0) return;
    for (const table of tables) await query(`ALTER TABLE ${nameOf(table)} DROP PARTITION ID 'none'`);
  }
}
