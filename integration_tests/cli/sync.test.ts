import { describe, expect, it, vi } from "vitest";
import { DAY, HOUR } from "#shared/days/clock";
import { daysOf } from "#shared/days/ranges";
import { SHOP } from "#simulator/shop";
import { COSTS, DIRECT, METRICA, testProject, VISITS, WEBMASTER } from "./project.ts";

const WEEK = [["2026-03-03", "2026-03-09"]];
const daysIn = async (warehouse, table = COSTS) =>
  (await warehouse.query(`SELECT groupUniqArray(stats_day) AS days FROM ${table}`))[0].days.sort();

/** From this call on, sleeping takes until `wake` is called. */
function holdSleepers(clock) {
  const { sleep } = clock;
  let wake;
  const woken = new Promise((resolve) => (wake = resolve));
  const spy = vi.spyOn(clock, "sleep").mockImplementation((ms) => woken.then(() => sleep(ms)));
  return { wake, asleep: () => vi.waitFor(() => expect(spy).toHaveBeenCalled(), { timeout: 60_000 }) };
}

describe("romi sync", () => {
  it.each(["embedded", "http"] as const)("loads its connections, and goes on from its state (%s)", async (backEnd) => {
    const { run, json, configure, clock, warehouse, yandex } = await testProject({ backEnd });
    configure([DIRECT, METRICA]);
    const first = await run("sync");
    expect(first).toMatchObject({ code: 0 });
    expect(first.stdout).toMatch(/^2026-\S+Z INFO {2}Direct 1 \(velo-shop\): loaded 7 days, 56 rows\.$/m);

    clock.advance(10 * DAY);
    expect((await run("sync 1")).code).toBe(0);
    expect(await daysIn(warehouse)).toHaveLength(17);
    const [direct, metrica] = (await json("status --json")).connections;
    expect(direct.tables[0].days).toMatchObject({ loaded: [["2026-03-03", "2026-03-13"]], missing: [] });
    expect(metrica.tables[0].days).toMatchObject({
      missing: [["2026-03-10", "2026-03-18"]],
      waiting: [["2026-03-19", "2026-03-19"]],
    });
    expect(yandex.metrica.leftBehind()).toEqual([]);
    expect(JSON.stringify(await warehouse.query("SELECT * FROM _romi_state"))).not.toContain(SHOP.token);
  });

  it("loads into a person's table as it is, and reports on it", async () => {
    const { run, json, configure, warehouse, yandex } = await testProject();
    configure([DIRECT]);
    await warehouse.query(`CREATE TABLE ${COSTS} (campaign_id Int64, cost Decimal(18, 2) COMMENT 'Расход', clicks UInt32,
      stats_day Date) ENGINE = MergeTree PARTITION BY toYYYYMM(stats_day) ORDER BY (stats_day, campaign_id)`);
    expect((await run("sync")).code).toBe(0);
    const [{ cost, currency }] = await json("report --from 2026-03-04 --to 2026-03-04 --by day --json");
    expect([+cost, currency]).toEqual([Number(yandex.direct.totals(SHOP.login, "2026-03-04").cost) / 1e6, "RUB"]);
  });

  it("refills a dropped table in the very next run", async () => {
    const { run, json, configure, warehouse } = await testProject();
    configure([{ ...DIRECT, start_date: "2026-02-25" }]);
    await run("sync");
    await warehouse.query(`DROP TABLE ${COSTS}`);
    expect((await json("status --json")).missing_days).toBe(13);
    await run("sync");
    expect(await daysIn(warehouse)).toHaveLength(13);
  });

  it("shares one token's limits and each exchange rate among an agency's logins", async () => {
    const { run, configure, yandex } = await testProject();
    const logins = Array.from({ length: 7 }, (_, n) => yandex.direct.addClient({ login: `client-${n}` }).login);
    configure(logins.map((login, n) => ({ ...DIRECT, login, connection_id: n + 1, convert_to: "usd" })));
    expect(await run("sync --parallel 2")).toMatchObject({ code: 0 });
    expect(yandex.direct.refusals).toEqual({ rate: 0, queue: 0, simultaneous: 0, points: 0 });
    expect(yandex.rates.requests.cbr).toBe(7);
  });

  it("saves an order before it waits, lets others run meanwhile, and refuses a second run", async () => {
    const { run, json, configure, clock, warehouse, yandex } = await testProject({ backEnd: "http" });
    configure([METRICA, WEBMASTER]);
    yandex.metrica.settings.prepareMs = HOUR;
    yandex.webmaster.settings.importantPages = [];
    const { asleep, wake } = holdSleepers(clock);
    const first = run("sync --parallel 1");
    await asleep();
    await vi.waitFor(async () => expect((await json("status 3 --json")).connections[0].state).toBe("ok"), {
      timeout: 60_000,
      interval: 200,
    });

    const [{ saved }] = await warehouse.query(
      `SELECT argMax(value, saved_at) AS saved FROM _romi_state WHERE key = '${VISITS}'`,
    );
    expect(saved).toContain(String(yandex.metrica.logs()[0]?.id));
    expect((await json("status 2 --json")).connections[0].state).toBe("running");
    for (const command of ["sync 2", "reload 2 --from 2026-03-01 --to 2026-03-02"]) {
      expect(await run(command)).toMatchObject({ code: 3, stderr: expect.stringContaining("already running") });
    }
    wake();
    expect((await first).code).toBe(0);
  });

  it("heeds another machine's run only while its heartbeat is fresh", async () => {
    const { run, configure, warehouse } = await testProject({ backEnd: "http" });
    configure([{ ...DIRECT, paused: true }]);
    await run("sync");
    const lease = JSON.stringify({ host: "elsewhere", pid: 7, process: "p", keys: [COSTS] });
    const beat = (age: number) =>
      warehouse.query(`INSERT INTO _romi_state SELECT 'lease', 'r', '${lease}', now64(6) - ${age}`);
    await beat(61);
    expect((await run("sync")).code).toBe(0);
    await beat(0);
    expect(await run("sync")).toMatchObject({ code: 3, stderr: expect.stringContaining("process 7 on elsewhere") });
  });

  it("leaves things clean after Ctrl-C, and the next run collects the order", async () => {
    const { run, json, configure, clock, warehouse, yandex } = await testProject();
    configure([METRICA]);
    const { asleep } = holdSleepers(clock);
    const interrupt = new AbortController();
    const first = run("sync", { signal: interrupt.signal });
    await asleep();
    interrupt.abort();
    expect((await first).code).toBe(130);
    expect((await warehouse.tables()).filter((name) => name.includes("staging"))).toEqual([]);
    expect((await json("status --json")).connections[0].state).toBe("interrupted");

    vi.restoreAllMocks();
    expect((await run("sync")).code).toBe(0);
    expect(yandex.metrica.logs()).toHaveLength(1);
  });

  it("shows days that it left to the next run as waiting, until their order's time is over", async () => {
    const { run, json, configure, clock, yandex } = await testProject();
    configure([{ ...METRICA, max_wait_minutes: 0 }]);
    yandex.metrica.settings.prepareMs = HOUR;
    expect((await run("sync")).stdout).toContain("Left to the next sync: 2026-03-03 to 2026-03-09");
    expect((await json("status --json")).connections[0].tables[0].days.waiting).toEqual(WEEK);
    expect((await run("status")).code).toBe(0);
    expect((await run("status")).stdout).toContain("Waiting, as Yandex is preparing them: 2026-03-03 to 2026-03-08");
    clock.advance(3 * DAY);
    expect(await run("status")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Missing: 2026-03-03 to 2026-03-11"),
    });
  });

  it("fails one connection whose table refuses its rows, without stopping it for good", async () => {
    const { run, json, configure } = await testProject();
    configure([DIRECT]);
    await run("sync");
    configure([{ ...DIRECT, vat: { mode: "add" } }, METRICA]);
    const { code, stderr } = await run("sync");
    expect([code, stderr.trim().split("\n").length]).toEqual([1, 1]);
    expect(stderr).toContain("without VAT");
    expect((await json("status --json")).connections.map(({ state }) => state)).toEqual(["failed", "ok"]);
  });
});

