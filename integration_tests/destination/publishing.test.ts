import { describe, expect, it, onTestFinished } from "vitest";
import { httpFront, statement } from "../support/http-front.ts";
import { BACK_ENDS, testWarehouse } from "../support/warehouse.ts";
import {
  BY_DAY,
  BY_PATH,
  batch,
  begin,
  D1,
  D2,
  D3,
  D4,
  journal,
  labels,
  load,
  records,
  SNAPSHOT,
  state,
  UNPARTITIONED,
  withColumns,
  write,
} from "./streams.ts";

const BY_MONTH = { ...BY_DAY, partition: "month" } as const;

describe.each(BACK_ENDS)("publishing (%s)", (backEnd) => {
  describe.each([
    ["partitioned by day", BY_DAY],
    ...(backEnd === "http" ? [["partitioned by month", BY_MONTH]] : []),
    ["without partitions", UNPARTITIONED],
  ])("in a table %s", (_, layout) => {
    it("replaces listed days, keeps one that comes back empty, and clears it only when told to", async () => {
      const warehouse = await testWarehouse(backEnd);
      await load(warehouse, batch(layout, { [D1]: ["a", "b"], [D2]: ["c"], [D3]: ["d"] }));
      const second = await load(warehouse, batch(layout, { [D1]: ["e"], [D2]: [], [D4]: [] }));
      expect(await labels(warehouse)).toEqual(["1:e", "2:c", "3:d"]);
      expect(second.logs).toContain(`t: ${D2} came back empty, so the stored rows are kept.`);

      await load(warehouse, batch(layout, { [D2]: [], [D3]: ["f"] }, { mode: "overwrite" }));
      expect(await labels(warehouse)).toEqual(["1:e", "3:f"]);
      expect((await journal(warehouse)).slice(6)).toEqual([
        "1 begun 2>1?",
        "1 replaced 2>1",
        "2 kept 1>1",
        "4 empty 0>0",
        "2 begun 1>0?",
        "3 begun 1>1?",
        "2 cleared 1>0",
        "3 replaced 1>1",
      ]);
      expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads", "t"]);
    });

    it("fills only gaps and days that were stored while they still changed", async () => {
      const warehouse = await testWarehouse(backEnd);
      await load(
        warehouse,
        batch(layout, { [D1]: ["final"] }) + batch(layout, { [D2]: ["early"] }, { settled: false }),
      );
      await load(warehouse, batch(layout, { [D1]: ["x"], [D2]: ["y"], [D3]: ["z"] }, { mode: "fill" }));
      expect(await labels(warehouse)).toEqual(["1:final", "2:y", "3:z"]);
    });

    it("drops the rows of an unlisted day, of a restarted batch and of one that never commits", async () => {
      const warehouse = await testWarehouse(backEnd);
      const days = [{ day: D1, rows: 1, mode: "replace" as const, settled: true }];
      await load(
        warehouse,
        [
          begin(layout),
          records([{ day: D1, label: "first try" }]),
          begin(layout),
          records([{ day: D2, label: "failed day" }]),
          state(),
          records([{ day: D1, label: "whole" }]),
          state({}, { kind: "commit", days }),
          begin(layout),
          records([{ day: D1, label: "open" }]),
          records([{ day: D1, label: "cut" }]).slice(0, -9),
        ].join(""),
      );
      expect(await labels(warehouse)).toEqual(["1:whole"]);
      expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads", "t"]);
    });

    it("empties the table once for each reload, and only at a sound commit", async () => {
      const warehouse = await testWarehouse(backEnd);
      await load(warehouse, batch(layout, { [D1]: ["old"] }));
      await write(warehouse, batch(layout, { [D2]: ["new"] }, { empties: "r1" }).replace('"rows":1', '"rows":2'));
      expect(await labels(warehouse)).toEqual(["1:old"]);
      await load(warehouse, batch(layout, { [D2]: ["new"] }, { empties: "r1" }));
      await load(warehouse, batch(layout, { [D3]: ["more"] }, { empties: "r1" }));
      expect(await labels(warehouse)).toEqual(["2:new", "3:more"]);
      expect(await journal(warehouse)).toEqual([
        "1 begun 0>1?",
        "1 replaced 0>1",
        "all emptied 1>0?",
        "2 begun 0>1?",
        "2 replaced 0>1",
        "3 begun 0>1?",
        "3 replaced 0>1",
      ]);
    });
  });

  it.each([
    ["partitioned by day", BY_PATH],
    ["without partitions", { ...BY_PATH, partition: "none" as const }],
  ])("replaces and fills by path in a table %s", async (_, layout) => {
    const warehouse = await testWarehouse(backEnd);
    const row = (path: string, label: string) => ({ path, label });
    await load(warehouse, batch(layout, { [D1]: [row("/a", "a1"), row("/b'", "b1")] }, { paths: ["/a", "/b'"] }));
    await load(warehouse, batch(layout, { [D1]: [row("/a", "a2")], [D2]: [row("/a", "a2")] }, { paths: ["/a"] }));
    await load(
      warehouse,
      batch(layout, { [D1]: [row("/b'", "b3"), row("/c", "c3")] }, { paths: ["/b'", "/c"], mode: "fill" }),
    );
    expect(await labels(warehouse)).toEqual(["1:a2", "1:b1", "1:c3", "2:a2"]);
    await load(warehouse, batch(layout, { [D1]: [], [D2]: [] }, { paths: ["/a"], mode: "overwrite" }));
    expect(await labels(warehouse)).toEqual(["1:b1", "1:c3"]);
  });

  it("swaps a snapshot whole, also for an empty one", async () => {
    const warehouse = await testWarehouse(backEnd);
    const snapshot = (...names: string[]) =>
      begin(SNAPSHOT) +
      records(names.map((label) => ({ day: D1, label }))) +
      state({}, { kind: "snapshot", rows: names.length });
    await load(warehouse, snapshot("a", "b") + snapshot("c"));
    expect(await labels(warehouse)).toEqual(["1:c"]);
    await load(warehouse, snapshot());
    expect(await labels(warehouse)).toEqual([]);
    expect(await journal(warehouse)).toEqual(["all snapshot 0>2?", "all snapshot 2>1?", "all snapshot 1>0?"]);
  });

  it("keeps the rows of a growing list whose key a snapshot lacks", async () => {
    const warehouse = await testWarehouse(backEnd);
    const list = (...rows: string[][]) =>
      begin(SNAPSHOT) +
      records(rows.map(([day, label]) => ({ day, label }))) +
      state({}, { kind: "snapshot", rows: rows.length, keep_by: ["day"] });
    await load(warehouse, list([D1, "deleted"], [D2, "old name"]));
    await load(warehouse, list([D2, "new name"], [D3, "added"]) + list());
    expect(await labels(warehouse)).toEqual(["1:deleted", "2:new name", "3:added"]);
  });

  it("stores every kind of value as it was written, with the run's id and time", async () => {
    const warehouse = await testWarehouse(backEnd);
    const layout = withColumns(
      BY_DAY,
      { name: "id", type: "UInt64" },
      { name: "cost", type: "Money", nullable: true },
      { name: "revenue", type: "FloatMoney", array: true },
      { name: "at", type: "DateTime", zone: "Asia/Omsk" },
      { name: "times", type: "DateTime", zone: "Europe/Moscow", array: true },
      { name: "flag", type: "Bool", nullable: true },
      { name: "position", type: "Float64", nullable: true },
    );
    const label = 'Привет "}}}\n\\ {keyword} 😀';
    const row = {
      label,
      id: "18446744073709551615",
      cost: "999999999999.000001",
      revenue: ["1990.99"],
      at: "2026-03-29T02:30:00",
      times: ["2026-03-01T23:59:59"],
      flag: true,
    };
    await load(warehouse, batch(layout, { [D1]: [row] }), { jobId: "77" });
    await load(warehouse, batch(layout, { [D2]: [{ position: 1.1 }] }));
    expect(
      await warehouse.query("SELECT *, toUnixTimestamp(rc_created_at) AS seconds FROM t ORDER BY day"),
    ).toMatchObject([
      {
        ...row,
        revenue: [1990.99],
        at: "2026-03-29 02:30:00",
        times: ["2026-03-01 23:59:59"],
        position: null,
        rc_import_id: 77,
        seconds: 1773133200,
      },
      { cost: null, revenue: [], flag: null, position: 1.1, rc_import_id: 78 },
    ]);
  });
});

