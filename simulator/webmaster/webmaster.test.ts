import { gunzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { DAY, HOUR, MINUTE } from "#shared/days/clock";
import { simulatedClock } from "../clock.ts";
import { serve } from "../http.ts";
import { SHOP } from "../shop.ts";
import { simulateWebmaster } from "./index.ts";

const DOWNLOAD = "/pro/serp/queries/download/";
const READY = "2026-09-08";
const FIGURES = "query_indicator=TOTAL_SHOWS&query_indicator=TOTAL_CLICKS";

async function start(settings = {}) {
  const clock = simulatedClock("2026-09-10T23:00:00+03:00");
  const webmaster = simulateWebmaster({ now: clock.now, ...settings });
  const server = await serve([webmaster.api]);
  onTestFinished(() => server.close());
  const hosts = `${server.url}/v4/user/${webmaster.settings.userId}/hosts`;

  async function send(url, body?, authorization = `OAuth ${SHOP.token}`) {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(url, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    const text = await response.text();
    const json = text ? JSON.parse(text) : {};
    return { text, json, error: `${response.status} ${json.error_code ?? json.code ?? ""}`.trim() };
  }
  const ask = (path, body?) => send(`${hosts}/https:velo-shop.example:443${path}`, body);
  const order = (body = {}) => ask(DOWNLOAD, { dates: [READY], paths: ["/"], use_pro_tariff: "false", ...body });
  const status = async (ordered) => (await ask(DOWNLOAD + ordered.json.task_id)).json;
  const file = async (ordered) => Buffer.from(await (await fetch((await status(ordered)).url)).arrayBuffer());
  return { clock, webmaster, hosts, send, ask, order, status, file };
}

const pages = (count) => Array.from({ length: count }, (_, index) => `/page/${index}`);

describe("access to the simulated Webmaster", () => {
  it("tells a dead token, a missing scope and a lost site apart", async () => {
    const { webmaster, hosts, send, ask } = await start();
    expect((await send(hosts, undefined, `Bearer ${SHOP.token}`)).error).toBe("401");
    expect((await send(hosts, undefined, "OAuth y0_another")).error).toBe("403 INVALID_OAUTH_TOKEN");
    expect((await send(hosts.replace(/\d+\/hosts/, "1/hosts"))).error).toBe("403 INVALID_USER_ID");
    expect((await send(`${hosts}/https%3Avelo-prokat.example%3A443/summary/`)).error).toBe("404 HOST_NOT_VERIFIED");
    webmaster.settings.siteState = "removed";
    expect((await ask("/summary")).error).toBe("404 HOST_NOT_FOUND");
    webmaster.settings.scopes = ["hostinfo"];
    expect((await ask("/summary")).error).toBe("403 ACCESS_FORBIDDEN");
    expect((await send(hosts)).json.hosts).toContainEqual(
      expect.objectContaining({
        host_id: expect.stringMatching(/^https:xn--.*:443$/),
        unicode_host_url: "https://веломагазин.испытание/",
      }),
    );
  });

  it("takes export orders for a site whose statistics are not loaded", async () => {
    const { ask, order } = await start({ siteState: "not-loaded" });
    expect((await ask("/summary")).error).toBe("404 HOST_NOT_LOADED");
    expect((await order()).error).toBe("200");
  });

  it("refuses calls past the rate limit until time passes", async () => {
    const { clock, ask } = await start({ rateLimit: { calls: 1, perMs: MINUTE } });
    await ask("/summary");
    expect((await ask("/summary")).error).toBe("429 TOO_MANY_REQUESTS_ERROR");
    clock.advance(MINUTE);
    expect((await ask("/summary")).error).toBe("200");
  });
});

describe("simulated Webmaster statistics", () => {
  it("shows unpublished days as zeros, and takes no day back when the lag grows", async () => {
    const { clock, webmaster, ask } = await start({ lag: (today) => (today <= "2026-09-11" ? 2 : 9) });
    const history = () => ask(`/search-queries/all/history?${FIGURES}&date_from=${READY}&date_to=2026-09-10`);
    expect((await history()).text).toContain('{"date":"2026-09-09T00:00:00.000+03:00","value":0.0}');
    clock.advance(3 * DAY);
    const shows = [READY, "2026-09-09"].map((day) => webmaster.truth.totalHistory(day)[0].total_shows);
    expect((await history()).json.indicators.TOTAL_SHOWS.map(({ value }) => value)).toEqual([...shows, 0]);
    expect(webmaster.truth.totalHistory("2026-09-10")).toEqual([]);
  });

  it("drops the connection on a history of over a year", async () => {
    const { ask } = await start();
    await expect(ask(`/search-queries/all/history?${FIGURES}&date_from=2024-01-01`)).rejects.toThrow();
  });

  it("sums popular queries over a range that it shrinks silently", async () => {
    const { webmaster, ask } = await start();
    const popular = (rest) => ask(`/search-queries/popular?order_by=TOTAL_SHOWS&${rest}`);
    const { json } = await popular(`${FIGURES}&date_from=2026-09-07&date_to=2026-09-10`);
    const rows = ["2026-09-07", READY].flatMap((day) => webmaster.truth.popularQueries(day));
    const [first, second] = rows.filter((row) => row.query_id === json.queries[0].query_id);
    expect(json.queries[0].indicators.TOTAL_SHOWS).toBe(first.total_shows + second.total_shows);
    expect(json.date_to).toBe(READY);
    expect((await popular("")).json.queries[0].indicators).toEqual({});
    expect((await popular("date_from=2026-06-01&date_to=2026-06-15")).json.queries).toEqual([]);
    expect((await popular("query_indicator=TOTAL_SHOWS,TOTAL_CLICKS")).error).toBe("400 FIELD_VALIDATION_ERROR");
    expect((await popular("limit=501")).error).toBe("400 FIELD_VALIDATION_ERROR");
  });

  it("serves another top of 3000 for each ordering", async () => {
    const { webmaster, ask } = await start({ queriesPerDay: 3500 });
    const { json } = await ask(`/search-queries/popular?order_by=TOTAL_CLICKS&date_from=${READY}&offset=2600`);
    expect([json.count, json.queries.length]).toEqual([3000, 400]);
    const rows = webmaster.truth.popularQueries(READY);
    expect(rows.length).toBeGreaterThan(3000);
    expect(new Set(rows.map((row) => row.query_text)).size).toBe(rows.length);
  });

  it("gives link points sparse, unordered and stamped with a comma", async () => {
    const { webmaster, ask } = await start({ firstDay: "2026-06-01" });
    const points = (await ask("/links/external/history?indicator=LINKS_TOTAL_COUNT")).json.indicators.LINKS_TOTAL_COUNT;
    const sorted = points.toSorted((one, other) => one.date.localeCompare(other.date));
    expect(points).not.toEqual(sorted);
    expect(points.length).toBeLessThan(50);
    expect(points[0].date).toMatch(/T00:00:00,000\+0300$/);
    expect(webmaster.truth.totalHistory(READY)[0].external_links_count).toBe(sorted.at(-1).value);
  });

  it("lists important pages with parts missing", async () => {
    const { ask } = await start({ missingValues: "absent" });
    expect((await ask("/important-urls")).json.urls).toContainEqual({ url: `${SHOP.site}/delivery` });
  });
});

describe("simulated Webmaster exports", () => {
  it("refuses a bad order and charges nothing for it", async () => {
    const { webmaster, ask, order } = await start();
    const good = { dates: [READY], paths: ["/"], use_pro_tariff: "false" };
    expect((await ask(DOWNLOAD.slice(0, -1), good)).error).toBe("404 RESOURCE_NOT_FOUND");
    expect((await order({ use_pro_tariff: false })).error).toBe("400 FIELD_VALIDATION_ERROR");
    expect((await order({ paths: [SHOP.site] })).error).toBe("400 URLS_ARE_CORRUPTED");
    expect((await order({ paths: pages(100) })).error).toBe("413 PAYLOAD_TOO_LARGE");
    expect((await order({ dates: [READY, "2026-09-09"] })).json.unavailable_dates).toEqual(["2026-09-09"]);
    expect(webmaster.unitsUsed()).toEqual({ free: 0, paid: 0 });
  });

  it("renews the free quota at Moscow midnight and spends the paid one only when asked", async () => {
    const { clock, webmaster, order } = await start({ paidUnitsPerMonth: 1000 });
    await order({ paths: pages(99) });
    expect((await order({ paths: pages(3) })).error).toBe("403 LIMITS_EXCEEDED");
    await order({ paths: pages(3), use_pro_tariff: "true" });
    expect(webmaster.unitsUsed()).toEqual({ free: 100, paid: 2 });
    clock.advance(HOUR);
    expect((await order()).json.free_quota_remaining).toBe(99);
  });

  it("counts a repeated order as waste unless the task failed or its link died unfetched", async () => {
    const { clock, webmaster, order, status, file } = await start({ taskFails: ({ index }) => index === 0 });
    const failing = await order();
    expect((await status(failing)).download_status).toBe("IN_PROGRESS");
    clock.advance(20 * MINUTE);
    expect((await status(failing)).download_status).toBe("FAILED");
    const missed = await order();
    clock.advance(DAY + 20 * MINUTE);
    expect((await fetch((await status(missed)).url)).status).toBe(410);
    const fetched = await order();
    clock.advance(HOUR);
    await file(fetched);
    await order();
    expect(webmaster.payments()).toMatchObject([
      { path: "/", day: READY, times: 4, wasted: 1, outcomes: ["failed", "link-died", "fetched", "in-progress"] },
    ]);
  });

  it("writes gzip with Yandex's own quoting, and an empty export in 22 bytes", async () => {
    const { webmaster, order, file } = await start({ exportDelay: 0, exportRows: 80, filePaths: "encoded" });
    const text = gunzipSync(await file(await order({ paths: ["/я?a=1"] }))).toString();
    expect(text).toContain('"https://velo-shop.example","/%D1%8F?a=1","велосипед купить\\","');
    expect(text).toContain('"велосипеды \\"форвард\\",\\"стелс\\""');
    expect(text.trimEnd().split("\n")).toHaveLength(1 + webmaster.truth.serpQueries(READY, ["/я?a=1"]).length);
    webmaster.settings.exportRows = 0;
    expect(await file(await order())).toHaveLength(22);
  });

  it("keeps an ordered file as it was when its day is revised", async () => {
    const { webmaster, order, file } = await start({ exportDelay: 0 });
    const ordered = await order();
    const before = await file(ordered);
    webmaster.revise(READY);
    expect(await file(ordered)).toEqual(before);
    expect(await file(await order())).not.toEqual(before);
  });

  it("notices a token sent to the download host", async () => {
    const { webmaster, order, status, file } = await start({ exportDelay: 0 });
    const storage = await serve([webmaster.storage]);
    onTestFinished(() => storage.close());
    webmaster.settings.storageUrl = storage.url;
    const ordered = await order();
    await file(ordered);
    expect([storage.calls.length, webmaster.tokenReachedStorage()]).toEqual([1, false]);
    await (await fetch((await status(ordered)).url, { headers: { authorization: "OAuth x" } })).arrayBuffer();
    expect(webmaster.tokenReachedStorage()).toBe(true);
  });
});
