import { describe, expect, it } from "vitest";
import { DAY, MINUTE } from "#shared/days/clock";
import { countDays } from "#shared/days/ranges";
import { SHOP } from "#simulator/shop";
import { COSTS, METRICA, testProject, VISITS } from "../cli/project.ts";
import { only, synced } from "./agency.ts";

const OLD = "2026-02-22";

describe("the check against Direct", () => {
  it("does not blame Yandex for a day that was stored without totals", async () => {
    const { yandex, run } = await synced({ check_days: 0 });
    yandex.direct.revise(SHOP.login, OLD, "charge");
    expect(await run("verify")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/2026-02-22 .*≠ stored without totals/),
    });
  });

  it("costs one report on a quiet day and one more order for a changed day, which verify shows and the sync mends", async () => {
    const { nextSync, yandex, run, json, stored, truth, warehouse, status } = await synced({ vat: { mode: "none" } });
    const quiet = await nextSync();
    expect([quiet.reports.map(({ kind }) => kind === "totals"), quiet.again]).toEqual([[true, false], []]);
    expect(await run("verify")).toMatchObject({ code: 0, stdout: expect.stringContaining("None differs") });

    const before = await stored(OLD);
    yandex.direct.revise(SHOP.login, OLD, "charge");
    const entries = () =>
      warehouse.query("SELECT (SELECT count() FROM _romi_loads), (SELECT count() FROM _romi_checks)");
    const journal = await entries();
    const verified = await json("verify --json --period 2026-02");
    expect(verified.differing_days).toBe(1);
    const line = verified.connections[0].tables[0].days.find(({ day }) => day === OLD);
    expect([line.result, line.ours.cost]).toEqual(["differs", Number(before.cost) / 1e6]);
    expect(line.yandex.cost).toBeCloseTo(Number(truth(OLD).cost) / 1e6, 0);
    expect(await run("verify")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/2026-02-22 .*changed at Yandex[\s\S]*VAT/),
    });
    expect(await entries()).toEqual(journal);

    const mending = await nextSync();
    expect([mending.reports.length, mending.again]).toEqual([3, only(OLD)]);
    expect(await stored(OLD)).toEqual(truth(OLD));
    const growth = Number(truth(OLD).cost - before.cost) / 1e6;
    expect(mending.stdout).toContain(`Corrected in ${COSTS}, ${OLD}: cost +${growth}.`);
    const [noted] = await warehouse.query(
      "SELECT sums_read['cost'] - sums_before['cost'] AS by FROM _romi_loads WHERE mode = 'mend' AND settled",
    );
    expect(noted.by).toBeCloseTo(growth, 2);
    expect(await status()).toMatchObject({
      code: 0,
      differing_days: 0,
      last_check: expect.stringContaining("2026-03-12"),
    });
  });

  it("mends a restated history 31 days a run, and then rests", async () => {
    const { nextSync, yandex, status, stored, truth } = await synced({ start_date: "2026-01-20" });
    yandex.direct.restate(SHOP.login);
    const counts = [];
    for (let run = 0; run < 3; run++)
      counts.push([countDays((await nextSync()).again), (await status()).differing_days]);
    expect(counts).toEqual([
      [31, 12],
      [12, 0],
      [0, 0],
    ]);
    expect(await stored("2026-01-20")).toEqual(truth("2026-01-20"));
  });

  it("calls lost and doubled rows missing and brings them back with their first tags, unless the check is off", async () => {
    const { nextSync, yandex, status, stored, truth, warehouse, settle } = await synced();
    const tags = () =>
      warehouse.query(
        `SELECT DISTINCT stats_day, utm_campaign FROM ${COSTS} WHERE stats_day <= '2026-03-09' ORDER BY ALL`,
      );
    const first = await tags();
    await warehouse.query(`INSERT INTO ${COSTS} SELECT * FROM ${COSTS} WHERE stats_day = '${OLD}'`);
    await warehouse.query(`INSERT INTO ${COSTS} SELECT * FROM ${COSTS} WHERE stats_day = '2026-02-23' LIMIT 1`);
    yandex.direct.changeLink(SHOP.login, "renamed");
    expect(await status()).toMatchObject({ code: 1, missing: [[OLD, "2026-02-23"]] });
    settle({ check_days: 0 });
    expect([(await nextSync()).again, (await status()).code]).toEqual([[], 0]);
    settle();
    expect([(await nextSync()).again, (await status()).code]).toEqual([[[OLD, "2026-02-23"]], 0]);
    expect([await stored(OLD), await tags()]).toEqual([truth(OLD), first]);
    const renamed = async () =>
      (await warehouse.query(`SELECT min(stats_day) AS day FROM ${COSTS} WHERE utm_campaign = 'renamed'`))[0].day;
    expect(await renamed()).toBe("2026-03-10");
  });

  it("does not wait max_wait_minutes a second time in order to mend", async () => {
    const { nextSync, yandex, warehouse, clock } = await synced({ max_wait_minutes: 30 });
    await warehouse.query(`INSERT INTO ${COSTS} SELECT * FROM ${COSTS} WHERE stats_day = '${OLD}'`);
    yandex.direct.settings.foreignReports = 5;
    const start = clock.now();
    await nextSync(0);
    expect((clock.now() - start) / MINUTE).toBeLessThan(40);
  });

  it("takes today's tags in a reload", async () => {
    const { yandex, run, warehouse } = await synced();
    yandex.direct.changeLink(SHOP.login, "renamed");
    await run(`reload 1 --from ${OLD} --to ${OLD}`);
    expect(await warehouse.query(`SELECT DISTINCT stats_day FROM ${COSTS} WHERE utm_campaign = 'renamed'`)).toEqual([
      { stats_day: OLD },
    ]);
  });

  it("asks again after 1, 2 and 4 days for a day that came back empty, also one older than check_days", async () => {
    const { nextSync, status, first, stored, truth } = await synced({ check_days: 10 }, ({ direct }) =>
      direct.shortAnswers.push({ keep: "nothing", day: OLD, times: 3 }),
    );
    expect(first.stderr).toContain(`Yandex has totals but gave no rows for ${OLD}`);
    const asked = [];
    for (let day = 1; day <= 7; day++) {
      expect(await status()).toMatchObject({ code: 1, missing: only(OLD) });
      if ((await nextSync()).again.length > 0) asked.push(day);
    }
    expect([asked, (await status()).code, await stored(OLD)]).toEqual([[1, 3, 7], 0, truth(OLD)]);
  });

  it("takes a gap that two dates repeat for Yandex's own, until the totals move", async () => {
    const { nextSync, status, yandex, run, stored, truth } = await synced({}, ({ direct }) =>
      direct.shortAnswers.push({ keep: "one campaign", day: OLD, times: 2 }),
    );
    expect(await status()).toMatchObject({ code: 0, differing: only(OLD) });
    expect([(await nextSync()).again, (await nextSync()).again]).toEqual([only(OLD), []]);
    expect(await status()).toMatchObject({ differing_days: 0, own_gaps: only(OLD) });
    expect(await run("verify")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/2026-02-22 .*Yandex's own gap/),
    });
    yandex.direct.revise(SHOP.login, OLD);
    await nextSync();
    expect(await stored(OLD)).toEqual(truth(OLD));
  });

  it("only shows imports, fallen totals and days of other settings, which a reload replaces", async () => {
    const { nextSync, status, yandex, run, stored, warehouse, settle } = await synced({
      extra_fields: ["Device"],
      vat: { mode: "add", rate: 20 },
    });
    const before = await stored(OLD);
    const held = async (more: object) => {
      settle(more);
      expect((await nextSync(0)).again).toEqual([]);
      expect(await stored(OLD)).toEqual(before);
      return (await status()).only_by_reload;
    };
    yandex.direct.narrowRights(SHOP.login, 0);
    expect((await held({})).fallen).toEqual([["2026-02-20", "2026-03-03"]]);
    yandex.direct.narrowRights(SHOP.login, Infinity);
    expect((await held({ vat: { mode: "add", rate: 22 } })).other_settings).toEqual([]);
    yandex.direct.revise(SHOP.login, OLD);
    expect((await held({ vat: { mode: "add", rate: 22 } })).other_settings).toEqual(only(OLD));
    expect((await held({ extra_fields: [] })).other_settings).toEqual(only(OLD));
    await warehouse.query(`DELETE FROM _romi_loads WHERE day = '${OLD}'`);
    expect((await held({})).imported).toEqual(only(OLD));
    expect((await run("status")).stdout).toContain(`We did not load them, so only "romi reload" replaces: ${OLD}`);
    await run(`reload 1 --from ${OLD} --to ${OLD}`);
    expect((await status()).differing_days).toBe(0);
  });
});

