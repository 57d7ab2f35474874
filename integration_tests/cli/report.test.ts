import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { chosenPeriod } from "#cli/period";
import { daysOf } from "#shared/days/ranges";
import { withGivenRows } from "../views/given-rows.ts";
import { COSTS, DIRECT, METRICA, VISITS } from "./project.ts";

const [BEFORE, FIRST, SECOND] = ["2026-03-01", "2026-03-02", "2026-03-03"];
const PERIOD = `--from ${FIRST} --to ${SECOND}`;
const DAY = `--from ${FIRST} --to ${FIRST}`;

const bought = (DirectClickOrder, PurchaseID, PurchaseRevenue, PurchaseCurrency = ["RUB"], more = {}) => ({
  DirectClickOrder,
  PurchaseID,
  PurchaseRevenue,
  PurchaseCurrency,
  ...more,
});

describe("romi report", () => {
  it("counts an order once, on its first day, and never merges orders without an id", async () => {
    const { costs, visits, lines, run } = await withGivenRows();
    await costs([
      { cost: 100, clicks: 10 },
      { stats_day: SECOND, cost: 0, clicks: 0 },
    ]);
    await visits([
      bought(7, ["old"], [900], ["RUB"], { Date: BEFORE }),
      bought(7, ["old", "a", "a"], [900, 100.1, 100.1], ["RUB", "rub", "RUB"]),
      bought(8, ["a", "", ""], [100.1, 20, 20], ["RUB", "RUB", "RUR"], { Date: SECOND }),
      bought(7, ["b", "c"], [50], [], { Date: SECOND }),
      bought(7, [], [0.2], ["643"], { Date: SECOND }),
    ]);
    expect(await lines(PERIOD)).toEqual([",7,,RUB,100,10,3,4,150.3,50.3,,"]);
    expect(await lines(`${PERIOD} --by day`)).toEqual([
      `,${FIRST},RUB,100,10,1,1,100.1,0.1,,`,
      `,${SECOND},RUB,0,0,2,3,50.2,,,`,
    ]);
    const { stderr } = await run(`report ${PERIOD} --json`);
    expect(stderr).toContain("3 repeats of an order, worth 1,100.20 RUB");
    expect(stderr).toContain("no part of CPL or ROMI: 1 visit, 2 orders and 40.00 RUB");
    expect(stderr).toMatch(
      /2 orders with no currency, taken as RUB.*1 order with no amount.*\(30%\)\. That is unusual/s,
    );
  });

  it.skipIf(!process.env.ROMI_REFERENCE_DIR).each([
    ["report-one-order-number", "4,4"],
    ["report-no-campaign", "2,2"],
  ])("gives %s its revenue", async (name, visitsAndOrders) => {
    const given = JSON.parse(readFileSync(join(process.env.ROMI_REFERENCE_DIR ?? "", "cases", `${name}.json`), "utf8"));
    const { CampaignId: id, Cost: cost, Clicks: clicks } = given.campaign;
    const { costs, visits, lines } = await withGivenRows();
    await costs([{ campaign_id: id, cost, clicks, utm_source: "yandex", utm_medium: "cpc", utm_campaign: id }]);
    await visits(given.visits.map((visit) => ({ ...visit, DirectClickOrder: visit.DirectClickOrder || null })));
    expect(await lines(DAY)).toEqual([`,${id},,RUB,10000,10,${visitsAndOrders},26000,160,,`]);
  });

  it("makes no ratio over a period with a gap, says why, and names campaigns with no visits", async () => {
    const { costs, visits, run } = await withGivenRows();
    await costs([{ cost: 122 }, { campaign_id: 9, cost: 61 }, { stats_day: SECOND, cost: 1220 }], {
      meaning: "with VAT, RUB",
    });
    await visits([bought(7, ["a"], [300]), bought(null, ["b"], [5000], ["RUB"], { TrafficSource: "organic" })]);
    const { stdout } = await run(`report ${PERIOD}`);
    expect(stdout).toMatch(/Total +1,403.00 +3 +467.67 +1 +1 +– +300.00 +– +–\n/);
    expect(stdout).toMatch(
      /Cost is with VAT. Attribution: last click\..*lacks 2026-03-03.*CPO, Ad share and ROMI can't be given/s,
    );
    expect(stdout).toContain("1 campaign with clicks and no visits: № 9.");
    const byDay = (await run(`report ${PERIOD} --by day --vat without`)).stdout;
    expect(byDay).toMatch(/2026-03-02 +150.00 .* 100.0%\n2026-03-03 +1,000.00 +1 +1,000.00( +–){6}\n/);
    expect((await run(`report ${DAY} --by channel`)).stdout).toMatch(/Search engines( +–){3} +1 +1 +– +5,000.00 +– +–/);
  });

  it("gives a client with no purchases leads and CPL, and revenue from one source only", async () => {
    const connections = [DIRECT, METRICA].map((connection) => ({ ...connection, client: "Okna" }));
    const { costs, visits, goals, configure, lines, run, warehouse } = await withGivenRows(connections);
    await costs([{ cost: 1000, clicks: 4 }]);
    const paid = { GoalsID: [1, 3, 3], GoalsPrice: [5000, 2_502_300, 2_502_300], GoalsOrder: ["", "A", "A"] };
    await visits([{ GoalsID: [1, 1, 2] }, paid, { GoalsID: [4] }, {}]);
    await goals({ 1: "Заявка, сайт", 2: "Звонок", 3: "Оплачен", 4: "Скролл" });
    const figuresWith = async (Okna) => {
      configure(connections, { clients: { OKNA: Okna } });
      return (await lines(DAY))[0]?.replace("Okna,7,,RUB,1000,4,4,", "");
    };
    expect(await figuresWith({})).toBe(",,,,");
    expect(await figuresWith({ leads: [" заявка, САЙТ", 2] })).toBe(",,,2,500");
    expect(await figuresWith({ leads: "Заявка, сайт", lead_value: "1 500,50" })).toBe(",3001,200.1,2,500");
    expect(await figuresWith({ leads: 2, lead_value: 9, revenue_goal: "Оплачен" })).toBe("1,2502.3,150.2,1,1000");

    await warehouse.query(`INSERT INTO ym_goals_${METRICA.counter_id}_2 SELECT 5, 'CRM'`);
    expect(await figuresWith({ revenue_goal: "Скролл" })).toBe("1,,,,");
    configure(connections, { clients: { Okna: { revenue_goal: "CRM" } } });
    expect((await run(`report ${DAY}`)).stdout).toMatch(/CPC +Visits\n.*No visit has ever reached "CRM"/s);

    for (const [clients, cure] of [
      [{ Okna: { leads: ["Звонк"] } }, 'Did you mean "Звонок" (2)?'],
      [{ Okna: { revenue_goal: 33 } }, 'Did you mean "Оплачен" (3)?'],
      [{ Okna: { lead_value: 5 } }, 'no "leads"'],
    ] as const) {
      configure(connections, { clients });
      expect(await run("report")).toMatchObject({ code: 2, stderr: expect.stringContaining(cure) });
    }
    configure(connections, { clients: { Okno: {} } });
    expect(await run(`report ${DAY} --client Okna`)).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/"Okno".*Did you mean "Okna"\?.*remove the entry/),
    });
  });

  it("warns of days before the first lead or order, if that came late", async () => {
    const connections = [DIRECT, METRICA].map((connection) => ({ ...connection, client: "Okna" }));
    const { costs, visits, configure, run, read } = await withGivenRows(connections, "http");
    configure(connections, { clients: { Okna: { leads: [1] } } });
    await costs([{ cost: 100 }]);
    await visits([
      { Date: "2026-02-20" },
      { Date: BEFORE },
      { GoalsID: [1] },
      bought(7, ["a"], [5], ["RUB"], { Date: SECOND }),
    ]);
    expect((await run(`report ${DAY} --compare --json`)).stderr).toMatch(
      /! "1" was first reached on 2026-03-02.* on 2026-03-01, those days lack leads.*2026-03-01 to 2026-03-02, those days lack orders/s,
    );
    await run(`report ${DAY} --lang ru --out a.html`);
    expect(read("a.html").match(/(Первая покупка совершена|впервые достигнута) [\d.]{10}/g)).toEqual([
      "Первая покупка совершена 03.03.2026",
    ]);
  });

  it("warns of gaps in tracking, for each goal and in either period", async () => {
    const connections = [DIRECT, METRICA].map((connection) => ({ ...connection, client: "Okna" }));
    const { costs, visits, goals, configure, run, read } = await withGivenRows(connections, "http");
    configure(connections, { clients: { Okna: { leads: [1, 2, 3, 4] } } });
    const days = daysOf([["2026-02-23", "2026-03-08"]]);
    await goals({ 1: "Steady", 2: "New", 3: "Stopped", 4: "Never" });
    await costs(days.map((stats_day) => ({ stats_day, cost: 100, clicks: 20 })));
    const visitsOn = (day) =>
      Array.from({ length: ["2026-02-24", "2026-02-25", "2026-02-26", "2026-03-04"].includes(day) ? 1 : 20 }, () => ({
        Date: day,
        GoalsID: [1, ...(day >= SECOND ? [2] : []), ...(day <= "2026-03-05" ? [3] : [])],
      }));
    await visits([...days.flatMap(visitsOn), bought(7, ["a"], [0], ["RUB"], { Date: days[0] }), bought(7, ["b"], [5])]);

    const { stderr } = await run("report --period last-week --compare --json");
    expect(stderr.match(/^! .*/gm)).toEqual(
      [
        'No visit has ever reached "Never".',
        '"New" was first reached on 2026-03-03. If tracking did not work on 2026-02-23 to 2026-03-02,',
        '"Stopped" was last reached on 2026-03-05. If tracking did not work on 2026-03-06 to 2026-03-08,',
        "In the previous period: 1 order with no amount",
        "In the previous period: Direct's 140 clicks have 84 credited visits (60%).",
        "Few or none of Direct's clicks have a visit on 2026-02-24 to 2026-02-26, 2026-03-04.",
      ].map((text) => expect.stringContaining(text)),
    );
    await run("report --period last-week --out a.html");
    expect(read("a.html")).toContain("may lack tracking");
  });

  it("sets the previous period beside it, and compares only what both periods measure", async () => {
    const { costs, visits, run, json, warehouse, clock } = await withGivenRows();
    const february = Array.from({ length: 28 }, (_, n) => `2026-02-${String(n + 1).padStart(2, "0")}`);
    await costs([
      ...february.map((stats_day) => ({ stats_day, cost: 10 })),
      { stats_day: BEFORE, campaign_id: 8, cost: 50 },
      { cost: 75 },
    ]);
    await visits([bought(8, ["a"], [100], ["RUB"], { Date: BEFORE }), bought(7, ["b"], [300])]);
    const rows = await json(`report ${DAY} --compare --json`);
    expect(await warehouse.query((await run(`report ${DAY} --compare --sql`)).stdout)).toEqual(rows);
    expect(rows).toMatchObject([
      { campaign_id: "7", cost: "75", romi_percent: 300, previous_cost: "0", previous_romi_percent: null },
      { campaign_id: "8", cost: "0", romi_percent: null, previous_cost: "50", previous_romi_percent: 100 },
    ]);
    expect((await run(`report ${DAY} --compare`)).stdout).toMatch(
      /Total.*\n +Previous +50.00.*\n +Change +\+50.0% .* \+200.0 pp/,
    );
    const some = (await run("report --from 2026-02-02 --to 2026-03-02 --by month --min-cost 200")).stdout;
    expect(some.match(/^(2026|Total).*?(?= {2})/gm)).toEqual(["2026-02-02 to 2026-02-28"]);
    const { stdout } = await run("report --period last-month --compare --by week");
    expect(stdout).toMatch(
      /2026-02-01 to 2026-02-28, against 2026-01-01 to 2026-01-31.*\n2026-02-01 +10.00.*2026-02-02 to 2026-02-08 +70.00/s,
    );
    expect(stdout).toMatch(/Change( +–)+\n.*previous period is not measured on 2026-01-01 to 2026-01-31/s);
    expect(chosenPeriod({ period: "Last week" }, clock.now())).toEqual(["2026-03-02", "2026-03-08"]);
    expect(chosenPeriod({ period: "03.2026" }, clock.now())).toEqual(["2026-03-01", "2026-03-09"]);
    for (const wrong of [
      "--period 2026-13",
      "--period 2026-04",
      "--period yesterday --to 2026-03-01",
      "--no-conversions",
    ]) {
      expect((await run(`report ${wrong}`)).code).toBe(2);
    }
  });

  it("lists what costs and does not convert, but not what may have converted on a day without that column", async () => {
    const { costs, lines, run } = await withGivenRows([DIRECT]);
    const rows = [
      ["wasted", 1000, null],
      ["cheap", 999.99, null],
      ["good", 5000, 2],
      ["unknown", 3000, null],
      [null, 4000, null],
    ].map(([criterion, cost, conversions]) => ({ criterion, cost, conversions }));
    await costs([...rows, { stats_day: SECOND, criterion: "unknown", cost: 1 }]);
    expect(await lines(`${PERIOD} --by keyword --no-conversions --min-cost 1000`)).toEqual([
      ",7,,wasted,RUB,1000,0,1,1000,0,",
    ]);
    const { stdout } = await run(`report ${PERIOD} --by keyword`);
    expect(stdout).toMatch(/good +№ 7 +5,000.00 +0 +1 +5,000.00 +2 +2,500.00\n\(none\).*Total +14,000.99/s);
    expect(stdout).toContain(
      `was loaded without the column conversions on ${SECOND}, so what needs that is not measured. Run "romi reload 1`,
    );
    expect(await run("report --by query")).toMatchObject({ code: 2, stderr: expect.stringContaining("extra_tables") });
  });

  it("names a campaign by its latest name, and adds the id where two share one", async () => {
    const { costs, run } = await withGivenRows([DIRECT]);
    await costs([
      { cost: 4, campaign_name: "Old" },
      { stats_day: "2026-03-05", campaign_name: "Same" },
      { campaign_id: 8, cost: 2, campaign_name: "Same" },
      { campaign_id: 9, cost: 1, campaign_name: "Own" },
    ]);
    const labels = (await run(`report ${DAY}`)).stdout.match(/^.+?(?= +\d+\.00 )/gm);
    expect(labels).toEqual(["7 Same", "8 Same", "Own", "Total"]);
  });

  it("never adds or divides unlike currencies", async () => {
    const { costs, visits, lines, run } = await withGivenRows();
    await costs([{ cost: 100 }, { campaign_id: 8, cost: 100 }]);
    await visits([bought(7, ["a", "b"], [150, 9], ["RUB", "USD"]), bought(8, ["c"], [9], ["USD"])]);
    expect(await lines(DAY)).toEqual([
      ",7,,RUB,100,1,1,1,150,50,,",
      ",7,,USD,0,0,0,1,9,,,",
      ",8,,RUB,100,1,1,0,0,,,",
      ",8,,USD,0,0,0,1,9,,,",
    ]);
    expect((await run(`report ${DAY}`)).stdout).toContain("Revenue of 18.00 USD is not in the currency of its cost");
  });

  it("takes cost in the revenue's currency where Direct has converted it, and has none with an unknown VAT", async () => {
    const { costs, visits, lines, run } = await withGivenRows();
    const row = (campaign_id, cost_converted_usd) => ({ campaign_id, cost: 900, cost_converted_usd });
    await costs([row(7, 10), row(8, 10), row(8, null)], {
      meaning: "without VAT, TRY",
      more: "cost_converted_usd Nullable(Decimal(18, 6))",
    });
    await visits([bought(7, ["a"], [25], ["USD"]), bought(8, ["b"], [25], ["USD"])]);
    expect(await lines(DAY)).toEqual([",8,,TRY,900,1,0,0,0,,,", ",8,,USD,10,1,1,1,25,,,", ",7,,USD,10,1,1,1,25,150,,"]);
    const { stdout, stderr } = await run(`report ${DAY} --vat with --format csv`);
    expect(stdout).toContain(",7,,USD,,1,1,1,25,,,");
    expect(stderr).toContain("No VAT rate is known for the account in TRY");
  });

  it("joins within a client, over its logins and counters, and takes an account that is loaded twice once", async () => {
    const client = "O'Hara";
    const { costs, visits, lines, run, warehouse } = await withGivenRows([
      { ...DIRECT, client },
      { ...METRICA, client },
      { ...DIRECT, connection_id: 3, login: "second", client: "o'hara" },
      { ...DIRECT, connection_id: 4, client },
      { ...METRICA, connection_id: 5, counter_id: 55, client },
      { ...DIRECT, connection_id: 6, login: "second" },
    ]);
    for (const table of [COSTS, "yd_second_3", "yd_velo_shop_4", "yd_second_6"])
      await costs([{ cost: 100 }], { table });
    await visits([bought(7, ["1", "2"], [300, 10], ["RUB", "RUB"])]);
    await visits([bought(7, ["1", "2"], [300, 90], ["RUB", "RUB"])], "ym_sessions_55_5");
    expect(await lines(`${DAY} --by client`)).toEqual([",RUB,100,1,,,,,,", "O'Hara,RUB,200,2,2,3,400,100,,"]);

    const { stdout, stderr } = await run(`report ${DAY} --by client --client o'hara --sql`);
    expect(await warehouse.query(stdout)).toMatchObject([{ client, cost: "200", revenue: "400", romi_percent: 100 }]);
    expect(stderr).toMatch(/Direct 4 .* is left out.*Direct 3 \(second\) is listed under another client.*2 counters/s);
  });

  it("reads tables that a person made, with floats, signed ids, NULLs and comments of their own", async () => {
    const { lines, warehouse } = await withGivenRows();
    const make = (table, columns, rows) =>
      warehouse.query(`CREATE TABLE ${table} (${columns}) ENGINE = MergeTree ORDER BY tuple()
        AS SELECT * FROM values('${columns.replace(/ COMMENT '.*?'/, "")}', ${rows})`);
    await make(
      COSTS,
      `stats_day DateTime, campaign_id String, cost Nullable(Float64) COMMENT 'Расход, руб.; with VAT, RUB',
        clicks Nullable(Int64), cost_converted_usd Decimal(18, 6)`,
      "('2026-03-02 00:00:00', '7', 900.29, 1, 10), ('2026-03-02 00:00:00', '8', 0.29, NULL, 0)",
    );
    await make(
      VISITS,
      `VisitID UInt64, Date Nullable(Date), DateTime Nullable(DateTime), DirectClickOrder Int64,
        PurchaseID Array(Nullable(String)), PurchaseRevenue Array(Nullable(Float64)), PurchaseCurrency Array(Nullable(String))`,
      "(1, '2026-03-02', NULL, 7, ['a'], [20, 5], ['USD', 'USD'])",
    );
    expect(await lines(DAY)).toEqual([",7,,USD,10,1,1,2,25,150,,", ",8,,RUB,0.29,0,0,0,0,-100,,"]);
  });

  it("shows revenue and no cost where only Metrica is loaded, and names a column that a table lacks", async () => {
    const { visits, lines, run, warehouse } = await withGivenRows([METRICA]);
    expect((await run("report")).stderr).toContain('Run "romi sync" first');
    await visits([bought(7, ["a"], [300], [""])]);
    expect(await lines(`${DAY} --by channel`)).toEqual([",yandex_direct_unmatched,RUB,,,1,1,300,,,"]);
    await warehouse.query(`ALTER TABLE ${VISITS} DROP COLUMN PurchaseRevenue`);
    expect(await lines(`${DAY} --by channel`)).toEqual([",yandex_direct_unmatched,RUB,,,1,,,,,"]);
    expect((await run(`report ${DAY}`)).stdout).toMatch(
      /was loaded without the column PurchaseRevenue on 2026-03-02.*romi reload 2/,
    );
  });
});
