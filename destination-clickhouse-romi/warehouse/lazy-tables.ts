// Loading a table reads all its parts, which for years of daily partitions takes half a second. With the database
// setting `lazy_load_tables`, the engine starts with a proxy for each table, which loads it when it is first read.
// But a proxy refuses DELETE and MOVE PARTITION, and system.parts does not list its parts. So a table that a statement
// names is first attached again, which replaces the proxy. Tables that are read only through views keep theirs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "./durable-files.ts";
import { identifier, qualified } from "./sql.ts";

export interface TableName {
  database: string;
  table: string;
}

export const PROXIES_QUERY = "SELECT database, name AS table FROM system.tables WHERE engine = 'TableProxy'";

const TOKEN = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|"(?:[^"\\]|\\.)*"|\w+|--.*/g;
const READS_NO_ROWS = /^\s*(EXISTS|SHOW|DESC|CREATE (OR REPLACE )?VIEW)/i;
/** The plain definition that CREATE DATABASE leaves in the folder `metadata`. */
const EAGER_DATABASE = /\nENGINE = Atomic\n/;

export function nameOf({ database, table }: TableName): string {
  return qualified({ database, replicated: false }, table);
}

/** The tables whose names a statement has outside its string literals and comments. */
export function namedIn(sql: string, tables: readonly TableName[]): TableName[] {
  if (tables.length === 0 || READS_NO_ROWS.test(sql)) return [];
  const tokens = new Set(sql.match(TOKEN));
  return tables.filter(({ table }) => [table, identifier(table), `"${table}"`].some((form) => tokens.has(form)));
}

/** Whether a user's statement looks at tables without naming them, and would miss those that have a proxy. */
export function needsAllTables(sql: string): boolean {
  return /\bsystem\W+(parts|tables|mutations)|^\s*BACKUP/i.test(sql);
}

/** A crash between the two does no harm: the engine's next start attaches the table. */
export function attachAgain(table: TableName): string {
  return `DETACH TABLE IF EXISTS ${nameOf(table)} SYNC; ATTACH TABLE ${nameOf(table)}`;
}

/**
 * Makes the directory's databases load lazily from the engine's next start on. ALTER DATABASE refuses the setting, so
 * it is added to the file that defines the database. Tables and views are not touched.
 */
export function makeDatabasesLazy(directory: string, draft: string): void {
  const folder = join(directory, "metadata");
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".sql"))) {
    const definition = readFileSync(join(folder, name), "utf8");
    if (!EAGER_DATABASE.test(definition) || /^SETTINGS /m.test(definition)) continue;
    replaceFile(join(folder, name), definition.replace(EAGER_DATABASE, "$&SETTINGS lazy_load_tables = 1\n"), draft);
  }
}
