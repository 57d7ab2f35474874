import { describe, expect, it } from "vitest";
import { DAY, HOUR } from "#shared/days/clock";
import { json } from "#simulator/http";
import { DOWN, day, days, ORDERS, POLLS, pages, shop, tableOf } from "./shop.ts";

const SERP = "serp_queries";
const WINDOW = days(-4, -2);
const NO_WAIT = { max_wait_minutes: 0 };
const exporting = (settings = {}, config = {}) => shop([SERP], { exportRows: 3, ...settings }, config);

describe("ordering exports", () => {
  it("spreads a backlog over days, and a later file keeps the other pages of its day", async () => {
    const site = await exporting({ importantPages: pages(40), exportRows: 1 }, { start_date: day(-5) });
    expect(await site.sync()).toContain("60 page-days");
    await site.sync();
    expect(site.yandex.unitsUsed()).toEqual({ free: 100, paid: 0 });
    site.nextDay();
    await site.sync();
    await site.expectDays(SERP, days(-5, -1));
    expect(site.mostPayments()).toBe(1);
  });

  it.each(["both", "paid-only"])(
    "spends a paid plan only when told, after the free units: %s",
    async (limitsListed) => {
      const plan = { paidUnitsPerMonth: 1000, paidOrders: "paid-only", limitsListed };
      const site = await exporting({ ...plan, importantPages: pages(60), exportRows: 1 }, { start_date: day(-6) });
      await site.sync();
      await site.sync();
      expect(site.yandex.unitsUsed()).toEqual({ free: 100, paid: 0 });
      site.nextDay();
      await site.sync({ use_paid_quota: true });
      expect(site.yandex.unitsUsed()).toEqual({ free: 200, paid: 160 });
      await site.expectDays(SERP, days(-6, -1));
    },
  );

  it("pays only for what is new when pages come, go and return", async () => {
    const site = await exporting();
    for (const importantPages of [["/a", "/b"], [], ["/b", "/c"], ["/a", "/b", "/c"]]) {
      site.yandex.settings.importantPages = importantPages;
      await site.sync();
      site.nextDay();
    }
    await site.expectDays(SERP, days(-4, 1));
    expect(site.mostPayments()).toBe(1);
  });

  it("orders a reload's days once more, over several days and around a gap, and then ends it", async () => {
    const site = await exporting({ exportGaps: [day(-3)] });
    await site.sync();
    for (const date of WINDOW) site.yandex.revise(date);
    site.yandex.settings.freeUnitsPerDay = 5;
    for (let n = 0; n < 3; n++) {
      site.nextDay();
      await site.sync({ reload: { from: day(-5), to: day(-2) } });
    }
    await site.expectDays(SERP, days(-5, 1));
    expect(site.mostPayments()).toBe(2);
    expect(site.state.get(tableOf(SERP)).reload).toBeUndefined();
  });

  it("refills a dropped table, and fills only missing pages after the state is lost", async () => {
    const site = await exporting();
    await site.sync();
    await site.warehouse.query(`DROP TABLE ${tableOf(SERP)}`);
    await site.sync();
    await site.sync();
    await site.expectDays(SERP, WINDOW);

    site.state.clear();
    site.nextDay(5);
    site.yandex.settings.importantPages.push("/new");
    await site.sync({ start_date: day(-4) });
    await site.expectDays(SERP, days(-4, 3));
  });

  it("brings back the days that were missed around a loss of the state, and pays for no day twice", async () => {
    const site = await exporting();
    await site.sync();

    site.state.clear();
    site.nextDay(9);
    await site.sync();
    await site.sync();

    await site.expectDays(SERP, days(-4, 7));
    expect(site.mostPayments()).toBe(1);
  });

  it("does not take an export from before a reload for that reload", async () => {
    const site = await exporting();
    await site.sync({ max_wait_minutes: 0 });
    site.clock.advance(HOUR);
    site.yandex.revise(day(-3));

    await site.sync({ reload: { from: day(-3), to: day(-3) } });

    await site.expectDays(SERP, WINDOW);
    expect(
      site.yandex
        .payments()
        .filter(({ times }) => times > 1)
        .map((paid) => paid.day),
    ).toEqual([day(-3), day(-3)]);
  });

  it("repeats an unanswered order only when it was not charged", async () => {
    const site = await exporting();
    site.api.faults.push({ match: ORDERS, reply: { status: 504 } }, { match: ORDERS, drop: true, applied: true });
    expect((await site.run({}, { jobId: "1" })).errors).toEqual([expect.stringContaining("may have charged")]);
    await site.run({}, { jobId: "1" });
    expect([site.calls(ORDERS), site.mostPayments()]).toEqual([2, 1]);
    await site.sync({}, { jobId: "2" });
    await site.expectDays(SERP, WINDOW);
  });

  it("goes on without the days and pages that Yandex refuses, and stops well at a spent quota", async () => {
    const site = await exporting({ importantPages: ["/", "/bad", "/каталог"], rawPaths: "refused" });
    site.api.faults.push(
      { match: ORDERS, reply: json(403, { code: "LIMITS_EXCEEDED" }) },
      { match: ORDERS, reply: json(400, { code: "SOME_DATES_ARE_UNAVAILABLE", unavailable_dates: [day(-3)] }) },
      { match: ({ body }) => body.includes("/bad"), ...DOWN, reply: json(400, { code: "URLS_ARE_CORRUPTED" }) },
    );
    expect(await site.sync()).toContain("quota is spent");
    expect(await site.sync()).toContain("refuses to export /bad");
    const expected = [day(-4), day(-2)].flatMap((date) => site.yandex.truth.serpQueries(date, ["/", "/каталог"]));
    await site.expectRows(SERP, expected);
  });
});

