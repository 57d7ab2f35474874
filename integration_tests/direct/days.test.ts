import { setTimeout } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "#shared/days/clock";
import { daysOf } from "#shared/days/ranges";
import { Output } from "#shared/protocol/output";
import { json } from "#simulator/http";
import { SHOP } from "#simulator/shop";
import { FIELDS } from "#sources/yandex-direct/report/fields";
import { yandexDirect } from "#sources/yandex-direct/source";
import { outcomeOf, recorder } from "../support/connection.ts";
import { shop, TABLE, WEEK } from "./setting.ts";

const REPORTS = /reports$/;
const UNCHECKED = { check_days: 0 };

describe("the table", () => {
  it("has the required, chosen, converted and technical columns in order, partitioned by day", async () => {
    const { sync, warehouse } = await shop();
    await sync({
      login: " Velo.Shop@Yandex.ru ",
      fields: "campaign_id, AvgCpc",
      goals: [20002],
      attribution_models: ["auto"],
      convert_to: "usd",
    });
    const where = `database = currentDatabase() AND table = '${TABLE}'`;
    const columns = await warehouse.query(
      `SELECT name, type, comment FROM system.columns WHERE ${where} ORDER BY position`,
    );
    expect(columns.map((column) => Object.values(column).join(" ").trim())).toEqual([
      "stats_day Date",
      ...["source", "medium", "campaign", "content", "term", "id"].map((tag) => `utm_${tag} String`),
      "cost Decimal(18, 6) without VAT, RUB",
      "clicks UInt64",
      "impressions UInt64",
      "campaign_id Nullable(UInt64)",
      "avg_cpc Nullable(Decimal(18, 6)) without VAT",
      "conversions_20002_auto Nullable(Float64)",
      "cost_converted_usd Nullable(Decimal(18, 6)) without VAT",
      "rc_import_id Nullable(Int32)",
      "rc_created_at Nullable(DateTime)",
    ]);
    expect(await warehouse.query(`SELECT partition_key FROM system.tables WHERE ${where}`)).toEqual([
      { partition_key: "toYYYYMMDD(stats_day)" },
    ]);
  });

  it("takes every field at once, and reads goal columns by name though their order changes", async () => {
    const { sync, stored, truth, warehouse } = await shop({ fractionalConversions: true });
    const fields = FIELDS.filter((field) => !field.startsWith("Criteria"));
    const settings = { fields, goals: [1, 2], attribution_models: ["LC", "LYDC"] };
    const sums = () =>
      warehouse.query(
        `SELECT round(sum(conversions_1_lc), 2) a, round(sum(conversions_2_auto), 2) b, sum(revenue_2_lc) c FROM ${TABLE}`,
      );
    expect((await sync(settings)).errors).toEqual([]);
    const first = await sums();
    await sync({ ...settings, reload: { from: WEEK[0], to: WEEK[6] } });
    expect(first[0].a).not.toBe(first[0].b);
    expect(await sums()).toEqual(first);
    expect(await stored()).toEqual(truth());
  });

  it("stores a dash as NULL in a chosen field and as 0 in a required metric", async () => {
    const dashes = (cells, { columns }) =>
      cells.map((cell, n) => (/^(Cost|Clicks|Impressions|Criterion)$/.test(columns[n]) ? "--" : cell));
    const { sync, warehouse } = await shop({ corrupt: dashes });
    await sync();
    expect(
      await warehouse.query(`SELECT DISTINCT cost = 0 AS free, clicks, impressions, criterion FROM ${TABLE}`),
    ).toEqual([{ free: 1, clicks: "0", impressions: "0", criterion: null }]);
  });

  it("keeps rows that look identical, and hostile names as text", async () => {
    const { sync, stored, truth, direct, warehouse } = await shop();
    const name = `'); DROP \`x\` "$1" \\n \\ \r\u0001 {ad_id} 😀`;
    direct.client().campaigns[0].name = name;
    await sync({ fields: ["CampaignName"], utm: { campaign: "{campaign_name}" } });
    expect(await stored()).toEqual(truth());
    expect(
      await warehouse.query(
        `SELECT DISTINCT campaign_name, utm_campaign FROM ${TABLE} WHERE campaign_name LIKE '%DROP%'`,
      ),
    ).toEqual([{ campaign_name: name, utm_campaign: name }]);
  });
});

