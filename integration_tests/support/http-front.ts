import { buffer } from "node:stream/consumers";
import { openEmbedded } from "#destination/warehouse/embedded";
import type { Engine } from "#destination/warehouse/engine";
import { messageOf } from "#shared/errors";
import { type Call, type LoopbackServer, type Reply, serve } from "#simulator/http";

const NOT_SETTINGS = /^(query|query_id|database|default_format|wait_end_of_query|insert_deduplication_token)$/;

export function sqlOf({ url, body }: Call): string {
  return (url.searchParams.get("query") ?? body).trim();
}

/**
 * The `match` of a fault. `{ match: statement(/REPLACE/), reply: refused(243, "No space") }` fails a statement,
 * `drop: true` drops its connection, and `drop: true, applied: true` loses the reply to one that ran.
 */
export function statement(pattern: RegExp): (call: Call) => boolean {
  return (call) => pattern.test(sqlOf(call));
}

/** An error as ClickHouse sends it. */
export function refused(code: number, message: string): Reply {
  const headers = { "x-clickhouse-exception-code": String(code) };
  return { status: 500, headers, body: `Code: ${code}. DB::Exception: ${message}. (TEST_FAULT)` };
}

/** A new session costs more than most statements, so each is used again for the same database and settings. */
type IdleSessions = Map<string, Engine[]>;

async function answer(directory: string, idle: IdleSessions, call: Call): Promise<Reply> {
  const given = call.url.searchParams;
  const settings = Object.fromEntries(Array.from(given).filter(([name]) => !NOT_SETTINGS.test(name)));
  const database = given.get("database") ?? "default";
  const key = JSON.stringify([database, settings]);
  const used = idle.get(key)?.pop();
  const engine = used ?? (await openEmbedded(directory));
  let ready = used !== undefined;
  try {
    if (!ready) await engine.use(database, { log_comment: "front", ...settings });
    ready = true;
    const sql = sqlOf(call);
    const target = /^INSERT INTO (.*) FORMAT JSONEachRow$/s.exec(sql)?.[1];
    if (target) return await engine.insert(target, Buffer.from(call.body)).then(() => ({ status: 200 }));
    const format = given.get("default_format") ?? "TSV";
    const body = given.has("wait_end_of_query") ? await engine.answer(sql) : await buffer(engine.stream(sql, format));
    return { status: 200, body };
  } catch (error) {
    return { status: 500, body: messageOf((error as Error).cause ?? error) };
  } finally {
    if (given.has("query")) call.body = "";
    if (ready) idle.set(key, [...(idle.get(key) ?? []), engine]);
    else await engine.close();
  }
}

/** Decides when a statement runs, and may do other things before or after it. */
export type Gate = (call: Call, run: () => Promise<Reply>) => Promise<Reply>;

/** ClickHouse's HTTP interface, as far as the destination uses it, on the embedded engine. */
export async function httpFront(directory: string, gate: Gate = (_, run) => run()): Promise<LoopbackServer> {
  const idle: IdleSessions = new Map();
  const running: Promise<Reply>[] = [];
  function run(call: Call): Promise<Reply> {
    const reply = answer(directory, idle, call);
    running.push(reply);
    return reply;
  }
  const server = await serve([(call) => gate(call, () => run(call))]);
  return {
    ...server,
    async close() {
      await server.close();
      await Promise.allSettled(running);
      for (const engine of [...idle.values()].flat()) await engine.close();
    },
  };
}
