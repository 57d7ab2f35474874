import { buffer } from "node:stream/consumers";
import { openEmbedded } from "#destination/warehouse/embedded";
import { messageOf } from "#shared/protocol/errors";
import { type Call, type LoopbackServer, type Reply, serve } from "#simulator/http";

const NOT_SETTINGS = /^(query|query_id|database|default_format|wait_end_of_query|param_.*)$/;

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

async function answer(directory: string, call: Call): Promise<Reply> {
  const given = call.url.searchParams;
  const settings = Object.fromEntries(Array.from(given).filter(([name]) => !NOT_SETTINGS.test(name)));
  // Parameters arrive escaped as in TSV, and the engine's library would escape them again.
  const parameters = Array.from(given).flatMap(([name, value]) =>
    name.startsWith("param_") ? [[name.slice(6), value.replace(/\\(.)/g, unescaped)]] : [],
  );
  const engine = await openEmbedded(directory);
  try {
    await engine.use(given.get("database") ?? "default", { log_comment: "front", ...settings });
    const sql = sqlOf(call);
    const target = /^INSERT INTO (.*) FORMAT JSONEachRow$/s.exec(sql)?.[1];
    if (target) return await engine.insert(target, Buffer.from(call.body)).then(() => ({ status: 200 }));
    const format = given.get("default_format") ?? "TSV";
    const body = given.has("wait_end_of_query")
      ? await engine.answer(sql, Object.fromEntries(parameters))
      : await buffer(engine.stream(sql, format, Object.fromEntries(parameters)));
    return { status: 200, body };
  } catch (error) {
    return { status: 500, body: messageOf((error as Error).cause ?? error) };
  } finally {
    if (given.has("query")) call.body = "";
    await engine.close();
  }
}

function unescaped(_: string, sign: string): string {
  return { n: "\n", t: "\t", r: "\r" }[sign] ?? sign;
}

/** ClickHouse's HTTP interface, as far as the destination uses it, on the embedded engine. */
export function httpFront(directory: string): Promise<LoopbackServer> {
  return serve([(call) => answer(directory, call)]);
}
