import { ConfigError } from "#shared/errors";
import { directoryOf, type WarehouseConfig } from "../config.ts";
import { answerRows } from "./answer-rows.ts";
import { type Engine, parseRows } from "./engine.ts";
import { CLUSTERS_QUERY, type Cluster, clusterName, replicationOf } from "./replication.ts";
import { FOR_READING, FOR_WRITING, forReplicas, PREFERRED, QUOTED_NUMBERS, type Settings } from "./settings.ts";
import { openEmbedded } from "./sharing/release.ts";
import { type Database, identifier, identifiers, literal, onCluster, qualified } from "./sql.ts";

/** One database, on a server or in the embedded engine. A table's name needs no database in front. */
export interface Warehouse extends Database {
  version: string;
  /** 64-bit integers and decimals come as strings. */
  query<Row>(sql: string): Promise<Row[]>;
  /** The same values in blocks of rows, as they come. The first two rows are the columns' names and types. */
  rows(sql: string): AsyncIterable<unknown[][]>;
  /** Throws if this user can't load safely, such as a read-only one. `run` and `insert` do so too. */
  assertWritable(): void;
  /** Runs a statement that writes. See `Engine.answer` for `repair`. */
  run(sql: string, repair?: string): Promise<void>;
  stream: Engine["stream"];
  /** Inserts JSON lines. Other keys than these columns are ignored. See `Engine.insert` for `rowEnd`. */
  insert(table: string, columns: readonly string[], rows: Uint8Array, rowEnd?: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

/** The first long-term release with DELETE FROM ready for production. */
const OLDEST_VERSION = "23.3";

export function isAtLeast(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

async function rowsOf<Row>(engine: Engine, sql: string): Promise<Row[]> {
  return parseRows(await engine.answer(sql));
}

async function supportedVersion(engine: Engine, url: string): Promise<string> {
  const version = /^\{"version":"([\d.]+)/.exec(await engine.answer("SELECT version() AS version"))?.[1];
  if (!version) throw new ConfigError(`${url} answers, but not as ClickHouse does. Check the address and its port.`);
  if (isAtLeast(version, OLDEST_VERSION)) return version;
  throw new ConfigError(`ClickHouse ${version} is too old. Upgrade it to ${OLDEST_VERSION} or later.`);
}

/** For a user who may not ask the server to quote numbers. */
async function unquotedRowsOf<Row>(engine: Engine, sql: string): Promise<Row[]> {
  const blocks: unknown[][][] = [];
  for await (const block of answerRows(engine, sql, false)) blocks.push(block);
  const [names = [], , ...rows] = blocks.flat();
  return rows.map((row) => Object.fromEntries(names.map((name, n) => [name, row[n]])));
}

/** An error if the user can't have some of the `needed` settings. */
function lockedError(locked: string[], needed: Settings, { username }: WarehouseConfig): ConfigError | undefined {
  const lacking = Object.entries(needed).filter(([name]) => locked.includes(name));
  if (lacking.length === 0) return undefined;
  if ("readonly" in needed && locked.includes("readonly")) {
    return new ConfigError(`The ClickHouse user "${username}" is read-only. Name a user that may write as "username".`);
  }
  return new ConfigError(
    `The profile of the ClickHouse user "${username}" fixes settings at values that would give wrong results. ` +
      `Have an administrator allow or set these: ${lacking.map(([name, value]) => `${name} = ${value}`).join(", ")}.`,
  );
}

/** Finds out how tables replicate, and makes writes wait for all replicas. */
async function prepareWrites(engine: Engine, config: WarehouseConfig, databaseEngine: string): Promise<Database> {
  const [named] = config.cluster
    ? await rowsOf<{ cluster: string }>(engine, `SELECT ${clusterName(config.cluster)} AS cluster`)
    : [];
  const clusters = await rowsOf<Cluster>(engine, CLUSTERS_QUERY);
  const server = { database: config.database, databaseEngine, cluster: named?.cluster, clusters };
  const { replicas, ...database } = replicationOf(server);
  const needed = forReplicas(replicas);
  const error = database.replicated && lockedError(await engine.set(needed), needed, config);
  if (error) throw error;
  return database;
}

/** A user who can only read gets in too. Why they can't write is kept as `writeError`, until they try. */
async function enterDatabase(
  engine: Engine,
  config: WarehouseConfig,
  locked: string[],
  mustExist: boolean,
): Promise<Database & { writeError?: ConfigError }> {
  const { database, username } = config;
  const [found] = await rowsOf<{ engine: string }>(
    engine,
    `SELECT engine FROM system.databases WHERE name = ${literal(database)}`,
  );
  if (!found && locked.includes("readonly")) {
    throw new ConfigError(
      `The read-only ClickHouse user "${username}" sees no database ${database}. Check "database", or have an ` +
        `administrator run: GRANT SELECT ON ${identifier(database)}.* TO ${identifier(username)};`,
    );
  }
  if (!found && mustExist) throw new ConfigError(`${config.url} has no database ${database} that "${username}" sees.`);
  try {
    const error = lockedError(locked, FOR_WRITING, config);
    if (error) throw error;
    const writable = await prepareWrites(engine, config, found?.engine ?? "Atomic");
    if (!found)
      await engine.answer(`CREATE DATABASE IF NOT EXISTS ${identifier(database)}${onCluster(writable.cluster)}`);
    return writable;
  } catch (error) {
    if (!found || !(error instanceof ConfigError)) throw error;
    return { database, replicated: false, writeError: error };
  }
}

export interface Opening {
  /** A missing database is an error, and is not created. */
  mustExist?: boolean;
  /** For an embedded engine in another process. */
  openDirectory?: ((directory: string) => Promise<Engine>) | undefined;
}

async function openEngine(config: WarehouseConfig, silenceMs: number | undefined, opening: Opening): Promise<Engine> {
  const directory = directoryOf(config.url);
  if (directory === undefined) return (await import("./server.ts")).openServer(config, silenceMs);
  // The engine keeps its own `default` database in memory.
  if (config.database !== "default") return (opening.openDirectory ?? openEmbedded)(directory);
  throw new ConfigError('The embedded engine does not keep a database named "default". Name another as "database".');
}

/** Connects, and creates the database if it is missing. `silenceMs` is how long a server may take to answer. */
export async function openWarehouse(
  config: WarehouseConfig,
  silenceMs?: number,
  opening: Opening = {},
): Promise<Warehouse> {
  const engine = await openEngine(config, silenceMs, opening);
  try {
    const version = await supportedVersion(engine, config.url);
    const locked = await engine.set({ ...FOR_READING, ...FOR_WRITING, ...QUOTED_NUMBERS, ...PREFERRED });
    const readError = lockedError(locked, FOR_READING, config);
    const quoted = !locked.some((name) => name in QUOTED_NUMBERS);
    const { writeError = readError, ...database } = await enterDatabase(
      engine,
      config,
      locked,
      opening.mustExist ?? false,
    );
    await engine.use(config.database);
    function assertWritable(): void {
      if (writeError) throw writeError;
    }
    return {
      ...database,
      version,
      async query(sql) {
        if (readError) throw readError;
        return (quoted ? rowsOf : unquotedRowsOf)(engine, sql);
      },
      rows: (sql) => answerRows(engine, sql, quoted),
      stream: engine.stream,
      assertWritable,
      async run(sql, repair) {
        assertWritable();
        await engine.answer(sql, repair);
      },
      async insert(table, columns, rows, rowEnd) {
        assertWritable();
        await engine.insert(`${qualified(database, table)} (${identifiers(columns)})`, rows, rowEnd);
      },
      close: engine.close,
    };
  } catch (error) {
    await engine.close();
    throw error;
  }
}
