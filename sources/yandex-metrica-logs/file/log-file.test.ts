import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { COLUMN_TYPES } from "#shared/tables/column-types";
import { settings } from "../config.ts";
import { fieldOf } from "../fields/fields.ts";
import { batchOf } from "../orders/read-order.ts";
import { tableOf } from "../tables.ts";

const DAY = "2026-03-29";
const config = settings.parse({ access_token: "t", connection_id: 1, counter_id: 5 });
const columnOf = (name, zone = "Europe/Moscow") =>
  tableOf({ ...config, fields: [name] }, "visits", zone).layout.columns.find((column) => column.name === name);

/** Reads a log of the date and these columns, which arrives in chunks that end at `cuts`. */
async function read(columns, body, cuts = []) {
  const all = [columnOf("Date"), ...columns];
  const header = `${all.map(({ name }) => fieldOf("visits", name).name).join("\t")}\n`;
  const file = Buffer.concat([Buffer.from(header), Buffer.from(body)]);
  const chunks = [0, ...cuts].map((start, at) => new Uint8Array(file.subarray(start, cuts[at])));
  const api = { id: 5, download: (_id, _part, use) => use(chunks.map((chunk) => Buffer.from(chunk.buffer))) };
  const request = { request_id: 9, parts: [{ part_number: 0, size: file.length - header.length }] };
  const [written, failures] = [[], []];
  const batch = batchOf(
    { days: [DAY, DAY] },
    [{ source: "visits", days: [DAY, DAY], columns: all, request }],
    { columns: all },
    { api, log: { warn() {} } },
  );
  await batch.read({
    recordStart: '{"record":{"data":',
    lines: async (lines) => written.push(Buffer.from(lines)),
    failDay: (_day, error) => failures.push(error.message),
  });
  const lines = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(written)).split("\n").slice(0, -1);
  return { rows: lines.map((line) => JSON.parse(line).record.data), failures };
}

