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

/**
 * Dropping a partition that does not exist removes replaced parts at once. But each swap leaves an empty part that
 * hides the replaced ones, and can go only after them. So this repeats for as long as it changes anything.
 */
async function removeReplacedParts(query: Query): Promise<void> {
  for (let before = ""; ; ) {
    const tables = await query<TableName>(`
      SELECT database, table, count() AS parts, sum(active) AS empty FROM system.parts
      WHERE NOT active OR rows = 0 GROUP BY database, table ORDER BY database, table`);
    if (tables.length === 0 || JSON.stringify(tables) === before) return;
    before = JSON.stringify(tables);
    for (const table of tables) await query(`ALTER TABLE ${nameOf(table)} DROP PARTITION ID 'none'`);
  }
}

/** Frees the disk space of replaced and deleted rows, in the tables that are loaded. */
export async function freeSpace(query: Query): Promise<void> {
  const loaded = await query<TableName>("SELECT DISTINCT database, table FROM system.parts");
  if (loaded.length === 0) return;
  // Replaced parts that earlier processes left are found in the background.
  for (const table of loaded) await query(`SYSTEM WAIT LOADING PARTS ${nameOf(table)}`);
  await removeDeletedRows(query);
  await removeReplacedParts(query);
  // Each finished DELETE leaves a file of its own. This removes those files, and stops nothing.
  await query("KILL MUTATION WHERE is_done");
}
