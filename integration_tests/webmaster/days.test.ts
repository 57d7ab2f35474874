import { describe, expect, it } from "vitest";
import { HOUR } from "#shared/days/clock";
import { json } from "#simulator/http";
import { DOWN, day, days, shop, tableOf } from "./shop.ts";

const DATED = ["popular_queries", "total_history"];
const popularOf = (date) => new RegExp(`popular.*date_from=${date}&date_to=${date}`);

describe("published days", () => {
  it("are found for each table apart, after an outage of weeks or a year without traffic", async () => {
    const late = await shop(DATED, { lagOf: { popular: 70, history: 45 } });
    await late.sync();
    await late.expectDays("popular_queries", days(-72, -70));
    await late.expectDays("total_history", days(-47, -45));

    const silent = await shop(DATED, { zeroDays: days(-400, 0) });
    expect(await silent.sync()).toContain("no recent queries");
    await silent.expectDays("total_history", days(-403, -401));
    expect(silent.api.calls.length).toBeLessThan(10);
  });

  it("include a day of zeros only once a later day has traffic", async () => {
    const site = await shop(DATED, { zeroDays: [day(-2)], emptyPositions: "zero" });
    await site.sync();
    expect(await site.daysIn("total_history")).toEqual(days(-5, -3));
    site.nextDay();
    expect(await site.sync()).not.toMatch(/stay due|left to the next run/);
    await site.expectDays("total_history", days(-5, -1));
    await site.expectDays("popular_queries", days(-5, -1));
  });

  it("start at a site's first traffic, and reach further back if Yandex adds history", async () => {
    const site = await shop(["total_history"], { firstDay: day(0), links: "no-series" }, { start_date: day(-3) });
    expect(await site.sync()).toContain("no shows or clicks");
    site.nextDay(3);
    await site.sync();
    site.nextDay(3);
    site.api.calls.length = 0;
    expect(await site.sync()).not.toMatch(/does not serve|left to the next run/);
    expect(site.calls(/all\/history/)).toBe(7);
    await site.expectDays("total_history", days(0, 4));
    site.yandex.settings.firstDay = day(-9);
    await site.sync();
    await site.expectDays("total_history", days(-3, 4));
  });

  it("are read again without a check while they are among the newest, and later by a reload that deletes nothing", async () => {
    const site = await shop(DATED, {}, { check_days: 0 });
    await site.sync();
    site.nextDay();
    const before = site.yandex.truth.popularQueries(day(-4));
    for (const date of days(-4, -2)) site.yandex.revise(date);
    await site.sync();
    await site.expectRows("popular_queries", [...before, ...days(-3, -1).flatMap(site.yandex.truth.popularQueries)]);
    await site.expectDays("total_history", days(-4, -1));

    expect(await site.sync({ reload: { from: day(-4), to: day(-4), delete: "table" } })).toContain("delete nothing");
    for (const set of DATED) await site.expectDays(set, days(-4, -1));
  });

  it("are read alike in every form that Yandex may answer in", async () => {
    const forms = { timestamps: "comma", missingValues: "absent", popularCount: "string", emptyEcho: "newest" };
    const edges = { popularTooOld: "error", emptyPositions: "null", links: "daily", zeroDays: [day(-3)] };
    const site = await shop([...DATED, "important_urls"], { ...forms, ...edges, showsPerDay: 10 });
    await site.sync({ reload: { from: day(-90), to: day(-86) } });
    await site.expectDays("popular_queries", [day(-86), ...days(-4, -2)]);
    await site.expectDays("total_history", [...days(-90, -86), ...days(-4, -2)]);
    await site.expectRows("important_urls", site.yandex.truth.importantUrls());
  });
});

