import { ConfigError } from "#shared/errors";
import { MEBIBYTE } from "#shared/rows/lines";
import { directoryOf, type WarehouseConfig } from "../config.ts";
import { openEmbedded } from "./embedded.ts";
import type { Engine, Settings } from "./engine.ts";
import { CLUSTERS_QUERY, type Cluster, clusterName, replicationOf } from "./replication.ts";
import { type Database, identifier, identifiers, literal, onCluster, qualified } from "./sql.ts";

/** One database, on a server or in the embedded engine. A table's name needs no database in front. */
export interface Warehouse extends Database {
  version: string;
  /** 64-bit integers and decimals come as strings. */
  query<Row>(sql: string): Promise<Row[]>;
  /** See `Engine.answer` for `repair`. */
  run(sql: string, repair?: string): Promise<void>;
  stream: Engine["stream"];
  /** Inserts JSON lines. Other keys than these columns are ignored. */
  insert(table: string, columns: readonly string[], rows: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** The first long-term release with DELETE FROM ready for production. */
const OLDEST_VERSION = "23.3";

const SETTINGS: Settings = {
  output_format_json_quote_64bit_integers: 1,
  output_format_json_quote_decimals: 1,
  input_format_skip_unknown_fields: 1,
  input_format_null_as_default: 1,
  input_format_json_read_numbers_as_strings: 1,
  // A server's own defaults must not let a bad row pass, nor answer before the work is done.
  input_format_allow_errors_num: 0,
  input_format_allow_errors_ratio: 0,
  async_insert: 0,
  mutations_sync: 2,
  alter_sync: 2,
  date_time_input_format: "basic",
  // Splitting JSON for several threads adds a third to the work, and the source needs the other core.
  input_format_parallel_parsing: 0,
  max_partitions_per_insert_block: 0,
  // A statement may list a hundred long paths for each of 31 days.
  max_query_size: 16 * MEBIBYTE,
};

export function isAtLeast(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

async function rowsOf<Row>(engine: Engine, sql: string): Promise<Row[]> {
  const lines = (await engine.answer(sql)).split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

async function supportedVersion(engine: Engine, url: string): Promise<string> {
  const version = /^\{"version":"([\d.]+)/.exec(await engine.answer("SELECT version() AS version"))?.[1];
  if (!version) throw new ConfigError(`${url} answers, but not as ClickHouse does. Check the address and its port.`);
  if (isAtLeast(version, OLDEST_VERSION)) return version;
  throw new ConfigError(`ClickHouse ${version} is too old. Upgrade it to ${OLDEST_VERSION} or later.`);
}

async function enterDatabase(engine: Engine, config: WarehouseConfig): Promise<Database> {
  const { database } = config;
  const [found] = await rowsOf<{ engine: string }>(
    engine,
    `SELECT engine FROM system.databases WHERE name = ${literal(database)}`,
  );
  const [named] = config.cluster
    ? await rowsOf<{ cluster: string }>(engine, `SELECT ${clusterName(config.cluster)} AS cluster`)
    : [];
  const clusters = await rowsOf<Cluster>(engine, CLUSTERS_QUERY);
  const databaseEngine = found?.engine ?? "Atomic";
  const { replicas, ...entered } = replicationOf({ database, databaseEngine, cluster: named?.cluster, clusters });
  if (!found) await engine.answer(`CREATE DATABASE IF NOT EXISTS ${identifier(database)}${onCluster(entered.cluster)}`);
  // Every write waits for all replicas, so a load balancer may send the next statement to any of them.
  await engine.use(database, replicas > 1 ? { ...SETTINGS, insert_quorum: replicas } : SETTINGS);
  return entered;
}

async function openEngine(config: WarehouseConfig, silenceMs: number | undefined): Promise<Engine> {
  const directory = directoryOf(config.url);
  if (directory === undefined) return (await import("./server.ts")).openServer(config, silenceMs);
  // The engine keeps its own `default` database in memory.
  if (config.database !== "default") return openEmbedded(directory);
  throw new ConfigError('The embedded engine does not keep a database named "default". Name another as "database".');
}

/** Connects, and creates the database if it is missing. `silenceMs` is how long a server may take to answer. */
export async function openWarehouse(config: WarehouseConfig, silenceMs?: number): Promise<Warehouse> {
  const engine = await openEngine(config, silenceMs);
  try {
    const version = await supportedVersion(engine, config.url);
    const entered = await enterDatabase(engine, config);
    return {
      ...entered,
      version,
      query: (sql) => rowsOf(engine, sql),
      async run(sql, repair) {
        await engine.answer(sql, repair);
      },
      stream: engine.stream,
      insert: (table, columns, rows) => engine.insert(`${qualified(entered, table)} (${identifiers(columns)})`, rows),
      close: engine.close,
    };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
