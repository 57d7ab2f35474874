import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { HOUR, SECOND } from "#shared/days/clock";
import { simulatedClock } from "../clock.ts";
import { serve } from "../http.ts";
import { CAMPAIGNS, campaignClicks, SHOP } from "../shop.ts";
import { simulateDirect } from "./index.ts";

const DAY = "2026-05-01";
const LINE = ["Date", "CampaignId", "AdId", "CriterionId"];

async function start(options = {}) {
  const clock = simulatedClock("2026-05-20T09:00:00Z");
  const direct = simulateDirect({ now: clock.now, buildMs: 0, ...options });
  const server = await serve([direct.api]);
  onTestFinished(() => server.close());
  let names = 0;

  const post = (path, body, headers = { "Client-Login": SHOP.login }) =>
    fetch(`${server.url}/json/${path}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${SHOP.token}`, ...headers },
      body: JSON.stringify(body),
    });
  const order = (FieldNames, more = {}) =>
    post("v501/reports", {
      params: {
        SelectionCriteria: { DateFrom: DAY, DateTo: DAY },
        FieldNames,
        ReportName: `report-${names++}`,
        ReportType: "CUSTOM_REPORT",
        DateRangeType: "CUSTOM_DATE",
        Format: "TSV",
        IncludeVAT: "NO",
        ...more,
      },
    });
  const rows = async (fields, more) => {
    const response = await order(fields, more);
    expect(response.status).toBe(200);
    const [, header, ...lines] = (await response.text()).trimEnd().split("\n");
    expect(lines.pop()).toBe(`Total rows: ${lines.length}`);
    const columns = header.split("\t");
    return lines.map((line) => Object.fromEntries(line.split("\t").map((cell, index) => [columns[index], cell])));
  };
  const get = (path, params, headers) => post(path, { method: "get", params }, headers);
  return { clock, direct, order, rows, get };
}

const code = async (response) => (await (await response).json()).error?.error_code;
const sum = (rows, column) => rows.reduce((total, row) => total + Number(row[column]), 0);

