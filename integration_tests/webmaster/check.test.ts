import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { day, days, shop, tableOf } from "./shop.ts";

const DATED = ["popular_queries", "total_history"];
const figuresIn = async (site) =>
  Object.fromEntries(
    (await site.rows("total_history")).map((row) => [row.date, [Number(row.total_shows), Number(row.total_clicks)]]),
  );

describe("the check against the site's totals", () => {
  it("brings late clicks in the next run, under default settings", async () => {
    let late = 0;
    const totalsOf = (date) => ({ TOTAL_SHOWS: 5000, TOTAL_CLICKS: 300 + late * Number(date.slice(8)) });
    const site = await shop(["total_history"], { totalsOf }, { start_date: day(-7) });
    await site.sync();
    late = 3;
    site.nextDay();
    await site.sync();
    const clicks = [324, 327, 330, 333, 336, 339, 342];
    expect(await figuresIn(site)).toEqual(Object.fromEntries(days(-7, -1).map((date, n) => [date, [5000, clicks[n]]])));
  });

  it("reads a changed old day again, with its queries and without its export, and no other", async () => {
    const site = await shop([...DATED, "serp_queries"], { exportDelay: 0 }, { start_date: day(-20) });
    await site.sync();
    const exported = await site.rows("serp_queries");
    site.yandex.revise(day(-19));
    await site.sync();
    site.api.calls.length = 0;
    await site.sync();
    for (const set of DATED) await site.expectDays(set, days(-20, -2));
    expect(await site.rows("serp_queries")).toEqual(expect.arrayContaining(exported));
    expect(site.mostPayments()).toBe(1);
    // One search for the newest day, and both tops of the two unsettled days and of the changed one.
    expect([site.calls(/all\/history/), site.calls(/popular/)]).toEqual([1, 1 + 2 * 3]);
  });

  it("follows clicks that grow for days", async () => {
    const site = await shop(DATED, { clicksGrowForDays: 6 }, { start_date: day(-6) });
    await site.sync();
    site.nextDay(6);
    await site.sync();
    await site.sync();
    for (const set of DATED) await site.expectDays(set, days(-6, 4));
  });

  it.each([
    ["zeros", { blankedDays: [day(-17), day(-3)] }],
    ["no series of clicks", { leftOutSeries: ["TOTAL_CLICKS", "AVG_CLICK_POSITION"] }],
  ])("keeps stored figures when Yandex answers with %s", async (_, outage) => {
    const site = await shop(DATED, {}, { start_date: day(-17) });
    await site.sync();
    Object.assign(site.yandex.settings, outage);
    await site.sync();
    await site.sync({ reload: { from: day(-17), to: day(-17) } });
    for (const set of DATED) await site.expectDays(set, days(-17, -2));
  });

  it("replaces zeros that were stored in an outage", async () => {
    const site = await shop(DATED, { blankedDays: [day(-16)] }, { start_date: day(-17) });
    await site.sync();
    site.yandex.settings.blankedDays = [];
    await site.sync();
    await site.sync();
    for (const set of DATED) await site.expectDays(set, days(-17, -2));
  });
});

describe("totals without a series of clicks", () => {
  it("give days with no clicks", async () => {
    const settings = { totalsOf: () => ({ TOTAL_SHOWS: 9 }), leftOutSeries: ["TOTAL_CLICKS", "AVG_CLICK_POSITION"] };
    const site = await shop(["total_history"], settings);
    await site.sync();
    expect(await figuresIn(site)).toEqual(Object.fromEntries(days(-4, -2).map((date) => [date, [9, 0]])));
  });

  it("give no day whose click position shows that it had some", async () => {
    const site = await shop(["total_history"], { leftOutSeries: ["TOTAL_CLICKS"] });
    await site.sync();
    expect(await site.rows("total_history")).toEqual([]);
  });
});

it("lists an export that is being prepared as an open order, for three days", async () => {
  const site = await shop(["serp_queries"], {}, { max_wait_minutes: 0 });
  const ordered = () => site.state.get(tableOf("serp_queries")).ordered;
  const until = site.clock.now() + 3 * DAY;
  await site.sync();
  expect(ordered()).toEqual([{ days: [[day(-4), day(-2)]], until }]);
  await site.sync({ max_wait_minutes: 60 });
  expect(ordered() ?? []).toEqual([]);
});