describe("collecting exports", () => {
  it("has each task's id in the state before the next call", async () => {
    const site = await exporting({ importantPages: pages(100), exportRows: 1 });
    const { messages } = await site.run(NO_WAIT);
    const saved = messages.flatMap(
      ({ state }) => state?.stream.stream_state.memo?.tasks.map(({ id }) => id).join() ?? [],
    );
    const [first, second] = site.yandex.tasks().map(({ id }) => id);
    expect([...new Set(saved)]).toEqual([first, `${first},${second}`]);
  });

  it.each([/important-urls/, /serp\/dates/, /pro\/limits/, "no pages"])("goes on despite %s", async (obstacle) => {
    const site = await exporting({ exportDelay: 25 * HOUR });
    await site.sync(NO_WAIT);
    site.nextDay();
    if (obstacle === "no pages") site.yandex.settings.importantPages = [];
    else site.api.faults.push({ match: obstacle, ...DOWN });
    expect((await site.run()).ok).toBe(obstacle === "no pages");
    site.yandex.settings.importantPages = ["/", "/sale"];
    await site.expectDays(SERP, WINDOW);
  });

  it("polls until the deadline in few calls, through a passing fault", async () => {
    const site = await exporting({ exportDelay: 4 * HOUR });
    site.api.faults.push({ match: POLLS, ...DOWN, times: 7 });
    const start = site.clock.now();
    await site.sync();
    expect(site.clock.now() - start).toBe(3 * HOUR);
    expect(site.calls(POLLS)).toBeLessThan(45);
    await site.sync();
    await site.expectDays(SERP, WINDOW);
    expect(site.mostPayments()).toBe(1);
  });

  it.each([
    ["failed", { taskFails: ({ index }) => index === 0 }],
    ["has a dead link", { deadLinkStatus: 403 }],
    ["is forgotten", { tasksKeptFor: DAY, unknownTask: "empty-404" }],
    ["never ends", { exportDelay: ({ index }) => (index === 0 ? 99 * DAY : HOUR) }],
  ])("orders a task again that %s", async (_, settings) => {
    const site = await exporting(settings);
    await site.sync(NO_WAIT);
    site.nextDay(4);
    expect(await site.sync()).toContain("has to be ordered again");
    await site.expectDays(SERP, days(-4, 2));
  });

  it("takes a failure whose code is a number for a failure", async () => {
    const site = await exporting();
    site.api.faults.push({ match: POLLS, reply: json(200, { download_status: "FAILED", error_code: 13 }) });
    expect(await site.sync()).toContain("Yandex failed to make it (13");
    await site.expectDays(SERP, WINDOW);
  });

  it("pays at most twice in a run for tasks that always fail", async () => {
    const site = await exporting({ taskFails: true });
    expect((await site.run()).errors).toEqual([expect.stringContaining("lost twice")]);
    expect(site.mostPayments()).toBe(2);
  });

  it("publishes nothing of a cut download, and fetches it again for free", async () => {
    const site = await exporting({ exportRows: 500 });
    site.storage.faults.push({ match: /./, times: 5, cut: { afterBytes: 9000, how: "end" } });
    const outcome = await site.run();
    expect(outcome.errors).toEqual([expect.stringContaining("cut or damaged")]);
    expect(JSON.stringify(outcome.messages)).not.toContain("get-webmaster-download");
    expect(await site.rows(SERP)).toEqual([]);
    site.storage.faults.push({ match: /./, cut: { afterBytes: 9000, how: "stall" } });
    await site.sync({}, { silenceMs: 1500 });
    await site.expectDays(SERP, WINDOW);
    expect(site.mostPayments()).toBe(1);
  });

  it("stores the sound days of a bad file, and does not keep paying for the bad one", async () => {
    const corruptLine = (line) => (line.startsWith(`"${day(-3)}"`) ? line.replace('"/sale"', '"/stray"') : line);
    const site = await exporting({ corruptLine });
    expect((await site.run()).errors).toEqual([expect.stringMatching(/page that was not ordered: \/stray/)]);
    let outcome;
    for (let n = 0; n < 6; n++) {
      site.nextDay();
      outcome = await site.run();
    }
    expect([outcome.ok, site.mostPayments()]).toEqual([true, 2]);
    expect(outcome.logs.join()).toContain(`exports of ${day(-3)} could not be read`);
    await site.expectDays(SERP, [day(-4), ...days(-2, 4)]);

    site.yandex.settings.corruptLine = undefined;
    site.nextDay(5);
    await site.sync();
    await site.expectDays(SERP, days(-4, 9));
  });

  it.each([
    { filePaths: "encoded", bom: true, crlf: true, emptyFile: "header" },
    { filePaths: "decoded", lineBreaksInQueries: true, emptyFields: true, emptyFile: "no-bytes" },
  ])("reads files of the form %j, and settles an empty one", async (form) => {
    const importantPages = ["/каталог", "/%D1%8F?a=b%20c", "/it's`$1"];
    const site = await exporting({ ...form, importantPages, exportRows: (_, date) => (date < day(-1) ? 40 : 0) });
    await site.sync();
    site.nextDay();
    await site.sync();
    await site.sync();
    site.yandex.settings.filePaths = "as-ordered";
    await site.expectDays(SERP, WINDOW);
    expect([site.calls(ORDERS), site.mostPayments()]).toEqual([2, 1]);
  });
});
