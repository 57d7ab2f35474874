import { once } from "node:events";
import { readdirSync } from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { yesterday } from "#shared/days/calendar";
import { MINUTE } from "#shared/days/clock";
import { simulateDirect } from "#simulator/direct/index";
import { serve } from "#simulator/http";
import { SHOP } from "#simulator/shop";
import { fileWith, scratchDirectory, start } from "../support/executables.ts";
import { testWarehouse } from "../support/warehouse.ts";

async function account(options) {
  const direct = simulateDirect({ now: Date.now, buildMs: 0, limits: false, ...options });
  const server = await serve([direct.api]);
  onTestFinished(server.close);
  const day = yesterday(Date.now());
  const config = {
    access_token: SHOP.token,
    connection_id: 1,
    login: SHOP.login,
    api_url: server.url,
    start_date: day,
    fields: ["AdId", "CriterionId", "Criterion"],
  };
  return { direct, server, day, args: ["read", "--config", fileWith(config)] };
}

it("loads a day of over a million rows whole, each row once, in under 200 MB", { timeout: 20 * MINUTE }, async () => {
  const { direct, day, args } = await account({ rowsPerDay: 1_020_000, ads: 12_000 });
  const warehouse = await testWarehouse("http");
  const destination = start("destination-clickhouse-romi", ["write", "--config", fileWith(warehouse.config)]);
  const tellPeak = "process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
  const env = { NODE_OPTIONS: `--import=data:text/javascript,${tellPeak}` };
  const source = await start("source-yandex-direct", args, { into: destination, env }).ended;
  const written = await destination.ended;
  expect([source.code, written.code], source.stderr + written.stderr).toEqual([0, 0]);

  const { cost, clicks } = direct.totals(SHOP.login, day);
  expect(
    await warehouse.query(
      `SELECT count() n, uniqExact((ad_id, criterion_id)) different, toInt64(sum(cost) * 1000000) micros, sum(clicks) c
       FROM yd_velo_shop_1 WHERE stats_day = '${day}'`,
    ),
  ).toEqual([{ n: "1020000", different: "1020000", micros: String(cost), c: String(clicks) }]);
  expect(direct.lookedUp("ads")).toHaveLength(12_000);
  expect(Number(source.stderr) / 1024).toBeLessThan(200);
});

it("leaves no temporary file when it is killed in the middle of a report", async () => {
  const { args } = await account({ rowsPerDay: 20_000 });
  const TMPDIR = scratchDirectory();
  const { child, ended } = start("source-yandex-direct", args, { env: { TMPDIR } });
  for (let bytes = 0; bytes < 100_000; ) bytes += (await once(child.stdout, "data"))[0].length;
  child.kill("SIGKILL");
  await ended;
  expect(readdirSync(TMPDIR)).toEqual([]);
});