/** For tests of the rate: calls on their way must arrive before the clock jumps, or the simulator takes them for later ones. */
function letCallsArrive(clock) {
  const { sleep } = clock;
  clock.sleep = async (ms) => {
    const wakeAt = clock.now() + ms;
    for (let turn = 0; turn < 30; turn++) await setTimeout(1);
    await sleep(wakeAt - clock.now());
  };
}

describe("days", () => {
  it("equal the account's totals, and pick up a revision with one report a day beside the totals", async () => {
    const { sync, stored, truth, direct, clock } = await shop({ summaryEndsWithNewline: false });
    expect((await sync()).ok).toBe(true);
    const before = truth();
    expect(await stored()).toEqual(before);
    direct.revise(SHOP.login, "2026-04-22");
    clock.advance(DAY);
    await sync();
    expect(truth()).not.toEqual(before);
    expect(await stored()).toEqual(truth([...WEEK, "2026-04-27"]));
    expect(direct.reports.map(({ kind, from, to }) => `${kind} ${from} ${to}`)).toEqual([
      "totals 2026-04-20 2026-04-26",
      "cost 2026-04-20 2026-04-26",
      "totals 2026-04-20 2026-04-27",
      "cost 2026-04-21 2026-04-27",
    ]);
  });

  it("never come from the report of an earlier run", async () => {
    const { sync, stored, truth, direct, state } = await shop();
    await sync();
    direct.revise(SHOP.login, WEEK[6]);
    state.clear();
    await sync();
    expect(await stored()).toEqual(truth());
  });

  it("stay when Direct answers with no rows", async () => {
    const { sync, stored, truth, direct } = await shop();
    await sync();
    const before = truth();
    direct.settings.rowsPerDay = 0;
    expect((await sync()).ok).toBe(true);
    expect(await stored()).toEqual(before);
  });

  it("of a year take 13 reports and one look-up of each object, within all limits", async () => {
    const { sync, stored, truth, direct, clock } = await shop({ rowsPerDay: 16, maxObjects: 5 });
    letCallsArrive(clock);
    await sync({ start_date: "2025-04-27" });
    expect(await stored()).toEqual(truth(daysOf([["2025-04-27", "2026-04-26"]])));
    expect(direct.reports.filter(({ kind }) => kind === "cost")).toHaveLength(13);
    expect(direct.lookedUp("ads")).toHaveLength(12);
    for (const service of ["ads", "adgroups", "campaigns", "keywords"]) {
      expect(direct.lookedUp(service)).toEqual([...new Set(direct.lookedUp(service))]);
    }
    expect(direct.refusals).toEqual({ rate: 0, queue: 0, simultaneous: 0, points: 0 });
  });

  it("are not asked for before Direct's three years, nor faster than it allows", async () => {
    const { config, clock, direct } = await shop({ rowsPerDay: 0, buildMs: 0 });
    const { stream, messages } = recorder();
    const inputs = { config: { ...config, start_date: "2023-01-01" } };
    letCallsArrive(clock);
    const { ok, logs } = outcomeOf(
      await yandexDirect.read(inputs, { clock, output: new Output(stream, clock) }),
      messages,
    );
    expect([ok, direct.reports.at(-1).from, direct.refusals.rate]).toEqual([true, "2023-04-01", 0]);
    expect(logs.join()).toContain("does not serve 2023-01-01 to 2023-03-31");
  });

  it.each([
    ["a bad number", (cells, columns) => cells.with(columns.indexOf("Cost"), "1,5"), '"1,5" for the column cost'],
    ["a bad ad id", (cells, columns) => cells.with(columns.indexOf("AdId"), "1e5"), '"1e5" in AdId'],
    ["a tab in a name", (cells) => cells.with(5, "a\tb"), "may hold a tab"],
  ])("fail alone on %s, and come back", async (_, spoil, cause) => {
    const corrupt = (cells, { day, index, columns }) =>
      day === WEEK[2] && index % 40 === 9 ? spoil(cells, columns) : cells;
    const { sync, stored, truth, direct } = await shop({ corrupt });
    expect((await sync()).errors.join()).toContain(cause);
    expect(await stored()).toEqual(truth(WEEK.toSpliced(2, 1)));
    direct.settings.corrupt = undefined;
    await sync();
    expect(await stored()).toEqual(truth());
  });

  it.each(["0.50", "x"])("are not stored from a report that has another day, whose first cost is %s", async (cost) => {
    const corrupt = (cells, { index, columns }) =>
      cells.with(0, "2026-03-01").with(columns.indexOf("Cost"), index === 0 ? cost : "1.00");
    const { sync, stored, state } = await shop({ corrupt });
    expect((await sync({ start_date: WEEK[6] })).errors.join()).toContain("sent rows of 2026-03-01 when asked for");
    expect(await stored()).toEqual([]);
    expect(state.get(TABLE).settled).toEqual([]);
  });

  it("are not stored from a report with fewer rows than it says", async () => {
    const { sync, stored } = await shop({ corrupt: (cells, { index }) => (index === 50 ? undefined : cells) });
    expect((await sync()).errors.join()).toContain("279 rows, but says 280");
    expect(await stored()).toEqual([]);
  });
});

