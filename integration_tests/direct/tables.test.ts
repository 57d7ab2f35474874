import { describe, expect, it } from "vitest";
import { DAY, SECOND } from "#shared/days/clock";
import { daysOf } from "#shared/days/ranges";
import { SHOP } from "#simulator/shop";
import { measureWaiting, WAITING_CASES } from "../../benchmarks/waiting.ts";
import { shop, TABLE, WEEK } from "./setting.ts";

const extra_tables = ["search_queries", "placements"];
const [QUERIES, PLACEMENTS] = extra_tables.map((id) => `${TABLE}_${id}`);

describe("search queries and placements", () => {
  it("have the cost table's VAT, currencies and goals, and add up to its days", async () => {
    const { sync, warehouse } = await shop();
    const settings = { extra_tables, extra_fields: "Device", vat: { mode: "add" }, convert_to: "USD", goals: [7] };
    expect((await sync(settings)).errors).toEqual([]);
    const tables = await warehouse.query(
      `SELECT any(partition_key) AS by, arrayStringConcat(groupArray(c.name), ' ') AS names, anyIf(c.comment, c.name = 'cost') AS label
       FROM system.columns c JOIN system.tables t ON t.name = c.table AND t.database = c.database
       WHERE c.database = currentDatabase() AND c.table IN ('${QUERIES}', '${PLACEMENTS}') GROUP BY c.table ORDER BY c.table`,
    );
    const rest = "cost clicks impressions conversions_7_lc cost_converted_usd rc_import_id rc_created_at";
    expect(tables).toEqual(
      ["ad_network_type placement", "ad_group_id criterion query match_type"].map((own) => ({
        by: "toYYYYMM(stats_day)",
        names: `stats_day campaign_id ${own} ${rest}`,
        label: "with VAT, RUB",
      })),
    );

    const sums = (table, where = "1") =>
      warehouse.query(
        `SELECT toFloat64(sum(cost)) AS rub, toFloat64(sum(cost_converted_usd)) AS usd, sum(clicks) AS c, sum(impressions) AS i,
           sum(conversions_7_lc) AS goal FROM ${table} WHERE ${where} GROUP BY stats_day ORDER BY stats_day`,
      );
    const near = (days) =>
      days.map((day) => ({ ...day, rub: expect.closeTo(day.rub, 0), usd: expect.closeTo(day.usd, 1) }));
    expect(await sums(PLACEMENTS)).toEqual(near(await sums(TABLE, "device != '' AND campaign_name != ''")));
    expect(await sums(QUERIES)).toEqual(near(await sums(PLACEMENTS, "ad_network_type = 'SEARCH'")));
    expect(await sums(QUERIES)).toHaveLength(7);
    expect((await warehouse.query(`SELECT DISTINCT query FROM ${QUERIES}`)).map(({ query }) => query)).toEqual(
      expect.arrayContaining([
        null,
        'купить велосипед "с доставкой"',
        "купить велосипед б\\у",
        "купить велосипед фото 😀",
      ]),
    );
  });

  it("load 179 days of queries, and never delete them", async () => {
    const { sync, warehouse, clock } = await shop({ rowsPerDay: 4 });
    const days = () => warehouse.query(`SELECT min(stats_day) AS first, uniqExact(stats_day) AS n FROM ${QUERIES}`);
    const settings = { extra_tables: "search_queries", start_date: "2025-10-25" };
    const { errors, logs } = await sync(settings);
    expect([errors, await days()]).toEqual([[], [{ first: "2025-10-30", n: "179" }]]);
    expect(logs.join()).toContain("search_queries: Yandex does not serve 2025-10-25 to 2025-10-29");
    clock.advance(2 * DAY);
    expect((await sync({ ...settings, reload: { from: WEEK[0], to: WEEK[1], delete: "table" } })).errors).toEqual([]);
    expect(await days()).toEqual([{ first: "2025-10-30", n: "181" }]);
  });
});

describe("Direct's queue", () => {
  it.each(WAITING_CASES.filter(({ atMost }) => atMost))("is kept full: $name", async (one) => {
    expect((await measureWaiting(one)).waits).toBeLessThanOrEqual(one.atMost);
  });

  it("is shared by the tables and connections of a token, recent days first", async () => {
    const logins = [SHOP.login, "second"];
    const { sync, direct } = await shop({ clients: [{ login: logins[1] }], rowsPerDay: 4, buildMs: 30 * SECOND });
    const options = { sharedValues: new Map() };
    const settings = { extra_tables: "placements", start_date: "2026-03-01" };
    const outcomes = await Promise.all(logins.map((login) => sync({ ...settings, login }, options)));
    expect([outcomes.flatMap(({ errors }) => errors), direct.refusals.queue]).toEqual([[], 0]);
    const ends = direct.reports
      .filter(({ kind, login }) => kind !== "totals" && login === "second")
      .map(({ to }) => to);
    expect([ends.length, ends.slice(0, 2)]).toEqual([6, [WEEK[6], WEEK[6]]]);
  });

  it("is used as far as other tools and the reports of an interrupted run leave it free", async () => {
    const { sync, stored, truth, direct, clock } = await shop({ rowsPerDay: 4, buildMs: 400 * SECOND });
    const settings = { start_date: "2025-12-01" };
    expect((await sync({ ...settings, max_wait_minutes: 0 })).logs.join()).toContain("still building");
    expect(direct.reports).toHaveLength(5);
    Object.assign(direct.settings, { buildMs: 30 * SECOND, foreignReports: 3 });
    const start = clock.now();
    await sync(settings);
    expect(await stored()).toEqual(truth(daysOf([[settings.start_date, WEEK[6]]])));
    expect(clock.now() - start).toBeLessThan(400 * SECOND);
    expect(direct.refusals.queue).toBeLessThan(20);
  });

  it.each([280, 700])("serves runs that may not wait, after five leftovers and with %i s a report", async (seconds) => {
    const { sync, stored, truth, direct } = await shop({ rowsPerDay: 1, buildMs: (300 + seconds) * SECOND });
    const settings = { start_date: "2026-01-15", max_wait_minutes: 0 };
    await sync(settings);
    expect([direct.reports.length, await stored()]).toEqual([5, []]);
    direct.settings.buildMs = seconds * SECOND;
    for (let run = 0; run < 3 && (await stored()).length === 0; run++) await sync(settings);
    expect(await stored()).toEqual(truth(daysOf([[settings.start_date, WEEK[6]]])));
  });
});
