import { type DuplexOptions, pipeline, type Readable } from "node:stream";
import { createGunzip, type ZlibOptions } from "node:zlib";
import type { AxiosResponse } from "axios";
import { MINUTE, SECOND } from "../days/clock.ts";
import { ConfigError, messageOf, TransientError } from "../errors.ts";
import { MEBIBYTE } from "../rows/lines.ts";
import { proxyError, proxyFor } from "./proxy.ts";

export interface HttpRequest {
  /** The service's name, such as "Metrica". Errors give this and never the address, which may hold a key. */
  service: string;
  url: string;
  method?: "GET" | "POST" | "PUT" | "PATCH";
  /** A list is sent as `key=a&key=b`. */
  query?: Record<string, string | number | readonly string[] | undefined>;
  headers?: Record<string, string>;
  body?: string;
  /** How long the server may stay silent, in real time. Waiting for our own reader does not count. */
  silenceMs?: number | undefined;
}

/** The body can be read once, by one of `chunks`, `bytes` and `text`. */
export interface HttpResponse {
  status: number;
  header(name: string): string | undefined;
  chunks(): AsyncGenerator<Buffer>;
  bytes(): Promise<Buffer>;
  text(): Promise<string>;
}

/** The limit of `bytes` and `text`. `chunks` has none. */
const MAX_ANSWER_BYTES = 64 * MEBIBYTE;
/** Large input and output buffers, so that zlib's thread unpacks the next chunk while the main thread parses one. */
export const UNPACKING: ZlibOptions & DuplexOptions = { chunkSize: MEBIBYTE, writableHighWaterMark: MEBIBYTE };

/**
 * Makes one call and hands its answer to `use`, whatever the status. Trouble on the wire is a `TransientError`.
 * Nothing is repeated here, as only the caller knows what is safe to repeat. The proxy variables are honoured.
 */
export async function request<T>(call: HttpRequest, use: (response: HttpResponse) => Promise<T>): Promise<T> {
  const { service, silenceMs = 2 * MINUTE } = call;
  const proxy = proxyFor(call.url);
  // Loaded here, as `spec` and `discover` call no server and should start quickly.
  const { default: axios } = await import("axios");
  const abort = new AbortController();

  async function watched<Value>(step: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => abort.abort(), silenceMs);
    try {
      return await step;
    } catch (error) {
      if (abort.signal.aborted) throw new TransientError(`${service} was silent for ${silenceMs / SECOND} seconds.`);
      throw wireError(service, error);
    } finally {
      clearTimeout(timer);
    }
  }

  const response: AxiosResponse<Readable> = await watched(
    axios.request({
      url: call.url,
      method: call.method ?? "GET",
      params: call.query,
      paramsSerializer: { indexes: null },
      headers: { "User-Agent": "romi-connectors", "Accept-Encoding": "gzip", ...call.headers },
      data: call.body === undefined ? undefined : Buffer.from(call.body),
      responseType: "stream",
      // axios would take a cut gzip stream for a whole one.
      decompress: false,
      validateStatus: null,
      proxy: proxy ?? false,
      signal: abort.signal,
    }),
  );
  const header = (name: string): string | undefined => response.headers[name.toLowerCase()]?.toString();
  const body =
    header("content-encoding") === "gzip" ? pipeline(response.data, createGunzip(UNPACKING), () => {}) : response.data;
  abort.signal.addEventListener("abort", () => body.destroy(new Error("aborted")));

  async function* chunks(): AsyncGenerator<Buffer> {
    const source: AsyncIterator<Buffer> = body[Symbol.asyncIterator]();
    for (let next = await watched(source.next()); !next.done; next = await watched(source.next())) yield next.value;
  }

  async function bytes(): Promise<Buffer> {
    const pieces: Buffer[] = [];
    let size = 0;
    for await (const chunk of chunks()) {
      size += chunk.length;
      if (size > MAX_ANSWER_BYTES) throw new Error(`${service} sent over ${MAX_ANSWER_BYTES / MEBIBYTE} MiB at once.`);
      pieces.push(chunk);
    }
    return Buffer.concat(pieces);
  }

  try {
    // A refused tunnel looks like the server's own answer, but it comes unencrypted.
    const noTunnel = call.url.startsWith("https:") && response.status >= 400 && !response.request.socket?.encrypted;
    if (proxy && (noTunnel || response.status === 407)) throw proxyError(service, response.status);
    const text = async (): Promise<string> => new TextDecoder().decode(await bytes());
    return await use({ status: response.status, header, chunks, bytes, text });
  } finally {
    body.destroy();
  }
}

function wireError(service: string, error: unknown): Error {
  const { code = "" } = error as { code?: string };
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return new ConfigError(
      `The certificate of ${service} is not trusted (${code}). ` +
        "If a proxy or your own authority signs it, name that authority's PEM file in NODE_EXTRA_CA_CERTS, " +
        'or build the image with "npm run images -- --ca FILE".',
    );
  }
  return new TransientError(`The connection to ${service} failed: ${messageOf(error) || code}.`);
}
