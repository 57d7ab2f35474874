import { randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { afterAll, onTestFinished } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { openEmbedded } from "#destination/warehouse/embedded";
import type { Engine } from "#destination/warehouse/engine";
import { identifier } from "#destination/warehouse/sql";
import { openWarehouse } from "#destination/warehouse/warehouse";
import type { Call, Fault } from "#simulator/http";
import { dataDirectory } from "./data-directory.ts";
import { httpFront, type Login } from "./http-front.ts";
import { SERVER_PASSWORD, type UserName } from "./server-users.ts";

export const BACK_ENDS = ["embedded", "http"] as const;

export interface TestWarehouse {
  /** The destination's config. A child process can use only that of "http", as this process holds the engine. */
  config: { url: string; database: string; username?: string; password?: string };
  /** Runs as an administrator. Tables need no database in front. 64-bit integers (count() too) and decimals come as strings. */
  query<Row = Record<string, unknown>>(sql: string): Promise<Row[]>;
  /** The names of the database's tables. */
  tables(): Promise<string[]>;
  /** Over the HTTP front only: push a fault to arm it (see `statement` and `refused`), and see what was sent. */
  faults: Fault[];
  calls: Call[];
}

let engine: Promise<{ directory: string; keeper: Engine }> | undefined;

/** The data directory of this process's one engine, which runs until the test file ends. */
async function engineDirectory(): Promise<string> {
  engine ??= (async () => {
    const directory = dataDirectory();
    return { directory, keeper: await openEmbedded(directory) };
  })();
  return (await engine).directory;
}

afterAll(async () => {
  if (!engine) return;
  const { directory, keeper } = await engine;
  engine = undefined;
  await keeper.close();
  rmSync(directory, { recursive: true, force: true });
});

/** A login on the server that the test run has started. */
function ownServer(username: UserName): Login {
  return { url: process.env.ROMI_TEST_SERVER as string, username, password: SERVER_PASSWORD };
}

function givenServer(): Login | undefined {
  if (!process.env.CLICKHOUSE_URL) return undefined;
  const { origin, username, password } = new URL(process.env.CLICKHOUSE_URL);
  return { url: origin, username: decodeURIComponent(username) || "default", password: decodeURIComponent(password) };
}

async function testDatabase(admin: Login, loader: Login, database: string, hasFront: boolean): Promise<TestWarehouse> {
  const warehouse = await openWarehouse(parseWarehouseConfig({ ...admin, database }));
  const front = hasFront ? await httpFront(loader) : undefined;
  onTestFinished(async () => {
    await front?.close();
    await warehouse.run(`DROP DATABASE IF EXISTS ${identifier(database)} SYNC`);
    await warehouse.close();
  });
  return {
    config: { ...loader, database, url: front?.url ?? loader.url },
    query: warehouse.query,
    tables: async () => (await warehouse.query<{ name: string }>("SHOW TABLES")).map(({ name }) => name),
    faults: front?.faults ?? [],
    calls: front?.calls ?? [],
  };
}

const randomDatabase = (): string => `test_${randomBytes(6).toString("hex")}`;

/**
 * A database that lasts until the calling test ends. "http" is on a real server, where `config` has a user with the
 * manual's grants, or else on the one at CLICKHOUSE_URL. "front" is the same behind a proxy that injects faults.
 */
export async function testWarehouse(
  backEnd: "embedded" | "http" | "front" = "embedded",
  database = randomDatabase(),
): Promise<TestWarehouse> {
  const only = backEnd === "embedded" ? { url: `file:${await engineDirectory()}` } : givenServer();
  const loader = ownServer(database.startsWith("test_") ? "romi" : "admin");
  return testDatabase(only ?? ownServer("admin"), only ?? loader, database, backEnd === "front");
}

/** A database on the test run's own server, with this user in `config`. Other users have the same password. */
export function warehouseOfUser(username: UserName): Promise<TestWarehouse> {
  return testDatabase(ownServer("admin"), ownServer(username), randomDatabase(), false);
}
