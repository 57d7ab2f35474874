import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { COSTS, DIRECT, METRICA, testProject, VISITS, WEBMASTER } from "../cli/project.ts";
import { withGivenRows } from "./given-rows.ts";

describe("romi views", () => {
  it("keeps names as text and a user's own objects, follows romi.yaml, and has no period in its text", async () => {
    const client = "O'Hara \\ `{a}` -- $&";
    const second = { ...DIRECT, connection_id: 3, login: "second", client: "Gone" };
    const own = [DIRECT, METRICA].map((connection) => ({ ...connection, client }));
    const { costs, visits, run, warehouse, configure } = await withGivenRows([...own, second]);
    await costs([{ cost: 100, campaign_name: "x' --" }]);
    await costs([{}], { table: "yd_second_3" });
    await warehouse.query("TRUNCATE TABLE yd_second_3");
    await visits([{ GoalsID: [5] }, {}]);
    await warehouse.query("CREATE VIEW romi_seo AS SELECT 'mine' AS owner");
    expect(await run("views")).toMatchObject({ code: 2, stderr: expect.stringContaining("romi_seo exists") });
    const rows =
      "SELECT client, campaign_name, leads, cost / leads AS cpl, cost / (clicks - 1) > 0 AS endless FROM romi_daily";
    expect(await warehouse.query(rows)).toEqual([
      { client, campaign_name: "x' --", leads: null, cpl: null, endless: 1 },
    ]);
    expect(await warehouse.query("SELECT day FROM romi_keywords WHERE client = 'Gone'")).toEqual([]);
    expect(await warehouse.query("SELECT client, query, cost FROM romi_queries")).toEqual([]);

    configure(own, { clients: { [client]: { leads: [5] } } });
    await run("views");
    expect(await warehouse.query(rows)).toMatchObject([{ leads: "1", cpl: 100 }]);
    expect(await warehouse.query("SELECT * FROM romi_seo")).toEqual([{ owner: "mine" }]);
    const made = await warehouse.query<{ text: string }>(
      "SELECT create_table_query AS text FROM system.tables WHERE database = currentDatabase() AND match(name, '^_romi_(daily|keyw)')",
    );
    expect(made.map(({ text }) => /yd_second|\d{4}-\d\d-\d\d/.test(text))).toEqual([false, false]);
  });

  it("serves a client while another's table is gone, and reads no purchases into a day loaded without them", async () => {
    const { costs, visits, run, warehouse } = await withGivenRows([
      DIRECT,
      METRICA,
      { ...DIRECT, connection_id: 3, login: "b", client: "B" },
    ]);
    for (const table of [COSTS, "yd_b_3"]) await costs([{}], { table });
    await visits([{ PurchaseID: ["a"], PurchaseRevenue: [5] }, { Date: "2026-03-03" }, { Date: "2026-03-04" }]);
    await warehouse.query(
      `ALTER TABLE ${VISITS} ADD COLUMN DirectBannerGroup Nullable(UInt64) DEFAULT if(Date = '2026-03-03', 0, NULL)`,
    );
    await run("views");
    await warehouse.query("DROP TABLE yd_b_3");
    expect(
      await warehouse.query("SELECT cost, visits, revenue FROM romi_daily WHERE client = '' ORDER BY day"),
    ).toEqual([
      { cost: 0, visits: "1", revenue: 5 },
      { cost: null, visits: "1", revenue: 0 },
      { cost: null, visits: "1", revenue: null },
    ]);
  });

  it("measures no day before the first visit, nor a doubled one, but one that was thinned with the check off", async () => {
    const { run, warehouse, configure, yandex, clock } = await testProject();
    const start = { start_date: "2026-03-08", check_days: 0 };
    yandex.metrica.settings.visitsPerDay = (day) => (day < "2026-03-09" ? 0 : 20);
    configure([{ ...DIRECT, ...start }, { ...METRICA, ...start }, WEBMASTER]);
    await run("sync");
    await warehouse.query(
      `ALTER TABLE ${VISITS} DELETE WHERE VisitID IN (SELECT min(VisitID) FROM ${VISITS}) SETTINGS allow_nondeterministic_mutations = 1`,
    );
    const history = "ywm_velo_shop_example_3_total_history";
    await warehouse.query(`INSERT INTO ${history} SELECT * FROM ${history} ORDER BY date LIMIT 1`);
    expect(
      (await warehouse.query("SELECT shows FROM romi_seo ORDER BY day LIMIT 2")).map(({ shows }) => shows !== null),
    ).toEqual([false, true]);
    const { stdout, stderr } = await run("report --from 2026-03-08 --to 2026-03-31 --by day --json");
    expect(JSON.parse(stdout).map(({ clicks, visits }) => [clicks > 0, visits !== null])).toEqual([
      [true, false],
      [true, true],
    ]);
    expect(stderr).toMatch(/2026-03-08 to 2026-03-09\n.*no visit of this client yet on 2026-03-08/s);

    // The next morning, before the sync.
    await clock.sleep(DAY);
    expect((await run("report --by keyword --json")).stderr).toContain("Yandex Direct, 2026-03-09\n");
  });

  it.each(["add", "subtract"])(
    "restates each day at the rate that it was loaded with (%s), and fails no sync",
    async (mode) => {
      const { run, warehouse, configure, yandex } = await testProject({ backEnd: "http" });
      const connection = { ...DIRECT, start_date: "2026-03-08", lookback_days: 1, check_days: 0 };
      configure([{ ...connection, vat: { mode, rate: mode === "add" ? 22 : 20 } }], { clients: { Nobody: {} } });
      expect(await run("sync")).toMatchObject({
        code: 0,
        stderr: expect.stringMatching(/"Nobody", but no connection belongs/),
      });
      expect(await run("views")).toMatchObject({ code: 0, stderr: expect.stringContaining("remove the entry") });
      configure([{ ...connection, vat: { mode, rate: 10 } }]);
      await run("views");
      const [row] = await warehouse.query(
        "SELECT sum(cost) AS net, sum(cost_with_vat) AS gross FROM romi_daily WHERE day = '2026-03-08'",
      );
      const net = Number(yandex.direct.totals(SHOP.login, "2026-03-08").cost) / 1e6;
      expect(row).toEqual({ net: expect.closeTo(net, 1), gross: expect.closeTo(net * 1.22, 1) });
    },
  );
});