describe("a report", () => {
  it.each([
    ["reset", true],
    ["end", true],
    ["end", false],
    ["stall", false],
  ])("that is cut (%s, gzip: %s) is downloaded again, not built again", async (how, gzip) => {
    const { sync, stored, truth, direct, server } = await shop({ gzip, buildMs: 0 });
    server.faults.push({ match: REPORTS, cut: { afterBytes: 1500, how } });
    await sync(UNCHECKED, { silenceMs: how === "stall" ? 1000 : undefined });
    expect(await stored()).toEqual(truth());
    expect(direct.reports).toHaveLength(1);
  });

  it.each([
    { status: 502, body: "Bad gateway" },
    { status: 500, body: "<html>" },
    json(400, { error: { error_code: "8312" } }),
    json(400, { error: { error_code: "56" } }),
    { status: 408 },
    json(200, { error: { error_code: 52 } }, { "content-type": "text/plain" }),
  ])("is asked again offline after $status $body", async (reply) => {
    const { sync, stored, truth, direct, server } = await shop({
      auto: "online",
      reportContentType: "application/json",
    });
    server.faults.push({ match: REPORTS, reply });
    await sync(UNCHECKED);
    expect(await stored()).toEqual(truth());
    expect(direct.reports.map(({ offline }) => offline)).toEqual([true]);
  });

  it("is asked in English, unless it has names that Yandex words", async () => {
    const { sync, server, stored, truth } = await shop({ buildMs: 0, summaryTranslated: true });
    await sync(UNCHECKED);
    await sync({ ...UNCHECKED, fields: ["LocationOfPresenceName", "Criterion", "CriterionId"] });
    const reports = server.calls.filter(({ url }) => REPORTS.test(url.pathname));
    expect(reports.map(({ headers }) => headers["accept-language"])).toEqual(["en", "ru"]);
    expect(await stored()).toEqual(truth());
  });

  it("is still awaited for some minutes by a run that may not wait", async () => {
    const { sync, stored, truth } = await shop({ buildMs: 2 * MINUTE });
    await sync({ max_wait_minutes: 0 });
    expect(await stored()).toEqual(truth());
  });

  it.each([
    ["is slow to build", (direct) => Object.assign(direct.settings, { buildMs: HOUR }), "still building"],
    ["finds the queue full", (direct) => Object.assign(direct.settings, { foreignReports: 5 }), "queue"],
    ["runs out of points", (direct) => Object.assign(direct.points(SHOP.login), { left: 60 }), "points are spent"],
  ])("that %s is left to the next run at the deadline, with no failure", async (_, hinder, cause) => {
    const { sync, stored, direct, clock } = await shop();
    hinder(direct);
    const start = clock.now();
    const { ok, logs } = await sync({ max_wait_minutes: 10 });
    expect([ok, await stored()]).toEqual([true, []]);
    expect(logs.join()).toContain(cause);
    expect(clock.now() - start).toBeLessThanOrEqual(10 * MINUTE);
  });

  it("waits for points to refill when there is time", async () => {
    const { sync, stored, truth, direct } = await shop();
    direct.points(SHOP.login).left = 60;
    await sync();
    expect(direct.refusals.points).toBeGreaterThan(0);
    expect(await stored()).toEqual(truth());
  });
});
