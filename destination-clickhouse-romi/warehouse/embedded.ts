import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Session } from "chdb";
import pLimit from "p-limit";
import { ConfigError, messageOf } from "#shared/errors";
import { LINE_FEED } from "#shared/rows/lines";
import { type Engine, parseRows } from "./engine.ts";
import { engineConfig } from "./engine-config.ts";
import { refusalIn, WarehouseBusyError } from "./errors.ts";
import { freeSpace } from "./free-space.ts";
import { recover, scratchPath, withFile, withRepair } from "./incoming.ts";
import {
  attachAgain,
  makeDatabasesLazy,
  namedIn,
  needsAllTables,
  PROXIES_QUERY,
  type TableName,
} from "./lazy-tables.ts";
import { identifier, literal } from "./sql.ts";

/** A statement takes one of Node's four pool threads. Two stay free for files, DNS and decompression. */
const poolThread = pLimit(2);
/** A process has one engine. Each open warehouse has its own session, and closing the last one stops the engine. */
const sessions = new Set<Session>();
/** The engine's tables that are not loaded yet. See lazy-tables.ts. */
let proxies: TableName[] = [];
const oneAtATime = pLimit(1);

/** The statements that load these tables. From now on they count as loaded. */
function takeProxies(tables: readonly TableName[]): string[] {
  const taken = proxies.filter((table) => tables.includes(table));
  proxies = proxies.filter((table) => !taken.includes(table));
  return taken.map(attachAgain);
}

/** Takes both pool threads, as a statement that ran meanwhile could find a table detached. */
async function loadTables(session: Session, tables: readonly TableName[]): Promise<void> {
  const load = async (): Promise<void> => {
    for (const sql of takeProxies(tables)) await session.queryAsync(sql);
  };
  if (tables.length > 0) await oneAtATime(() => poolThread(() => poolThread(load)));
}

/** `PROXIES_QUERY` can't be asked again for this: once a view has read a proxy, it shows its table's engine. */
function forgetDroppedProxies(session: Session): void {
  const databases = parseRows<{ name: string }>(session.query("SHOW DATABASES", "JSONEachRow"));
  proxies = proxies.filter(({ database }) => databases.some(({ name }) => name === database));
}

function afterStart(session: Session, directory: string): void {
  proxies = parseRows(session.query(PROXIES_QUERY, "JSONEachRow"));
  recover(directory, (repair) => {
    for (const sql of [...takeProxies(namedIn(repair, proxies)), "SET mutations_sync = 2", repair]) session.query(sql);
  });
}

async function newSession(directory: string): Promise<Session> {
  const chdb = await import("chdb").catch((error: unknown) => {
    throw new ConfigError(
      "A file: address needs the embedded engine (chdb), which the Docker image, Windows and Alpine lack. " +
        `Give the http(s) address of a ClickHouse server as "url". ${messageOf(error).split("\n")[0]}`,
    );
  });
  // A session that was closed while another ran a statement stays open until that statement ends. Wait for it.
  if (sessions.size === 0) await chdb.drainPending();
  try {
    mkdirSync(directory, { recursive: true });
    const session = new chdb.Session(directory, { connectionArgs: [`--config-file=${engineConfig(directory)}`] });
    if (sessions.size === 0) afterStart(session, directory);
    sessions.add(session);
    return session;
  } catch (error) {
    // chdb's error does not say why. An engine keeps a file named "status" in the directory while it uses it.
    if (sessions.size === 0 && existsSync(join(directory, "status"))) {
      throw new WarehouseBusyError(
        `Another process is using the warehouse in ${directory}. Wait until it has ended: ` +
          "the embedded engine serves one process at a time.",
      );
    }
    throw new ConfigError(
      `Can't open the warehouse in ${directory}: ${messageOf(error)}. Name a directory that you may write to.`,
    );
  }
}

/** The engine starts each chunk of a streamed answer with the format's header. */
function withoutHeader(chunk: Uint8Array, format: string): Uint8Array {
  const lines = Number(format.includes("WithNames")) + Number(format.endsWith("AndTypes"));
  let start = 0;
  for (let line = 0; line < lines; line++) start = chunk.indexOf(LINE_FEED, start) + 1;
  return chunk.subarray(start);
}

export async function openEmbedded(path: string): Promise<Engine> {
  const directory = resolve(path);
  const session = await newSession(directory);
  const inTurn = pLimit(1);
  /** The USE and SET statements so far, which a further session must repeat. */
  const setUp: string[] = [];

  async function run(sql: string, format: string): Promise<Uint8Array> {
    try {
      return await inTurn(async () => {
        await loadTables(session, namedIn(sql, proxies));
        const result = await poolThread(() => session.queryAsync(sql, { format }));
        if (/^\s*DROP\s+DATABASE/i.test(sql)) forgetDroppedProxies(session);
        return result.bytes();
      });
    } catch (error) {
      throw refusalIn(messageOf(error));
    }
  }

  async function answer(sql: string): Promise<string> {
    return new TextDecoder().decode(await run(sql, "JSONEachRow"));
  }

  /** Old folders are cleaned whole here, since all their tables are still loaded, and only then made lazy. */
  async function beforeStop(): Promise<void> {
    await freeSpace(async (sql) => parseRows(await answer(sql))).finally(() =>
      makeDatabasesLazy(directory, scratchPath(directory)),
    );
  }

  async function addToSetUp(sql: string): Promise<void> {
    await run(sql, "Null");
    setUp.push(sql);
  }

  return {
    answer: (sql, repair) => (repair ? withRepair(directory, repair, () => answer(sql)) : answer(sql)),

    async *stream(sql, format) {
      // A session can do nothing else while it streams.
      const own = await newSession(directory);
      try {
        await own.queryAsync(setUp.join("; "));
        await loadTables(own, needsAllTables(sql) ? proxies : namedIn(sql, proxies));
        let chunks = 0;
        for await (const chunk of own.queryStream(sql, { format })) {
          yield chunks++ === 0 ? chunk.raw() : withoutHeader(chunk.raw(), format);
        }
      } catch (error) {
        if (!messageOf(error).includes("Streaming query is not supported")) throw refusalIn(messageOf(error));
        yield await run(sql, format);
      } finally {
        sessions.delete(own);
        own.close();
      }
    },

    // Any other kind of INSERT makes the engine read the process's own standard input.
    async insert(target, rows, rowEnd) {
      await withFile(directory, rows, (file) => {
        // file() reads * { } in a path as wildcards, and has no escape for them. A ? matches each of them.
        const pattern = literal(file.replace(/[*{}]/g, "?"));
        return run(
          `INSERT INTO ${target} SELECT * FROM file(${pattern}, ${rowEnd ? "RowBinary" : "JSONEachRow"}) ` +
            "SETTINGS use_structure_from_insertion_table_in_table_functions = 1, storage_file_read_method = 'mmap'",
          "Null",
        );
      });
    },

    async set(settings) {
      const assignments = Object.entries(settings).map(([name, value]) => `${name} = ${literal(String(value))}`);
      await addToSetUp(`SET ${assignments.join(", ")}`);
      return [];
    },

    use: (database) => addToSetUp(`USE ${identifier(database)}`),

    async close() {
      await inTurn(() => {});
      // If this fails, as on a full disk, no row is lost, and the next process to stop the engine tries again.
      if (sessions.size === 1 && sessions.has(session)) await beforeStop().catch(() => {});
      sessions.delete(session);
      session.close();
    },
  };
}
