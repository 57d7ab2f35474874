import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** The body as it came. */
  bytes: Buffer;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** An iterable is sent chunk by chunk, as fast as the client reads. */
  body?: string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;
  /** Called once the reply has been sent or given up. */
  done?: () => void;
}

/** One simulated API. It answers `undefined` to a path that is not its own. */
export type Api = (call: Call) => Reply | undefined | Promise<Reply | undefined>;

/** Trouble on the wire. Faults that only one API knows are settings of that API's simulator. */
export interface Fault {
  /** Tested against "METHOD /path?query". */
  match: RegExp | ((call: Call) => boolean);
  /** How many matching calls pass first. Default 0. */
  skip?: number;
  /** How many calls it hits. Default 1. */
  times?: number;
  /** Sent in place of the API's reply. */
  reply?: Reply;
  /** The connection is dropped with no reply. */
  drop?: boolean;
  /** With `reply` or `drop`: the API carries the call out all the same, and only its answer is lost. */
  applied?: boolean;
  /** The body stops after this many bytes on the wire: with a reset, with a clean end, or by falling silent. */
  cut?: { afterBytes: number; how: "reset" | "end" | "stall" };
}

export interface LoopbackServer {
  url: string;
  /** Every call so far, oldest first. */
  calls: Call[];
  /** Push a fault to arm it; empty the list to mend the wire. */
  faults: Fault[];
  close(): Promise<void>;
}

export function json(status: number, body: unknown, headers: Record<string, string> = {}): Reply {
  return {
    status,
    headers: { "content-type": "application/json;charset=utf-8", ...headers },
    body: typeof body === "string" ? body : JSON.stringify(body),
  };
}

export async function serve(apis: Api[], port = 0): Promise<LoopbackServer> {
  const calls: Call[] = [];
  const faults: Fault[] = [];

  async function answer(call: Call): Promise<Reply> {
    for (const api of apis) {
      const reply = await api(call);
      if (reply) return reply;
    }
    return { status: 404, body: "Not found" };
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const bytes = await buffer(request);
    const call: Call = {
      method: request.method ?? "GET",
      url: new URL(url + request.url),
      headers: request.headers,
      body: bytes.toString(),
      bytes,
    };
    calls.push(call);
    const fault = takeFault(faults, call);
    const replaced = fault?.reply !== undefined || fault?.drop === true;
    const real = !replaced || fault?.applied ? await answer(call) : undefined;
    try {
      const reply = replaced ? fault?.reply : real;
      if (reply) await send(response, reply, fault?.cut);
      else response.destroy();
    } finally {
      real?.done?.();
    }
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => {
      if (!request.readableAborted) console.error("The simulator failed:", error);
      response.destroy();
    });
  });
  // After a long spell of work in this process, the idle timer would fire first and reset a call that is waiting.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url,
    calls,
    faults,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

function takeFault(faults: Fault[], call: Call): Fault | undefined {
  const line = `${call.method} ${call.url.pathname}${call.url.search}`;
  for (const fault of faults) {
    if (fault.times === 0 || !(fault.match instanceof RegExp ? fault.match.test(line) : fault.match(call))) continue;
    if (fault.skip) {
      fault.skip -= 1;
      continue;
    }
    fault.times = (fault.times ?? 1) - 1;
    return fault;
  }
  return undefined;
}

async function send(response: ServerResponse, { status, headers, body = "" }: Reply, cut: Fault["cut"]): Promise<void> {
  const closed = new Promise<void>((resolve) => response.once("close", resolve));
  let room = cut?.afterBytes ?? Number.POSITIVE_INFINITY;
  response.writeHead(status, headers);
  for await (const chunk of typeof body === "string" || body instanceof Uint8Array ? [body] : body) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    await new Promise((resolve) => response.write(bytes.subarray(0, Math.min(room, bytes.length)), resolve));
    room -= bytes.length;
    if (response.destroyed) return;
    if (room < 0) break;
  }
  if (cut?.how === "reset") response.destroy();
  else if (cut?.how === "stall") await closed;
  else response.end();
}