const BAD = Symbol("bad");
const ESCAPES = { "\\": "\\", "'": "'", t: "\t", n: "\n", r: "\r", 0: "\0", b: "\b", f: "\f" };
const unescaped = (text) => text.replace(/\\([\\'tnr0bf])/g, (_, letter) => ESCAPES[letter]);
const BITS = { UInt8: 8, UInt16: 16, UInt32: 32, Count: 53, UInt64: 64, Int16: 15, Int32: 31, Int64: 63 };

function slowScalar(text, { type, nullable }) {
  if (type === "String") return unescaped(text);
  if (["", "nan", "-inf"].includes(text) && (nullable || type !== "DateTime")) {
    return nullable ? null : type === "FloatMoney" ? "nan" : slowScalar("0", { type });
  }
  if (type === "FloatMoney") return /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text) && Number.isFinite(+text) ? text : BAD;
  if (type === "DateTime") {
    const [, day, time, seconds = ":00"] = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d)(:\d\d)?$/.exec(text) ?? [];
    const iso = `${day}T${time}${seconds}`;
    return new Date(`${iso}Z`).toJSON()?.startsWith(iso) && iso >= "1970-01-01T03" && iso < "2106" ? iso : BAD;
  }
  const limit = 2n ** BigInt(BITS[type]);
  const form = type.startsWith("Int") ? /^-?(0|[1-9]\d*)$/ : /^(0|[1-9]\d*)$/;
  if (!form.test(text) || BigInt(text) >= limit || BigInt(text) < -limit) return BAD;
  return COLUMN_TYPES[type].wire.type === "string" ? text : Number(text);
}

function slowCell(raw, column) {
  let text = /^"[^"]*(""[^"]*)+"$/.test(raw) ? raw.slice(1, -1).replaceAll('""', '"') : raw;
  if (!column.array) return slowScalar(text, column);
  if (text === "" || text === "[]") return [];
  if (!/^\[.*\]$/s.test(text)) return BAD;
  if (text.startsWith("[\\'")) text = unescaped(text);
  let items = text.slice(1, -1).split(",");
  if (text[1] === "'") {
    const found = [...text.slice(1, -1).matchAll(/'((?:\\.|[^\\])*?)'(?:$|, ?(?='))/gsy)];
    if (found.map(([whole]) => whole).join("") !== text.slice(1, -1)) return BAD;
    items = found.map(([, item]) => item);
  }
  const values = items.map((item) => slowScalar(item, column));
  return values.includes(BAD) ? BAD : values;
}

// biome-ignore format: a table
const PIECES = [
  "\\", "\\\\", "'", "\\'", '"', '""', ",", "', '", "[", "]", "!", "#", " ", "n", "t", "0", "\r", "\0", "\x1f", "\x7f",
  "я", "😀", "plain text", "nan", "-inf",
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));
const integer = fc
  .tuple(fc.constantFrom(0, ...Object.values(BITS)), fc.integer({ min: -1, max: 1 }), fc.constantFrom("", "", "-"))
  .map(([bits, step, sign]) => sign + (2n ** BigInt(bits) + BigInt(step)));
const oneOfEach = (...lists) => fc.tuple(...lists.map((list) => fc.constantFrom(...list))).map((all) => all.join(""));
const float = oneOfEach(["", "-"], ["0", "12", ""], ["", ".5", "."], ["", "", "e7", "E-7", "e", "e999"]);
const time = oneOfEach(
  ["2024-", "2026-", "2100-", "1970-", "1969-", "2106-"],
  ["01-01", "02-29", "04-30", "04-31", "12-31", "13-01", "00-10", "1:-01"],
  [" ", "T"],
  ["02:59", "03:00", "23:59", "24:00", "10:60"],
  ["", ":59", ":60", ":5"],
);
const arrayOf = (item) =>
  fc
    .tuple(fc.array(item, { maxLength: 3 }), fc.constantFrom("", "'", "\\'"))
    .map(([items, quote]) => `[${items.map((each) => quote + each + quote).join(",")}]`);
const maybeQuoted = (cell) =>
  fc.oneof(
    cell,
    cell.map((raw) => `"${raw.replaceAll('"', '""')}"`),
  );
const CELLS = {
  Referer: maybeQuoted(text),
  ProductName: maybeQuoted(arrayOf(text)),
  Bounce: integer,
  PageViews: integer,
  ClientTimeZone: integer,
  DirectClickOrder: integer,
  GoalsID: arrayOf(integer),
  GoalsPrice: arrayOf(integer),
  PurchaseRevenue: arrayOf(float),
  DateTimeUTC: time,
  GoalsDateTime: arrayOf(time),
};

describe("the reader of log files", () => {
  it.each(Object.keys(CELLS))("reads and refuses the same cells of %s as a slow, obvious reader", async (name) => {
    const column = columnOf(name);
    const cells = fc.sample(fc.oneof({ arbitrary: CELLS[name], weight: 5 }, text), { seed: 2, numRuns: 800 });
    const values = cells.map((cell) => slowCell(cell, column));
    const expected = values.filter((value) => value !== BAD);
    const last = await read([column], cells.map((cell) => `${DAY}\t${cell}\n`).join(""));
    const inner = await read([column, columnOf("From")], cells.map((cell) => `${DAY}\t${cell}\tx\n`).join(""));

    expect(expected.length).toBeGreaterThan(20);
    for (const { rows, failures } of [last, inner]) {
      expect(rows.map((row) => row[name])).toEqual(expected);
      expect(failures).toHaveLength(values.includes(BAD) ? 1 : 0);
    }
  });

  it("gives the same rows wherever the download is split", async () => {
    const columns = ["Referer", "ProductName", "GoalsDateTime", "ClientID"].map((name) => columnOf(name));
    const body = `${DAY}\tя\\t😀\t"[\\'1/2""\\']"\t['2026-03-29T10:10']\t18446744073709551615\n${DAY}\t\t[]\t\t0\n`;
    const { rows } = await read(columns, body);
    expect(rows).toEqual([
      {
        Date: DAY,
        Referer: "я\t😀",
        ProductName: ['1/2"'],
        GoalsDateTime: ["2026-03-29T10:10:00"],
        ClientID: "18446744073709551615",
        Counter: 5,
      },
      { Date: DAY, Referer: "", ProductName: [], GoalsDateTime: [], ClientID: "0", Counter: 5 },
    ]);
    const everyByte = Array.from({ length: 190 }, (_, at) => at + 1);
    for (const cuts of [everyByte, ...everyByte.map((at) => [at])]) {
      expect((await read(columns, body, cuts)).rows).toEqual(rows);
    }
  });

  it("turns broken UTF-8 and control bytes into valid JSON", async () => {
    const body = Buffer.concat([Buffer.from(`${DAY}\ta`), Buffer.of(0xd0, 0x22, 0xff, 1, 0xe2, 10)]);
    expect((await read([columnOf("Referer")], body)).rows[0].Referer).toBe('a\ufffd"\ufffd\x01\ufffd');
  });

  it("fails the day of a row that grows past the limit of a record", async () => {
    const { rows, failures } = await read([columnOf("Referer")], `${DAY}\t${"\x01".repeat(3e6)}\n`);
    expect([rows, failures]).toEqual([[], [expect.stringContaining("longer than the limit of 16 MiB")]]);
  });

  it("names the line, the field and the cure of a bad cell", async () => {
    expect((await read([columnOf("ScreenColors")], `${DAY}\t24\n${DAY}\t300\n`)).failures).toEqual([
      'Line 3 of part 0 of log 9 has "300" in ym:s:screenColors, which is no UInt8. ' +
        "Load this day without ScreenColors, or update the connector.",
    ]);
  });

  it("refuses a time that the counter's clocks jumped over", async () => {
    const times = ["01:59:59", "02:00:00", "02:59:59", "03:00:00"];
    const body = times.map((each) => `${DAY}\t${DAY} ${each}\n`).join("");
    const { rows } = await read([columnOf("DateTime", "Europe/Berlin")], body);
    expect(rows.map((row) => row.DateTime)).toEqual([`${DAY}T01:59:59`, `${DAY}T03:00:00`]);
  });

  it.each([`${DAY}\ta\tb\n`, `${DAY}\n`])("fails the day of the row %j for its number of cells", async (body) => {
    expect((await read([columnOf("Referer")], body)).failures).toEqual([expect.stringMatching(/cells for 2 fields/)]);
  });

  it.each(["", "rest of a line", "2026-02-31\ta", "2026-03-30\ta", `${DAY}x\ta`])(
    "fails the whole order for the row %j, whose day can't be told",
    (row) => expect(read([columnOf("Referer")], `${row}\n`)).rejects.toThrow(/Line 2 .* is no day of 2026-03-29/),
  );
});
