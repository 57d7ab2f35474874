import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type ClickHouseClient, ClickHouseError, ClickHouseLogLevel, createClient } from "@clickhouse/client";
import { MINUTE } from "#shared/days/clock";
import { ConfigError, messageOf, TransientError } from "#shared/errors";
import { excerpt } from "#shared/http/redaction";
import { LINE_FEED } from "#shared/rows/lines";
import type { WarehouseConfig } from "../config.ts";
import { agentFor } from "./agent.ts";
import type { Engine } from "./engine.ts";
import { refusal, refusalIn } from "./errors.ts";
import type { Settings } from "./settings.ts";
import { literals } from "./sql.ts";

/** The server sends nothing while it runs a DELETE, which can take this long in a large table. */
const LONGEST_STATEMENT = 30 * MINUTE;

/** A proxy in front of ClickHouse has refused a request for its size, with status 413. */
class TooLargeError extends ConfigError {}

function explained(error: unknown, { url, username }: WarehouseConfig): Error {
  if (error instanceof ConfigError || error instanceof TransientError) return error;
  const message = messageOf(error).trim() || String((error as NodeJS.ErrnoException).code);
  if (error instanceof ClickHouseError) return refusal(Number(error.code), `${message} (${error.type})`, username);
  // The client does not know the error format of old servers.
  if (/^Code: \d+/.test(message)) return refusalIn(message, username);
  // The client gives a proxy's error page, and not its status.
  if (/\b41[34]\b|Too Large/i.test(message)) {
    return new TooLargeError(
      `A proxy in front of ${url} refuses a request of this size. Raise its limit: in nginx, ` +
        (/\b414\b/.test(message) ? '"large_client_header_buffers 4 64k".' : '"client_max_body_size 32m".'),
    );
  }
  if (/\b504\b/.test(message)) {
    return new TransientError(
      `A proxy in front of ${url} stopped waiting for a statement. ` +
        'Let it wait longer: in nginx, "proxy_read_timeout 30m".',
    );
  }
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
    `No answer from ClickHouse at ${url}: ${excerpt(message, 200).replace(/\.$/, "")}. ` +
      "Check the address and its port, and that the server is running.",
  );
}

/** The whole rows at the start of `rows` that fit into so many bytes, but at least one row. */
function firstRows(rows: Uint8Array, bytes: number, rowEnd: Uint8Array = Uint8Array.of(LINE_FEED)): Uint8Array {
  if (rows.length <= bytes) return rows;
  const all = Buffer.from(rows.buffer, rows.byteOffset, rows.length);
  const end = Math.max(all.subarray(0, bytes).lastIndexOf(rowEnd), all.indexOf(rowEnd));
  return end < 0 ? rows : rows.subarray(0, end + rowEnd.length);
}

type SettingRow = [name: string, value: string, readonly: string, min: string, max: string];

/** The answer is one row of strings, so that no setting of the user's profile can cut or change it. */
function settingsQuery(wanted: Settings): string {
  return `
    SELECT groupArrayOrDefault([name, value, toString(readonly), ifNull(min, ''), ifNull(max, '')]) AS found
    FROM system.settings WHERE name IN (${literals(Object.keys(wanted))})`;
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
  const settings: Settings = {};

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
  /** Falls each time that a proxy refuses an insert for its size. nginx by default takes 1 MiB. */
  let largestInsert = Number.POSITIVE_INFINITY;

  return {
    answer: (sql) => text(send(sql, whole)),
    stream: (sql, format) => send(sql, { default_format: format }),
    async insert(target, rows, rowEnd) {
      for (let rest = rows; rest.length > 0; ) {
        const piece = firstRows(rest, largestInsert, rowEnd);
        try {
          await text(send(`INSERT INTO ${target} FORMAT ${rowEnd ? "RowBinary" : "JSONEachRow"}`, whole, piece));
          rest = rest.subarray(piece.length);
        } catch (error) {
          if (!(error instanceof TooLargeError) || firstRows(piece, 1, rowEnd).length === piece.length) throw error;
          largestInsert = 2 ** (Math.ceil(Math.log2(piece.length)) - 1);
        }
      }
    },
    async set(wanted) {
      const locked: string[] = [];
      const { found }: { found: SettingRow[] } = JSON.parse(await text(send(settingsQuery(wanted), whole)));
      for (const [name, current, readonly, min, max] of found) {
        const value = wanted[name] as string | number;
        const outOfBounds = (min !== "" && Number(value) < Number(min)) || (max !== "" && Number(value) > Number(max));
        // Even a read-only user may send a setting with the value that it has.
        if (current === String(value) || (readonly === "0" && !outOfBounds)) settings[name] = value;
        else locked.push(name);
      }
      return locked;
    },
    async use(database) {
      // If the two clients shared an agent, the old one's idle timer could close a socket that the new one is using.
      agent.destroy();
      agent = agentFor(url, config.ca_certificate);
      client = clientWith(database, LONGEST_STATEMENT);
    },
    close: async () => agent.destroy(),
  };
}
