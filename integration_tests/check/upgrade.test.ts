import { execFileSync, execSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { addDays, yesterday } from "#shared/days/calendar";
import { simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { COSTS, DIRECT, METRICA, VISITS, WEBMASTER } from "../cli/project.ts";
import { run, scratchDirectory } from "../support/executables.ts";

/** The first release, which wrote version 1 of each stored format. A copy without git history can't build it. */
const RELEASE = "7b084f5";
const hasHistory = spawnSync("git", ["cat-file", "-e", RELEASE]).status === 0;

it.skipIf(!hasHistory)(
  "goes on from a warehouse and states of the first release, and changes no stored tag",
  async () => {
    const [release, cwd] = [scratchDirectory(), scratchDirectory()];
    execSync(`git archive ${RELEASE} | tar -x -C "$RELEASE"`, { env: { ...process.env, RELEASE: release } });
    symlinkSync(resolve("node_modules"), join(release, "node_modules"));
    execFileSync(process.execPath, ["scripts/build.mjs", "romi"], { cwd: release });

    const yandex = await simulateYandex(Date.now);
    onTestFinished(() => yandex.close());
    Object.assign(yandex.direct.settings, { rowsPerDay: 8, buildMs: 0 });
    Object.assign(yandex.metrica.settings, { visitsPerDay: 20, prepareMs: 0 });
    Object.assign(yandex.webmaster.settings, { queriesPerDay: 5, importantPages: [] });
    const first = addDays(yesterday(Date.now()), -11);
    const access = { access_token: SHOP.token, api_url: yandex.url };
    const rates = { cbr_url: yandex.url, oanda_url: yandex.url, openexchangerates_url: yandex.url };
    const configure = (rate: number) => {
      const connections = [
        { ...DIRECT, rates, start_date: first },
        { ...METRICA, start_date: first },
        WEBMASTER,
        { ...DIRECT, connection_id: 4, client: "Taxed", rates, start_date: first, vat: { mode: "add", rate } },
      ];
      writeFileSync(
        join(cwd, "romi.yaml"),
        stringify({ connections: connections.map((one) => ({ ...one, ...access })) }),
      );
    };
    configure(20);
    expect(
      await once(spawn(process.execPath, [join(release, "dist/romi.js"), "sync"], { cwd, stdio: "ignore" }), "close"),
    ).toEqual([0, null]);

    const romi = (...args: string[]) => run("romi", args, { cwd });
    const look = async () => {
      const sql = `SELECT (SELECT sum(cityHash64(stats_day, utm_campaign, utm_content, utm_term)) FROM ${COSTS}) AS tags,
      (SELECT sum(cost) FROM ${COSTS} WHERE stats_day = '${first}') AS cost,
      (SELECT sum(cost) FROM yd_velo_shop_4 WHERE stats_day = '${first}') AS with_vat,
      (SELECT toUInt32(sum(length(GoalsID))) FROM ${VISITS} WHERE Date = '${first}') AS goals`;
      return JSON.parse((await romi("query", "--json", sql)).stdout)[0];
    };
    expect((await romi("status")).code).toBe(0);
    const before = await look();

    const firstCost = Number(yandex.direct.totals(SHOP.login, first).cost) / 1e6;
    configure(22);
    yandex.direct.changeLink(SHOP.login, "renamed");
    yandex.direct.revise(SHOP.login, first, "charge");
    yandex.metrica.addConversion(first, { kind: "crm" });
    const ordered = yandex.direct.reports.length;
    expect((await romi("sync")).code).toBe(0);
    const after = await look();
    expect(after).toMatchObject({ tags: before.tags, with_vat: before.with_vat, goals: before.goals + 1 });
    expect(Number(after.cost) * 1e6).toBeCloseTo(Number(yandex.direct.totals(SHOP.login, first).cost), -1);
    // The views take out the VAT that the day was loaded with, and not today's.
    const net = `SELECT sum(cost) AS net FROM romi_daily WHERE client = 'Taxed' AND day = '${first}'`;
    expect(JSON.parse((await romi("query", "--json", net)).stdout)[0].net).toBeCloseTo(firstCost, 0);
    // Each connection orders its totals and its look-back. Only the first may read the changed day, as the other's VAT has changed.
    expect(yandex.direct.reports.length - ordered).toBe(5);
    const status = JSON.parse((await romi("status", "--json")).stdout);
    expect([
      status.missing_days,
      status.differing_days,
      status.connections[3].tables[0].only_by_reload.other_settings,
    ]).toEqual([0, 1, [[first, first]]]);
  },
);
