import { type StdioOptions, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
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
          (cost / clicks).toFixed(2),
          own.length,
          orders.size,
          (cost / orders.size).toFixed(2),
          revenue.toFixed(2),
          ((100 * cost) / revenue).toFixed(1),
          ((100 * (revenue - cost)) / cost).toFixed(1),
        ].map(String),
      );
    }
    expect(stdout).toContain("npx romi -c romi-demo/romi.yaml query");
    for (const client of ["Okna", SHOP.name]) {
      expect(stdout).toContain(`Wrote romi-demo/${client}.html`);
      expect(readFileSync(join(cwd, `romi-demo/${client}.html`), "utf8")).not.toContain('class="caution"');
    }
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

describe("the embedded warehouse", () => {
  async function waitingProject() {
    const yandex = await simulateYandex(Date.now);
    onTestFinished(() => yandex.close());
    Object.assign(yandex.metrica.settings, { prepareMs: Number.POSITIVE_INFINITY, visitsPerDay: 5 });
    const cwd = scratchDirectory();
    const connections = [{ ...METRICA, access_token: SHOP.token, api_url: yandex.url }];
    writeFileSync(join(cwd, "romi.yaml"), JSON.stringify({ connections }));
    async function startSync(...args: string[]) {
      yandex.calls.length = 0;
      const sync = start("romi", ["sync", ...args], { cwd });
      await vi.waitFor(() => expect(yandex.calls).not.toEqual([]), { timeout: 60_000 });
      return sync;
    }
    return { yandex, cwd, startSync };
  }

  it("serves others while a sync waits for Yandex, which keeps its lease and ends cleanly on Ctrl-C", async () => {
    const { cwd, startSync } = await waitingProject();
    const killed = await startSync();
    killed.child.kill("SIGKILL");
    await killed.ended;

    const waiting = await startSync();
    const { stdout } = await run("romi", ["status", "--json"], { cwd });
    expect(JSON.parse(stdout).connections[0].state).toBe("running");
    expect(await run("romi", ["sync"], { cwd })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining(`already running, as process ${waiting.child.pid}`),
    });
    // Its engine is closed by now, so this is recorded through a child.
    waiting.child.kill("SIGINT");
    expect(await waiting.ended).toMatchObject({ code: 130, stderr: expect.stringContaining("interrupted") });
    expect((await run("romi", ["status"], { cwd })).stdout).toContain(": interrupted 20");
  });

  it("is free while a pager has yet to read a query's answer, which then arrives whole", async () => {
    const { cwd } = await waitingProject();
    const args = [resolve("dist/romi.js"), "query", "SELECT number, repeat('я', 200) FROM numbers(10000)", "--json"];
    const paged = spawn(process.execPath, args, { cwd });
    onTestFinished(() => void paged.kill());
    await once(paged.stdout, "readable");
    expect(await run("romi", ["query", "SELECT 1"], { cwd })).toMatchObject({ code: 0, stderr: "" });
    const rows = JSON.parse(await text(paged.stdout));
    expect(rows.map(({ number }) => Number(number))).toEqual([...Array(10_000).keys()]);
  });
});

describe("romi sync --schedule", () => {
  it("reads its times as Moscow's, and runs each sync as a child that reads romi.yaml anew", async () => {
    const cwd = scratchDirectory();
    const connections = [{ ...METRICA, access_token: "unused", api_url: "http://127.0.0.1:1", paused: true }];
    writeFileSync(join(cwd, "romi.yaml"), JSON.stringify({ connections }));
    function scheduled(pattern: string) {
      const { child, ended } = start("romi", ["sync", "--schedule", pattern], { cwd, env: { TZ: "Asia/Tokyo" } });
      let log = "";
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
      const logs = (text: RegExp) => vi.waitFor(() => expect(log).toMatch(text), { timeout: 60_000 });
      return { logs, stop: () => child.kill("SIGTERM") && ended };
    }
    const [daily, often] = [scheduled("0 5 * * *"), scheduled("* * * * * *")];
    await daily.logs(/The next sync is at \S+ 05:00 MSK/);
    expect(await daily.stop()).toMatchObject({ code: 130 });
    for (const wrong of ["0 25 * * *", "0 5 31 2 *"]) {
      expect(await run("romi", ["sync", "--schedule", wrong], { cwd })).toMatchObject({ code: 2 });
    }

    await often.logs(/paused/);
    writeFileSync(join(cwd, "romi.yaml"), "conections: [a]");
    await often.logs(/Did you mean "connections".*The next sync/s);
    expect(await often.stop()).toMatchObject({ code: 130 });
  });
});