describe("the check of search queries", () => {
  const QUERIES = `${COSTS}_search_queries`;
  const settings = { extra_tables: ["search_queries"] };
  const statusOf = async (json) => {
    const all = await json("status --json");
    return { ...all.connections[0].tables[1].days, missing_days: all.missing_days };
  };

  it("mends days that came empty or short, and keeps a whole day against a short read", async () => {
    const { nextSync, json, yandex, warehouse, run } = await synced(settings, ({ direct }) =>
      direct.shortAnswers.push(
        { kind: "search_queries", keep: "nothing", day: OLD },
        { kind: "search_queries", keep: "one campaign", day: "2026-03-03" },
      ),
    );
    expect((await statusOf(json)).differing).toEqual([...only(OLD), ...only("2026-03-03")]);
    await nextSync();
    expect(await statusOf(json)).toMatchObject({ differing: [], empty: [], missing_days: 0 });
    const rows = () => warehouse.query(`SELECT count() FROM ${QUERIES}`);
    const whole = await rows();
    yandex.direct.shortAnswers.push({ kind: "search_queries", keep: "one campaign" });
    await nextSync(0);
    expect([await rows(), (await run("verify")).code]).toEqual([whole, 0]);
  });

  it("calls no day missing on an account that has search clicks and no queries, and soon asks no more", async () => {
    const { nextSync, json, run } = await synced(settings, ({ direct }) =>
      direct.shortAnswers.push({ kind: "search_queries", keep: "nothing", times: 999 }),
    );
    expect((await statusOf(json)).missing_days).toBe(0);
    await nextSync();
    expect((await nextSync()).again).toEqual([]);
    expect(await statusOf(json)).toMatchObject({ differing: [], missing_days: 0 });
    expect((await run("verify --period yesterday")).code).toBe(0);
  });
});

