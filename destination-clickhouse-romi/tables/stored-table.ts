import { literal, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";

export interface StoredColumn {
  name: string;
  type: string;
  comment: string;
  /** MATERIALIZED and ALIAS columns take no values. */
  computed: boolean;
  /** It has a DEFAULT expression. */
  hasDefault: boolean;
}

/** A table as the database describes it. */
export interface StoredTable {
  name: string;
  engine: string;
  /** What follows the engine in its definition: keys, TTL and settings. */
  clauses: string;
  partitionKey: string;
  columns: StoredColumn[];
  /** It has a TTL. */
  expires: boolean;
  hasProjections: boolean;
  /** The materialized views that read it. */
  views: string[];
  /** The zone of a DateTime column that names none. */
  serverZone: string;
}

const QUOTED = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`/gs;
const PARTITION_KEY = / PARTITION BY (.+?) (?:PRIMARY KEY|ORDER BY) /s;
const ENGINE = /^\w+(?:\((?:'(?:[^'\\]|\\.)*'|[^')])*\))?/;

function inTable({ database }: Warehouse, column: string, table: string): string {
  return `database = ${literal(database)} AND ${column} = ${literal(table)}`;
}

export async function tableExists(warehouse: Warehouse, table: string): Promise<boolean> {
  const [row] = await warehouse.query<{ result: number }>(`EXISTS TABLE ${qualified(warehouse, table)}`);
  return row?.result === 1;
}

export function storedColumns(warehouse: Warehouse, table: string): Promise<StoredColumn[]> {
  return warehouse.query(`
    SELECT name, type, comment, toBool(default_kind IN ('MATERIALIZED', 'ALIAS')) AS computed,
      toBool(default_kind = 'DEFAULT') AS hasDefault
    FROM system.columns WHERE ${inTable(warehouse, "table", table)} ORDER BY position`);
}

export async function describeTable(warehouse: Warehouse, name: string): Promise<StoredTable | undefined> {
  type Row = Pick<StoredTable, "engine" | "partitionKey" | "views" | "serverZone"> & { full: string; ddl: string };
  const [row] = await warehouse.query<Row>(`
    SELECT engine, engine_full AS full, create_table_query AS ddl, partition_key AS partitionKey,
      dependencies_table AS views, timezone() AS serverZone
    FROM system.tables WHERE ${inTable(warehouse, "name", name)}`);
  if (!row) return undefined;
  const { full, ddl, ...table } = row;
  return {
    ...table,
    name,
    // For a table that is not loaded yet, only the definition shows these two.
    engine: /^\w+/.exec(full)?.[0] ?? table.engine,
    partitionKey: table.partitionKey || (PARTITION_KEY.exec(full)?.[1] ?? ""),
    clauses: full.replace(ENGINE, ""),
    columns: await storedColumns(warehouse, name),
    expires: / TTL /.test(full.replace(QUOTED, "")),
    hasProjections: /, PROJECTION /.test(ddl.replace(QUOTED, "")),
  };
}

/** What each partition holds, if that is a "day" (with the id YYYYMMDD) or a "month" (YYYYMM). */
export function partitionPeriod(
  { partitionKey, columns }: StoredTable,
  dayColumn: string,
): "day" | "month" | undefined {
  const key = partitionKey.replaceAll("`", "").replace(/^\((.*)\)$/, "$1");
  const type = columns.find(({ name }) => name === dayColumn)?.type ?? "";
  // The id of a key that may be NULL is a hash.
  if (!type.startsWith("Date")) return undefined;
  if (key === `toYYYYMM(${dayColumn})`) return "month";
  const isDay =
    key === dayColumn ? type === "Date" : key === `toYYYYMMDD(${dayColumn})` || key === `toDate(${dayColumn})`;
  return isDay ? "day" : undefined;
}
