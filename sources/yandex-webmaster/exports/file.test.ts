import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { recordsOf } from "#shared/rows/test-sink";
import { serpQueries } from "../serp-queries.ts";
import { writeExport } from "./file.ts";

const HEADER = '"date","host","path","query","regionId","regionName","clicks","impressions","position"';
const [FIRST, SECOND] = ["2026-10-01", "2026-10-02"];
const ORDER = { paths: ["/", "/каталог", "/%D1%8F?a=b"], days: [[FIRST, SECOND]] };
const { layout } = serpQueries.table({ host: "example.ru", connection_id: 1 });

function read(text, { order = ORDER, selected } = {}) {
  const chunks = typeof text === "string" ? [Buffer.from(text)] : text;
  return recordsOf(layout, order.days, (sink) => writeExport(chunks, order.paths, sink), selected);
}

const lineOf = (cells) => cells.map((cell) => `"${String(cell ?? "").replaceAll('"', '\\"')}"`).join(",");
const row = (changed = {}) => ({
  date: FIRST,
  host: "https://example.ru",
  path: "/",
  query: "масло",
  region_id: 225,
  region_name: "Россия",
  clicks: 1,
  impressions: 3,
  position: 4.5,
  ...changed,
});
const fileOf = (...rows) =>
  [HEADER, ...rows.map((one) => (typeof one === "string" ? one : lineOf(Object.values(one))))].join("\n");

/** Cuts three values from the left of each row and five from its right. What remains is the query. */
function readSlowly(text) {
  const rows = text.replace(/\r?\n$/, "").split(/\r?\n(?="\d{4}-\d\d-\d\d",")/);
  return rows.slice(1).map((line) => {
    const [date, host, path, ...rest] = line.slice(1, -1).split('","');
    const tail = [];
    let query = rest.join('","');
    while (tail.length < 5) {
      tail.unshift(query.slice(query.lastIndexOf('","') + 3));
      query = query.slice(0, query.lastIndexOf('","'));
    }
    const [region_id, , clicks, impressions, position] = tail.map((cell) => (cell === "" ? null : Number(cell)));
    query = query.replaceAll('\\"', '"');
    return { date, host, path, query, region_id, region_name: tail[1], clicks, impressions, position };
  });
}

describe("the export's reader", () => {
  it("agrees with a slow reader, wherever the input is split", async () => {
    const pieces = ['"', "\\", ",", '","', "\n", "\r", "\t", "\0", " ", "\u00a0", "я", "🚲", "$&", "1", FIRST];
    const rows = fc.record({
      date: fc.constantFrom(FIRST, SECOND),
      path: fc.constantFrom(...ORDER.paths),
      query: fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 }),
      region_id: fc.option(fc.nat(200_000)),
      clicks: fc.nat(),
      position: fc.option(fc.nat(5000).map((hundredths) => hundredths / 100)),
    });
    const form = [fc.constantFrom("", "\ufeff"), fc.constantFrom("\n", "\r\n"), fc.boolean(), fc.nat()];
    await fc.assert(
      fc.asyncProperty(fc.array(rows, { maxLength: 4 }), ...form, async (changes, bom, end, closed, cut) => {
        const expected = changes.map(row);
        const text =
          bom + [HEADER, ...expected.map((one) => lineOf(Object.values(one)))].join(end) + (closed ? end : "");
        const bytes = Buffer.from(text);
        const at = cut % bytes.length;
        expect(readSlowly(text)).toEqual(expected);
        for (const chunks of [[bytes.subarray(0, at), bytes.subarray(at)], Array.from(bytes, (b) => Buffer.of(b))]) {
          expect(await read(chunks)).toEqual({ rows: expected, failed: new Map() });
        }
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  it.each(["", "\r\n", "\ufeff", `${HEADER}\n\n`])("takes %j for an export without rows", async (text) => {
    expect(await read(text)).toEqual({ rows: [], failed: new Map() });
  });

  it("gives the path as it was ordered, however the file spells it", async () => {
    const { rows } = await read(fileOf(row({ path: encodeURI("/каталог").toLowerCase() }), row({ path: "/я?a=b" })));
    expect(rows.map(({ path }) => path)).toEqual(["/каталог", "/%D1%8F?a=b"]);
  });

  it("reads numbers that JSON would not", async () => {
    const { rows } = await read(fileOf(row({ region_id: "00", clicks: "007", impressions: "96.0", position: "00.5" })));
    expect(rows).toEqual([row({ region_id: 0, clicks: 7, impressions: 96, position: 0.5 })]);
  });

  it("leaves deselected columns out", async () => {
    const { rows } = await read(fileOf(row()), { selected: layout.columns.filter(({ required }) => required) });
    expect(Object.keys(rows[0])).toEqual(["date", "host", "path", "query", "region_id"]);
  });

  it.each([
    ["a bad number", row({ clicks: "1,5" })],
    ["no clicks", row({ clicks: "" })],
    ["a page that was not ordered", row({ path: "/other" })],
    ["too few values", `"${FIRST}","https://example.ru","/","мас`],
    ["too many values", { ...row(), more: 1 }],
  ])("fails only the day of a row with %s", async (_, bad) => {
    const { rows, failed } = await read(fileOf(bad, row({ date: SECOND })));
    expect([...failed.keys()]).toEqual([FIRST]);
    expect(rows).toEqual([row({ date: SECOND })]);
  });

  it.each([
    ["rows of 2026-09-30 when asked for", fileOf(row({ date: "2026-09-30" }))],
    ["a missing value", fileOf(row(), "rubbish", row())],
    ["a missing value", fileOf(`"${FIRST}","cut`, lineOf(Object.values(row({ date: "10-02" }))))],
    ["a missing value", fileOf(`"${FIRST}","${"endless\n".repeat(200)}`)],
    ["unknown header", "<html>Sorry</html>"],
  ])("fails the whole file when no ordered day is to blame: %s", async (message, text) => {
    await expect(read(text)).rejects.toThrow(message);
  });

  const reference = process.env.ROMI_REFERENCE_DIR;
  it.skipIf(!reference)("reads a file laid out like Yandex's own", async () => {
    const order = { paths: ["/", "/repetitor-kitayskogo"], days: [["2026-07-30", FIRST]] };
    const { rows } = await read([readFileSync(`${reference}/samples/webmaster/serp-export.rebuilt.csv`)], { order });
    expect(rows.map(({ impressions }) => impressions)).toEqual([3, 100]);
    expect(rows[1].query).toBe('масло "премиум"');
  });
});