describe("monthly partitions", () => {
  const [JANUARY, FEBRUARY] = ["2026-01-31", "2026-02-28"];

  it("show a reader no hole, with a batch that spans months and clears a month's only day", async () => {
    const warehouse = await testWarehouse("http");
    await load(
      warehouse,
      batch(BY_MONTH, { [JANUARY]: ["a"], [FEBRUARY]: ["b"], [D1]: ["c"], [D2]: ["same", "same"] }),
    );
    const seen = new Set();
    const front = await httpFront(warehouse.config, async (_, run) => {
      const reply = await run();
      seen.add(String(await labels(warehouse)));
      return reply;
    });
    onTestFinished(front.close);
    const input = batch(
      BY_MONTH,
      { [JANUARY]: [], [FEBRUARY]: ["B"], [D1]: ["C"], [D3]: ["D"] },
      { mode: "overwrite" },
    );
    await load({ config: { ...warehouse.config, url: front.url } }, input);
    expect([...seen]).toEqual(["1:c,28:b,2:same,2:same,31:a", "1:C,28:B,2:same,2:same,3:D"]);
  });

  it("are not copied for a day that is only added, and lose the rows that a server's crash doubled", async () => {
    const warehouse = await testWarehouse("front");
    await load(warehouse, batch(BY_MONTH, { [D1]: ["a"] }) + batch(BY_MONTH, { [D2]: ["b", "c"] }));
    expect(warehouse.calls.filter(statement(/^INSERT.* SELECT /))).toEqual([]);
    await warehouse.query("INSERT INTO t SELECT * FROM t");
    await load(warehouse, batch(BY_MONTH, { [D1]: ["new"] }));
    expect(await labels(warehouse)).toEqual(["1:new", "2:b", "2:c"]);
  });

  it("stay as they are if a proxy repeats the copying of a month", async () => {
    const warehouse = await testWarehouse("http");
    await load(warehouse, batch(BY_MONTH, { [D1]: ["a"], [D2]: ["b"] }));
    const front = await httpFront(warehouse.config, (call, run) =>
      statement(/^INSERT.* SELECT /)(call) ? run().then(run) : run(),
    );
    onTestFinished(front.close);
    const { errors } = await write(
      { config: { ...warehouse.config, url: front.url } },
      batch(BY_MONTH, { [D1]: ["new"] }),
    );
    expect([errors, await labels(warehouse)]).toEqual([
      [expect.stringContaining("nothing was replaced")],
      ["1:a", "2:b"],
    ]);
  });
});
