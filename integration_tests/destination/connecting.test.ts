import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createServer as createTlsServer } from "node:tls";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { clickhouseRomi } from "#destination/destination";
import { CHECKS, createJournalTable, LOADS } from "#destination/journal/journal";
import { createStagingTable } from "#destination/publish/staging";
import { createTable } from "#destination/tables/ddl";
import { identifier, literal } from "#destination/warehouse/sql";
import { openWarehouse } from "#destination/warehouse/warehouse";
import { Output } from "#shared/protocol/output";
import { simulatedClock } from "#simulator/clock";
import { recorder } from "../support/connection.ts";
import { scratchDirectory } from "../support/executables.ts";
import { refused, statement } from "../support/http-front.ts";
import { BACK_ENDS, testWarehouse } from "../support/warehouse.ts";
import { BY_DAY, batch, D1, labels, load, NOW, UNPARTITIONED } from "./streams.ts";

function check(config) {
  const clock = simulatedClock(NOW);
  return clickhouseRomi.check(config, { clock, output: new Output(recorder().stream, clock) });
}

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

function relay(socket, port) {
  const upstream = connect(port, "127.0.0.1");
  socket
    .on("error", () => upstream.destroy())
    .pipe(upstream)
    .on("error", () => socket.destroy())
    .pipe(socket);
}

