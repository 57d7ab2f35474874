import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { DAY, HOUR } from "#shared/days/clock";
import { run as runExecutable } from "../support/executables.ts";
import { httpFront, refused, sqlOf } from "../support/http-front.ts";
import { SERVER_PASSWORD } from "../support/server-users.ts";
import { testWarehouse, warehouseOfUser } from "../support/warehouse.ts";
import { COSTS, DIRECT, METRICA, testProject, WEBMASTER } from "./project.ts";

const rowsOf = (warehouse, table) => warehouse.query(`SELECT toString(tuple(*)) AS row FROM ${table} ORDER BY row`);
const dataTables = async (warehouse) => (await warehouse.tables()).filter((name) => !/^_?romi_/.test(name));

async function contents(warehouse) {
  const tables = [...(await dataTables(warehouse)), "_romi_loads", "_romi_checks"];
  const entries = [];
  for (const table of tables) entries.push([table, await rowsOf(warehouse, table)]);
  return Object.fromEntries(entries);
}

async function front(config, gate) {
  const proxy = await httpFront(config, gate);
  onTestFinished(() => proxy.close());
  return { ...config, url: proxy.url };
}

describe("romi copy", () => {
  it("moves a warehouse to a server, where status is the same and the next sync reads no settled day", async () => {
    const { run, json, configure, clock, warehouse, write } = await testProject();
    const connections = [{ ...DIRECT, start_date: "2026-02-20" }, METRICA, WEBMASTER];
    configure(connections);
    await run("sync");
    const status = await json("status --json");
    const server = await testWarehouse("http");
    configure(connections, { warehouse: server.config });
    write("old.yaml", stringify({ warehouse: warehouse.config }));

    expect(await run("copy --from old.yaml")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/copied 18 days, 144 rows/),
    });
    const copied = await contents(server);
    expect(copied).toEqual(await contents(warehouse));
    expect(await json("status --json")).toEqual(status);
    expect(await server.query("SELECT 1 FROM romi_daily LIMIT 1")).toHaveLength(1);
    expect((await run("copy --from old.yaml")).stdout).toContain("The target had 18 days with the same rows");
    expect(await contents(server)).toEqual(copied);

    clock.advance(DAY);
    expect((await run("sync 1")).stdout).toContain("loaded 7 days");

    // A restore gives each day the entries of its own rows, so the day that has settled since is read again.
    await server.query(`DROP TABLE ${COSTS}`);
    expect((await run("copy --from old.yaml")).code).toBe(0);
    expect((await json("status 1 --json")).connections[0].tables[0]).toMatchObject({
      days: { changing: [["2026-03-04", "2026-03-09"]], missing: [["2026-03-10", "2026-03-10"]] },
      last_check: status.connections[0].tables[0].last_check,
    });
    expect((await run("sync 1")).stdout).toContain("loaded 7 days");
  });

  it("merges with what the target has loaded, however often it is cut short, and keeps the target's days", async () => {
    const { run, json, configure, clock, warehouse, write, yandex } = await testProject({ backEnd: "http" });
    configure([{ ...DIRECT, start_date: "2026-02-20" }]);
    await run("sync");
    await run("reload 1 --from 2026-02-22 --to 2026-03-09 --delete table --yes");
    await run("sync");
    const server = await testWarehouse("http");
    configure([DIRECT], { warehouse: server.config });
    clock.advance(3 * DAY);
    yandex.direct.revise(DIRECT.login, "2026-03-08", "charge");
    await run("sync");
    const ownRows = () => rowsOf(server, `${COSTS} WHERE stats_day >= '2026-03-06'`);
    const own = await ownRows();
    write("old.yaml", stringify({ warehouse: warehouse.config }));

    for (const last of [/INSERT.*_romi_loads/, /INSERT.*_romi_checks/, /DELETE.*_romi_checks/, /RowBinary/, /MOVE/]) {
      let isCut = false;
      const config = await front(server.config, async (call, send) => {
        const reply = isCut ? undefined : await send();
        isCut ||= last.test(sqlOf(call));
        return isCut ? refused(210, "Connection lost") : reply;
      });
      configure([DIRECT], { warehouse: config });
      expect((await run("copy --from old.yaml")).code, String(last)).toBe(1);
      await server.query("DELETE FROM _romi_state WHERE kind = 'lease'");
    }
    configure([DIRECT], { warehouse: server.config });
    expect(await run("copy --from old.yaml")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/keeps its own.* 2026-03-06/),
    });

    expect(await ownRows()).toEqual(own);
    const old = `${COSTS} WHERE stats_day < '2026-03-06'`;
    expect(await rowsOf(server, old)).toEqual(await rowsOf(warehouse, old));
    expect((await server.tables()).filter((name) => name.includes("staging"))).toEqual([]);
    expect(await server.query("SELECT entry FROM _romi_loads GROUP BY entry HAVING count() > 1")).toEqual([]);
    expect(await server.query("SELECT 1 FROM _romi_loads GROUP BY * EXCEPT entry HAVING count() > 1")).toEqual([]);
    expect((await json("status --json")).connections[0].tables[0].days).toMatchObject({
      loaded: [
        ["2026-02-20", "2026-03-03"],
        ["2026-03-06", "2026-03-06"],
      ],
      changing: [
        ["2026-03-04", "2026-03-05"],
        ["2026-03-07", "2026-03-12"],
      ],
      missing: [],
    });
    expect((await run("sync")).stdout).toContain("loaded 8 days");
  });

  it("keeps the unfinished reload of the warehouse that is behind, and names its open orders", async () => {
    const { run, json, configure, clock, warehouse, write, yandex } = await testProject({ backEnd: "http" });
    const connections = [{ ...METRICA, start_date: "2026-03-09", max_wait_minutes: 0 }];
    configure(connections);
    yandex.metrica.settings.prepareMs = HOUR;
    await run("reload 2 --from 2026-02-01 --to 2026-02-02");
    write("old.yaml", stringify({ warehouse: warehouse.config }));
    configure(connections, { warehouse: (await testWarehouse("http")).config });
    await run("sync");

    expect((await run("copy --from old.yaml")).stdout).toContain("open orders of 2026-02-01 to 2026-02-02 are dropped");
    const toReload = async () => (await json("status --json")).connections[0].tables[0].to_reload;
    expect(await toReload()).toEqual([["2026-02-01", "2026-02-02"]]);
    for (const _ of [1, 2]) {
      await run("sync");
      clock.advance(2 * HOUR);
    }
    await run("copy --from old.yaml");
    expect(await toReload()).toEqual([]);
  });

  it("keeps every value through a small proxy, a read-only user and two folders, and prints no password", async () => {
    const { run, cwd, write } = await testProject();
    const origin = await warehouseOfUser("reader");
    await origin.query(`CREATE TABLE odd (day Nullable(Date), x Array(Float64), t DateTime('Europe/Berlin'),
      s Nullable(String) COMMENT 'it''s (ours) ENGINE = ', twice UInt64 MATERIALIZED length(x) * 2, m Map(String, Decimal(38, 6)))
      ENGINE = MergeTree ORDER BY tuple()`);
    await origin.query(`INSERT INTO odd SELECT if(number % 9 = 0, NULL, toDate(20000 + number % 3)), [number / 7, nan, -inf],
      1761440400 + number, if(number % 5 = 0, NULL, unhex('ff0a00')), map('a', number) FROM numbers(3000)`);
    await origin.query("CREATE VIEW own_view AS SELECT 1");
    const { host } = new URL(origin.config.url);
    const address = `http://reader:${encodeURIComponent(SERVER_PASSWORD)}@${host}`;
    write("romi.yaml", "");
    const romi = (...args: string[]) => runExecutable("romi", args, { cwd });

    const first = await romi("copy", "--from", address, "--database", origin.config.database);
    expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/own_view: left out/) });
    expect(JSON.stringify([first, await run(["copy", "--from", `${address}?x`])])).not.toMatch(/test.{1,3}password/);
    expect(await romi("copy", "--to", "file:./backup")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/odd: copied 3,000 rows/),
    });

    const server = await testWarehouse("http");
    const tooLarge = { status: 413, body: "413 Request Entity Too Large" };
    const config = await front(server.config, async (call, send) => (call.bytes.length > 50_000 ? tooLarge : send()));
    write(
      "romi.yaml",
      stringify({
        warehouse: config,
        connections: [{ ...DIRECT, access_token: "token", api_url: config.url, paused: true }],
      }),
    );
    expect((await run("sync")).stderr).toContain("holds tables that were not copied");
    expect((await romi("copy", "--from", "backup", "--database", "romi")).code).toBe(0);
    expect((await run("sync")).stderr).not.toContain("not copied");
    const exactly = "SELECT hex(formatRow('RowBinary', *, twice)) AS row FROM odd ORDER BY row";
    expect(await server.query(exactly)).toEqual(await origin.query(exactly));
    expect(await server.query("DESCRIBE odd")).toEqual(await origin.query("DESCRIBE odd"));
  });

  it("stores nothing that would change, and refuses a wrong address and a busy target", async () => {
    const { run, configure, warehouse, write, cwd } = await testProject({ backEnd: "http" });
    const old = await testWarehouse("http");
    const create = (type: string, comment: string) =>
      `(day Date, cost ${type} COMMENT '${comment}') ENGINE = MergeTree ORDER BY day`;
    for (const table of ["narrow", "vat", "wide"]) {
      await old.query(`CREATE TABLE ${table} ${create("Decimal(18, 6)", "with VAT, RUB")} AS SELECT today(), 1.234567`);
    }
    await warehouse.query(`CREATE TABLE narrow ${create("Decimal(18, 2)", "")}`);
    await warehouse.query(`CREATE TABLE vat ${create("Decimal(18, 6)", "without VAT, RUB")} AS SELECT today(), 1`);
    await warehouse.query("CREATE TABLE wide (cost Decimal(38, 8)) ENGINE = MergeTree ORDER BY tuple()");
    configure([DIRECT]);
    const from = `copy --from ${old.config.url} --database`;
    const { code, stdout } = await run(`${from} ${old.config.database}`);
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /narrow: The count or checksum.*\n.*vat: .*"with VAT, RUB" in the source.*\n.*wide: copied 1 row/,
    );
    expect(await rowsOf(warehouse, "narrow")).toEqual([]);

    write("same.yaml", stringify({ warehouse: warehouse.config }));
    for (const args of ["copy", "copy --from same.yaml", "copy --from file:nowhere", `${from} test_none`]) {
      expect((await run(args)).code, args).toBe(2);
    }
    expect(existsSync(join(cwd, "nowhere"))).toBe(false);
    const lease = JSON.stringify({ host: "other", pid: 1, process: "p", keys: ["any"] });
    await warehouse.query(`INSERT INTO _romi_state (kind, key, value) SELECT 'lease', 'id', '${lease}'`);
    expect(await run(`${from} ${old.config.database}`)).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/process 1 on other/),
    });
  });
});
