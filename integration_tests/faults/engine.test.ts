import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Session } from "chdb";
import { describe, expect, it, vi } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { openWarehouse } from "#destination/warehouse/warehouse";
import { seeded } from "#simulator/random";
import { D1, labels, load } from "../destination/streams.ts";
import { fileWith, run, scratchDirectory, start } from "../support/executables.ts";
import { LONG, seeds } from "./seeds.ts";
import { smallDisk } from "./small-disk.ts";
import { allowed, WAYS, whole } from "./ways.ts";

const writeArguments = (config) => ["write", "--config", fileWith(config)];

/** Starts ClickHouse on the directory, which nobody else may hold, and stops it again. */
async function look(config) {
  const warehouse = await openWarehouse(parseWarehouseConfig(config));
  try {
    return { rows: await labels(warehouse), tables: (await warehouse.query("SHOW TABLES")).map(({ name }) => name) };
  } finally {
    await warehouse.close();
  }
}

for (const seed of seeds(0, 5)) {
  it.each(Object.entries(WAYS))(
    `keeps what was echoed of %s when ClickHouse itself is killed and restarts, and mends the rest (${seed})`,
    async (way, input) => {
      const config = { url: `file:${scratchDirectory()}` };
      const versions = Array.from({ length: 100 }, (_, n) => `version ${n}`);
      await load({ config }, input("old"));

      const { child, ended } = start("destination-clickhouse-romi", writeArguments(config));
      child.stdin.write(versions.map((version) => input(version)).join(""));
      await once(child.stdout, "readable");
      await setTimeout(seeded("crash", way, seed).int(0, 300));
      child.kill("SIGKILL");
      const published = (await ended).stdout.match(/"kind":"(commit|snapshot)"/g)?.length ?? 0;

      // What was echoed has survived, and at most one more version has been published.
      const possible = ["old", ...versions].slice(published, published + 2);
      expect(allowed(way, ...possible)).toContainEqual((await look(config)).rows);
      await load({ config }, input("next"));
      expect(await look(config)).toEqual({ rows: whole("next"), tables: ["_romi_checks", "_romi_loads", "t"] });
    },
  );
}

it.each([
  ["a day's partition", /^ALTER TABLE `romi`.`t` REPLACE PARTITION/],
  ["a day without a partition", new RegExp(`^DELETE FROM \`romi\`.\`t\` WHERE .*${D1}`)],
])("has the repair of %s on disk while it swaps", async (way, repair) => {
  const directory = scratchDirectory();
  const folder = join(directory, "romi-incoming");
  const found = [];
  const { queryAsync } = Session.prototype;
  const spy = vi.spyOn(Session.prototype, "queryAsync").mockImplementation(function (sql, ...rest) {
    if (/(REPLACE|MOVE) PARTITION/.test(sql))
      found.push(...readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8")));
    return queryAsync.call(this, sql, ...rest);
  });
  await load({ config: { url: `file:${directory}` } }, WAYS[way]("old")).finally(() => spy.mockRestore());
  expect(found).toEqual([expect.stringMatching(repair)]);
});

it("finishes a swap that a crash tore, before anyone reads the table", async () => {
  const directory = scratchDirectory();
  const config = { url: `file:${directory}` };
  await load({ config }, Object.values(WAYS)[0]("old"));

  // As a kill leaves it: the new parts lie beside the old ones, and the swap's file is still there.
  const warehouse = await openWarehouse(parseWarehouseConfig(config));
  const [{ id }] = await warehouse.query("SELECT _partition_id AS id FROM t LIMIT 1");
  await warehouse.run("CREATE TABLE staged AS t");
  await warehouse.run(`ALTER TABLE staged ATTACH PARTITION ID '${id}' FROM t`);
  await warehouse.run(`ALTER TABLE t ATTACH PARTITION ID '${id}' FROM staged`);
  expect(await labels(warehouse)).not.toEqual(whole("old"));
  await warehouse.close();
  const swap = `ALTER TABLE romi.t REPLACE PARTITION ID '${id}' FROM romi.staged`;
  writeFileSync(join(directory, "romi-incoming", "torn.sql"), swap);
  writeFileSync(join(directory, "romi-incoming", "cut.sql"), swap.slice(0, 30));

  expect((await look(config)).rows).toEqual(whole("old"));
  expect(readdirSync(join(directory, "romi-incoming"))).toEqual([]);
});

describe.runIf(LONG)("on a full disk", () => {
  it.for(Object.entries(WAYS))(
    "the engine keeps %s, and goes on once there is space",
    async ([way, input], { skip }) => {
      const disk = smallDisk(32 * 1024) ?? skip("mounting a tmpfs needs root");
      const config = { url: `file:${join(disk.path, "warehouse")}` };
      const write = (version) => run("destination-clickhouse-romi", writeArguments(config), { input: input(version) });
      let before = whole("old");
      await write("old");

      for (const free of [0, 48, 1040, 1100, 17_000]) {
        disk.leave(free);
        const { code, stderr } = await write(`with ${free}`);
        disk.clear();
        const { rows } = await look(config);
        expect(code === 0 ? [whole(`with ${free}`)] : [before, ...allowed(way, `with ${free}`)]).toContainEqual(rows);
        if (code !== 0 || free === 0) expect(stderr).toMatch(/Free some (disk )?space/);
        before = rows;
      }

      await write("next");
      expect(await look(config)).toEqual({ rows: whole("next"), tables: ["_romi_checks", "_romi_loads", "t"] });
    },
  );
});