describe("romi status", () => {
  it.each([
    ["no important pages", { importantPages: [], firstDay: "2026-03-06" }],
    ["a day that can't be exported", { importantPages: ["/"], exportRows: 1, exportGaps: ["2026-03-06"] }],
    ["no data yet", { siteState: "not-loaded", importantPages: [] }],
    ["too few shows for Yandex to list queries", { showsPerDay: 10, queriesPerDay: (day) => +(day >= "2026-03-08") }],
  ])("misses no day of a site with %s", async (_, settings) => {
    const { run, json, configure, yandex, clock } = await testProject();
    configure([{ ...WEBMASTER, start_date: "2026-03-04" }]);
    Object.assign(yandex.webmaster.settings, { queriesPerDay: 2, importantPages: [] }, settings);
    await run("sync");
    clock.advance(2 * DAY);
    expect((await json("status --json")).missing_days).toBe(0);
  });

  it("counts the first run's days as missing before any sync, at any hour", async () => {
    const { run, configure } = await testProject();
    configure([DIRECT]);
    const { code, stdout } = await run("status --json");
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { missing_days: 6, connections: [{ state: "not run" }] }]);
  });

  it("counts a day as missing that a swap left in part, and names the cure for one before the first day", async () => {
    const { run, json, configure, warehouse } = await testProject();
    configure([METRICA]);
    await run("sync");
    await run("reload 2 --from 2026-02-20 --to 2026-02-20");
    // As a server leaves them that died among the parts of a swap.
    await warehouse.query("DELETE FROM _romi_loads WHERE day = '2026-02-20' AND outcome != 'begun'");
    expect((await json("status --json")).missing_days).toBe(0);
    await warehouse.query(
      `DELETE FROM ${VISITS} WHERE Date IN ('2026-02-20', '2026-03-09') AND cityHash64(VisitID) % 2 = 0`,
    );

    const { code, stdout } = await run("status");
    expect(code).toBe(1);
    expect(stdout).toContain("Missing: 2026-02-20, 2026-03-09\n");
    expect(stdout).toContain('only "romi reload" mends: 2026-02-20\n');
  });

  it("draws tables that romi has no state of and romi.yaml does not name", async () => {
    const { run, configure, warehouse, yandex, clock } = await testProject();
    configure([METRICA]);
    yandex.metrica.settings.visitsPerDay = (day) => (day === "2026-03-04" ? 0 : 20);
    await run("sync");
    await warehouse.query("DROP TABLE _romi_state");
    await warehouse.query(`DELETE FROM ${VISITS} WHERE Date = '2026-03-06'`);
    configure([]);
    clock.advance(2 * DAY);
    const { code, stdout } = await run("status");
    expect(code).toBe(1);
    expect(stdout).toContain("2026-03  · · ■ ○ ■ ✗ ■ □ □ ✗ … ·");
  });
});

