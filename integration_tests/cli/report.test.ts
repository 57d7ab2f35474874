import { describe, expect, it } from "vitest";
import { COSTS, DIRECT, METRICA, testProject, VISITS } from "./project.ts";

const PERIOD = "--from 2026-03-02 --to 2026-03-03";

/** Tables with only the columns that the report reads, and rows that are written out in the test. */
async function setUp(connections: object[] = [DIRECT, METRICA]) {
  const project = await testProject();
  const { query } = project.warehouse;
  project.configure(connections);
  return {
    ...project,
    costs: (rows: string, { table = COSTS, meaning = "without VAT, RUB", more = "" } = {}) => {
      const columns = (comment: string) =>
        `stats_day Date, campaign_id Nullable(UInt64), cost Decimal(18, 6) ${comment}, clicks UInt64 ${more}`;
      return query(`CREATE TABLE ${table} (${columns(`COMMENT '${meaning}'`)}) ENGINE = MergeTree ORDER BY stats_day
        AS SELECT * FROM values('${columns("")}', ${rows})`);
    },
    visits: (rows: string, table = VISITS) => {
      const columns = (comment: string) => `VisitID UInt64, Date Date, DirectClickOrder Nullable(UInt64) ${comment},
        PurchaseID Array(String), PurchaseRevenue Array(Float64), PurchaseCurrency Array(String)`;
      return query(`CREATE TABLE ${table} (${columns("COMMENT 'attribution LAST'")}, DateTime DateTime) ENGINE = MergeTree
        ORDER BY VisitID AS SELECT *, toDateTime(Date) AS DateTime FROM values('${columns("")}', ${rows})`);
    },
    lines: async (args = "") =>
      (await project.run(`report ${PERIOD} --format csv ${args}`.trim())).stdout.trim().split("\n").slice(1),
  };
}

