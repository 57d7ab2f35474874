import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "#shared/days/clock";
import { daysOf } from "#shared/days/ranges";
import { shopCounter } from "#simulator/metrica/index";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { connection } from "../support/connection.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { connectedCounter, HITS, VISITS, WEEK, YESTERDAY } from "./counter.ts";

const CREATE = /^POST .*logrequests\?/;
const NO_WAIT = { max_wait_minutes: 0 };
const GB = 2 ** 30;
const THE_WEEK = `visits ${WEEK[0]} ${YESTERDAY}`;

describe("orders", () => {
  it("load a week with one log, change nothing on a second run, and bring a revised day", async () => {
    const counter = await connectedCounter();
    await counter.load();
    expect(counter.ordered()).toEqual([THE_WEEK]);
    expect(await counter.counts()).toEqual(counter.trueCounts());

    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts());

    counter.metrica.revise(YESTERDAY, { addVisits: 5 });
    counter.clock.advance(DAY);
    await counter.load();
    expect(counter.ordered().at(-1)).toBe("visits 2026-08-18 2026-08-20");
    expect(await counter.counts()).toEqual(counter.trueCounts([...WEEK, "2026-08-20"]));
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it("stay within ten logs and the rate limits in a backfill of both streams, recent days first", async () => {
    const counter = await connectedCounter(
      { start_date: "2026-03-05", include_hits: true, fields: ["PageURLs"] },
      { visitsPerDay: (day) => Number(day.endsWith("5")), prepareMs: 10 * MINUTE },
    );
    await counter.load();

    const { mostUncleaned, throttled } = counter.metrica.stats();
    expect(mostUncleaned).toBeGreaterThan(5);
    expect(mostUncleaned).toBeLessThanOrEqual(10);
    expect(throttled).toEqual({ perSecond: 0, parallel: 0, perDay: 0 });
    expect(counter.ordered()[0]).toBe(THE_WEEK);
    expect(counter.ordered()[4]).toBe(`hits ${WEEK[0]} ${YESTERDAY}`);
    const days = daysOf([["2026-03-05", YESTERDAY]]).filter((day) => day.endsWith("5"));
    expect(await counter.counts()).toEqual(counter.trueCounts(days));
    expect(counter.state.get(HITS).settled).toEqual([["2026-03-05", "2026-08-17"]]);
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it("are polled soon and then slowly, with one list call for both streams, and outlive the run", async () => {
    const counter = await connectedCounter({ include_hits: true }, { prepareMs: 4 * HOUR });
    const polls = [];
    const start = counter.clock.now();
    counter.server.faults.push({
      match: ({ method, url }) =>
        method === "GET" && url.pathname.endsWith("logrequests") && !polls.push(counter.clock.now() - start),
    });
    await counter.load();
    expect(polls[1]).toBeLessThan(2000);
    expect(polls.length).toBeLessThan(75);
    expect(polls.at(-1)).toBe(3 * HOUR);

    await counter.load();
    expect(counter.ordered()).toHaveLength(2);
    expect(await counter.counts(HITS)).toEqual(counter.trueCounts(WEEK, "hits"));
  });

  it("with no wait are placed by one run and collected by the next, and settle as of their placing", async () => {
    const counter = await connectedCounter(NO_WAIT);
    await counter.load();
    expect(await counter.counts()).toEqual({});

    counter.clock.advance(DAY);
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts());
    expect(counter.ordered()).toEqual([THE_WEEK, "visits 2026-08-18 2026-08-20"]);
  });

  it.each([
    ["the fields change", { fields: ["Browser"] }, WEEK],
    ["the attribution changes", { attribution: "LAST" }, WEEK],
    ["days are no longer due", { start_date: WEEK[4] }, WEEK.slice(4)],
  ])("are cleaned unread and placed again when %s", async (_, change, days) => {
    const counter = await connectedCounter();
    await counter.load(NO_WAIT);
    counter.clock.advance(HOUR);
    await counter.load(change);

    expect(counter.metrica.logs().map(({ downloads }) => downloads)).toEqual([0, 1]);
    expect(await counter.counts()).toEqual(counter.trueCounts(days));
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it.each([0, HOUR])("that the state lost %i ms ago are removed after 72 hours, and nobody else's are", async (age) => {
    const counter = await connectedCounter({ fields: ["PageURLs"] }, { prepareMs: MINUTE });
    const { metrica } = counter;
    await counter.load({ ...NO_WAIT, connection_id: 8 });
    await counter.load(NO_WAIT);
    const lookalike = metrica.addForeignLog({ fields: metrica.logs()[2].fields.toReversed() });
    counter.state.clear();
    counter.clock.advance(age);
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts());
    counter.clock.advance(71 * HOUR);
    await counter.load();
    expect(metrica.leftBehind()).toHaveLength(4);
    counter.clock.advance(HOUR);
    await counter.load();

    expect(metrica.leftBehind()).toEqual(metrica.logs().slice(0, 2));
    expect(metrica.logs().find(({ id }) => id === lookalike).status).toBe("processed");
    expect(counter.state.get(VISITS).memo).toEqual({ orders: [], waits: [] });
  });

  it.each(["new-log", "empty-202"])(
    "of two installations with one connection_id both arrive (%s)",
    async (repeatedOrder) => {
      const one = await connectedCounter(
        { ...NO_WAIT, start_date: "2025-11-01" },
        { repeatedOrder, prepareMs: HOUR, visitsPerDay: (day) => Number(day.endsWith("15")) },
      );
      const warehouse = await testWarehouse();
      const other = connection({ source: yandexMetricaLogs, config: one.config, warehouse, clock: one.clock });
      for (let round = 0; round < 4; round++) {
        await one.load();
        expect((await other.sync()).errors).toEqual([]);
        one.clock.advance(2 * HOUR);
      }
      for (const each of [one.warehouse, warehouse]) {
        expect(await each.query(`SELECT toInt32(count()) AS n FROM ${VISITS}`)).toEqual([{ n: 10 }]);
      }
    },
  );

  it.each([
    ["turned off", { include_hits: false }, undefined],
    ["deselected", {}, [{ name: VISITS }]],
    ["the only ones selected", {}, [{ name: HITS }]],
  ])("leave no log behind when hits are %s", async (_, change, catalog) => {
    const counter = await connectedCounter({ include_hits: true, fields: ["PageURLs"] });
    await counter.load(NO_WAIT);
    expect(counter.metrica.leftBehind()).toHaveLength(3);
    await counter.load(change, { catalog });
    expect(counter.ordered()).toHaveLength(3);
    counter.clock.advance(72 * HOUR);
    await counter.load(change, { catalog });
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it.each([true, false])("of a stale state are placed again (ended logs are listed: %s)", async (listFinished) => {
    const counter = await connectedCounter({}, { listFinished });
    await counter.load(NO_WAIT);
    const stale = counter.state.get(VISITS);
    await counter.load();
    counter.state.set(VISITS, stale);
    await counter.load();
    expect(counter.ordered()).toEqual([THE_WEEK, THE_WEEK]);
    expect(await counter.counts()).toEqual(counter.trueCounts());
  });

  it.each([
    { drop: true, applied: true },
    { reply: { status: 504, body: "<html>" }, applied: true },
    { reply: { status: 202 }, applied: true },
    { reply: { status: 200, body: "{}" }, applied: true },
    { reply: { status: 503 } },
  ])("are placed once after %j", async (fault) => {
    const counter = await connectedCounter();
    counter.server.faults.push({ match: CREATE, ...fault });
    await counter.load();
    expect(counter.ordered()).toEqual([THE_WEEK]);
    expect(await counter.counts()).toEqual(counter.trueCounts());
  });

  it("wait while Metrica retries, and fail after three that it gave up", async () => {
    const counter = await connectedCounter({}, { outcome: "awaiting_retry" });
    await counter.load();
    expect(counter.ordered()).toHaveLength(1);

    counter.metrica.settings.outcome = "processing_failed";
    expect((await counter.sync()).errors.join()).toMatch(/3 orders in a row gave no log .*processing_failed/);
    expect(counter.ordered()).toHaveLength(4);
  });

  it("are cancelled when 70 hours bring no log", async () => {
    const counter = await connectedCounter(NO_WAIT, { prepareMs: Number.POSITIVE_INFINITY });
    await counter.load();
    counter.clock.advance(70 * HOUR);
    expect((await counter.sync()).errors.join()).toMatch("has not prepared the log in 70 hours");
    expect(counter.metrica.logs()[0].status).toBe("canceled");
  });

  it.each([
    ["America/New_York", "2026-08-18"],
    ["Asia/Kamchatka", YESTERDAY],
  ])("in %s end on %s, which is over both there and in Moscow", async (timeZone, newest) => {
    const counter = await connectedCounter({ start_date: WEEK[3] }, { counters: [shopCounter({ timeZone })] });
    await counter.load();
    expect(counter.ordered()).toEqual([`visits ${WEEK[3]} ${newest}`]);
  });

  it.each(["no-parts", "empty-list", "header-only"])("of days without visits (%s) settle them", async (emptyLog) => {
    const counter = await connectedCounter({ fields: ["PageURLs"] }, { emptyLog, visitsPerDay: 0 });
    await counter.load();
    expect(counter.state.get(VISITS).settled).toEqual([[WEEK[0], WEEK[4]]]);
    expect(counter.metrica.leftBehind()).toEqual([]);
  });
});

describe("the counter's 10 GB", () => {
  it("make orders shorter when the logs of a set don't fit together", async () => {
    const counter = await connectedCounter({ fields: ["PageURLs"] }, { quotaBytes: 70_000, prepareMs: 0 });
    await counter.load();
    expect(counter.ordered().length).toBeGreaterThan(4);
    expect(await counter.counts()).toEqual(counter.trueCounts());
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it("never hold half a set when the other half is refused", async () => {
    const counter = await connectedCounter({ ...NO_WAIT, fields: ["PageURLs"], start_date: YESTERDAY });
    counter.metrica.settings.quotaBytes = 20_000;
    expect((await counter.load()).logs.join()).toMatch("must wait for space");
    expect(counter.metrica.stats().refusedForSpace).toBe(1);
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it.each([403, 429, 500])("make a day wait though the lack of space comes as HTTP %i", async (status) => {
    const counter = await connectedCounter(NO_WAIT);
    const fillsUp = ({ method }) => method === "POST" && counter.metrica.addForeignLog({ bytes: 10 * GB }) > 0;
    counter.server.faults.push({ match: fillsUp, times: 5, reply: { status } });
    expect((await counter.load()).logs.join()).toMatch("must wait for space");
  });

  it("let other days pass one that is too large", async () => {
    const visitsPerDay = (day) => (day === WEEK[5] ? 1000 : 20);
    const counter = await connectedCounter({ max_wait_minutes: 20 }, { quotaBytes: 100_000, visitsPerDay });
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts(WEEK.toSpliced(5, 1)));
  });

  it("are freed of a lost log of ours after a day's wait, long before the days would fail", async () => {
    const counter = await connectedCounter(
      { ...NO_WAIT, start_date: YESTERDAY },
      { quotaBytes: 12_000, prepareMs: HOUR },
    );
    await counter.load();
    counter.state.clear();
    for (const hours of [0, 25, 1]) {
      expect(counter.ordered()).toHaveLength(1);
      counter.clock.advance(hours * HOUR);
      await counter.load();
    }
    expect(counter.metrica.logs().map(({ status }) => status)).toEqual(["cleaned_by_user", "created"]);
  });

  it("make days wait for another service's logs, and fail them after 70 hours", async () => {
    const counter = await connectedCounter();
    const foreign = counter.metrica.addForeignLog({ bytes: 10 * GB });
    await counter.load();
    expect(counter.server.calls.length).toBeLessThan(300);
    counter.clock.advance(66 * HOUR);
    await counter.load(NO_WAIT);
    counter.clock.advance(2 * HOUR);
    expect((await counter.sync(NO_WAIT)).errors.join()).toMatch(`${YESTERDAY}. For 70 hours there was no space`);

    counter.metrica.endLog(foreign);
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts(daysOf([[WEEK[0], "2026-08-22"]])));
    expect(counter.state.get(VISITS).memo).toEqual({ orders: [], waits: [] });
  });
});