describe("reports", () => {
  it.each([
    [[], 1],
    [["CampaignName"], 4],
    [LINE, 40],
    [[...LINE, "Device", "Placement"], 80],
    [["Month", "Gender"], 3],
  ])("add up to the account's totals when split by %j", async (fields, count) => {
    const { direct, rows } = await start();
    const report = await rows([...fields, "Cost", "Clicks", "Impressions"]);
    expect(report).toHaveLength(count);
    const { cost, ...counts } = direct.totals(SHOP.login, DAY);
    expect(counts).toEqual({ clicks: sum(report, "Clicks"), impressions: sum(report, "Impressions") });
    // Each row is rounded on its own, so only rows by ad and criterion give the very same cost.
    const gap = Math.abs(sum(report, "Cost") - Number(cost));
    expect([gap > 0, gap < 40 * 5000]).toEqual([count < 40, true]);
    expect(sum(report, "Clicks")).toBe(CAMPAIGNS.reduce((total, each) => total + campaignClicks(1, each, DAY), 0));
  });

  it("are queued, and keep their name and old figures for five hours", async () => {
    const { clock, direct, order, rows } = await start({ buildMs: 5 * SECOND });
    const named = { ReportName: "daily" };
    const { clicks } = direct.totals(SHOP.login, DAY);
    expect((await order(["Clicks"], named)).status).toBe(201);
    expect((await order(["Clicks"], named)).headers.get("retryIn")).toBe("10");
    expect(await code(order(["Cost"], named))).toBe("4000");
    direct.revise(SHOP.login, DAY);
    clock.advance(5 * SECOND);
    expect(await rows(["Clicks"], named)).toEqual([{ Clicks: String(clicks) }]);
    expect(direct.totals(SHOP.login, DAY).clicks).not.toBe(clicks);
    expect(direct.reports).toHaveLength(1);
    clock.advance(5 * HOUR);
    expect((await order(["Cost"], named)).status).toBe(201);
  });

  it("show each late change in just the totals that it moves", async () => {
    const { direct, rows } = await start();
    const fields = ["Clicks", "Cost", "Conversions"];
    const totals = async () => (await rows(fields, { ReportType: "ACCOUNT_PERFORMANCE_REPORT" }))[0];
    const moves = async (change) => {
      const before = await totals();
      change();
      const after = await totals();
      return fields.map((field) => Math.sign(after[field] - before[field]));
    };
    expect(await moves(() => direct.revise(SHOP.login, DAY, "charge"))).toEqual([0, 1, 0]);
    expect(await moves(() => direct.revise(SHOP.login, DAY, "conversion"))).toEqual([0, 0, 1]);
    expect((await moves(() => direct.revise(SHOP.login, DAY, "refund"))).slice(0, 2)).toEqual([-1, -1]);
    expect(await moves(() => direct.restate(SHOP.login))).toEqual([0, 1, 0]);
    expect(await moves(() => direct.changeLink(SHOP.login, "new"))).toEqual([0, 0, 0]);
    expect(await moves(() => direct.narrowRights(SHOP.login, 1))).toEqual([-1, -1, -1]);
    expect((await totals()).Conversions).toBe(String(direct.conversions(SHOP.login, DAY)));
  });

  it("come empty or short when told to, while the totals stay whole", async () => {
    const { direct, rows } = await start();
    direct.shortAnswers.push({ keep: "nothing" }, { keep: "one campaign", day: DAY });
    const lengths = [];
    for (const fields of [["Date"], ["CampaignId"], ["CampaignId"], ["CampaignId"]])
      lengths.push((await rows(fields)).length);
    expect(lengths).toEqual([1, 0, 1, 4]);
  });

  it("of search queries hold the search's clicks, for 179 days and with no device", async () => {
    const { order, rows } = await start();
    const ReportType = "SEARCH_QUERY_PERFORMANCE_REPORT";
    const search = (await rows(["AdNetworkType", "Clicks"])).filter((row) => row.AdNetworkType === "SEARCH");
    expect(sum(await rows(["Date", "CampaignId", "Query", "Clicks"], { ReportType }), "Clicks")).toBe(
      sum(search, "Clicks"),
    );
    const SelectionCriteria = { DateFrom: "2025-11-21", DateTo: DAY };
    const refused = [
      order(["Query"]),
      order(["Device"], { ReportType }),
      order(["Query"], { ReportType, SelectionCriteria }),
    ];
    expect(await Promise.all(refused.map(code))).toEqual(["4000", "4000", "4001"]);
  });

  it("refuse a sixth place in the queue and a 21st call in ten seconds", async () => {
    const { direct, order } = await start({ buildMs: HOUR });
    for (let call = 0; call < 21; call++) await (await order(["Cost"])).text();
    expect(direct.refusals).toEqual({ queue: 15, rate: 1, simultaneous: 0, points: 0 });
  });

  it("repeat and lose rows between pages unless OrderBy fixes the order", async () => {
    const { rows } = await start();
    const distinct = async (OrderBy) => {
      const page = (Offset) => rows(["AdId", "Device"], { Page: { Limit: 20, Offset }, OrderBy });
      return new Set([...(await page(0)), ...(await page(20))].map((row) => JSON.stringify(row))).size;
    };
    const whole = (await rows(["AdId", "Device"])).length;
    expect(await distinct(undefined)).toBeLessThan(whole);
    expect(await distinct([{ Field: "AdId" }, { Field: "Device" }])).toBe(whole);
  });

  it.each([
    [["ClickType", "Impressions"], {}, "4000"],
    [["Date", "Week"], {}, "4000"],
    [["Criterion", "CriteriaId"], {}, "4000"],
    [["CriterionId"], { OrderBy: [{ Field: "CriterionId" }] }, "4000"],
    [["Costs"], {}, "8000"],
    [["Cost"], { Page: { Limit: 1_000_001 } }, "4002"],
    [["Cost"], { SelectionCriteria: { DateFrom: "2023-04-30", DateTo: DAY } }, "4001"],
  ])("refuse %j with %j", async (fields, more, expected) => {
    const { order } = await start();
    expect(await code(order(fields, more))).toBe(expected);
  });

  it("filter rows, dash a Wizard campaign's ids and replace goal columns", async () => {
    const { rows } = await start();
    const Filter = [{ Field: "CampaignId", Operator: "IN", Values: ["700010004"] }];
    const more = {
      SelectionCriteria: { DateFrom: DAY, DateTo: DAY, Filter },
      Goals: ["7"],
      AttributionModels: ["LYDC"],
    };
    expect(await rows(["AdId", "Conversions"], more)).toEqual([{ AdId: "--", Conversions_7_AUTO: expect.any(String) }]);
  });

  it("add the VAT of each row's day", async () => {
    const { direct, rows } = await start();
    const SelectionCriteria = { DateFrom: "2025-12-31", DateTo: "2026-01-01" };
    const report = await rows(["Date", "Cost"], { SelectionCriteria, IncludeVAT: "YES", OrderBy: [{ Field: "Date" }] });
    const ratios = report.map((row) => (row.Cost / Number(direct.totals(SHOP.login, row.Date).cost)).toFixed(4));
    expect(ratios).toEqual(["1.2000", "1.2200"]);
  });

  it("come from the cache under any name until the day is revised", async () => {
    const { direct, rows } = await start({ cacheReports: true });
    const first = await rows([...LINE, "Cost"]);
    expect(await rows([...LINE, "Cost"])).toEqual(first);
    direct.revise(SHOP.login, DAY);
    expect(BigInt(sum(await rows([...LINE, "Cost"]), "Cost"))).toBe(direct.totals(SHOP.login, DAY).cost);
  });
});

