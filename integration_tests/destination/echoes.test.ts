import { describe, expect, it } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { loadedTables, readTableDays } from "#destination/journal/read-table-days";
import { openWarehouse } from "#destination/warehouse/warehouse";
import { pathId } from "#shared/days/cursor";
import { testWarehouse } from "../support/warehouse.ts";
import { BY_DAY, BY_PATH, batch, D1, D2, D3, D4, labels, load, NOW, state, UNPARTITIONED } from "./streams.ts";

const line = (state) => `${JSON.stringify({ type: "STATE", state })}\n`;

describe("echoes", () => {
  it("returns every state in order, with its id and the records since the one before", async () => {
    const warehouse = await testWarehouse();
    const [opening, first, second, commit] = batch(BY_DAY, { [D1]: ["a", "b"] }).split(/(?<=\n)/);
    let id = 0;
    const input = [opening, first, state(), state(), second, commit].join("");
    const { echoes } = await load(
      warehouse,
      input.replaceAll('"type":"STREAM"', () => `"type":"STREAM","id":${++id}`),
    );
    expect(echoes.map((echo) => [echo.id, echo.destinationStats.recordCount])).toEqual([
      [1, 0],
      [2, 1],
      [3, 0],
      [4, 1],
    ]);
  });

  it("returns foreign, empty and null states as they are, and deletes nothing on Clear", async () => {
    const warehouse = await testWarehouse();
    await load(warehouse, batch(BY_DAY, { [D1]: ["a"] }));
    const states = [{}, null, undefined, { cursor: "x" }].map((stream_state) => ({
      type: "STREAM",
      stream: { stream_descriptor: { name: "t" }, stream_state },
    }));
    const global = { type: "GLOBAL", global: { stream_states: [] } };
    const catalog = [{ name: "t", fullRefresh: true, overwrite: true }];
    const { echoes, logs } = await load(warehouse, [...states, global].map(line).join(""), { catalog });
    expect(echoes).toEqual([...states.map((each) => ({ ...each, destinationStats: { recordCount: 0 } })), global]);
    expect(logs[0]).toMatch(/"Clear" and "Overwrite" delete no rows/);
    expect(await labels(warehouse)).toEqual(["1:a"]);
  });

  it("unsettles days that the table lacks or has not in their final form, but not those stored empty", async () => {
    const warehouse = await testWarehouse();
    await load(
      warehouse,
      batch(BY_DAY, { [D1]: ["a"], [D2]: ["b"], [D3]: [] }) + batch(BY_DAY, { [D4]: ["d"] }, { settled: false }),
    );
    await warehouse.query("ALTER TABLE t DROP PARTITION 20260302");
    const all = { settled: [[D1, D4]] };
    expect((await load(warehouse, state(all))).cursor.settled).toEqual([
      [D1, D1],
      [D3, D3],
    ]);
    expect((await load(warehouse, batch(BY_DAY, { [D2]: ["b"] }, { cursor: all }))).cursor.settled).toEqual([[D1, D3]]);
    await warehouse.query("DROP TABLE t");
    const { cursor } = await load(warehouse, state({ ...all, backlog_shrank_at: Date.parse(NOW) }));
    expect([cursor.settled, cursor.backlog_shrank_at]).toEqual([[[D3, D3]], undefined]);
  });

  it("leaves days settled that a TTL has removed, and loads days that are already past it", async () => {
    const warehouse = await testWarehouse();
    await warehouse.query(
      "CREATE TABLE t (day Date, label String) ENGINE = MergeTree ORDER BY day TTL day + INTERVAL 1 DAY",
    );
    const cursor = { settled: [["2020-01-01", D4]] };
    expect((await load(warehouse, batch(UNPARTITIONED, { "2020-01-01": ["a"] }, { cursor }))).cursor).toMatchObject(
      cursor,
    );
  });

  it.each([
    ["day + INTERVAL 1 DAY RECOMPRESS CODEC(ZSTD(3))", []],
    ["day + INTERVAL 1 DAY RECOMPRESS CODEC(ZSTD(3)), greatest(day, day) + INTERVAL 50 YEAR", []],
    [
      "toDate('2020-06-01') + (day - toDate('2020-01-01')) * 3 DELETE WHERE label != ', TO DISK'",
      [["2020-01-01", "2020-01-02"]],
    ],
  ])("lets the TTL %s excuse only the days that it deletes", async (ttl, excused) => {
    const warehouse = await testWarehouse();
    await warehouse.query(`CREATE TABLE t (day Date, label String) ENGINE = MergeTree ORDER BY day TTL ${ttl}`);
    const settled = [
      ["2020-01-01", "2020-01-02"],
      ["2060-01-01", "2060-01-02"],
    ];
    expect((await load(warehouse, state({ day_column: "day", settled }))).cursor.settled).toEqual(excused);
  });

  it("holds each path against the table by itself", async () => {
    const warehouse = await testWarehouse();
    const paths = ["/a", "/b", "/none"];
    const rows = [{ path: "/a" }, { path: "/b" }];
    const cursor = { paths: [{ ids: paths.map(pathId), settled: [[D1, D2]] }] };
    expect((await load(warehouse, batch(BY_PATH, { [D1]: rows, [D2]: rows }, { paths, cursor }))).cursor).toMatchObject(
      cursor,
    );
    await warehouse.query(`DELETE FROM t WHERE path = '/a' AND day = '${D2}'`);
    expect((await load(warehouse, state(cursor))).cursor.paths).toEqual([
      { ids: [pathId("/a")], settled: [[D1, D1]] },
      { ids: [pathId("/b"), pathId("/none")], settled: [[D1, D2]] },
    ]);
  });

  it("gives a lost state its first day back, unless the table is about to be emptied or has been", async () => {
    const warehouse = await testWarehouse();
    const cursor = { window_start: D1 };
    await load(
      warehouse,
      batch(BY_DAY, { [D1]: ["a"] }, { cursor }) + batch(BY_DAY, { [D2]: ["b"] }, { cursor, settled: false }),
    );
    const fresh = { window_start: D4, settled: [] };
    expect((await load(warehouse, state(fresh))).cursor).toMatchObject({ window_start: D1, settled: [[D1, D1]] });
    const reload = { id: "r", left: [], clears: false, empties_table: true };
    expect((await load(warehouse, state({ ...fresh, reload }))).cursor).toMatchObject(fresh);
    expect(
      (await load(warehouse, batch(BY_DAY, { [D4]: ["d"] }, { cursor: fresh, empties: "r" }))).cursor,
    ).toMatchObject(fresh);
    expect((await load(warehouse, state(fresh))).cursor).toMatchObject(fresh);
  });

  it("tells from the journal alone how a table's days stand", async () => {
    const warehouse = await testWarehouse();
    await load(
      warehouse,
      batch(BY_DAY, { [D1]: ["a"] }, { settled: false }) +
        batch(BY_DAY, { [D1]: ["a", "b"], [D2]: [] }, { cursor: { expected: [D1, D4] } }),
    );
    await warehouse.query(`INSERT INTO t (day) SELECT '${D3}'`);
    const opened = await openWarehouse(parseWarehouseConfig(warehouse.config));
    const [tables, days, unknown] = [
      await loadedTables(opened),
      await readTableDays(opened, "t", undefined, Date.parse(NOW)),
      await readTableDays(opened, "other", "day", Date.parse(NOW)),
    ];
    await opened.close();
    expect(tables).toEqual(["t"]);
    expect(days).toMatchObject({ rows: 3, lastLoad: { at: Date.parse(NOW), expected: [D1, D4] } });
    expect([D1, D2, D3].map((day) => days.days.get(day))).toMatchObject([
      { rows: 2, last: { outcome: "replaced", settled: true } },
      { rows: 0, last: { outcome: "empty", settled: true } },
      { rows: 1 },
    ]);
    expect(days.days.get(D3).last).toBeUndefined();
    expect(unknown).toMatchObject({ table: undefined, rows: 0, days: new Map() });
  });
});
