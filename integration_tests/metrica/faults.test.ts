import { readdirSync } from "node:fs";
import { PassThrough } from "node:stream";
import { describe, expect, it, vi } from "vitest";
import { addDays, yesterday } from "#shared/days/calendar";
import { DAY, HOUR, SECOND } from "#shared/days/clock";
import { Output } from "#shared/protocol/output";
import { shopCounter } from "#simulator/metrica/index";
import { SHOP } from "#simulator/shop";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { connection } from "../support/connection.ts";
import { fileWith, pipe, scratchDirectory } from "../support/executables.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { connectedCounter, VISITS, YESTERDAY } from "./counter.ts";

const DOWNLOAD = /\/download$/;
const ALWAYS = 1000;
const runtimeOf = ({ clock }) => ({ clock, output: new Output(new PassThrough().resume(), clock) });

/** A loaded day that Metrica has changed since. */
async function revisedCounter(simulated) {
  const counter = await connectedCounter({ start_date: YESTERDAY }, { ...simulated, prepareMs: 0 });
  await counter.load();
  const before = await counter.counts();
  counter.metrica.revise(YESTERDAY, { addVisits: 5 });
  return { ...counter, before };
}

describe("a fault", () => {
  it.each([
    { gzip: true, how: "reset" },
    { gzip: true, how: "end" },
    { gzip: false, how: "end" },
    { gzip: false, how: "stall" },
  ])("in the download (%j) leaves the table as it was, and the next run completes it", async ({ gzip, how }) => {
    const counter = await revisedCounter({ gzip });
    counter.server.faults.push({ match: DOWNLOAD, times: ALWAYS, cut: { afterBytes: 1000, how } });
    expect((await counter.sync({}, { silenceMs: how === "stall" ? 300 : undefined })).ok).toBe(false);
    expect(await counter.counts()).toEqual(counter.before);

    counter.server.faults.length = 0;
    await counter.load();
    expect(await counter.counts()).toEqual({ [YESTERDAY]: 25 });
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it("that passes is retried within the run, with no row doubled", async () => {
    const counter = await connectedCounter({}, { partBytes: 10_000 });
    counter.server.faults.push(
      { match: DOWNLOAD, skip: 2, cut: { afterBytes: 500, how: "reset" } },
      { match: /evaluate/, reply: { status: 420 } },
      { match: /clean/, times: 5, reply: { status: 503 } },
    );
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts());
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it.each(["90", "Thu, 20 Aug 2026 02:01:30 GMT"])("with Retry-After: %s is waited out", async (asked) => {
    const counter = await connectedCounter({}, { prepareMs: 0 });
    const start = counter.clock.now();
    const headers = { "retry-after": asked, date: "Thu, 20 Aug 2026 02:00:00 GMT" };
    counter.server.faults.push({ match: /evaluate/, reply: { status: 429, headers } });
    await counter.load();
    expect(Math.floor((counter.metrica.logs()[0].createdAt - start) / SECOND)).toBe(90);
  });

  it.each([
    [1, false],
    [-1, true],
  ])("of %i byte in each part's announced size is accepted: %s", async (slip, accepted) => {
    const counter = await connectedCounter({}, { partBytes: 5000, prepareMs: 0 });
    await counter.load({ max_wait_minutes: 0 });
    for (const part of counter.metrica.logs()[0].parts) part.size += slip;
    const { ok, logs } = await counter.sync();
    expect(ok).toBe(accepted);
    expect(logs.join()).toMatch("Metrica announced");
    expect(await counter.counts()).toEqual(accepted ? counter.trueCounts() : {});
  });

  it("that makes a part far larger than announced is refused at once", async () => {
    const counter = await connectedCounter({ start_date: YESTERDAY }, { prepareMs: 0 });
    counter.metrica.serveRows("visits", YESTERDAY, Array(5).fill({ "ym:s:referer": "x".repeat(4e6) }));
    await counter.load({ max_wait_minutes: 0 });
    counter.metrica.logs()[0].parts[0].size = 100;
    expect((await counter.sync()).errors.join()).toMatch("sent over four times as many");
    expect(counter.metrica.logs()[0].downloads).toBe(1);
  });

  it.each([401, 403])("of a bad token (%i) is a config error that changes nothing", async (badTokenStatus) => {
    const counter = await revisedCounter({ badTokenStatus });
    const { errors, messages } = await counter.sync({ access_token: "y0_not_a_token" });
    expect(errors).toEqual(["Metrica does not accept the token. Create a new one with metrika:read."]);
    expect(JSON.stringify(messages)).toMatch("config_error");
    expect(JSON.stringify(messages)).not.toMatch("y0_not_a_token");
    expect(await counter.counts()).toEqual(counter.before);

    await counter.load();
    expect(await counter.counts()).toEqual({ [YESTERDAY]: 25 });
  });

  it("is not what the daily limit of calls is: the run ends well, and the next day's goes on", async () => {
    const counter = await connectedCounter({}, { callsPerDay: 4 });
    expect((await counter.load()).logs.join()).toMatch("daily limit of calls is spent");

    counter.metrica.settings.callsPerDay = 5000;
    counter.clock.advance(DAY);
    await counter.load();
    expect(await counter.counts()).toMatchObject(counter.trueCounts());
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it("that kills the source in a join leaves no row and no file, and later runs leave no log", async () => {
    const counter = await connectedCounter(
      { fields: ["PageURLs"], start_date: addDays(yesterday(Date.now()), -1) },
      { start: new Date().toISOString(), prepareMs: 0, rateLimits: false },
    );
    const warehouse = await testWarehouse("http");
    const temporary = scratchDirectory();
    counter.server.faults.push({ match: DOWNLOAD, skip: 1, cut: { afterBytes: 500, how: "stall" } });
    const { source, destination } = pipe(
      "source-yandex-metrica-logs",
      ["--config", fileWith(counter.config)],
      warehouse,
      { TMPDIR: temporary },
    );
    await vi.waitUntil(() => counter.server.faults[0].times === 0, { timeout: 120_000 });
    source.child.kill("SIGKILL");
    await destination.ended;
    expect(readdirSync(temporary).filter((name) => name.startsWith("romi-"))).toEqual([]);
    const parts = "SELECT name FROM system.parts WHERE database = currentDatabase() AND table LIKE '%ym_sessions%'";
    expect(await warehouse.query(parts)).toEqual([]);

    const again = connection({ source: yandexMetricaLogs, config: counter.config, warehouse, clock: counter.clock });
    expect((await again.sync()).errors).toEqual([]);
    expect(await warehouse.query(`SELECT DISTINCT count() AS n FROM ${VISITS} GROUP BY Date`)).toEqual([{ n: "20" }]);
    counter.clock.advance(72 * HOUR);
    await again.sync({ max_wait_minutes: 1 });
    expect(counter.metrica.leftBehind()).toEqual([]);
  });
});

describe("check", () => {
  it("asks whether the logs can be ordered, and orders none", async () => {
    const counter = await connectedCounter({ include_hits: true });
    expect(await yandexMetricaLogs.check(counter.config, runtimeOf(counter))).toMatch("can order the logs of counter");
    expect(counter.server.calls.filter(({ url }) => url.pathname.endsWith("evaluate"))).toHaveLength(2);
    expect(counter.ordered()).toEqual([]);
  });

  it.each([
    [{ counter_id: 2 }, "Counter 2 is not open to this token"],
    [{ counter_id: 3 }, "Counter 3 is deleted"],
    [{ counter_id: 4 }, "Counter 4 "],
    [{ fields: ["IsRobotPro"] }, "IsRobotPro needs Metrica Pro"],
  ])("names the cause for %j", async (change, cause) => {
    const counters = [shopCounter(), shopCounter({ id: 2, tokens: [] }), shopCounter({ id: 3, status: "Deleted" })];
    const counter = await connectedCounter(change, { counters });
    await expect(yandexMetricaLogs.check(counter.config, runtimeOf(counter))).rejects.toThrow(cause);
  });
});

it("lists the token's live counters over several pages", async () => {
  const counters = [1, 2, 3].map((id) => shopCounter({ id, status: id === 2 ? "Deleted" : "Active" }));
  const counter = await connectedCounter({}, { counters, countersPerPage: 1 });
  const site = new URL(SHOP.site).host;
  expect(await yandexMetricaLogs.accounts(counter.config, runtimeOf(counter))).toEqual(
    [1, 3].map((id) => ({
      label: `${SHOP.name} (${id})`,
      settings: { counter_id: id },
      site,
      name: SHOP.name,
      counterIds: [id],
      goals: expect.arrayContaining([{ id: "20002", name: "Заказ" }]),
    })),
  );
});

it.each([true, false])(
  "finds and loads a representative's counters (ulogin is needed: %s)",
  async (uloginEverywhere) => {
    const counter = await connectedCounter(
      {},
      {
        uloginEverywhere,
        tokens: { [SHOP.token]: "agent", first: "okna", second: "velo" },
        represents: { agent: ["okna", "velo"] },
        counters: [shopCounter({ tokens: ["second"] }), shopCounter({ id: 2, tokens: [SHOP.token, "first"] })],
      },
    );
    const accounts = await yandexMetricaLogs.accounts(counter.config, runtimeOf(counter));
    expect(accounts.map(({ settings }) => settings.counter_id)).toEqual([2, SHOP.counterId]);
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts());
  },
);
