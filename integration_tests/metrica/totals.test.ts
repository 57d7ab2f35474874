import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { addDays } from "#shared/days/calendar";
import { DAY } from "#shared/days/clock";
import { GOAL_IDS } from "#simulator/metrica/index";
import { connectedCounter, HITS, VISITS, YESTERDAY } from "./counter.ts";

const FIRST = addDays(YESTERDAY, -109);
const OLD = addDays(YESTERDAY, -105);
const REPORT = /^GET \/stat/;

const RECENT = addDays(YESTERDAY, -5);

/** 110 days, three of which have visits. */
async function loadedCounter(settings = {}, simulated = {}) {
  const visitsPerDay = (day) => ([OLD, addDays(OLD, 5), RECENT].includes(day) ? 3 : 0);
  const counter = await connectedCounter(
    { start_date: FIRST, ...settings },
    { visitsPerDay, prepareMs: 0, ...simulated },
  );
  await counter.load();
  const reports = () => counter.server.calls.filter(({ url }) => url.pathname.startsWith("/stat")).length;
  return {
    ...counter,
    reports,
    /** One run finds what differs, and the next mends it. Answers with the settled days that they ordered. */
    async checkAndMend(overrides) {
      const before = counter.ordered().length;
      await counter.load(overrides);
      await counter.load(overrides);
      return counter
        .ordered()
        .slice(before)
        .filter((order) => order.split(" ")[1] < addDays(YESTERDAY, -2));
    },
    async crmPrices() {
      const sql = `SELECT arrayFilter((price, id) -> id = ${GOAL_IDS.crmPaid}, GoalsPrice, GoalsID) AS prices FROM ${VISITS}`;
      return (await counter.warehouse.query(sql)).flatMap(({ prices }) => prices.map(Number));
    },
  };
}

