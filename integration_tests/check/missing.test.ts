import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { SHOP } from "#simulator/shop";
import { COSTS, METRICA, testProject, WEBMASTER } from "../cli/project.ts";
import { synced } from "./agency.ts";

const REPORTS = /^POST .*\/reports/;

describe("what status calls missing", () => {
  it("has the days that spent points keep out, though each run ends well", async () => {
    const { nextSync, status, yandex } = await synced({ max_wait_minutes: 0 }, ({ direct }) => {
      direct.settings.buildMs = 0;
    });
    Object.assign(yandex.direct.points(SHOP.login), { left: 0, dailyLimit: 0 });
    expect([(await nextSync()).code, (await nextSync(19)).code]).toEqual([0, 0]);
    expect(await status()).toMatchObject({ code: 1, missing: [["2026-03-10", "2026-03-28"]] });
  });

  it("fails every sync in which a day fails, and forgets the error once one ends well", async () => {
    const { nextSync, run, yandex } = await synced({ lookback_days: 1 });
    yandex.direct.settings.corrupt = (cells, { day }) => (day === "2026-03-10" ? [...cells, "stray"] : cells);
    const codes = [(await nextSync()).code];
    for (let again = 0; again < 4; again++) codes.push((await nextSync(0)).code);
    expect([codes, (await run("status")).stdout]).toEqual([[1, 1, 1, 1, 1], expect.stringContaining("Last error")]);
    yandex.direct.settings.corrupt = undefined;
    await nextSync();
    expect(await run("status")).toMatchObject({ code: 0, stdout: expect.not.stringContaining("Last error") });
  });

  it("says that a start_date is in the future", async () => {
    const { first, run } = await synced({ start_date: "2027-02-20" });
    expect([first.stderr, (await run("status")).stdout]).toEqual(
      Array(2).fill(expect.stringContaining('"start_date" is 2027-02-20')),
    );
  });

  it("keeps the days of an emptied table due through another reload, and asks before it cancels any", async () => {
    const { nextSync, run, yandex, status, stored, truth } = await synced({ start_date: undefined });
    const failOld = () =>
      yandex.faults.push({
        match: ({ method, url, body }) =>
          REPORTS.test(`${method} ${url.pathname}`) && body.includes('"DateTo":"2026-0' + "1"),
        reply: { status: 400, body: "" },
        times: Infinity,
      });
    failOld();
    expect((await run("reload 1 --from 2026-01-20 --to 2026-03-09 --delete table --yes")).code).toBe(1);
    const { missing } = await status();
    expect(missing[0][0]).toBe("2026-01-20");
    await run("reload 1 --from 2026-03-05 --to 2026-03-05");
    expect((await status()).missing).toEqual(missing);

    await run("reload 1 --from 2026-01-05 --to 2026-01-06");
    const refused = await run("reload 1 --from 2026-03-05 --to 2026-03-05");
    expect([refused.code, refused.stdout]).toEqual([
      2,
      expect.stringContaining("cancels what is left of the last reload: 2026-01-05 to 2026-01-06"),
    ]);
    yandex.faults.length = 0;
    expect((await run("reload 1 --from 2026-03-05 --to 2026-03-05 --yes")).stderr).toContain(
      "2026-01-05 to 2026-01-06",
    );
    await nextSync();
    expect([(await status()).code, await stored("2026-01-20"), (await stored("2026-01-05")).clicks]).toEqual([
      0,
      truth("2026-01-20"),
      0,
    ]);
  });

  it("does not let a run whose clock was a month ahead settle the future", async () => {
    const { nextSync, run, clock, status, stored, truth, yandex } = await synced({ check_days: 0 });
    yandex.direct.settings.rowsPerDay = (day) => (day < "2026-03-10" ? 8 : 0);
    await nextSync(30);
    clock.advance(-27 * DAY);
    yandex.direct.settings.rowsPerDay = 8;
    Object.assign(yandex.direct.settings, { limits: false });
    expect(await status()).toMatchObject({ code: 1, missing: [["2026-03-10", "2026-03-11"]] });
    await run("sync");
    await nextSync(10);
    for (const day of ["2026-03-10", "2026-03-15", "2026-03-22"]) expect(await stored(day)).toEqual(truth(day));
    expect((await status()).code).toBe(0);
  });

  it("reads as many days again as a raised look-back names", async () => {
    const { nextSync, settle, yandex, stored, truth } = await synced({ check_days: 0 });
    for (const day of ["2026-02-23", "2026-02-24"]) yandex.direct.revise(SHOP.login, day);
    settle({ lookback_days: 14 });
    await nextSync(0);
    expect(await stored("2026-02-24")).toEqual(truth("2026-02-24"));
    expect(await stored("2026-02-23")).not.toEqual(truth("2026-02-23"));
  });

  it("does not count a table whose connection has left romi.yaml", async () => {
    const { configure, run, clock } = await synced();
    configure([METRICA]);
    clock.advance(3 * DAY);
    await run("sync");
    expect(await run("status")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(new RegExp(`${COSTS} .*not in romi.yaml`)),
    });
  });

  it("needs every page of a day, and lets a backlog wait only while it shrinks", async () => {
    const { run, json, configure, clock, yandex, warehouse } = await testProject();
    const serp = async () =>
      (await json("status --json")).connections[0].tables.find(({ name }) => name.endsWith("serp_queries"));
    yandex.webmaster.settings.importantPages = Array.from({ length: 40 }, (_, n) => `/page-${n}`);
    configure([{ ...WEBMASTER, start_date: "2026-02-28" }]);
    await run("sync");
    const first = await serp();
    const partial = await warehouse.query(`SELECT date FROM ${first.name} GROUP BY date HAVING uniqExact(path) <= 20`);
    expect(partial).toHaveLength(1);
    expect([first.days.waiting[0], first.missing_days]).toEqual([["2026-02-28", partial[0].date], 0]);
    expect(first.waiting_for.backlog[0][0]).toBe("2026-02-28");
    clock.advance(2 * DAY);
    expect((await serp()).days.missing[0]).toEqual(["2026-02-28", partial[0].date]);
  });
});