describe.each(BACK_ENDS)("the warehouse (%s)", (backEnd) => {
  it("passes its check and keeps only the journal", async () => {
    const warehouse = await testWarehouse(backEnd);
    expect(await check(warehouse.config)).toMatch(/^ClickHouse [\d.]+ is ready/);
    expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads"]);
  });

  it("takes names as text, with the namespace as the database", async () => {
    const odd = "a'\"`\\\n$& {x:String} {b} Я;--";
    const warehouse = await testWarehouse(backEnd, `${odd}${Date.now()}`);
    const elsewhere = { config: { ...warehouse.config, database: "never_made" } };
    const namespace = `"namespace":${JSON.stringify(warehouse.config.database)},`;
    const input = (label) =>
      batch(UNPARTITIONED, { [D1]: [label] }, { name: odd, cursor: { settled: [[D1, D1]] } }).replace(
        /"(record|stream_descriptor)":\{/g,
        (start) => start + namespace,
      );
    await load(elsewhere, input("a"));
    expect((await load(elsewhere, input("b"))).cursor.settled).toEqual([[D1, D1]]);
    expect(await labels(warehouse, identifier(odd))).toEqual(["1:b"]);
    expect(await warehouse.query("SHOW DATABASES LIKE 'never_made'")).toEqual([]);
  });

  it("answers queries with whole ids, and streams them under one header", async () => {
    const warehouse = await openWarehouse(parseWarehouseConfig((await testWarehouse(backEnd)).config));
    onTestFinished(warehouse.close);
    const word = "it's\t\\ \n";
    expect(await warehouse.query(`SELECT ${literal(word)} AS word, 18446744073709551615 AS id`)).toEqual([
      { word, id: "18446744073709551615" },
    ]);
    const csv = await text(warehouse.stream("SELECT number FROM numbers(200000)", "CSVWithNames"));
    expect(csv.match(/\n/g).length).toBe(200_001);
    expect(await text(warehouse.stream("EXISTS TABLE t", "TSV"))).toBe("0\n");
    await expect(text(warehouse.stream("SELECT nothing", "TSV"))).rejects.toThrow(/ClickHouse says: .*nothing/);
  });

  it("takes many runs at once", async () => {
    const warehouse = await testWarehouse(backEnd);
    const names = ["a", "b", "c", "d", "e", "f"];
    await Promise.all(names.map((name) => load(warehouse, batch(BY_DAY, { [D1]: [name] }, { name }))));
    expect(await labels(warehouse, "merge('^[a-f]$')")).toEqual(names.map((name) => `1:${name}`));
  });
});

describe("check", () => {
  it.each([
    [/version/, refused(516, "default: Authentication failed"), /does not let "\w+" in/],
    [/version/, { status: 200, body: '{"version":"22.8.1"}\n' }, /22.8.1 is too old. Upgrade it to 23.3/],
    [/version/, { status: 200, body: "<html>" }, /not as ClickHouse does/],
    [/^DELETE/, { status: 504, body: "<h1>504 Gateway Time-out</h1>" }, /proxy_read_timeout/],
    [/system.clusters/, { status: 200, body: '{"name":"main","shards":1,"hosts":2}\n' }, /Set "cluster" to "main"/],
  ])("names the cure when the answer to %s is wrong", async (pattern, reply, cure) => {
    const warehouse = await testWarehouse("front");
    warehouse.faults.push({ match: statement(pattern), reply });
    await expect(check(warehouse.config)).rejects.toThrow(cure);
    expect((await warehouse.tables()).filter((name) => !["_romi_checks", "_romi_loads"].includes(name))).toEqual([]);
  });

  it("trusts a given authority, also through a proxy, and passes the proxy by for NO_PROXY", async () => {
    const warehouse = await testWarehouse("front");
    const [key, cert] = ["key", "cert"].map((name) => join(scratchDirectory(), name));
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost";
    execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
    const pem = readFileSync(cert, "utf8");
    const port = await listening(
      createTlsServer({ key: readFileSync(key), cert: pem }, (socket) =>
        relay(socket, new URL(warehouse.config.url).port),
      ),
    );
    const logins = [];
    const proxy = createServer().on("connect", ({ headers }, socket) => {
      logins.push(atob(headers["proxy-authorization"].slice(6)));
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      relay(socket, port);
    });
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv("https_proxy", `me:p%40ss@127.0.0.1:${await listening(proxy)}`);
    const config = { ...warehouse.config, url: `https://localhost:${port}` };

    vi.stubEnv("no_proxy", "localhost");
    await expect(check(config)).rejects.toThrow(/not trusted.*ca_certificate/);
    await check({ ...config, ca_certificate: pem.replaceAll("\n", " ") });
    expect(logins).toEqual([]);
    vi.stubEnv("no_proxy", "other.example");
    await check({ ...config, ca_certificate: pem });
    expect(logins[0]).toBe("me:p@ss");
  });
});

describe("on a cluster", () => {
  it("creates replicated tables everywhere, in statements that ClickHouse can read", async () => {
    const warehouse = await testWarehouse();
    const database = { database: "romi", cluster: "main", replicated: true, version: "25.8" };
    const table = { name: "t", clauses: " ORDER BY day SETTINGS index_granularity = 8192" };
    for (const sql of [
      createTable(database, "t", BY_DAY),
      createJournalTable(database, LOADS),
      createJournalTable(database, CHECKS),
      createStagingTable(database, "s", table),
    ]) {
      const [{ formatted }] = await warehouse.query(`SELECT formatQuerySingleLine(${literal(sql)}) AS formatted`);
      expect(formatted).toMatch(/ ON CLUSTER main .* ENGINE = ReplicatedMergeTree [PO]/);
    }
  });

  it("has each insert reach all replicas, under a token of its own", async () => {
    const warehouse = await testWarehouse("front");
    warehouse.faults.push(
      { match: statement(/system.clusters/), reply: { status: 200, body: '{"name":"main","shards":1,"hosts":3}\n' } },
      { match: statement(/^INSERT/), times: 2, reply: { status: 200 } },
    );
    const opened = await openWarehouse(parseWarehouseConfig({ ...warehouse.config, cluster: "main" }));
    for (const _ of [1, 2]) await opened.insert("t", ["a"], Buffer.from('{"a":1}'));
    await opened.close();
    const [first, second] = warehouse.calls.slice(-2).map(({ url }) => Object.fromEntries(url.searchParams));
    expect(first).toMatchObject({ insert_quorum: "3", replication_alter_partitions_sync: "2", mutations_sync: "2" });
    expect(first.insert_deduplication_token).not.toBe(second.insert_deduplication_token);
  });
});