describe("object services", () => {
  it("send ad ids as bare numbers, and find nothing by one that passed through a float", async () => {
    const { direct, get } = await start();
    const { id } = direct.client().campaigns[0].groups[0].ads[0];
    const ask = (Ids) => get("v501/ads", { SelectionCriteria: { Ids }, FieldNames: ["Id"] });
    const response = await ask([id]);
    expect(await response.text()).toBe(`{"result":{"Ads":[{"Id":${id}}]}}`);
    expect(response.headers.get("Units")).toBe("16/159984/160000");
    expect(await (await ask([Number(id)])).json()).toEqual({ result: {} });
    expect(await code(ask([]))).toBe(4001);
  });

  it("hide Wizard campaigns, and show a unified campaign as a text one only on v5", async () => {
    const { get } = await start();
    const params = { FieldNames: ["Id"], TextCampaignFieldNames: ["TrackingParams"] };
    const asText = async (path) =>
      (await (await get(path, params)).json()).result.Campaigns.map((campaign) => "TextCampaign" in campaign);
    expect(await asText("v501/campaigns")).toEqual([false, false, true]);
    expect(await asText("v5/campaigns")).toEqual([true, true, true]);
  });

  it("page an agency's active clients, and refuse blocked, foreign and unknown logins", async () => {
    const clients = [
      { login: "old", archived: true },
      { login: "barred", blocked: true },
      { login: "solo", token: "own" },
    ];
    const { get } = await start({ clients, maxObjects: 1 });
    const list = async (Offset) => {
      const params = { SelectionCriteria: { Archived: "NO" }, FieldNames: ["Login"], Page: { Offset } };
      return (await (await get("v501/agencyclients", params, {})).json()).result;
    };
    expect(await list(0)).toEqual({ Clients: [{ Login: SHOP.login }], LimitedBy: 1 });
    expect(await list(1)).toEqual({ Clients: [{ Login: "barred" }] });
    const about = (headers) => get("v501/clients", { FieldNames: ["Type", "Currency"] }, headers);
    const record = async (headers) => (await (await about(headers)).json()).result.Clients;
    expect(await record({})).toEqual([{ Type: "AGENCY" }]);
    expect(await record({ Authorization: "Bearer own" })).toEqual([{ Type: "CLIENT", Currency: "RUB" }]);
    expect(await code(about({ "Client-Login": "barred" }))).toBe(54);
    expect(await code(about({ "Client-Login": "solo" }))).toBe(54);
    expect(await code(about({ "Client-Login": "nobody" }))).toBe(8800);
    expect(await code(about({ Authorization: "Bearer dead" }))).toBe(53);
  });

  it("run out of points until the next hour, unless the agency pays", async () => {
    const { clock, direct, get } = await start();
    const ask = (more) => code(get("v501/campaigns", { FieldNames: ["Id"] }, { "Client-Login": SHOP.login, ...more }));
    direct.points(SHOP.login).left = 0;
    expect(await ask()).toBe(152);
    expect(await ask({ "Use-Operator-Units": "true" })).toBeUndefined();
    clock.advance(HOUR);
    expect(await ask()).toBeUndefined();
  });
});

describe.skipIf(!process.env.ROMI_REFERENCE_DIR)("against Yandex's field list", () => {
  it("takes each field as a column, a filter and a sort key just where a custom report does", async () => {
    const { order } = await start({ limits: false, gzip: false, rowsPerDay: 4 });
    const table = readFileSync(`${process.env.ROMI_REFERENCE_DIR}/data/direct-fields.tsv`, "utf8");
    for (const line of table.trim().split("\n").slice(1)) {
      const [Field, , column, filter, sort, , , , , , custom] = line.split("\t");
      const takes = async (fields, more) => /Total rows/.test(await (await order(fields, more)).text());
      const Filter = [{ Field, Operator: "NOT_EQUALS", Values: ["1"] }];
      const taken = await Promise.all([
        takes([Field]),
        takes(["Cost"], { SelectionCriteria: { DateFrom: DAY, DateTo: DAY, Filter } }),
        takes([Field], { OrderBy: [{ Field }] }),
      ]);
      expect(taken, Field).toEqual([column, filter, sort].map((flag) => flag === "yes" && custom !== "-"));
    }
  }, 30_000);
});
