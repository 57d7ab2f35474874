import { type StdioOptions, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { daysOf } from "#shared/days/ranges";
import { simulateYandex } from "#simulator/index";
import { CAMPAIGNS, SHOP } from "#simulator/shop";
import { run, scratchDirectory, start } from "../support/executables.ts";
import { METRICA } from "./project.ts";

describe("romi demo", () => {
  it("reports the simulator's own figures, leaves the user's files alone, and can be run again", async () => {
    const cwd = scratchDirectory();
    const [, sql = ""] = /npx romi query "(.+)"/.exec((await run("romi", ["demo"], { cwd })).stdout) ?? [];
    expect(await run("romi", ["query", sql], { cwd })).toMatchObject({
      stdout: expect.stringMatching(/^kids +[\d.]+$/m),
      stderr: expect.stringContaining("simulated"),
    });

    writeFileSync(join(cwd, "romi.yaml"), "# mine\n");
    const { code, stdout, stderr } = await run("romi", ["demo"], { cwd });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout).toMatch(/^The data is simulated[\s\S]*No day is missing/);
    expect(readFileSync(join(cwd, "romi.yaml"), "utf8")).toBe("# mine\n");

    const [, from = "", to = ""] = /Yandex Direct, (\S+) to (\S+)/.exec(stdout) ?? [];
    const days = daysOf([[from, to]]);
    const yandex = await simulateYandex(Date.now);
    const [order, ids, revenues] = ["ym:s:<attribution>DirectClickOrder", "ym:s:purchaseID", "ym:s:purchaseRevenue"];
    const visits = days.flatMap((day) => [...yandex.metrica.visits(day, { fields: [order, ids, revenues] })]);
    await yandex.close();
    for (const { id, name } of CAMPAIGNS) {
      const totals = days.map((day) => yandex.direct.totals(SHOP.login, day, id));
      const cost = Number(totals.reduce((sum, day) => sum + day.cost, 0n)) / 1e6;
      const own = visits.filter((visit) => String(visit[order]) === id);
      const orders = new Map(own.flatMap((visit) => visit[ids].map((key, n) => [key, Number(visit[revenues][n])])));
      const revenue = [...orders.values()].reduce((sum, each) => sum + each, 0);
      const clicks = totals.reduce((sum, day) => sum + day.clicks, 0);
      const shown = stdout.split("\n").find((line) => line.startsWith(name));
      expect(shown?.slice(name.length).replace(/[,%]/g, "").trim().split(/ +/)).toEqual(
        [
          cost.toFixed(2),
          clicks,
          own.length,
          orders.size,
          revenue.toFixed(2),
          ((100 * (revenue - cost)) / cost).toFixed(1),
        ].map(String),
      );
    }
    expect(stdout).toContain("npx romi -c romi-demo/romi.yaml query");
  });

  it("refuses a folder that holds anything of the user's", async () => {
    const cwd = scratchDirectory();
    mkdirSync(join(cwd, "romi-demo/warehouse"), { recursive: true });
    expect(await run("romi", ["demo"], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("--dir") });
  });
});

describe.runIf(existsSync("/dev/full"))("a full disk under the output", () => {
  it.each(["--version", "status", "query SELECT(1)"])("fails romi %s", (args) => {
    const cwd = scratchDirectory();
    writeFileSync(join(cwd, "romi.yaml"), "");
    const stdio: StdioOptions = ["ignore", openSync("/dev/full", "w"), "pipe"];
    const { status, stderr } = spawnSync(process.execPath, [resolve("dist/romi.js"), ...args.split(" ")], {
      cwd,
      stdio,
    });
    expect([status, String(stderr)]).toEqual([1, expect.stringContaining("The output is incomplete: ENOSPC")]);
  });
});

describe("a sync that holds the embedded warehouse", () => {
  it("makes other commands say so, blocks nothing once it is killed, and ends cleanly on Ctrl-C", async () => {
    const yandex = await simulateYandex(Date.now);
    yandex.metrica.settings.prepareMs = Number.POSITIVE_INFINITY;
    const config = join(scratchDirectory(), "romi.yaml");
    writeFileSync(
      config,
      JSON.stringify({ connections: [{ ...METRICA, access_token: SHOP.token, api_url: yandex.url }] }),
    );
    const options = { cwd: scratchDirectory() };
    async function startSync() {
      yandex.calls.length = 0;
      const sync = start("romi", ["sync", "-c", config], options);
      await vi.waitFor(() => expect(yandex.calls).not.toEqual([]), { timeout: 60_000 });
      return sync;
    }

    const killed = await startSync();
    const status = await run("romi", ["status", "-c", config], options);
    expect(status).toMatchObject({ code: 3, stderr: expect.stringContaining("already running") });
    killed.child.kill("SIGKILL");
    await killed.ended;

    const next = await startSync();
    next.child.kill("SIGINT");
    expect(await next.ended).toMatchObject({ code: 130, stderr: expect.stringContaining("interrupted") });
    await yandex.close();
  });
});
