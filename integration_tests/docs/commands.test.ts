import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { literal } from "#destination/warehouse/sql";
import { addDays, yesterday } from "#shared/days/calendar";
import { daysOf } from "#shared/days/ranges";
import type { SimulatedYandex } from "#simulator/index";
import { run, scratchDirectory } from "../support/executables.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { type Block, blocksIn, PAGES, pageAt, statementsOf } from "./manual.ts";
import { furnish, LOGIN, runShell, simulateServices } from "./reader.ts";

const MOVING = "docs/moving-from-romi-center.md";

let yandex: SimulatedYandex;
let synced: string;

async function shell(script: string, cwd: string): Promise<string> {
  const { code, stdout, stderr } = await runShell(script, cwd, yandex.url);
  // A connector's check fails with exit code 0.
  expect({ code, failed: stdout.includes('"FAILED"') }, `${script}\n${stdout}\n${stderr}`).toEqual({
    code: 0,
    failed: false,
  });
  return stdout;
}

/** The rows of the last statement. */
async function query(statements: string[], cwd: string): Promise<Record<string, unknown>[]> {
  let rows = [];
  for (const sql of statements) {
    const { code, stdout, stderr } = await run("romi", ["query", sql, "--format", "json"], { cwd });
    expect(code, `${sql}\n${stderr}`).toBe(0);
    rows = JSON.parse(stdout);
  }
  return rows;
}

function newFolder(): string {
  const folder = scratchDirectory();
  furnish(folder, yandex.url);
  return folder;
}

function syncedFolder(): string {
  const folder = scratchDirectory();
  cpSync(synced, folder, { recursive: true, verbatimSymlinks: true });
  return folder;
}

beforeAll(async () => {
  yandex = await simulateServices();
  synced = mkdtempSync(join(tmpdir(), "romi-test-"));
  furnish(synced, yandex.url);
  await shell("cp examples/romi.yaml .\nnpx romi sync", synced);
});

afterAll(async () => {
  await yandex.close();
  rmSync(synced, { recursive: true });
});

const isRun = ({ language, runs }: Block): boolean => runs && ["sh", "sql"].includes(language);

describe("the manual's commands", () => {
  const commandsOf = ({ text }: Block): string => text.replace(/ +# .*/g, "");
  const firstWith = (block: Block) => blocksIn("sh").find((other) => commandsOf(other) === commandsOf(block));
  // Several pages show the same commands, as the Russian ones all do, and once is enough.
  const isNew = (block: Block): boolean => isRun(block) && (block.language !== "sh" || firstWith(block) === block);
  const pages = PAGES.filter(({ path, blocks }) => path !== MOVING && blocks.some(isNew));

  it.each(PAGES.filter(({ path }) => path.endsWith(".ru.md")))("are the English ones in $path", ({ path, blocks }) => {
    const shapeOf = (block: Block) => [block.language, block.runs, commandsOf(block)];
    expect(blocks.map(shapeOf)).toEqual(pageAt(path.replace(".ru", "")).blocks.map(shapeOf));
  });

  it.each(pages)("work as $path shows them", async ({ blocks }) => {
    const folder = syncedFolder();
    for (const block of blocks.filter(isNew)) {
      if (block.language === "sh") await shell(block.text, block.text.includes("romi init") ? newFolder() : folder);
      else if (/^(SELECT|WITH)/.test(block.text)) expect(await query(statementsOf(block), folder)).not.toEqual([]);
      else await query(statementsOf(block), folder);
    }
  });

  it.each(blocksIn("sh").filter(({ runs }) => !runs))("are valid shell where they can't run: $place", ({ text }) => {
    expect(spawnSync("bash", ["-n"], { input: text, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
  });

  it.each(blocksIn("sql").filter(({ runs }) => !runs))("are valid SQL where they can't run: $place", async (block) => {
    const warehouse = await testWarehouse();
    for (const sql of statementsOf(block)) {
      expect(await warehouse.query(`SELECT formatQuery(${literal(sql)})`)).toHaveLength(1);
    }
  });
});

describe("the import recipe", () => {
  it("brings old days in once, shows a month that differs, and keeps those days through a backfill", async () => {
    const folder = syncedFolder();
    const newest = addDays(yesterday(Date.now()), -1);
    // More days than ClickHouse takes partitions in one insert, and one of them missing.
    const [first, gap] = [addDays(newest, -109), addDays(newest, -50)];
    const days = daysOf([[first, newest]]).filter((day) => day !== gap);
    const lines = days.map((day) => {
      const { cost, clicks } = yandex.direct.totals(LOGIN, day);
      // Since the export, Yandex has taken back three clicks of the newest day.
      return `${clicks + (day === newest ? 3 : 0)},${day},"old, tag",${Number(cost) / 1e6},unknown`;
    });
    const heading = "clicks,stats_day,utm_campaign,cost,their_column";
    writeFileSync(join(folder, "yd_acme_276.csv"), `\uFEFF${[heading, ...lines].join("\r\n")}\r\n`);
    const [read, compareDays, copy, compareMonths, cleanUp] = pageAt(MOVING).blocks.filter(isRun).map(statementsOf);

    const shared = await query([...read, ...compareDays], folder);
    expect([...new Set(shared.map(({ ratio }) => ratio))]).toEqual([1]);

    const months = await query([...copy, ...copy, ...compareMonths], folder);
    const monthOf = (day: string): string => `${day.slice(0, 8)}01`;
    expect(months.map((row) => [row.month, Number(row.cost_difference), Number(row.clicks_difference)])).toEqual(
      [...new Set(days.map(monthOf))].map((month) => [month, 0, month === monthOf(newest) ? -3 : 0]),
    );

    const config = join(folder, "romi.yaml");
    writeFileSync(config, readFileSync(config, "utf8").replace(/^( +)login: .*$/m, `$&\n$1start_date: ${first}`));
    await query(cleanUp, folder);
    await shell("npx romi sync 276", folder);
    const imported = "SELECT stats_day, max(utm_campaign = 'old, tag') AS old FROM yd_acme_276 GROUP BY 1 ORDER BY 1";
    expect((await query([imported], folder)).slice(0, 100)).toEqual(
      daysOf([[first, addDays(first, 99)]]).map((day) => ({ stats_day: day, old: Number(day !== gap) })),
    );
  });
});
