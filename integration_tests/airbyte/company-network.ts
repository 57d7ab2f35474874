// A company's own certificate authority and outgoing proxy, on loopback.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, request } from "node:http";
import { connect, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";

const LOOPBACK = "127.0.0.1";

export interface Authority {
  /** The PEM file to trust. */
  file: string;
  pem: string;
  /** A server's, for loopback. */
  key: string;
  cert: string;
}

export function makeAuthority(directory: string): Authority {
  const issue = (name: string, ...args: string[]): void => {
    const options = `req -x509 -days 2 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync("openssl", [...options.split(" "), ...args], { cwd: directory, stdio: "pipe" });
  };
  issue("authority");
  const extensions = ["-addext", `subjectAltName=IP:${LOOPBACK}`, "-addext", "basicConstraints=CA:FALSE"];
  issue("server", "-CA", "authority.pem", "-CAkey", "authority.key", ...extensions);
  const read = (name: string): string => readFileSync(join(directory, name), "utf8");
  const file = join(directory, "authority.pem");
  return { file, pem: read("authority.pem"), key: read("server.key"), cert: read("server.pem") };
}

async function listen(server: Server): Promise<{ host: string; close(): void }> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, LOOPBACK), "listening");
  return {
    host: `${LOOPBACK}:${server.address().port}`,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function splice(socket: Socket, url: string): void {
  const { hostname, port } = new URL(url);
  pipeline(socket, connect(Number(port), hostname), socket, () => {});
}

/** Puts HTTPS in front of a plain server. */
export async function serveTls({ key, cert }: Authority, target: string): Promise<{ url: string; close(): void }> {
  const { host, close } = await listen(createTlsServer({ key, cert }, (socket) => splice(socket, target)));
  return { url: `https://${host}`, close };
}

interface OutgoingProxy {
  /** With the login that it asks for. */
  url: string;
  /** The methods that it let through. */
  passed: string[];
  close(): void;
}

export const PROXY_PASSWORD = "pr0xy p@ss";

/** A proxy that asks for a login, and lets calls through to this one server only. */
export async function serveProxy(allowed: string): Promise<OutgoingProxy> {
  const passed = [];
  function refusal({ headers, method }: IncomingMessage, host: string): number | undefined {
    if (headers["proxy-authorization"] !== `Basic ${btoa(`analyst:${PROXY_PASSWORD}`)}`) return 407;
    if (host !== new URL(allowed).host) return 403;
    passed.push(method);
    return undefined;
  }

  const server = createServer((call, reply) => {
    const status = refusal(call, URL.parse(call.url)?.host);
    if (status) return reply.writeHead(status).end();
    const forward = request(call.url, { method: call.method, headers: call.headers }, (answer) =>
      pipeline(answer, reply.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    return pipeline(call, forward, () => {});
  }).on("connect", (call, socket) => {
    const status = refusal(call, call.url);
    if (status) return socket.end(`HTTP/1.1 ${status} Refused\r\nContent-Length: 0\r\n\r\n`);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    return splice(socket, allowed);
  });
  const { host, close } = await listen(server);
  return { url: `http://analyst:${encodeURIComponent(PROXY_PASSWORD)}@${host}`, passed, close };
}