describe("popular queries", () => {
  it("are the union of all pages of both tops", async () => {
    const settings = { queriesPerDay: 3400, offsetPastEnd: "error" };
    const site = await shop(["popular_queries"], settings, { start_date: day(-2) });
    await site.sync();
    await site.expectDays("popular_queries", [day(-2)]);
    expect((await site.rows("popular_queries")).length).toBeGreaterThan(3000);
  });

  it.each([
    ["nothing", { count: 0, queries: [] }],
    ["another day", { queries: [{ query_id: "1", query_text: "a", indicators: {} }], date_from: day(-9) }],
  ])("keep a day due, and keep its rows, while Yandex answers with %s despite its shows", async (_, answer) => {
    const site = await shop(["popular_queries"]);
    const hide = () => site.api.faults.push({ match: popularOf(day(-4)), reply: json(200, answer) });
    hide();
    expect(await site.sync()).toContain(`lists no queries for ${day(-4)}`);
    await site.expectDays("popular_queries", days(-3, -2));
    await site.sync();
    hide();
    await site.sync({ reload: { from: day(-4), to: day(-4), delete: "period" } });
    await site.expectDays("popular_queries", days(-4, -2));
  });

  it.each([
    ["comes back empty", () => ({ match: /offset=500/, reply: json(200, { count: 0, queries: [] }) })],
    ["is of a revised day", ({ yandex }) => ({ match: ({ url }) => /offset=500/.test(url) && yandex.revise(day(-2)) })],
  ])("store no part of a day whose second page %s", async (_, trouble) => {
    const site = await shop(["popular_queries"], { queriesPerDay: 600 }, { start_date: day(-2) });
    site.api.faults.push(trouble(site));
    expect((await site.run()).errors).toEqual([expect.stringContaining("between two of their pages")]);
    expect(await site.rows("popular_queries")).toEqual([]);
    site.api.faults.length = 0;
    await site.sync();
    await site.expectDays("popular_queries", [day(-2)]);
  });

  it("end at the last day that has any, though a range is echoed as it was asked", async () => {
    const site = await shop(["popular_queries"]);
    const unshrunk = { queries: [{ query_id: "1", query_text: "a", indicators: {} }], date_to: day(-1) };
    site.api.faults.push({ match: /popular/, reply: json(200, unshrunk) });
    expect(await site.sync()).not.toContain("stay due");
    await site.expectDays("popular_queries", days(-4, -2));
  });

  it("store no day whose top by clicks comes back empty despite its clicks", async () => {
    const site = await shop(["popular_queries"], {}, { start_date: day(-2) });
    site.api.faults.push({ match: /order_by=TOTAL_CLICKS/, reply: json(200, { count: 0, queries: [] }) });
    expect((await site.run()).ok).toBe(false);
    expect(await site.rows("popular_queries")).toEqual([]);
  });

  it("cost one call a run for a busy day that never gets any, until Yandex no longer serves it", async () => {
    const site = await shop(["popular_queries"], { queriesPerDay: (date) => (date === day(-4) ? 0 : 1) });
    await site.sync();
    site.api.calls.length = 0;
    expect(await site.sync()).toContain(`lists no queries for ${day(-4)}`);
    expect(site.api.calls.filter(({ url }) => popularOf(day(-4)).test(url))).toHaveLength(1);
    site.yandex.settings.zeroDays = days(-1, 80);
    site.nextDay(85);
    expect(await site.sync()).toContain(`does not serve ${day(-4)}`);
    expect(await site.sync()).not.toContain(day(-4));
  });

  it("fail only the day whose call keeps failing, and ride out a rate limit", async () => {
    const site = await shop(["popular_queries"]);
    site.api.faults.push({ match: popularOf(day(-3)), ...DOWN });
    expect((await site.run()).errors).toEqual([expect.stringContaining(`again: ${day(-3)}.`)]);
    await site.expectDays("popular_queries", [day(-4), day(-2)]);
    site.api.faults.length = 0;
    site.yandex.settings.rateLimit = { calls: 3, perMs: 60_000, retryAfter: true };
    await site.sync();
    await site.expectDays("popular_queries", days(-4, -2));
  });
});

describe("the count of links", () => {
  it("is NULL with a warning when its scope is missing", async () => {
    const site = await shop(["total_history"], { scopes: ["verify"] });
    expect(await site.sync()).toContain("external_links_count stays NULL");
    expect((await site.rows("total_history")).map((row) => row.external_links_count)).toEqual([null, null, null]);
  });

  it.each([json(200, {}), json(404, { error_code: "RESOURCE_NOT_FOUND" })])(
    "is NULL for a site whose links are answered with $status $body",
    async (reply) => {
      const site = await shop(["total_history"]);
      site.api.faults.push({ match: /links/, reply });
      await site.sync();
      expect((await site.rows("total_history")).map((row) => row.external_links_count)).toEqual([null, null, null]);
    },
  );

  it("is never a false NULL after a passing fault, and is not asked for when deselected", async () => {
    const site = await shop(["total_history"]);
    site.api.faults.push({ match: /links/, ...DOWN });
    expect((await site.run()).ok).toBe(false);
    expect(await site.rows("total_history")).toEqual([]);
    const properties = new Set(["date", "total_shows"]);
    await site.sync({}, { catalog: [{ name: tableOf("total_history"), properties }] });
    expect(await site.daysIn("total_history")).toEqual(days(-4, -2));
  });
});

describe("the tables of how things are today", () => {
  it("have one summary for each day of a run in Moscow, also during a reload", async () => {
    const site = await shop(["summary"]);
    await site.sync();
    site.yandex.settings.summary = { sqi: 0, searchable_pages_count: null, site_problems: {} };
    await site.sync({ reload: { from: day(-30), to: day(-20) } });
    site.clock.advance(19 * HOUR);
    await site.sync();
    await site.expectRows("summary", days(0, 1).flatMap(site.yandex.truth.summary));
  });

  it("replace the important pages whole, keep them after a failed call, and clear them for an empty list", async () => {
    const site = await shop(["important_urls"]);
    await site.sync();
    site.yandex.settings.importantPages = [
      { path: "/bare", update_date: null, change_indicators: null, indexing_status: null, search_status: null },
      { path: "/it's", search_status: { title: "'; DROP TABLE `x`; -- \\ \n $1" } },
    ];
    await site.sync();
    const listed = site.yandex.truth.importantUrls();
    site.yandex.settings.importantPages = [];
    site.api.faults.push({ match: /important/, reply: json(200, {}) }, { match: /important/, ...DOWN, times: 5 });
    expect([(await site.run()).ok, (await site.run()).ok]).toEqual([false, false]);
    await site.expectRows("important_urls", listed);
    await site.sync();
    expect(await site.rows("important_urls")).toEqual([]);
  });
});
