import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, onTestFinished } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { openEmbedded } from "#destination/warehouse/embedded";
import type { Engine } from "#destination/warehouse/engine";
import { identifier } from "#destination/warehouse/sql";
import { openWarehouse } from "#destination/warehouse/warehouse";
import type { Call, Fault } from "#simulator/http";
import { httpFront } from "./http-front.ts";

export const BACK_ENDS = ["embedded", "http"] as const;

export interface TestWarehouse {
  /** The destination's config. A child process can use only that of "http", as this process holds the engine. */
  config: { url: string; database: string; username?: string; password?: string };
  /** Tables need no database in front. 64-bit integers (count() too) and decimals come as strings. */
  query<Row = Record<string, unknown>>(sql: string): Promise<Row[]>;
  /** The names of the database's tables. */
  tables(): Promise<string[]>;
  /** Over the HTTP front only: push a fault to arm it (see `statement` and `refused`), and see what was sent. */
  faults: Fault[];
  calls: Call[];
}

let engine: Promise<{ directory: string; keeper: Engine }> | undefined;

/** The data directory of this process's one engine, which runs until the test file ends. */
export async function engineDirectory(): Promise<string> {
  engine ??= (async () => {
    const directory = mkdtempSync(join(tmpdir(), "romi-test-"));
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

/**
 * A database that lasts until the calling test ends. "http" is the server at CLICKHOUSE_URL (with any login in the
 * address) if that is set, and else the same as "front": the embedded engine behind HTTP, with faults.
 */
export async function testWarehouse(
  backEnd: "embedded" | "http" | "front" = "embedded",
  database = `test_${randomBytes(6).toString("hex")}`,
): Promise<TestWarehouse> {
  const server = backEnd === "http" && process.env.CLICKHOUSE_URL ? new URL(process.env.CLICKHOUSE_URL) : undefined;
  const direct = server
    ? {
        url: server.origin,
        database,
        username: decodeURIComponent(server.username) || "default",
        password: decodeURIComponent(server.password),
      }
    : { url: `file:${await engineDirectory()}`, database };
  const front = backEnd === "embedded" || server ? undefined : await httpFront(await engineDirectory());
  const warehouse = await openWarehouse(parseWarehouseConfig(direct));
  onTestFinished(async () => {
    await front?.close();
    await warehouse.run(`DROP DATABASE IF EXISTS ${identifier(database)} SYNC`);
    await warehouse.close();
  });
  return {
    config: { ...direct, url: front?.url ?? direct.url },
    query: warehouse.query,
    tables: async () => (await warehouse.query<{ name: string }>("SHOW TABLES")).map(({ name }) => name),
    faults: front?.faults ?? [],
    calls: front?.calls ?? [],
  };
}
