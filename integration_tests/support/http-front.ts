import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { type Call, type LoopbackServer, type Reply, serve } from "#simulator/http";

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

export interface Login {
  url: string;
  username?: string;
  password?: string;
}

/** Decides when a statement runs, and may do other things before or after it. */
export type Gate = (call: Call, run: () => Promise<Reply>) => Promise<Reply>;

/** A proxy that records statements and injects faults. It sends each call to `server` under that login, whatever the call's own. */
export async function httpFront(server: Login, gate: Gate = (_, run) => run()): Promise<LoopbackServer> {
  // The timeout closes an idle connection before the server does, which could cut a call.
  const agent = new Agent({ keepAlive: true, timeout: 2000 });
  const auth = `${server.username}:${server.password}`;
  const running: Promise<Reply>[] = [];

  async function forward(call: Call): Promise<Reply> {
    const sent = request(server.url + call.url.search, { method: call.method, agent, auth }).end(
      call.url.searchParams.has("query") ? call.bytes : call.body,
    );
    // The rows of an insert would fill the list of calls.
    if (call.url.searchParams.has("query")) Object.assign(call, { body: "", bytes: Buffer.alloc(0) });
    const [answer] = (await once(sent, "response")) as [IncomingMessage];
    const headers = Object.entries(answer.headers).filter(([name]) => name.startsWith("x-clickhouse-exception"));
    const reply = { status: answer.statusCode, headers: Object.fromEntries(headers), body: await buffer(answer) };
    return reply as Reply;
  }
  function run(call: Call): Promise<Reply> {
    const reply = forward(call);
    running.push(reply);
    return reply;
  }

  const front = await serve([(call) => gate(call, () => run(call))]);
  return {
    ...front,
    async close() {
      await front.close();
      await Promise.allSettled(running);
      agent.destroy();
    },
  };
}