describe("romi reload", () => {
  it("replaces the period each time that it is asked", async () => {
    const { run, configure, warehouse, yandex } = await testProject();
    configure([{ ...DIRECT, lookback_days: 1 }]);
    await run("sync");
    for (const _ of [1, 2]) {
      yandex.direct.revise(SHOP.login, "2026-03-04");
      expect((await run("reload 1 --from 04.03.2026 --to 4.3.2026")).code).toBe(0);
      expect(
        await warehouse.query(
          `SELECT toInt64(sum(cost) * 1000000) AS micros FROM ${COSTS} WHERE stats_day = '2026-03-04'`,
        ),
      ).toEqual([{ micros: String(yandex.direct.totals(SHOP.login, "2026-03-04").cost) }]);
    }
  });

  it("leaves what it could not finish to later syncs", async () => {
    const { run, json, configure, clock, yandex } = await testProject();
    configure([{ ...METRICA, max_wait_minutes: 0 }]);
    yandex.metrica.settings.prepareMs = HOUR;
    await run("reload 2 --from 2026-02-01 --to 2026-02-02");
    const table = async () => (await json("status --json")).connections[0].tables[0];
    expect((await table()).to_reload).toEqual([["2026-02-01", "2026-02-02"]]);
    configure([METRICA]);
    clock.advance(2 * HOUR);
    await run("sync");
    expect(await table()).toMatchObject({
      to_reload: [],
      days: { loaded: [["2026-02-01", "2026-02-02"], expect.anything()] },
    });
  });

  it("empties a table only with --yes, and says first what Yandex no longer serves", async () => {
    const { run, configure, warehouse } = await testProject();
    configure([DIRECT, WEBMASTER]);
    await run("sync 1");
    await warehouse.query(`INSERT INTO ${COSTS} (stats_day) SELECT arrayJoin(['2021-05-01', '2026-02-01'])`);
    const command = "reload 1 --from 2026-03-01 --to 2026-03-04 --delete table";
    const refused = await run(command);
    expect(refused).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/no longer serves 2021-05-01.*by themselves: 2026-02-01\.$/m),
    });
    expect(refused.stdout).toMatch(/keeps its columns, and fills again from 2026-03-01.*today.s UTM tags/s);
    expect(await daysIn(warehouse)).toHaveLength(9);

    expect((await run(`${command} --yes`)).code).toBe(0);
    expect(await daysIn(warehouse)).toEqual(daysOf([["2026-03-01", "2026-03-09"]]));
    expect((await run("reload 3 --from 2026-03-01 --to 2026-03-02 --delete period")).stderr).toContain("never deletes");
  });
});
