import { describe, expect, it } from "vitest";
import { testWarehouse } from "../support/warehouse.ts";
import { BY_DAY, batch, D1, D2, labels, load, UNPARTITIONED, withColumns, write } from "./streams.ts";

const columnsOf = async (warehouse) => (await warehouse.query("DESCRIBE t")).map(({ name }) => name).join(" ");
const cost = (meaning) => ({ name: "cost", type: "Money", meaning }) as const;
const time = (zone) => ({ name: "at", type: "DateTime", zone }) as const;

describe("a table that is there already", () => {
  it("gets new columns in their groups and keeps old ones", async () => {
    const warehouse = await testWarehouse();
    const text = (name, required = false) => ({ name, type: "String", required }) as const;
    await load(warehouse, batch(withColumns(BY_DAY, text("old"), text("cost_converted_usd")), { [D1]: ["a"] }));
    const wider = withColumns(BY_DAY, text("clicks", true), text("new"), text("cost_converted_eur"));
    const { logs } = await load(warehouse, batch({ ...wider, trailing_prefix: "cost_converted_" }, { [D2]: ["b"] }));
    expect(await columnsOf(warehouse)).toBe(
      "day label clicks old new cost_converted_usd cost_converted_eur rc_import_id rc_created_at",
    );
    expect(logs).toContain("t: these settings don't fill the columns old, cost_converted_usd.");
  });

  it.each([
    ["monthly partitions", "day Date", "PARTITION BY toYYYYMM(day) ORDER BY label"],
    ["partitions by another column", "day Date32", "PARTITION BY label ORDER BY tuple()"],
    ["a time as its day", "day DateTime", "PARTITION BY toDate(day) ORDER BY day"],
    [
      "a day that may be NULL",
      "day Nullable(Date)",
      "PARTITION BY toYYYYMMDD(day) ORDER BY day SETTINGS allow_nullable_key = 1",
    ],
    ["settings and a comment", "day Date", "ORDER BY day SETTINGS min_bytes_for_wide_part = 0 COMMENT 'a TTL, (mine)'"],
    [
      "a projection",
      "day Date, PROJECTION p (SELECT label, count() GROUP BY label)",
      "ORDER BY day SETTINGS index_granularity = 128",
    ],
  ])("is loaded as it is, with %s", async (_, day, clauses) => {
    const warehouse = await testWarehouse();
    await warehouse.query(
      `CREATE TABLE t (note String DEFAULT 'mine', label LowCardinality(String), loud String MATERIALIZED upper(label), ${day}) ENGINE = MergeTree ${clauses}`,
    );
    await load(warehouse, batch(UNPARTITIONED, { "2026-02-28": ["a"], [D1]: ["b", "c"], [D2]: ["d"] }));
    await load(warehouse, batch(UNPARTITIONED, { "2026-02-28": ["e"], [D1]: ["f", "g"] }));
    expect(await labels(warehouse)).toEqual(["1:f", "1:g", "28:e", "2:d"]);
    expect(await warehouse.query("SELECT note, loud FROM t WHERE label = 'e'")).toEqual([{ note: "mine", loud: "E" }]);
  });

  it.each([
    ["cost Decimal(18, 2)", "MergeTree", /cost is Decimal\(18, 2\).*MODIFY COLUMN `cost` Decimal\(18, 6\)/],
    ["at DateTime('Europe/Berlin')", "MergeTree", /summer time would shift/],
    ["cost Float64", "ReplacingMergeTree", /ReplacingMergeTree merges rows/],
  ])("is refused before any write with %s and %s", async (column, engine, message) => {
    const warehouse = await testWarehouse();
    await warehouse.query(`CREATE TABLE t (day Date, ${column}) ENGINE = ${engine} ORDER BY day`);
    await warehouse.query(`INSERT INTO t (day) SELECT '${D1}'`);
    const before = await columnsOf(warehouse);
    const { errors, echoes } = await write(
      warehouse,
      batch(withColumns(BY_DAY, cost(), time("Asia/Omsk")), { [D1]: ["a"] }),
    );
    expect(errors).toEqual([expect.stringMatching(message)]);
    expect(echoes).toEqual([]);
    expect(await columnsOf(warehouse)).toBe(before);
  });

  it.each(["DateTime", "DateTime('Asia/Tokyo')", "DateTime64(3, 'UTC')"])(
    "reads times back as written from %s",
    async (type) => {
      const warehouse = await testWarehouse();
      await warehouse.query(`CREATE TABLE t (day Date, at ${type}) ENGINE = MergeTree ORDER BY day`);
      await warehouse.query(`INSERT INTO t (day) SELECT '${D2}'`);
      const { ok, errors } = await write(
        warehouse,
        batch(withColumns(BY_DAY, time("Asia/Omsk")), { [D1]: [{ at: `${D1}T02:30:00` }] }),
      );
      // A column with no zone has that of the machine, which may have summer time.
      if (!ok && type === "DateTime") return expect(errors[0]).toMatch(/summer time/);
      expect((await warehouse.query(`SELECT at FROM t WHERE day = '${D1}'`))[0].at).toMatch(`${D1} 02:30:00`);
    },
  );

  it("never mixes two meanings, and takes a new meaning and zone when it is emptied", async () => {
    const warehouse = await testWarehouse();
    await load(warehouse, batch(withColumns(BY_DAY, cost("without VAT"), time("Europe/Berlin")), { [D1]: ["a"] }));
    const changed = withColumns(BY_DAY, cost("with VAT"), time("Asia/Omsk"));
    const days = { [D2]: [{ label: "b", at: "2026-03-29T02:30:00" }] };
    expect((await write(warehouse, batch(changed, days))).errors[0]).toMatch(
      /holds "without VAT", but these settings give "with VAT".*delete: table/,
    );
    await load(warehouse, batch(changed, days, { empties: "r" }) + batch(changed, days));
    expect(await warehouse.query("SELECT label, at FROM t")).toEqual([{ label: "b", at: "2026-03-29 02:30:00" }]);
    expect((await warehouse.query("DESCRIBE t")).slice(2, 4)).toMatchObject([
      { comment: "with VAT" },
      { type: "DateTime('Asia/Omsk')" },
    ]);
  });

  it("takes signed ids, 32-bit counts and columns without NULL as they are, and names the last", async () => {
    const warehouse = await testWarehouse();
    await warehouse.query(`CREATE TABLE t (day Date, label Nullable(String), ad Int64, goals UInt32, cost Float64,
      at DateTime('UTC'), rc_import_id UInt32, rc_created_at DateTime) ENGINE = MergeTree ORDER BY (day, at)`);
    const before = await warehouse.query("SHOW CREATE t");
    const optional = (name, type) => ({ name, type, nullable: true });
    const layout = withColumns(BY_DAY, optional("ad", "Id"), optional("goals", "Count"), cost(), time("Asia/Omsk"));
    const row = { ad: "1912345678901234567", goals: null, cost: "0.123456", at: `${D1}T02:30:00` };
    const { logs } = await load(warehouse, batch(layout, { [D1]: [row] }));
    expect(await warehouse.query("SELECT ad, goals, cost, at FROM t")).toEqual([
      { ad: row.ad, goals: 0, cost: 0.123456, at: `${D1} 02:30:00` },
    ]);
    expect(await warehouse.query("SHOW CREATE t")).toEqual(before);
    expect(logs.join()).toMatch(/ad, goals are not Nullable.*columns at show times/);
  });

  it.each([
    ["Decimal(18, 2)", "PARTITION BY toYYYYMMDD(day)"],
    ["Nullable(Decimal(12, 2))", "PARTITION BY toYYYYMM(day)"],
  ])("takes money in hundredths into %s, and never cuts a finer amount", async (type, partition) => {
    const warehouse = await testWarehouse();
    await warehouse.query(`CREATE TABLE t (day Date, cost ${type}, twice Float64 MATERIALIZED 2 * cost)
      ENGINE = MergeTree ${partition} ORDER BY day`);
    const input = (cost) => batch(withColumns(BY_DAY, { name: "cost", type: "RoundMoney" }), { [D1]: [{ cost }] });
    await load(warehouse, input("10.250000"));
    expect((await write(warehouse, input("10.255"))).errors[0]).toMatch(/can't hold 10.255. Run: ALTER/);
    expect(await warehouse.query("SELECT cost, toTypeName(cost) AS type, twice FROM t")).toEqual([
      { cost: "10.25", type, twice: 20.5 },
    ]);
  });

  it("gives an empty table another zone only where summer time would shift its times", async () => {
    const warehouse = await testWarehouse();
    await warehouse.query(
      "CREATE TABLE t (day Date, at Nullable(DateTime64(3, 'Europe/Berlin'))) ENGINE = MergeTree ORDER BY day",
    );
    await load(warehouse, batch(withColumns(BY_DAY, time("Asia/Omsk")), { [D1]: [{ at: "2026-03-29T02:30:00" }] }));
    expect(await warehouse.query("SELECT at FROM t")).toEqual([{ at: "2026-03-29 02:30:00.000" }]);
  });

  it("keeps a person's comment beside the meaning, and says once what it takes the old rows to hold", async () => {
    const warehouse = await testWarehouse();
    await warehouse.query(
      "CREATE TABLE t (day Date, cost Float64 COMMENT 'Расход; руб.') ENGINE = MergeTree ORDER BY day",
    );
    await warehouse.query(`INSERT INTO t (day) SELECT '${D2}'`);
    const input = (meaning, options = {}) => batch(withColumns(BY_DAY, cost(meaning)), { [D1]: ["a"] }, options);
    const comment = async () => (await warehouse.query("DESCRIBE t")).find(({ name }) => name === "cost").comment;
    expect((await load(warehouse, input("with VAT"))).logs.join()).toContain('taken to hold cost "with VAT"');
    expect((await load(warehouse, input("with VAT, RUB"))).logs.join()).not.toContain("taken to hold");
    expect(await comment()).toBe("Расход; руб.; with VAT, RUB");
    expect((await write(warehouse, input("with VAT, USD"))).errors[0]).toContain('holds "with VAT, RUB"');
    await load(warehouse, input("without VAT, RUB", { empties: "r" }));
    expect(await comment()).toBe("Расход; руб.; without VAT, RUB");
  });

  it("warns of a materialized view that swaps pass by", async () => {
    const warehouse = await testWarehouse();
    await load(warehouse, batch(BY_DAY, { [D1]: ["a"] }));
    await warehouse.query("CREATE MATERIALIZED VIEW totals ENGINE = MergeTree ORDER BY day AS SELECT day FROM t");
    expect((await load(warehouse, batch(BY_DAY, { [D2]: ["b"] }))).logs.join()).toMatch(/materialized view totals/);
  });

  it("leaves deselected columns empty, and refuses to do without a required one", async () => {
    const warehouse = await testWarehouse();
    const input = batch(withColumns(BY_DAY, { ...cost(), nullable: true }), { [D1]: [{ cost: "5" }] });
    const selecting = (...names) => ({
      catalog: [{ name: "t", properties: new Set(names), fullRefresh: false, overwrite: false }],
    });
    await load(warehouse, input, selecting("day", "label"));
    expect(await warehouse.query("SELECT cost FROM t")).toEqual([{ cost: null }]);
    expect((await write(warehouse, input, selecting("day"))).errors[0]).toMatch(/can't do without label/);
  });
});