describe("Metrica's daily totals", () => {
  it("bring a CRM order to an old visit, and its new amount a week later; hits follow only the number of visits", async () => {
    const counter = await loadedCounter({ include_hits: true });
    expect(counter.reports()).toBe(1);

    counter.metrica.addConversion(OLD, { kind: "crm", price: 700 });
    expect(await counter.checkAndMend()).toEqual([`visits ${OLD} ${OLD}`]);
    expect(await counter.crmPrices()).toEqual([700_000]);

    counter.metrica.addConversion(OLD, { kind: "crm", price: 650 });
    const other = addDays(OLD, 5);
    counter.metrica.revise(other);
    expect(await counter.checkAndMend()).toEqual([`visits ${other} ${other}`, `hits ${other} ${other}`]);
    expect((await counter.counts(HITS))[other]).toBe(counter.trueCounts([other], "hits")[other]);

    counter.clock.advance(7 * DAY);
    await counter.load();
    expect(await counter.crmPrices()).toEqual([650_000]);
  });

  it("are read whole from a report that has pages, is too heavy, has null metrics and refuses a goal", async () => {
    const awkward = { reportRowsPerPage: 1, reportMaxDays: 30, nullMetrics: ["ym:s:ecommercePurchases"] };
    const counter = await loadedCounter({}, awkward);
    const body = '{"errors":[{"error_type":"invalid_parameter"}]}';
    counter.server.faults.push({ match: /goal\d+revenue/, times: 100, reply: { status: 400, body } });
    const days = [OLD, addDays(OLD, 5), RECENT];
    for (const day of days) counter.metrica.revise(day);
    await counter.checkAndMend();
    expect(await counter.counts()).toMatchObject(counter.trueCounts(days));
  });

  it("that are sampled, behind or refused check nothing and fail nothing", async () => {
    const counter = await loadedCounter({ start_date: addDays(YESTERDAY, -6) });
    const { settings } = counter.metrica;
    const usual = { ...settings };
    counter.metrica.revise(RECENT);
    for (const trouble of [
      { reportSampling: "always" },
      { reportLagSeconds: 6 * 86_400 },
      { reportsPerFiveMinutes: 0 },
    ]) {
      Object.assign(settings, usual, trouble);
      await counter.load();
      expect(counter.state.get(VISITS).mend ?? []).toEqual([]);
    }
    Object.assign(settings, usual);
    counter.clock.advance(DAY / 24);
    counter.server.faults.push({ match: REPORT, reply: { status: 403 } });
    await counter.load();
    await counter.load();
    expect(counter.state.get(VISITS).mend).toMatchObject([{ days: [[RECENT, RECENT]] }]);
  });

  it.skipIf(!process.env.ROMI_REFERENCE_DIR)("are read from a recorded answer", async () => {
    const body = readFileSync(`${process.env.ROMI_REFERENCE_DIR}/samples/metrica/report-by-date.json`, "utf8");
    const counter = await connectedCounter({ start_date: "2020-10-01" }, { start: "2020-10-06T05:00:00+03:00" });
    counter.server.faults.push({ match: REPORT, reply: { status: 200, body } });
    await counter.load({ max_wait_minutes: 0 });
    const { days, by_day } = counter.state.get(VISITS).memo.orders[0].stamp.totals;
    expect([days, by_day["2020-10-01"]]).toEqual([[["2020-10-01", "2020-10-05"]], { visits: 14234 }]);
  });

  it("are adopted by days that were stored without any, though their revenue was added up in another order", async () => {
    const counter = await connectedCounter({}, { visitsPerDay: 300 });
    await counter.load({ check_days: 0 });
    counter.metrica.addConversion(RECENT, { kind: "crm" });
    await counter.load();
    expect(counter.state.get(VISITS).mend).toMatchObject([{ days: [[RECENT, RECENT]] }]);
  });

  it("show a log that has its visits but lost their goals, which replaces no stored day and is mended", async () => {
    const counter = await connectedCounter({ start_date: addDays(YESTERDAY, -3) }, { visitsPerDay: 30 });
    const { settings } = counter.metrica;
    const [first, last] = [addDays(YESTERDAY, -3), YESTERDAY];
    const loseGoals = (lost) => {
      settings.corrupt = (cells, { fields, day }) =>
        cells.map((cell, n) => (day === lost && fields[n].startsWith("ym:s:goals") ? "[]" : cell));
    };
    loseGoals(first);
    await counter.load();
    loseGoals(last);
    for (let run = 0; run < 2; run++) {
      counter.clock.advance(DAY / 2);
      await counter.load();
    }
    const sql = `SELECT toInt32(sum(length(GoalsID))) AS n FROM ${VISITS} WHERE Date IN ('${first}', '${last}') GROUP BY Date ORDER BY Date`;
    await counter.load();
    expect(await counter.warehouse.query(sql)).toEqual(
      [first, last].map((day) => ({ n: counter.metrica.totals(day).goalReaches })),
    );
  });

  it("stay with an open order, so that a change after it was placed is found", async () => {
    const day = addDays(YESTERDAY, -5);
    const counter = await connectedCounter({ start_date: day });
    await counter.load({ max_wait_minutes: 0 });
    counter.clock.advance(2000);
    counter.metrica.addConversion(day, { kind: "offline" });
    for (let run = 0; run < 2; run++) await counter.load();
    const sql = `SELECT toInt32(countIf(has(GoalsID, ${GOAL_IDS.offline}))) AS n FROM ${VISITS}`;
    expect(await counter.warehouse.query(sql)).toEqual([{ n: 1 }]);
  });

  it("make no run wait for space to mend a day", async () => {
    const day = addDays(YESTERDAY, -5);
    const counter = await connectedCounter({ start_date: day }, { visitsPerDay: (each) => (each === day ? 100 : 1) });
    await counter.load();
    counter.metrica.revise(day);
    await counter.load();
    counter.metrica.settings.quotaBytes = 10_000;
    const start = counter.clock.now();
    expect((await counter.load()).logs.join()).toMatch(`left to the next run: ${day}`);
    expect(counter.clock.now() - start).toBeLessThan(10_000);
    expect(counter.state.get(VISITS).memo.waits).toEqual([]);
  });
});
