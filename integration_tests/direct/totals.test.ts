import { expect, it } from "vitest";
import { DAY, MINUTE } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { shop, TABLE, WEEK } from "./setting.ts";

const OLD = ["2026-04-10", "2026-04-12", "2026-04-14"];
const start_date = "2026-04-09";

it.each([{ mode: "add" }, { mode: "subtract" }])(
  "re-read in all three tables just the settled days that have changed, which keep their tags, with %j",
  async (vat) => {
    const { sync, direct, clock, warehouse } = await shop({ rowsPerDay: 12 });
    async function settledDaysOrdered() {
      direct.reports.length = 0;
      expect(
        (await sync({ start_date, vat, goals: [7], extra_tables: ["search_queries", "placements"] })).errors,
      ).toEqual([]);
      const old = direct.reports.filter(({ kind, from }) => kind !== "totals" && from < WEEK[0]);
      return old.map(({ kind, from, to }) => `${from} ${to} ${kind}`).sort();
    }
    await settledDaysOrdered();
    for (const [n, change] of ["charge", "refund", "conversion"].entries()) direct.revise(SHOP.login, OLD[n], change);
    direct.changeLink(SHOP.login, "autumn");
    clock.advance(DAY);
    // One run finds the changes, the next mends them, and the third finds nothing.
    expect(await settledDaysOrdered()).toEqual([]);
    expect(await settledDaysOrdered()).toEqual(
      OLD.flatMap((day) => ["cost", "placements", "search_queries"].map((kind) => `${day} ${day} ${kind}`)),
    );
    expect(await settledDaysOrdered()).toEqual([]);

    const factor = vat.mode === "add" ? 1.22 : 1;
    expect(
      await warehouse.query(
        `SELECT toFloat64(sum(cost)) AS money, sum(conversions_7_lc) AS goal FROM ${TABLE}
         WHERE stats_day IN ('${OLD.join("', '")}') GROUP BY stats_day ORDER BY stats_day`,
      ),
    ).toEqual(
      OLD.map((day) => ({
        money: expect.closeTo((Number(direct.totals(SHOP.login, day).cost) / 1e6) * factor, 0),
        goal: direct.conversions(SHOP.login, day, 7),
      })),
    );
    expect(await warehouse.query(`SELECT DISTINCT stats_day FROM ${TABLE} WHERE utm_campaign = 'autumn'`)).toEqual([
      { stats_day: "2026-04-27" },
    ]);
  },
);

it("does not spread the tags of a short answer over the rows that it lacked, in a table without ids", async () => {
  const { sync, warehouse, direct } = await shop();
  const fields = ["CampaignName"];
  const tagsOn = (days) =>
    warehouse.query(`SELECT DISTINCT campaign_name, utm_campaign FROM ${TABLE} WHERE stats_day ${days} ORDER BY ALL`);
  direct.shortAnswers.push({ keep: "one campaign", day: WEEK[6] });
  await sync({ fields });
  await sync({ fields });
  expect(await tagsOn(`= '${WEEK[6]}'`)).toEqual(await tagsOn(`= '${WEEK[5]}'`));
});

it.each([
  ["never come", { status: 202, headers: { retryIn: "60" } }],
  [
    "can't be read",
    {
      status: 200,
      body: "Date\tAdNetworkType\tCost\tClicks\tImpressions\tConversions\n2026-04-26\tSEARCH\t1,5\t1\t1\t1\nTotal rows: 1",
    },
  ],
])("loads the days unchecked, and soon, when the totals %s", async (_, reply) => {
  const { sync, server, stored, truth, clock } = await shop();
  server.faults.push({ match: ({ body }) => body.includes("ACCOUNT_PERFORMANCE"), times: 999, reply });
  const start = clock.now();
  const { ok, logs } = await sync();
  expect([ok, await stored()]).toEqual([true, truth()]);
  expect(logs.join()).toContain("not checked");
  expect(clock.now() - start).toBeLessThan(10 * MINUTE);
});

it("waits for no points when only a differing day is left to read", async () => {
  const { sync, direct, clock } = await shop({ rowsPerDay: 4 });
  const settings = { start_date: WEEK[5], lookback_days: 1 };
  await sync(settings);
  direct.revise(SHOP.login, WEEK[5], "charge");
  await sync(settings);
  direct.points(SHOP.login).left = 20;
  const start = clock.now();
  expect((await sync(settings)).logs.join()).toContain("points are spent");
  expect(clock.now() - start).toBeLessThan(MINUTE);
});
