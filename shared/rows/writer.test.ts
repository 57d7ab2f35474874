import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { COLUMN_TYPES } from "../tables/column-types.ts";
import { CellWriter } from "./cell-writer.ts";
import { blockOf, Cells } from "./cells.ts";
import { recordsOf } from "./test-sink.ts";

const [FIRST, SECOND] = ["2026-03-01", "2026-03-02"];
const DAYS = [[FIRST, SECOND]];
const layoutOf = (...columns) => ({ day_column: "day", columns: [{ name: "day", type: "Date" }, ...columns] });
const asRows = (layout, rows, selected) => recordsOf(layout, DAYS, (sink) => sink.rows(rows), selected);

function asCells(layout, rows, { separation = "tabs", more = {} } = {}) {
  const lineOf = (row) => (separation === "tabs" ? `${row.join("\t")}\n` : `"${row.join('","')}"\r\n`);
  const block = blockOf(Buffer.from(rows.map((row) => lineOf(Object.values(row))).join("")));
  const cells = new Cells(layout.columns.length, separation);
  return recordsOf(layout, DAYS, (sink) => {
    const columns = layout.columns.map(({ name }, index) => ({ name, index, ...more })).slice(1);
    const writer = new CellWriter(sink, { day: 0, none: "--", cells: columns });
    for (let at = 0; at < block.bytes.length; writer.write(cells)) at = cells.read(block, at);
    return writer.flush();
  });
}

const NO_NUMBER = [
  "",
  "--",
  "1,5",
  "1 ",
  "0x10",
  "1.",
  ".5",
  "1.2.3",
  "nan",
  Number.NaN,
  Number.POSITIVE_INFINITY,
  true,
];
const NO_INTEGER = [...NO_NUMBER, 1.5, "1e2"];
const MONEY = [
  ["999999999999.999999", "-0.000001"],
  [...NO_NUMBER, "1000000000000", "0.0000001", "1e2", 0.1 + 0.2],
];
const TEXT = [
  ["", 'я"\\\r\0🚲'],
  [5, ["a"]],
];
/** Values that are stored as they are, and values that fail. */
// biome-ignore format: a table
const VALUES = {
  UInt8: [[0, 255], [...NO_INTEGER, 256, 300, -1]],
  UInt16: [[0, 65535], [...NO_INTEGER, 65536, -1]],
  UInt32: [[0, 4294967295], [...NO_INTEGER, 4294967296, -1]],
  Int16: [[-32768, 32767], [...NO_INTEGER, 32768, -32769]],
  Int32: [[-2147483648, 2147483647], [...NO_INTEGER, 2147483648, -2147483649]],
  UInt64: [["0", "18446744073709551615"], [...NO_INTEGER, "18446744073709551616", "-1"]],
  Int64: [["-9223372036854775808", "9223372036854775807"], [...NO_INTEGER, "9223372036854775808", "-9223372036854775809"]],
  Id: [["1842497672419288605", "9223372036854775807"], [...NO_INTEGER, "9223372036854775808", "-1"]],
  Count: [[0, Number.MAX_SAFE_INTEGER], [...NO_INTEGER, "9007199254740993", -1]],
  Float64: [[-1.5, 1e300], [...NO_NUMBER, "1e999"]],
  FloatMoney: [["-1.5", "1200.25"], [...NO_NUMBER, "1e999"]],
  Money: MONEY,
  RoundMoney: MONEY,
  Bool: [[true, false], [1, "yes", ""]],
  String: TEXT,
  Label: TEXT,
  Date: [["2024-02-29", "2149-06-06"], ["2026-02-29", "2026-13-01", "1969-12-31", "2149-06-07", "2026-3-1", "2026-03-01T00:00:00", ""]],
  DateTime: [["2024-02-29T23:59:59"], ["2026-02-30T00:00:00", "2026-03-01T24:00:00", "2106-03-01T00:00:00", "2026-03-01T10:00:00+03:00", FIRST]],
};

