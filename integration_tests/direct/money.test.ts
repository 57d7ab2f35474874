import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { shop, TABLE, WEEK } from "./setting.ts";

const KEYS = { openexchangerates_app_id: "simulated-oxr-app-id", oanda_api_key: "simulated-oanda-key" };

/** Checks each row of a currency's column against the provider's own arithmetic. */
async function expectConverted({ warehouse, rates }, provider, currency, where = "1") {
  const rows = await warehouse.query(
    `SELECT stats_day day, toInt64(cost * 1000000) amount, toInt64(cost_converted_${currency.toLowerCase()} * 1000000) converted
     FROM ${TABLE} WHERE cost > 0 AND ${where}`,
  );
  expect(rows.length).toBeGreaterThan(10);
  expect(rows.map((row) => row.converted)).toEqual(
    rows.map(({ day, amount }) => String(rates.convert(provider, BigInt(amount), "RUB", currency, day))),
  );
}

describe("VAT", () => {
  const days = ["2025-12-31", "2026-01-01"];
  const newYear = { at: "2026-01-02T02:00:00Z" };

  it.each([
    [{ mode: "add" }, [120n, 122n]],
    [{ mode: "add", rate: "10%" }, [110n, 110n]],
  ])("is added as %j says, on each side of a change in the law", async (vat, percents) => {
    const { sync, stored, direct, warehouse } = await shop(newYear);
    await sync({ vat, start_date: days[0], fields: ["AdId", "CriterionId", "AvgCpc"] });
    expect((await stored()).map(({ cost }) => BigInt(cost))).toEqual(
      days.map((day, n) => (direct.totals(SHOP.login, day).cost * percents[n]) / 100n),
    );
    expect(await warehouse.query(`SELECT countIf(avg_cpc * clicks != cost) n FROM ${TABLE}`)).toEqual([{ n: "0" }]);
  });

  it("is taken out of a report that was ordered with it", async () => {
    const { sync, stored, direct } = await shop(newYear);
    await sync({ vat: { mode: "subtract" }, start_date: days[0] });
    expect(direct.reports.map(({ params }) => params.IncludeVAT)).toEqual(["YES", "YES"]);
    // Yandex rounds each of the 40 rows to a kopeck.
    const gaps = (await stored()).map(({ day, cost }) =>
      Math.abs(Number(BigInt(cost) - direct.totals(SHOP.login, day).cost)),
    );
    expect(gaps.map((gap) => gap < 40 * 5000)).toEqual([true, true]);
  });

  const labels = async (warehouse) =>
    (
      await warehouse.query(
        `SELECT comment FROM system.columns WHERE database = currentDatabase() AND name IN ('cost', 'profit') ORDER BY name`,
      )
    ).map(({ comment }) => comment);

  it.each([
    [{ mode: "subtract", rate: 0 }, "RUB", 1.22, ["with VAT, RUB", "with VAT"]],
    [{ mode: "subtract", rate: 20 }, "RUB", 1.22 / 1.2, ["VAT subtracted at a fixed rate, RUB", "with VAT"]],
    [{ mode: "subtract", rate: 22 }, "RUB", 1, ["without VAT, RUB", "with VAT"]],
    [{ mode: "add", rate: 0 }, "RUB", 1, ["without VAT, RUB", "without VAT"]],
    [{ mode: "subtract" }, "KZT", 1, ["without VAT, KZT", "without VAT"]],
  ])(
    "of %j in %s gets a true label, also in a table that the first release labelled",
    async (vat, currency, ratio, right) => {
      const { sync, stored, truth, direct, warehouse } = await shop();
      direct.client().currency = currency;
      const settings = { vat, fields: ["AdId", "CriterionId", "Profit"], start_date: WEEK[6] };
      await sync(settings);
      expect(await labels(warehouse)).toEqual(right);
      expect((await stored())[0].cost / truth([WEEK[6]])[0].cost).toBeCloseTo(ratio, 4);
      const [cost, profit] = vat.mode === "add" ? ["with", "without"] : ["without", "with"];
      await warehouse.query(
        `ALTER TABLE ${TABLE} COMMENT COLUMN cost '${cost} VAT, ${currency}', COMMENT COLUMN profit '${profit} VAT'`,
      );
      await warehouse.query("ALTER TABLE _romi_loads UPDATE mode = '' WHERE 1 SETTINGS mutations_sync = 1");
      expect((await sync(settings)).errors).toEqual([]);
      expect(await labels(warehouse)).toEqual(right);
    },
  );

  it("keeps the label of a fixed rate while the rows of that rate stay, and takes no rows with VAT beside them", async () => {
    const { sync, warehouse } = await shop();
    await sync({ vat: { mode: "subtract" } });
    expect((await sync({ vat: { mode: "subtract", rate: 0 } })).errors.join()).toContain('give "with VAT, RUB"');
    for (const rate of [20, 22]) expect((await sync({ vat: { mode: "subtract", rate } })).errors).toEqual([]);
    expect(await labels(warehouse)).toEqual(["VAT subtracted at a fixed rate, RUB"]);
  });

  it("needs a rate where no legal one is known", async () => {
    const { sync, direct } = await shop();
    direct.client().currency = "EUR";
    expect((await sync({ vat: { mode: "add" } })).errors).toEqual([expect.stringMatching(/EUR.*vat\.rate/)]);
  });
});

