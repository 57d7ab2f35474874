import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "./durable-files.ts";

/** The embedded engine's defaults for all tables. */
const TABLE_SETTINGS = {
  // Each new part reaches the disk before its statement ends, so what was echoed as stored survives a loss of power.
  fsync_after_insert: 1,
  fsync_part_directory: 1,
  min_rows_to_fsync_after_merge: 1,
  min_compressed_bytes_to_fsync_after_merge: 1,
  // ClickHouse keeps merged parts for eight minutes, in case the new one has not reached the disk. Here it has.
  old_parts_lifetime: 0,
};

/** Writes the engine's config file into its directory, unless it is there already, and gives its path. */
export function engineConfig(directory: string): string {
  const file = join(directory, "romi-engine.xml");
  const settings = Object.entries(TABLE_SETTINGS).map(([name, value]) => `<${name}>${value}</${name}>`);
  const text = `<clickhouse><merge_tree>${settings.join("")}</merge_tree></clickhouse>\n`;
  if (!existsSync(file) || readFileSync(file, "utf8") !== text) replaceFile(file, text, `${file}.${process.pid}`);
  return file;
}
