import { describe, expect, it } from "vitest";
import { today } from "#shared/days/calendar";
import { DAY, HOUR, MINUTE } from "#shared/days/clock";
import { daysOf, span } from "#shared/days/ranges";
import { SHOP } from "#simulator/shop";
import { day, days, pages, shop, tableOf } from "./shop.ts";

const largestState = ({ messages }) =>
  Math.max(...messages.map((message) => (message.type === "STATE" ? Buffer.byteLength(JSON.stringify(message)) : 0)));

/** A month of runs takes minutes on a busy machine. */
const PATIENT = { timeout: 20 * MINUTE };

describe("Webmaster over many days", () => {
  it("ends a month of moving lag, skipped runs and slow exports with what Yandex published", PATIENT, async () => {
    const lags = [2, 2, 3, 2, 3, 4, 5, 6, 7, 8, 9, 9, 4, 2, 3, 3, 2, 3, 4, 5, 6, 7, 3, 2, 2, 3, 2, 2, 2, 2];
    const lag = (date) => lags[days(0, 29).indexOf(date)] ?? 2;
    const site = await shop(undefined, {
      lag,
      lagOf: { popular: (date) => Math.min(9, lag(date) + 1), links: 0 },
      zeroDays: [day(6), day(15)],
      importantPages: pages(40),
      exportRows: 2,
      exportDelay: ({ index }) => [20 * MINUTE, 2 * HOUR, DAY, 5 * HOUR, 4 * HOUR][index % 5],
      taskFails: ({ index }) => index === 7,
    });
    const { yandex } = site;
    const runDays = [];
    for (let n = 0; n < 30; n++, site.nextDay()) {
      if ([5, 16, 17].includes(n)) continue;
      runDays.push(today(site.clock.now()));
      const outcome = await site.run();
      expect(outcome.errors).toEqual([]);
      expect(largestState(outcome)).toBeLessThan(100_000);
      expect(JSON.stringify(outcome.messages)).not.toMatch(new RegExp(`${SHOP.token}|get-webmaster-download`));
      if (n === 10) await site.expectDays("total_history", days(-4, 1));
    }
    yandex.settings.exportDelay = 20 * MINUTE;
    await site.sync();

    await site.expectDays("popular_queries", days(-5, 27));
    await site.expectDays("total_history", days(-4, 28));
    await site.expectDays("serp_queries", days(-4, 28));
    await site.expectRows(
      "summary",
      [...runDays, day(30)].flatMap((date) => yandex.truth.summary(date)),
    );
    await site.expectRows("important_urls", yandex.truth.importantUrls());
    const earlierOutcomes = new Set(yandex.payments().flatMap(({ outcomes }) => outcomes.slice(0, -1)));
    expect(earlierOutcomes).toEqual(new Set(["failed", "link-died"]));
    expect(yandex.unitsUsed().paid).toBe(0);
    expect(yandex.tokenReachedStorage()).toBe(false);
  });

  it("keeps the newest days coming, in a small state, when 100 long pages use the whole quota", async () => {
    const importantPages = pages(100, `/${encodeURI("горные-велосипеды-".repeat(6))}`);
    const site = await shop(["serp_queries"], { importantPages, exportRows: 1 }, { start_date: day(-60) });
    const arrived = [];
    for (let n = 0; n < 4; n++, site.nextDay(2)) {
      const outcome = await site.run();
      expect(outcome.logs.join()).toContain("can never catch up");
      expect(largestState(outcome)).toBeLessThan(100_000);
      arrived.push(site.yandex.newestDay("exports"));
    }
    await site.expectDays("serp_queries", arrived);
    expect(site.mostPayments()).toBe(1);
    expect(JSON.stringify(site.state.get(tableOf("serp_queries"))).length).toBeLessThan(3000);
  });

  it("fills a year of totals, and queries as deep as they are served, in one run", async () => {
    const site = await shop(["popular_queries", "total_history"], {}, { start_date: day(-366) });
    expect(await site.sync()).toContain(`popular_queries: Yandex does not serve ${day(-366)} to ${day(-87)}`);
    await site.expectDays("total_history", daysOf(span(day(-366), day(-2))));
    await site.expectDays("popular_queries", site.yandex.publishedDays("popular"));
    expect([site.calls(/all\/history/), site.calls(/links/), site.calls(/popular/)]).toEqual([2, 1, 2 * 85 + 2]);

    site.nextDay();
    site.api.calls.length = 0;
    expect(await site.sync()).not.toContain("does not serve");
    expect(site.api.calls.length).toBeLessThanOrEqual(12);
  });
});
