// What becomes of an embedded warehouse's folder when the engine stops and starts again.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Session } from "chdb";
import { expect, it, onTestFinished } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { createTable } from "#destination/tables/ddl";
import { openWarehouse } from "#destination/warehouse/warehouse";
import { dataDirectory } from "../support/data-directory.ts";
import { BY_DAY, batch, D1, D2, labels, load, UNPARTITIONED } from "./streams.ts";

function newFolder() {
  const directory = dataDirectory();
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const config = { url: `file:${directory}` };
  async function opened(use) {
    const warehouse = await openWarehouse(parseWarehouseConfig(config));
    return use(warehouse).finally(warehouse.close);
  }
  const partsOnDisk = () =>
    readdirSync(join(directory, "store"), { recursive: true }).filter((path) => path.endsWith("checksums.txt")).length;
  return { directory, config, opened, partsOnDisk };
}

const unloaded = async (warehouse) =>
  (await warehouse.query("SELECT name FROM system.tables WHERE engine = 'TableProxy' ORDER BY name")).map(
    ({ name }) => name,
  );

it("cleans a folder of the first release, keeps its views and a user's tables, and then loads only what is read", async () => {
  const { directory, config, opened, partsOnDisk } = newFolder();
  // That release opened the engine with its defaults, and created a plain database.
  const old = new Session(directory);
  old.query(`CREATE DATABASE romi; USE romi; ${createTable({ database: "romi", replicated: false }, "t", BY_DAY)};
    CREATE TABLE \`my notes\` (day Date, label String) ENGINE = ReplacingMergeTree ORDER BY day COMMENT 'mine';
    CREATE TABLE copies (day Date, label String) ENGINE = MergeTree ORDER BY day;
    CREATE MATERIALIZED VIEW copier TO copies AS SELECT * FROM \`my notes\`;
    CREATE VIEW recent AS SELECT * FROM t; CREATE TABLE staged AS t;
    INSERT INTO \`my notes\` SELECT '${D1}', 'note'; INSERT INTO staged (day, label) SELECT '${D1}', 'old';
    ${"ALTER TABLE t REPLACE PARTITION 20260301 FROM staged; DETACH TABLE t SYNC; ATTACH TABLE t;".repeat(6)} DROP TABLE staged SYNC`);
  old.close();
  expect(partsOnDisk()).toBeGreaterThan(7);

  expect(await opened((warehouse) => labels(warehouse, "recent"))).toEqual(["1:old"]);
  expect(partsOnDisk()).toBe(3);

  await opened(async (warehouse) => {
    expect(await unloaded(warehouse)).toEqual(["copies", "my notes", "t"]);
    await load({ config }, batch(BY_DAY, { [D1]: ["new"], [D2]: ["added"] }));
    expect(await unloaded(warehouse)).toEqual(["copies", "my notes"]);
    await text(warehouse.stream('DELETE FROM "my notes" WHERE 1', "TSV"));
    await warehouse.run(`INSERT INTO \`my notes\` SELECT '${D2}', 'later'`);
    const rows = await Promise.all(["recent", "`my notes`", "copies"].map((table) => labels(warehouse, table)));
    expect(rows).toEqual([["1:new", "2:added"], ["2:later"], ["1:note", "2:later"]]);
  });
});

it("can delete from a table that a view has read, and create one anew, after a database was dropped", async () => {
  const { opened } = newFolder();
  const create = (name) => `CREATE TABLE ${name} ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n`;
  const runAll = async (warehouse, ...statements) => {
    for (const sql of statements) await warehouse.run(sql);
    return warehouse.query("SELECT count() AS rows FROM v");
  };
  const makeOther = ["CREATE DATABASE other", create("other.u")];
  await opened((warehouse) => runAll(warehouse, create("t"), "CREATE VIEW v AS SELECT * FROM t", ...makeOther));
  const statements = ["SELECT * FROM v", "DROP DATABASE other SYNC", ...makeOther, "DELETE FROM t WHERE 1"];
  expect(await opened((warehouse) => runAll(warehouse, ...statements))).toEqual([{ rows: "0" }]);
});

it("leaves no replaced part and few deleted rows after short runs, and syncs new parts to the disk", async () => {
  const { config, opened } = newFolder();
  const rows = (label) => Array(20).fill(label);
  const input = (label, days) =>
    batch(BY_DAY, { [D1]: [label] }) + batch(UNPARTITIONED, { [D1]: rows(label), ...days }, { name: "u" });
  await load({ config }, input("a", { [D2]: ["kept"] }));
  for (const label of ["b", "c"]) await load({ config }, input(label));

  await opened(async (warehouse) => {
    const ask = async (sql) => Number(await text(warehouse.stream(sql, "TSV")));
    expect(await ask("SELECT sum(rows) FROM system.parts WHERE active AND table = 'u'")).toBe(21);
    expect(await ask("SELECT count() FROM system.parts WHERE table = 't'")).toBe(1);
    expect(await ask("SELECT count() FROM system.mutations")).toBe(0);
    expect([await labels(warehouse), (await labels(warehouse, "u")).slice(-2)]).toEqual([["1:c"], ["1:c", "2:kept"]]);

    const syncs = () => ask("SELECT sum(value) FROM system.events WHERE event = 'FileSync'");
    const before = await syncs();
    await warehouse.insert("u", ["day"], Buffer.from(`{"day":"${D1}"}`));
    expect(await syncs()).toBeGreaterThan(before);
  });
});