describe("romi report", () => {
  it("counts an order once, at its first visit, and never merges orders without an id", async () => {
    const { costs, visits, lines } = await setUp();
    await costs("('2026-03-02', 7, 100, 10)");
    await visits(`
      (1, '2026-03-01', 7, ['old'], [900], ['RUB']),
      (2, '2026-03-02', 7, ['old', 'a', 'a'], [900, 100.1, 100.1], ['RUB', 'rub', 'RUB']),
      (3, '2026-03-03', 8, ['a', '', ''], [100.1, 20, 20], ['RUB', 'RUB', 'RUR']),
      (4, '2026-03-03', 7, ['b', 'c'], [50], []),
      (5, '2026-03-03', 7, [], [0.2], ['RUB'])`);
    expect(await lines()).toEqual([",7,,RUB,100,10,3,4,150.3,50.3", ",8,,RUB,0,0,1,2,40,"]);
    expect(await lines("--by day")).toEqual([",2026-03-02,RUB,100,10,1,1,100.1,0.1", ",2026-03-03,RUB,0,0,3,5,90.2,"]);
  });

  it("shows cost without visits, keeps other traffic out of ROMI, and states its basis and its gaps", async () => {
    const { costs, visits, run } = await setUp();
    await costs("('2026-03-02', 7, 100, 10), ('2026-03-03', 9, 1000.5, 3)", { meaning: "with VAT, RUB" });
    await visits("(1, '2026-03-02', 7, ['a'], [300], ['RUB']), (2, '2026-03-02', NULL, ['b'], [5000], ['RUB'])");
    const { stdout } = await run(`report ${PERIOD}`);
    expect(stdout).toMatch(/№ 9 +1,000.50 +3 +0 +0 +0.00 +-100.0%/);
    expect(stdout).toMatch(/Total +1,100.50 +13 +1 +1 +300.00 +-72.7%/);
    expect(stdout).toContain("Not from Direct: 1 visit, 1 order, 5,000.00 RUB.");
    expect(stdout).toContain("Cost is with VAT. Attribution: LAST.");
    expect(stdout).toContain(`${VISITS} lacks 2026-03-03`);
  });

  it("names a campaign by its latest name, and adds the id where two share one", async () => {
    const { costs, run } = await setUp([DIRECT]);
    const rows = "('2026-03-02', 7, 4, 1, 'Old'), ('2026-03-03', 7, 4, 1, 'Same'), ('2026-03-02', 8, 2, 1, 'Same')";
    await costs(`${rows}, ('2026-03-03', 9, 1, 1, 'Own')`, { more: ", campaign_name Nullable(String)" });
    const labels = (await run(`report ${PERIOD}`)).stdout.match(/^.+?(?= +\d+\.00 )/gm);
    expect(labels).toEqual(["7 Same", "8 Same", "Own", "Total"]);
  });

  it("never adds or divides unlike currencies", async () => {
    const { costs, visits, lines, run } = await setUp();
    await costs("('2026-03-02', 7, 100, 10), ('2026-03-02', 8, 100, 10)");
    await visits(
      "(1, '2026-03-02', 7, ['a', 'b'], [150, 9], ['RUB', 'USD']), (2, '2026-03-02', 8, ['c'], [9], ['USD'])",
    );
    expect(await lines()).toEqual([
      ",7,,RUB,100,10,1,1,150,50",
      ",7,,USD,0,0,0,1,9,",
      ",8,,RUB,100,10,1,0,0,",
      ",8,,USD,0,0,0,1,9,",
    ]);
    expect((await run(`report ${PERIOD}`)).stdout).toContain('add USD to "convert_to"');
  });

  it("takes cost in the revenue's currency where Direct has converted all of it", async () => {
    const { costs, visits, lines } = await setUp();
    await costs("('2026-03-02', 7, 900, 1, 10), ('2026-03-02', 8, 900, 1, 10), ('2026-03-03', 8, 900, 1, NULL)", {
      more: ", cost_converted_usd Nullable(Decimal(18, 6))",
    });
    await visits("(1, '2026-03-02', 7, ['a'], [25], ['USD']), (2, '2026-03-02', 8, ['b'], [25], ['USD'])");
    expect(await lines()).toEqual([",8,,RUB,900,1,0,0,0,", ",8,,USD,10,1,1,1,25,", ",7,,USD,10,1,1,1,25,150"]);
  });

  it("joins within a client, over its logins and counters, and takes an account that is loaded twice once", async () => {
    const client = "O'Hara";
    const { costs, visits, lines, run, warehouse } = await setUp([
      { ...DIRECT, client },
      { ...METRICA, client },
      { ...DIRECT, connection_id: 3, login: "second", client: "o'hara" },
      { ...DIRECT, connection_id: 4, client },
      { ...METRICA, connection_id: 5, counter_id: 55, client },
      { ...DIRECT, connection_id: 6, login: "stranger" },
    ]);
    for (const table of [COSTS, "yd_second_3", "yd_velo_shop_4", "yd_stranger_6"])
      await costs("('2026-03-02', 7, 100, 1)", { table });
    await visits("(1, '2026-03-02', 7, ['1', '2'], [300, 10], ['RUB', 'RUB'])");
    await visits("(1, '2026-03-02', 7, ['1', '2'], [300, 90], ['RUB', 'RUB'])", "ym_sessions_55_5");
    expect(await lines("--by client")).toEqual([",RUB,100,1,0,0,0,", "O'Hara,RUB,200,2,2,3,400,100"]);

    const { stdout } = await run(`report ${PERIOD} --by client --client o'hara --sql`);
    expect(await warehouse.query(stdout)).toMatchObject([{ client, cost: "200", revenue: "400", romi_percent: 100 }]);
    expect((await run("report --client ohara")).stderr).toContain(`Did you mean "O'Hara"?`);
  });

  it("reads tables that a person made, with floats, signed ids, NULLs and comments of their own", async () => {
    const { costs, lines, run, warehouse } = await setUp([
      DIRECT,
      METRICA,
      { ...DIRECT, connection_id: 3, login: "b" },
    ]);
    const make = (table, columns, rows) =>
      warehouse.query(`CREATE TABLE ${table} (${columns}) ENGINE = MergeTree ORDER BY tuple()
        AS SELECT * FROM values('${columns.replace(/ COMMENT '.*?'/, "")}', ${rows})`);
    await make(
      COSTS,
      `stats_day DateTime, campaign_id String, cost Nullable(Float64) COMMENT 'Расход, руб.; with VAT, RUB',
        clicks Nullable(Int64), cost_converted_usd Decimal(18, 6)`,
      "('2026-03-02 00:00:00', '7', 900.29, 1, 10), ('2026-03-03 00:00:00', '8', 0.29, NULL, 0)",
    );
    await costs("('2026-03-03', 8, 1, 2)", { table: "yd_b_3", meaning: "with VAT, RUB" });
    await make(
      VISITS,
      `VisitID UInt64, Date Nullable(Date), DateTime Nullable(DateTime), DirectClickOrder Int64,
        PurchaseID Array(Nullable(String)), PurchaseRevenue Array(Nullable(Float64)), PurchaseCurrency Array(Nullable(String))`,
      "(1, '2026-03-02', NULL, 7, ['a'], [20, 5], ['USD', 'USD'])",
    );
    expect(await lines()).toEqual([",7,,USD,10,1,1,2,25,150", ",8,,RUB,1.29,2,0,0,0,-100"]);
    expect((await run(`report ${PERIOD} --by Day`)).stdout).toMatch(
      /2026-03-02 +USD +10.00.*Cost is with VAT\..*cost of 2 Direct logins is added up/s,
    );
  });

  it("shows revenue and no ROMI where only Metrica is loaded", async () => {
    const { visits, json } = await setUp([METRICA]);
    await visits("(1, '2026-03-02', 7, ['a'], [300], [''])");
    expect(await json(`report ${PERIOD} --json`)).toMatchObject([{ revenue: "300", cost: "0", romi_percent: null }]);
  });

  it("names the field to add when a table lacks a column", async () => {
    const { costs, run, warehouse } = await setUp([DIRECT]);
    expect((await run("report")).stderr).toContain('Run "romi sync" first');
    await costs("('2026-03-02', 7, 100, 1)");
    await warehouse.query(`ALTER TABLE ${COSTS} DROP COLUMN campaign_id`);
    expect(await run("report")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/needs CampaignId.*romi reload 1/),
    });
  });
});