describe.each(Object.keys(COLUMN_TYPES))("a column of %s", (type) => {
  const [good, bad] = VALUES[type];
  const layout = layoutOf({ name: "figure", type });
  const sound = good.map((figure) => ({ day: SECOND, figure }));
  const failsOnly = (rows) => ({ rows, failed: new Map([[FIRST, expect.stringContaining("for the column figure")]]) });

  it("fails the day of a bad value by name, in a row, in a list and in a cell", async () => {
    for (const figure of [...bad, null, undefined]) {
      expect(await asRows(layout, [{ day: FIRST, figure }, ...sound]), `${figure}`).toEqual(failsOnly(sound));
      const lists = [
        { day: FIRST, figure: [good[0], figure] },
        { day: SECOND, figure: good },
      ];
      expect(await asRows(layoutOf({ name: "figure", type, array: true }), lists)).toEqual(failsOnly([lists[1]]));
    }
    // Any cell is text, and none is a boolean.
    for (const figure of ["String", "Label", "Bool"].includes(type) ? [] : bad) {
      expect(await asCells(layout, [{ day: FIRST, figure }, ...sound]), `${figure}`).toEqual(failsOnly(sound));
    }
  });
});

describe("a row", () => {
  const layout = layoutOf(
    { name: "id", type: "Id", nullable: true },
    { name: "title", type: "String", nullable: true },
  );

  it.each([
    [{ di: "1" }, "a value for di, which is no column"],
    [{ id: Number("1842497672419288605") }, '"1842497672419288600" for the column id'],
  ])("with %j fails its day", async (values, message) => {
    expect((await asRows(layout, [{ day: FIRST, ...values }])).failed.get(FIRST)).toContain(message);
  });

  it("fails the batch if its day was not ordered, or the table has no days", async () => {
    for (const write of [asRows, asCells]) {
      await expect(write(layout, [{ day: "2026-02-30", id: 1, title: "" }])).rejects.toThrow("rows of 2026-02-30 when");
    }
    await expect(asRows({ columns: layout.columns.slice(1) }, [{ id: -1 }])).rejects.toThrow("for the column id");
  });

  it("gets NULL for a key that it lacks, and loses deselected columns and half a surrogate pair", async () => {
    const rows = [{ day: FIRST, title: "🚲🚲".slice(0, 3) }];
    expect((await asRows(layout, rows)).rows).toEqual([{ day: FIRST, id: null, title: "🚲\ufffd" }]);
    expect((await asRows(layout, rows, layout.columns.slice(0, 2))).rows).toEqual([{ day: FIRST, id: null }]);
  });
});

describe("a file's cells", () => {
  it("give the records and failures that the same rows give", async () => {
    const types = ["UInt8", "String", "Id", "Money", "Float64", "Int16"];
    const layout = layoutOf(...types.map((type) => ({ name: type, type, nullable: true })));
    // Few values, so that neighbours often share their first cells.
    const odd = fc.string({ unit: fc.constantFrom(..."00199.-\\я"), maxLength: 4 });
    const cell = fc.oneof(
      { weight: 30, arbitrary: fc.constantFrom("7", "7", "--", "007", "12.0") },
      { weight: 1, arbitrary: odd },
    );
    const row = fc.record({
      day: fc.constantFrom(FIRST, FIRST, SECOND),
      ...Object.fromEntries(types.map((type) => [type, cell])),
    });
    const agree = fc.asyncProperty(
      fc.array(row, { maxLength: 8 }),
      fc.constantFrom("tabs", "quoted"),
      async (rows, separation) => {
        const plain = JSON.parse(JSON.stringify(rows).replaceAll('"--"', "null"));
        expect(await asCells(layout, rows, { separation })).toEqual(await asRows(layout, plain));
      },
    );
    await fc.assert(agree, { seed: 1, numRuns: 300 });
  });

  it("fail their day when a restated amount does not fit", async () => {
    const rows = [
      { day: FIRST, cost: "500000000000" },
      { day: SECOND, cost: "-0.25" },
    ];
    const read = await asCells(layoutOf({ name: "cost", type: "Money" }), rows, {
      more: { scale: (micros) => micros * 2n },
    });
    expect(read.rows).toEqual([{ day: SECOND, cost: "-0.500000" }]);
    expect(read.failed.get(FIRST)).toContain('"1000000000000.000000" for the column cost');
  });

  it("must give each column one value", async () => {
    const read = (sink) => new CellWriter(sink, { day: 0, none: "", cells: [] });
    await expect(recordsOf(layoutOf({ name: "cost", type: "Money" }), DAYS, read)).rejects.toThrow("needed for cost");
  });
});