describe("the check against Metrica", () => {
  it.each([
    ["subtract", "KZT", "without", 1],
    ["subtract", "RUB", "without", 1],
    ["add", "RUB", "with", 1.22],
  ])(
    "shows in verify the cost that the table holds, and names its VAT (%s, %s)",
    async (mode, currency, basis, factor) => {
      const { run, json, truth } = await synced({ start_date: "2026-03-09", vat: { mode } }, ({ direct }) => {
        direct.client().currency = currency;
      });
      const cost = expect.closeTo((factor * Number(truth("2026-03-09").cost)) / 1e6, 0);
      expect((await json("verify --json")).connections[0].tables[0].days).toMatchObject([
        { ours: { cost }, yandex: { cost } },
      ]);
      const { stdout } = await run("verify");
      expect(stdout).toMatch(new RegExp(`cost +Yandex[^–]*Cost is ${basis} VAT`));
    },
  );

  it("is the same in verify as in a sync, however short the period", async () => {
    const { run, json, configure, yandex } = await testProject();
    Object.assign(yandex.metrica.settings, { visitsPerDay: 300, reportGap: 0.12 });
    configure([{ ...METRICA, start_date: "2026-03-06" }]);
    await run("sync");
    expect((await json("status --json")).differing_days).toBe(0);
    const { differing_days, connections } = await json("verify --json --period yesterday");
    expect([differing_days, connections[0].tables[0].days.length]).toEqual([0, 1]);
  });

  it("calls a day of hits missing for as long as it comes empty though it has visits", async () => {
    const { run, json, configure, yandex, clock } = await testProject();
    yandex.metrica.settings.rowLimit = (day, source) => (day === "2026-03-08" && source === "hits" ? 0 : undefined);
    configure([{ ...METRICA, start_date: "2026-03-08", include_hits: true }]);
    for (let runs = 0; runs < 2; runs++, clock.advance(DAY)) {
      await run("sync");
      expect((await json("status --json")).missing_days).toBe(1);
    }
  });

  it("keeps 200 visits against a short last read, and reads a day for late orders once a week", async () => {
    const { run, json, configure, yandex, clock, warehouse } = await testProject();
    const { metrica } = yandex;
    const day = "2026-03-08";
    const sums = async () =>
      (
        await warehouse.query(
          `SELECT toUInt32(count()) AS visits, toUInt32(sum(length(GoalsID))) AS goals FROM ${VISITS} WHERE Date = '${day}'`,
        )
      )[0];
    const next = async (days = 1) => {
      clock.advance(days * DAY);
      return run("sync");
    };
    metrica.settings.visitsPerDay = 200;
    configure([{ ...METRICA, start_date: "2026-03-07" }]);
    await run("sync");
    const first = await sums();
    metrica.settings.rowLimit = (asked) => (asked === day ? 2 : undefined);
    expect((await next()).stderr).toContain(`${day} came back short`);
    metrica.settings.rowLimit = undefined;
    expect([first.visits, await sums()]).toEqual([200, first]);

    metrica.addConversion(day, { kind: "crm", visit: 1 });
    await next();
    expect((await sums()).goals).toBe(first.goals + 1);
    metrica.addConversion(day, { kind: "crm", visit: 2 });
    await next(6);
    expect([(await sums()).goals, (await json("status --json")).differing_days]).toEqual([first.goals + 1, 1]);
    await next();
    expect([(await sums()).goals, (await json("status --json")).differing_days]).toEqual([first.goals + 2, 0]);
    metrica.settings.reportSampling = "always";
    expect(await run("verify")).toMatchObject({ code: 1, stdout: expect.stringMatching(/not checked/i) });
  });
});
