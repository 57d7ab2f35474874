import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { shopCounter } from "#simulator/metrica/index";
import { FIELDS, findField } from "#sources/yandex-metrica-logs/fields/fields";
import { connectedCounter, HITS, VISITS, WEEK, YESTERDAY } from "./counter.ts";

const TABLES = { visits: VISITS, hits: HITS };
const columnsOf = (source) => FIELDS[source].map(({ column }) => column);
const plain = (value) => (Array.isArray(value) ? value.map(plain) : value === null ? null : String(value));
/** Rows in a form that ignores their order, and whether a number came as text. */
const comparable = (rows) => rows.map((row) => JSON.stringify(Object.values(row).map(plain))).sort();

async function stored({ warehouse }, source, columns) {
  return comparable(await warehouse.query(`SELECT ${columns.map((name) => `\`${name}\``)} FROM ${TABLES[source]}`));
}

describe("Metrica's values in ClickHouse", () => {
  it.each([
    { arrayQuotes: "by-field", header: "as-sent", gzip: true, text: "usual" },
    { arrayQuotes: "escaped", header: "resolved", gzip: false, text: "long-cyrillic" },
    { arrayQuotes: "plain", header: "as-sent", gzip: true, text: "usual" },
  ])("are right in all fields of visits and hits, and in PageURLs, with %j", async (form) => {
    const days = WEEK.slice(-2);
    const counter = await connectedCounter(
      {
        fields: [...columnsOf("visits"), "PageURLs"],
        include_hits: true,
        hit_fields: columnsOf("hits"),
        attribution: "automatic",
        start_date: days[0],
      },
      { ...form, visitsPerDay: 150, partBytes: 100_000, counters: [shopCounter({ pro: true })] },
    );
    await counter.load();

    for (const source of ["visits", "hits"]) {
      const options = { fields: FIELDS[source].map(({ name }) => name), attribution: "AUTOMATIC" };
      const truth = days.flatMap((day) => [...counter.metrica[source](day, options)]);
      const columns = [...columnsOf(source), ...(source === "visits" ? ["PageURLs"] : [])];
      // Yesterday's pages after midnight are not out yet.
      const complete = (rows) =>
        source === "visits" ? rows.filter((row) => !row.includes(`"${YESTERDAY} 23:`)) : rows;
      expect(complete(await stored(counter, source, columns))).toEqual(complete(comparable(truth)));
      expect(await counter.counts(TABLES[source])).toEqual(counter.trueCounts(days, source));
    }
    expect(counter.metrica.leftBehind()).toEqual([]);
  });

  it("stand in columns with their true zones, the attribution as a comment, and Counter last", async () => {
    const counter = await connectedCounter(
      { fields: ["GoalsDateTime", "DateTimeUTC", "DirectClickOrder", "PageURLs"], attribution: "LASTSIGN" },
      { counters: [shopCounter({ timeZone: "Asia/Yekaterinburg" })] },
    );
    const { logs } = await counter.load();

    const columns = await counter.warehouse.query(`DESCRIBE ${VISITS}`);
    expect(Object.fromEntries(columns.map(({ name, type }) => [name, type]))).toMatchObject({
      VisitID: "UInt64",
      DateTime: "DateTime('Asia/Yekaterinburg')",
      DateTimeUTC: "Nullable(DateTime('Etc/GMT-3'))",
      GoalsDateTime: "Array(DateTime('Etc/GMT-3'))",
      DirectClickOrder: "Nullable(UInt64)",
    });
    expect(columns.slice(-2).map(({ name }) => name)).toEqual(["PageURLs", "Counter"]);
    expect(await counter.warehouse.query(`SELECT 1 FROM ${VISITS} WHERE DateTime != DateTimeUTC`)).toEqual([]);
    expect(columns.find(({ name }) => name === "TrafficSource").comment).toMatch("CROSS_DEVICE_LAST_SIGNIFICANT");
    expect(logs.join()).toMatch("answers the attribution LASTSIGN with the data of CROSS_DEVICE_LAST_SIGNIFICANT");

    await counter.load({ attribution: "CROSS_DEVICE_LAST_SIGNIFICANT" });
    expect((await counter.sync({ attribution: "LAST" })).errors.join()).toMatch("attribution LAST");
  });

  it("fail only their own days when they don't fit their columns, and those days come back", async () => {
    const bad = [
      ["ym:s:bounce", "300"],
      ["ym:s:clientID", "18446744073709551616"],
      ["ym:s:visitID", ""],
      ["ym:s:dateTime", "2026-02-31 10:00:00"],
      ["ym:s:goalsDateTime", "['2110-01-01 00:00:00']"],
    ];
    const counter = await connectedCounter();
    for (const [at, [field, cell]] of bad.entries()) {
      counter.metrica.serveRows("visits", WEEK[at + 1], [{}, { [field]: cell }]);
    }
    const { errors, logs } = await counter.sync();

    expect(errors).toEqual([expect.stringContaining(`${WEEK[1]} to ${WEEK[5]}. Line `)]);
    for (const [at, [field, cell]] of bad.entries()) {
      expect(logs.find((log) => log.includes(`${WEEK[at + 1]} failed`))).toMatch(`has "${cell}" in ${field}`);
    }
    expect(await counter.counts()).toEqual(counter.trueCounts([WEEK[0], YESTERDAY]));
    expect(counter.metrica.leftBehind()).toEqual([]);

    for (const day of WEEK) counter.metrica.serveRows("visits", day, undefined);
    await counter.load();
    expect(await counter.counts()).toEqual(counter.trueCounts());
  });

  it.each([[["DirectClickOrder"]], [["DirectClickOrder", "PageURLs"]]])("may be missing, with %j", async (fields) => {
    const counter = await connectedCounter({
      start_date: YESTERDAY,
      fields: [...fields, "GoalsPrice", "PurchaseRevenue"],
    });
    const cells = {
      clientID: "",
      pageViews: "\\N",
      DirectClickOrder: "nan",
      goalsPrice: "[,5]",
      purchaseRevenue: "[nan,2.5,-inf]",
    };
    counter.metrica.serveRows("visits", YESTERDAY, [
      Object.fromEntries(Object.entries(cells).map(([name, cell]) => [`ym:s:${name}`, cell])),
    ]);
    expect((await counter.load()).logs.join()).toMatch(/no number for some values of .*PurchaseRevenue/);
    const row = "toString((ClientID, PageViews, DirectClickOrder, GoalsPrice, PurchaseRevenue)) AS row";
    expect(await counter.warehouse.query(`SELECT ${row} FROM ${VISITS}`)).toEqual([
      { row: "(0,0,NULL,[0,5],[nan,2.5,nan])" },
    ]);
  });

  it("fail their order when a row has no day, and then only that day", async () => {
    const counter = await connectedCounter({ start_date: WEEK[5] });
    counter.metrica.serveRows("visits", WEEK[5], [{ "ym:s:referer": "torn\nin two" }]);
    expect((await counter.sync()).errors.join()).toMatch("is no day of");
    expect(await counter.counts()).toEqual({});

    expect((await counter.sync()).ok).toBe(false);
    expect(await counter.counts()).toEqual(counter.trueCounts([YESTERDAY]));
  });
});

