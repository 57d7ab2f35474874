import { readFileSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { simulatedClock } from "../clock.ts";
import { serve } from "../http.ts";
import { SHOP } from "../shop.ts";
import { knownField } from "./field-names.ts";
import { CURRENT_FIELDS, simulateMetrica } from "./index.ts";

const DAY = "2026-01-10";

async function start(settings = {}) {
  const clock = simulatedClock("2026-01-15T09:00:00Z");
  const metrica = simulateMetrica({ now: clock.now, visitsPerDay: 60, prepareMs: 0, rateLimits: false, ...settings });
  const server = await serve([metrica.api]);
  onTestFinished(() => Promise.all([server.close(), metrica.close()]));
  const send = (path, method = "GET", token = SHOP.token) =>
    fetch(`${server.url}/management/v1/counter/${SHOP.counterId}${path}`, {
      method,
      headers: { authorization: `OAuth ${token}` },
    });
  const call = async (...request) => (await send(...request)).json();
  const query = (changes) =>
    new URLSearchParams({ date1: DAY, date2: DAY, source: "visits", fields: "ym:s:visitID", ...changes });
  const create = (changes) => call(`/logrequests?${query(changes)}`, "POST");
  const order = async (changes) => (await create(changes)).log_request.request_id;
  const get = async (id) => (await call(`/logrequest/${id}`)).log_request;
  const part = async (id, number) => (await send(`/logrequest/${id}/part/${number}/download`)).text();
  const lines = async (id) => (await part(id, 0)).split("\n").slice(1, -1);
  return { clock, metrica, send, call, query, create, order, get, part, lines };
}

describe("the simulated Logs API", () => {
  it("refuses a bad token, today, an unknown field, a Pro field and too many fields", async () => {
    const { call, create } = await start();
    expect((await call("", "GET", "dead")).errors[0].error_type).toBe("invalid_token");
    expect((await create({ date2: "2026-01-15" })).message).toMatch(/before today/);
    expect((await create({ date1: "2026-02-30" })).message).toMatch(/date1/);
    expect((await create({ fields: "ym:s:params" })).message).toMatch(/Unknown field/);
    expect((await create({ fields: "ym:s:isRobotPro" })).code).toBe(400);
    const fields = Array(100).fill("ym:s:<attribution>UTMTerm").join();
    expect((await create({ fields, attribution: "LAST" })).log_request.status).toBe("created");
    expect((await create({ fields, attribution: "CROSS_DEVICE_LAST_SIGNIFICANT" })).message).toMatch(/3000/);
  });

  it("takes a log through a retry to its expiry, and fixes its content when it is prepared", async () => {
    const { clock, metrica, call, order, get, lines } = await start({ prepareMs: 1000, outcome: "awaiting_retry" });
    const id = await order();
    expect((await call(`/logrequest/${id}/clean`, "POST")).code).toBe(400);
    clock.advance(1000);
    expect((await get(id)).status).toBe("awaiting_retry");
    clock.advance(1000);
    metrica.revise(DAY);
    expect(await lines(id)).toHaveLength(60);
    expect([...metrica.visits(DAY)]).toHaveLength(61);
    clock.advance(metrica.settings.lifetimeMs);
    expect((await get(id)).status).toBe("cleaned_automatically_as_too_old");
  });

  it("makes a second log of a repeated order, with the same 64-bit ids in another order", async () => {
    const { metrica, order, lines } = await start();
    const [first, second] = [await lines(await order()), await lines(await order())];
    expect(first).not.toEqual(second);
    expect(new Set(first)).toEqual(new Set(Array.from(metrica.visits(DAY), (visit) => visit["ym:s:visitID"])));
    expect(second.toSorted()).toEqual(first.toSorted());
    expect(first.every((id) => BigInt(id) > 2n ** 63n)).toBe(true);
    expect(metrica.leftBehind()).toHaveLength(2);
  });

  it.each([
    ["in memory", 60, 20_000],
    ["on disk", 5000, 2_000_000],
  ])("gives each part of a log %s a header and an exact size", async (_, visitsPerDay, partBytes) => {
    const { order, get, part } = await start({ visitsPerDay, partBytes });
    const fields = ["ym:s:startURL", ...Array(120).fill("ym:s:regionCityID"), "ym:s:referer"];
    const id = await order({ fields: fields.join() });
    const { parts } = await get(id);
    expect(parts.length).toBeGreaterThan(1);
    const header = `${fields.join("\t")}\n`;
    for (const { part_number, size } of parts) {
      const text = await part(id, part_number);
      expect([text.startsWith(header), Buffer.byteLength(text)]).toEqual([true, header.length + size]);
    }
  });

  it("counts other services' logs against the quota until they are cleaned", async () => {
    const { metrica, call, query, create } = await start();
    const foreign = metrica.addForeignLog({ bytes: metrica.settings.quotaBytes });
    expect((await call(`/logrequests/evaluate?${query()}`)).log_request_evaluation.possible).toBe(false);
    expect((await create()).message).not.toBe((await create()).message);
    metrica.endLog(foreign);
    expect((await create()).log_request.status).toBe("created");
  });

  it("throttles the eleventh call of a second, and a spent day until midnight GMT", async () => {
    const { clock, metrica, call } = await start({ rateLimits: true, callsPerDay: 11, throttleStatus: 420 });
    for (let made = 0; made < 10; made++) await call("/logrequests");
    expect(await call("/logrequests")).toMatchObject({ code: 420, errors: [{ error_type: "quota_requests_by_ip" }] });
    clock.advance(1000);
    await call("");
    expect((await call("")).errors[0].error_type).toBe("quota_requests_by_uid");
    clock.advance(15 * 3_600_000);
    expect((await call("")).counter.time_zone_offset).toBe(180);
    expect(metrica.stats().throttled).toEqual({ perSecond: 1, parallel: 0, perDay: 1 });
  });

  it("shows an empty day in three forms", async () => {
    const { order, get } = await start({ visitsPerDay: 0 });
    const forms = [];
    for (let made = 0; made < 3; made++) forms.push((await get(await order())).parts);
    expect(new Set(forms)).toEqual(new Set([undefined, [], [{ part_number: 0, size: 0 }]]));
  });

  it("spells arrays in three ways, with CSV quotes on top and times without seconds", async () => {
    const { order, part } = await start();
    const fields = "ym:s:impressionsProductName,ym:s:impressionsDateTime,ym:s:parsedParamsKey1,ym:s:eventsProductType";
    const text = await part(await order({ fields }), 0);
    expect(text).toContain(String.raw`"[\'Велосипед ""Тайга"" 27,5""\',\'Беговел Kid\\\'s Way\']"`);
    expect(text).toMatch(/\\'2026-01-10T\d\d:\d\d\\'/);
    expect(text).toContain("\t['account','test']\t");
    expect(text).toContain("\t[add,detail]\n");
  });

  it("serves given cells under any name of their field, and fills in the rest", async () => {
    const { metrica, order, lines } = await start();
    metrica.serveRows("visits", DAY, [{ "ym:s:eventsProductType": "[x]", "ym:s:lastUTMTerm": "a\\tb" }, "broken"]);
    const fields = "ym:s:date,ym:s:productEventType,ym:s:<attribution>UTMTerm";
    expect(await lines(await order({ fields }))).toEqual([`${DAY}\t[x]\ta\\tb`, "broken"]);
  });

  it("puts a visit's pages after midnight into the next day's hits", async () => {
    const { metrica, order, lines } = await start();
    const fields = "ym:pv:visitID,ym:pv:isPageView";
    const sameDay = await lines(await order({ source: "hits", fields }));
    const nextDay = await lines(await order({ source: "hits", fields, date1: "2026-01-11", date2: "2026-01-11" }));
    const visits = [...metrica.visits(DAY)];
    const views = (hits) => visits.map((visit) => hits.filter((hit) => hit === `${visit["ym:s:visitID"]}\t1`).length);
    expect(views([...sameDay, ...nextDay])).toEqual(visits.map((visit) => visit.pageUrls.length));
    expect(views(sameDay)).not.toEqual(visits.map((visit) => visit.pageUrls.length));
  });
});

describe("the simulated Reporting API", () => {
  const METRICS = "visits sumGoalReachesAny ecommercePurchases ecommerceRUBConvertedRevenue goal20004revenue";
  async function reporting(settings) {
    const started = await start(settings);
    const usual = { ids: SHOP.counterId, date1: DAY, date2: DAY, dimensions: "ym:s:date", accuracy: "full" };
    const metrics = METRICS.split(" ").map((name) => `ym:s:${name}`);
    const ask = (changes) =>
      started.call(`/../../../../stat/v1/data?${new URLSearchParams({ ...usual, metrics, ...changes })}`);
    return { ...started, ask };
  }

  it("adds up what the log holds, with late conversions and a gap in visits", async () => {
    const { clock, metrica, ask } = await reporting({ visitsPerDay: 1000 });
    metrica.addConversion(DAY, { kind: "crm", visit: 3, price: 100 });
    metrica.addConversion(DAY, { kind: "crm", visit: 3, price: 70 });
    const visits = [...metrica.visits(DAY, { fields: ["ym:s:goalsID", "ym:s:purchaseRevenue"] })];
    const [goals, revenues] = ["goalsID", "purchaseRevenue"].map((name) => visits.flatMap((v) => v[`ym:s:${name}`]));
    expect(goals.filter((id) => id === 20004)).toHaveLength(1);
    const revenue = expect.closeTo(revenues.reduce((sum, each) => sum + each));
    expect((await ask()).data[0].metrics).toEqual([1010, goals.length, revenues.length, revenue, 70]);

    clock.advance(20 * 24 * 3600_000);
    expect(["offline", "crm"].map((kind) => metrica.addConversion(DAY, { kind }))).toEqual([false, true]);
  });

  it("cuts, samples, lags and refuses as Yandex does", async () => {
    const { metrica, ask } = await reporting({ visitsPerDay: 5, rateLimits: true, reportsPerFiveMinutes: 5 });
    const { data, total_rows } = await ask({ date1: "2025-09-01" });
    expect([data.length, total_rows]).toEqual([100, 132]);
    expect((await ask({ accuracy: "medium" })).sampled).toBe(true);
    expect((await ask({ metrics: "ym:s:goal5reaches" })).message).toMatch("ym:s:goal5reaches");
    Object.assign(metrica.settings, { reportLagSeconds: 6 * 24 * 3600, reportMaxDays: 1 });
    expect((await ask()).data).toEqual([]);
    expect((await ask({ date1: "2026-01-09" })).errors[0].error_type).toBe("too_much_rows");
    expect((await ask()).code).toBe(429);
  });
});

const reference = process.env.ROMI_REFERENCE_DIR;

describe.skipIf(!reference)("the simulator's fields", () => {
  it.each([
    ["visits", "visit"],
    ["hits", "hit"],
  ])("of %s are the documented ones, with their types and old names", (source, file) => {
    const table = readFileSync(`${reference}/data/metrica-${file}-fields.tsv`, "utf8").trimEnd().split("\n").slice(1);
    const rows = table.map((line) => line.split("\t"));
    const current = rows.filter((row) => row[3] === "current");
    expect(CURRENT_FIELDS[source].toSorted()).toEqual(current.map(([name]) => name).toSorted());
    for (const [name, , documented] of current) {
      const { type, isArray } = knownField(source, name);
      expect([name, isArray ? `Array(${type})` : type].join().replace("UInt64", "Int64")).toBe(
        [name, documented].join().replace("UInt64", "Int64"),
      );
    }
    for (const [name, , , , , successor] of rows.filter((row) => row[5] && row[0] !== "ym:s:params")) {
      expect(knownField(source, name)).toBe(knownField(source, successor));
    }
  });
});
