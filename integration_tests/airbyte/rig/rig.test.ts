// The rig is the only witness that the connectors suit Airbyte, so its own rules are tested, on scripted connectors.
import { describe, expect, it } from "vitest";
import { Connection } from "./connection.ts";
import { javaDouble, parseExactly, shufflingWriter, throughJsonb } from "./json.ts";
import { officialFault } from "./protocol.ts";
import { scripted } from "./scripted.ts";

const properties = {
  id: { type: ["number", "null"], airbyte_type: "integer", description: "Lost on the way." },
  seen_at: { type: "string", format: "date-time" },
  tags: { type: "array", items: { type: "string" } },
};
const streams = ["visits", "hits"].map((name) => ({
  name,
  json_schema: { type: "object", required: ["id"], properties },
  supported_sync_modes: ["full_refresh", "incremental"],
  source_defined_primary_key: [["id"]],
}));
const record = (data, stream = "visits") => ({ type: "RECORD", record: { stream, emitted_at: 1, data } });
const state = (stream_state, extra = {}, name = "visits") => ({
  type: "STATE",
  state: { type: "STREAM", stream: { stream_descriptor: { name }, stream_state }, ...extra },
});
const failure = (failure_type) => ({
  type: "TRACE",
  trace: { type: "ERROR", emitted_at: 1, error: { message: "No.", failure_type } },
});

function connect(messages, { choices = {}, echo = (sent) => sent, exitCode = 0 } = {}) {
  const seen = { lines: [], catalog: undefined, states: [] };
  const source = scripted({
    discover: ({ send }) => send({ type: "CATALOG", catalog: { streams } }),
    read({ files, send }) {
      seen.states.push(files.state);
      for (const message of messages) send(message);
      return exitCode;
    },
  });
  const destination = scripted({
    async write({ files, input, send }) {
      seen.catalog = files.catalog;
      for await (const line of input) {
        seen.lines.push(line);
        if (line.includes('"STATE"')) send({ type: "STATE", state: echo(JSON.parse(line).state) });
      }
    },
  });
  const connection = new Connection({ connector: source, config: {} }, { connector: destination, config: {} }, choices);
  return { connection, seen, received: () => seen.lines.map((line) => JSON.parse(line)) };
}

describe("JSON on its way through the platform", () => {
  it("keeps big numbers exact, and drops exponents and trailing zeros", () => {
    const numbers = parseExactly("[18446744073709551615,1.50,10.0,1e-7,-2.5E3,0,0.1234567890123456789]");
    expect(shufflingWriter()(numbers)).toBe("[18446744073709551615,1.5,10,0.0000001,-2500,0,0.1234567890123456789]");
    expect([3, 1e7, 12e6].map(javaDouble)).toEqual(["3.0", "1.0E7", "1.2E7"]);
  });

  it("changes the order of keys from message to message", () => {
    const write = shufflingWriter();
    expect(new Set(Array.from({ length: 50 }, () => write({ a: 1, b: 2, c: 3 }))).size).toBe(6);
  });

  it("comes back from jsonb with short keys first and fractions rounded", () => {
    const value = parseExactly('{"bb":9007199254740993,"c":0.1234567890123456789,"ab":{"я":1,"z":2}}');
    expect(throughJsonb(value)).toBe('{"c":0.12345678901234568,"ab":{"z":2,"я":1},"bb":9007199254740993}');
    expect(() => throughJsonb({ text: "\0" })).toThrow("jsonb refuses");
  });
});

