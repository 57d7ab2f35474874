import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { MINUTE } from "#shared/days/clock";
import { ConfigError, messageOf, TransientError } from "#shared/errors";
import type { WarehouseConfig } from "../config.ts";
import { agentFor } from "./agent.ts";
import type { Engine, Settings } from "./engine.ts";
import { refusal } from "./errors.ts";

/** A DELETE in a large table says nothing until it is done. */
const LONGEST_STATEMENT = 30 * MINUTE;

function explained(error: unknown, { url, username }: WarehouseConfig): Error {
  if (error instanceof ConfigError || error instanceof TransientError) return error;
  const message = messageOf(error).trim() || String((error as NodeJS.ErrnoException).code);
  if (error instanceof ClickHouseError) return refusal(Number(error.code), `${message} (${error.type})`, username);
  // The client does not know the error format of old servers.
  const code = /^Code: (\d+)/.exec(message)?.[1];
  if (code) return refusal(Number(code), message, username);
  if (/certificate/i.test(message)) {
    return new ConfigError(
      `The certificate of ${url} is not trusted: ${message}. ` +
        'Use the host name that it was issued for, and put its authority\'s PEM text into "ca_certificate".',
    );
  }
  if (/wrong version number|Port \d+ is for clickhouse-client|Parse Error/i.test(message)) {
    return new ConfigError(
      `${url} does not answer as ClickHouse's HTTP interface does. ` +
        "Check the scheme and the port: usually http with 8123, or https with 8443.",
    );
  }
  return new TransientError(
    `No answer from ClickHouse at ${url}: ${message.slice(0, 200).replace(/\.$/, "")}. ` +
      "Check the address and its port, and that the server is running.",
  );
}

export function openServer(config: WarehouseConfig, silenceMs: number | undefined): Engine {
  const url = new URL(config.url);
  let agent = agentFor(url, config.ca_certificate);
  const clientWith = (database: string | undefined, timeout: number): ClickHouseClient =>
    createClient({
      url: url.origin,
      pathname: url.pathname,
      username: config.username,
      password: config.password,
      database,
      application: "romi-connectors",
      http_agent: agent,
      request_timeout: silenceMs ?? timeout,
      // Its log would go to standard output, among the protocol's messages.
      log: { level: ClickHouseLogLevel.OFF },
    });
  let client = clientWith(undefined, 4 * MINUTE);
  let settings: Settings = {};

  async function* send(query: string, own: Settings, rows?: Uint8Array): AsyncGenerator<Buffer> {
    // A replicated table drops a block that it has seen before, unless the tokens differ.
    const token = query.startsWith("INSERT") ? { insert_deduplication_token: randomUUID() } : {};
    try {
      const { stream } = await client.exec({
        query,
        clickhouse_settings: { ...settings, ...token, ...own },
        ...(rows && { values: Readable.from([rows], { objectMode: false }) }),
      });
      yield* stream;
    } catch (error) {
      throw explained(error, config);
    }
  }

  // Without this, the server may answer 200 and fail afterwards.
  const whole = { default_format: "JSONEachRow", wait_end_of_query: 1 };
  return {
    answer: (sql) => text(send(sql, whole)),
    stream: (sql, format) => send(sql, { default_format: format }),
    async insert(target, rows) {
      await text(send(`INSERT INTO ${target} FORMAT JSONEachRow`, whole, rows));
    },
    async use(database, given) {
      // The old client would close its connections as idle, also under a statement of the new one.
      agent.destroy();
      agent = agentFor(url, config.ca_certificate);
      client = clientWith(database, LONGEST_STATEMENT);
      settings = given;
    },
    close: async () => agent.destroy(),
  };
}