describe("exchange rates", () => {
  it("come from the Bank of Russia with no key, once for each day over many runs, in a state that stays small", async () => {
    const setting = await shop();
    const { sync, rates, clock, state } = setting;
    for (let run = 0; run < 3; run++) {
      await sync({ convert_to: ["USD", "KZT", "RUB"], vat: { mode: "add" } });
      clock.advance(DAY);
    }
    await expectConverted(setting, "cbr", "USD");
    await expectConverted(setting, "cbr", "KZT");
    await expectConverted(setting, "cbr", "RUB");
    expect(rates.requests).toEqual({ openexchangerates: 0, oanda: 0, cbr: 9 });
    expect(Object.keys(state.get(TABLE).memo.rates)).toHaveLength(6);
  });

  it("are not asked for the account's own currency or for a day without rows", async () => {
    const { sync, rates } = await shop({ rowsPerDay: (day) => (day === WEEK[3] ? 4 : 0) });
    await sync({ convert_to: ["RUB"] });
    expect(rates.requests.cbr).toBe(0);
    await sync({ convert_to: ["RUB", "EUR"] });
    expect(rates.requests.cbr).toBe(1);
  });

  it("are shared by the connections of a process", async () => {
    const { sync, rates } = await shop();
    const sharedValues = new Map();
    await sync({ convert_to: ["USD"] }, { sharedValues });
    await sync({ convert_to: ["EUR"], connection_id: 2 }, { sharedValues });
    expect(rates.requests.cbr).toBe(7);
  });

  it("fall back currency by currency, with one line in the log for each step", async () => {
    const setting = await shop();
    setting.rates.settings.missing = { openexchangerates: ["EUR", "KZT"], oanda: ["KZT"] };
    const { logs } = await setting.sync({
      convert_to: ["USD", "EUR", "KZT"],
      rates: { ...setting.config.rates, ...KEYS },
    });
    await expectConverted(setting, "openexchangerates", "USD");
    await expectConverted(setting, "oanda", "EUR");
    await expectConverted(setting, "cbr", "KZT");
    expect(logs.filter((line) => line.includes("instead"))).toEqual([
      expect.stringContaining("Asking OANDA"),
      expect.stringContaining("Asking the Bank of Russia"),
    ]);
  });

  it("stop asking a provider that refuses its key or is down, and show no key", async () => {
    const setting = await shop();
    setting.rates.settings.down = ["oanda"];
    const rates = { ...setting.config.rates, ...KEYS, openexchangerates_app_id: "a-dead-app-id" };
    const { ok, messages } = await setting.sync({ convert_to: ["USD"], rates, start_date: "2026-03-01" });
    expect([ok, setting.rates.requests]).toEqual([true, { openexchangerates: 1, oanda: 10, cbr: 57 }]);
    await expectConverted(setting, "cbr", "USD");
    expect(JSON.stringify(messages)).not.toMatch(/a-dead-app-id|simulated-oanda-key|simulated-token/);
  });

  it.each(["error", "empty", "html"])("fail the days when the last provider gives %s", async (trouble) => {
    const { sync, rates, stored } = await shop();
    rates.settings.cbrTrouble = trouble;
    expect((await sync({ convert_to: ["USD"] })).errors.join()).toContain("can't be converted to USD");
    expect(await stored()).toEqual([]);
  });

  it("fail only the day that has none", async () => {
    const { sync, server, stored, truth } = await shop();
    server.faults.push({ match: /date_req=22\/04/, times: 99, reply: { status: 500 } });
    expect((await sync({ convert_to: ["USD"] })).ok).toBe(false);
    expect(await stored()).toEqual(truth(WEEK.toSpliced(2, 1)));
  });

  it("do not settle a day on the rate of an unfinished UTC day", async () => {
    const setting = await shop({ at: "2026-04-26T22:00:00Z" });
    const settings = { convert_to: ["USD"], lookback_days: 1, rates: { ...setting.config.rates, ...KEYS } };
    const sharedValues = new Map();
    await setting.sync(settings, { sharedValues });
    expect(setting.state.get(TABLE).settled).toEqual([[WEEK[0], WEEK[5]]]);
    setting.clock.advance(DAY);
    await setting.sync(settings, { sharedValues });
    await expectConverted(setting, "openexchangerates", "USD", `stats_day = '${WEEK[6]}'`);
  });
});