describe("the rig", () => {
  it("maps names, strips fields, numbers states and rebuilds the schema", async () => {
    const choices = { prefix: "raw_", namespace: "ads", deselected: ["tags"] };
    const { connection, seen, received } = connect([record({ id: 1, tags: [], other: 2 }), state({ at: 1 })], {
      choices,
    });
    const job = await connection.sync();

    const stream = { stream_descriptor: { name: "raw_visits", namespace: "ads" }, stream_state: { at: 1 } };
    expect(received()).toEqual([
      { type: "RECORD", record: { stream: "raw_visits", namespace: "ads", emitted_at: 1, data: { id: 1 } } },
      { type: "STATE", state: { type: "STREAM", id: 1, stream, sourceStats: { recordCount: 1 } } },
    ]);
    expect(seen.lines[1]).toContain('"recordCount":1.0');
    expect(seen.catalog.streams[0].stream.json_schema).toEqual({
      type: "object",
      $schema: expect.any(String),
      additionalProperties: true,
      properties: {
        id: { type: "integer" },
        seen_at: { ...properties.seen_at, airbyte_type: "timestamp_with_timezone" },
      },
    });
    expect(connection.saved.of("visits")).toEqual({ at: 1 });
    expect(job).toMatchObject({ succeeded: true, complaints: [], attempts: [{ stripped: ["tags", "other"] }] });
  });

  it.each([
    ["a line that is no JSON", ["Hello"], {}, "no valid message"],
    ["an empty record", [record({})], {}, "is empty"],
    ["a trace with no time", [{ type: "TRACE", trace: { type: "ERROR" } }], {}, "emitted_at"],
    ["a value of another type", [record({ id: "1" })], {}, "must be number"],
    ["a source's wrong count", [state({}, { sourceStats: { recordCount: 1 } })], {}, "source counts 1"],
    ["a source's own id", [state({}, { id: 5 })], {}, "set a state id"],
    ["an unknown id", [state({})], { id: 9 }, "never sent"],
    ["a destination's wrong count", [state({})], { destinationStats: { recordCount: 2 } }, "destination counts 2"],
  ])("complains of %s and goes on", async (_, messages, changes, complaint) => {
    const job = await connect(messages, { echo: (sent) => ({ ...sent, ...changes }) }).connection.sync();
    expect(job).toMatchObject({ succeeded: true, complaints: [expect.stringContaining(complaint)] });
  });

  it.each([
    ["a record of an unknown stream", [record({ id: 1 }, "other")], {}, "not in the catalog"],
    ["a null key", [record({ id: null })], { choices: { mode: "incremental_deduped_history" } }, "null primary key"],
    ["a legacy state", [{ type: "STATE", state: { data: {} } }], {}, "state of type"],
    ["an echo with no id", [state({})], { echo: ({ id, ...rest }) => rest }, "does not contain id"],
  ])("fails a sync on %s", async (_, messages, options, cause) => {
    const job = await connect(messages, options).connection.sync();
    expect(job.succeeded).toBe(false);
    expect(job.attempts[0].failures[0].message).toContain(cause);
  });

  it.each([
    ["an error with exit code 0 is a success", [failure("system_error")], 0, 1],
    ["a config error is not retried", [failure("config_error")], 1, 1],
    ["an attempt that commits nothing is made five times", [failure("transient_error")], 1, 5],
    ["one that commits is made twenty times", [record({ id: 1 }), state({})], 1, 20],
  ])("knows that %s", async (_, messages, exitCode, attempts) => {
    const job = await connect(messages, { exitCode }).connection.sync();
    expect([job.succeeded, job.attempts.length]).toEqual([exitCode === 0, attempts]);
  });

  it("loses the states in its buffer on a hard stop", async () => {
    const stop = new AbortController();
    const { connection, seen } = connect([]);
    const connector = connection.source.connector;
    await connection.refreshSchema();
    connection.source.connector = scripted({
      async read({ send }) {
        send(state({ order: 7 }));
        await new Promise((resolve) => setTimeout(resolve, 20));
        connection.source.connector = connector;
        stop.abort();
      },
    });
    const job = await connection.sync({ beforeAttempt: (number) => (number === 0 ? stop.signal : undefined) });
    expect(job.attempts.map(({ fromSource }) => fromSource.length)).toEqual([1, 0]);
    expect(seen).toMatchObject({ lines: [], states: [undefined] });
  });

  it("erases the state of a full refresh, and gives a silent stream an empty one", async () => {
    const { connection, seen } = connect([state({ at: 1 })], { choices: { mode: "full_refresh_append" } });
    await connection.sync();
    await connection.sync();
    expect(seen.states).toEqual([undefined, undefined]);
    expect(connection.saved.of("hits")).toEqual({});
  });

  it("clears one stream with an overwrite and a null state", async () => {
    const { connection, seen, received } = connect([state({ at: 1 }), state({ at: 2 }, {}, "hits")]);
    await connection.sync();
    await connection.clear((name) => name === "hits");
    expect(seen.catalog.streams).toMatchObject([{ stream: { name: "hits" }, destination_sync_mode: "overwrite" }]);
    expect(received()[2].state.stream).toEqual({ stream_descriptor: { name: "hits" } });
    expect(JSON.parse(connection.saved.file())).toEqual([state({ at: 1 }).state]);
  });

  it.skipIf(!officialFault)("writes catalogs that Airbyte's own schema accepts", async () => {
    const { connection, seen } = connect([]);
    await connection.sync();
    expect(officialFault("ConfiguredAirbyteCatalog", seen.catalog)).toBeUndefined();
    expect(officialFault("ConfiguredAirbyteCatalog", { streams })).toContain("required property");
  });
});