describe.skipIf(!process.env.ROMI_REFERENCE_DIR)("real samples", () => {
  const linesOf = (name) =>
    readFileSync(`${process.env.ROMI_REFERENCE_DIR}/samples/metrica/${name}`, "utf8").slice(0, -1).split("\n");

  async function loaded(source, names, rows) {
    const columns = names.map((name) => findField(source, name).column);
    const chosen = source === "hits" ? { include_hits: true, hit_fields: columns } : { fields: columns };
    const counter = await connectedCounter({ ...chosen, start_date: YESTERDAY });
    counter.metrica.serveRows(source, YESTERDAY, rows);
    await counter.load();
    return { counter, columns };
  }

  /** The samples have no comma or apostrophe inside an item. */
  function rightValue(cell, { array, type }) {
    if (!array) return cell.replace(/\\(.)/g, "$1");
    const items = cell === "[]" ? [] : cell.slice(1, -1).replace(/\\?'/g, "").split(",");
    return type === "DateTime" ? items.map((item) => item.replace("T", " ").padEnd(19, ":00")) : items;
  }

  it.each([
    "visits-2020-goals.tsv",
    "visits-2024-params.tsv",
    "visits-2024-wire-impressions.tsv",
    "visits-2025-06-25.tsv",
    "hits-2025-06-25.tsv",
  ])("%s arrives with the right values", async (file) => {
    const source = file.split("-")[0];
    const [header, ...lines] = linesOf(file).map((line) => line.split("\t"));
    // All rows are served as one day's.
    const names = header.filter((name) => name !== "ym:s:date");
    const rows = lines.map((cells) => Object.fromEntries(names.map((name) => [name, cells[header.indexOf(name)]])));
    const { counter, columns } = await loaded(source, names, rows);

    const values = rows.map((row) => names.map((name) => rightValue(row[name], findField(source, name))));
    expect(await stored(counter, source, columns)).toEqual(comparable(values));
  });

  it.each([
    ["visits", "ym:s:", "visitDuration"],
    ["hits", "ym:pv:", "clientID"],
  ])("every odd cell of %s arrives with its value", async (source, prefix, numbering) => {
    const cells = linesOf("odd-cells.jsonl")
      .map((line) => JSON.parse(line))
      .filter(({ field }) => field.startsWith(prefix));
    const names = cells.map(({ field }) => findField(source, field).name);
    const rows = cells.map(({ raw }, at) => ({ [names[at]]: raw, [prefix + numbering]: String(at) }));
    const { counter, columns } = await loaded(source, names, rows);

    const order = findField(source, numbering).column;
    const table = await counter.warehouse.query(`SELECT * FROM ${TABLES[source]} ORDER BY ${order}`);
    expect(table.map((row, at) => plain(row[columns[at]]))).toEqual(cells.map(({ value }) => plain(value)));
  });
});
