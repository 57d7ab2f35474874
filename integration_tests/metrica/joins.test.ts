import { describe, expect, it, vi } from "vitest";
import { DAY } from "#shared/days/clock";
import { FIELDS } from "#sources/yandex-metrica-logs/fields/fields";
import { scratchDirectory } from "../support/executables.ts";
import { connectedCounter, VISITS, WEEK, YESTERDAY } from "./counter.ts";

const ALL_FIELDS = FIELDS.visits.map(({ column }) => column).filter((column) => column !== "IsRobotPro");
const hit = (visitID, dateTime, watchID, URL, isPageView = "1") =>
  Object.fromEntries(
    Object.entries({ visitID, dateTime, watchID, URL, isPageView }).map(([name, cell]) => [`ym:pv:${name}`, cell]),
  );
const pagesOf = async ({ warehouse }) =>
  (await warehouse.query(`SELECT PageURLs FROM ${VISITS} ORDER BY Date, VisitID`)).map((row) => row.PageURLs);

describe("PageURLs", () => {
  it("lists page views in order across midnight, and settles once the next day's hits were read", async () => {
    const counter = await connectedCounter({ fields: ["PageURLs"], lookback_days: 1, start_date: YESTERDAY });
    const { metrica } = counter;
    const id = "18446621457398366284";
    metrica.serveRows("visits", YESTERDAY, [{ "ym:s:visitID": "5" }, { "ym:s:visitID": id }]);
    metrica.serveRows("hits", YESTERDAY, [
      hit(id, `${YESTERDAY} 23:59:00`, "18446621457398366290", "/third"),
      hit(id, `${YESTERDAY} 23:59:00`, "9446621457398366299", '"/""second"""'),
      hit(id, `${YESTERDAY} 23:58:30`, "3", "/download", "0"),
      hit(id, `${YESTERDAY} 23:58:00`, "18446621457398366999", "/first"),
      hit("18446621457398366285", `${YESTERDAY} 10:00:00`, "4", "/of another visit"),
      hit("0", `${YESTERDAY} 10:00:00`, "5", "/of no visit"),
      hit("", `${YESTERDAY} 10:00:00`, "6", "/of no visit"),
    ]);
    metrica.serveRows("visits", "2026-08-20", []);
    metrica.serveRows("hits", "2026-08-20", [hit(id, "2026-08-20 00:01:00", "1", "/first")]);

    await counter.load();
    expect(await pagesOf(counter)).toEqual([[], ["/first", '/"second"', "/third"]]);
    expect(counter.state.get(VISITS).settled).toEqual([]);

    counter.clock.advance(DAY);
    await counter.load();
    expect(await pagesOf(counter)).toEqual([[], ["/first", '/"second"', "/third", "/first"]]);
    expect(counter.state.get(VISITS).settled).toEqual([[YESTERDAY, YESTERDAY]]);
  });

  it("keeps visits of two years apart that share an id", async () => {
    const counter = await connectedCounter(
      { fields: [...ALL_FIELDS, "PageURLs"], start_date: "2025-12-31" },
      { start: "2026-01-02T05:00:00+03:00" },
    );
    for (const day of ["2025-12-31", "2026-01-01"]) {
      counter.metrica.serveRows("visits", day, [{ "ym:s:visitID": "5", "ym:s:parsedParamsKey10": `['${day}']` }]);
      counter.metrica.serveRows("hits", day, [hit("5", `${day} 12:00:00`, "5", day)]);
    }
    await counter.load();
    expect(await counter.warehouse.query(`SELECT PageURLs, ParsedParamsKey10 FROM ${VISITS} ORDER BY Date`)).toEqual([
      { PageURLs: ["2025-12-31"], ParsedParamsKey10: ["2025-12-31"] },
      { PageURLs: ["2026-01-01"], ParsedParamsKey10: ["2026-01-01"] },
    ]);
  });

  it("is empty before 2025-10-10, and no hits are ordered for those days", async () => {
    const counter = await connectedCounter(
      { fields: ["PageURLs"], start_date: "2025-10-01" },
      { start: "2025-10-13T05:00:00+03:00" },
    );
    counter.metrica.serveRows("visits", "2025-10-09", [{ "ym:s:visitID": "5" }]);
    counter.metrica.serveRows("hits", "2025-10-10", [hit("5", "2025-10-10 00:01:00", "5", "/only the last page")]);
    await counter.load();

    expect(counter.ordered().filter((log) => log.startsWith("hits"))).toEqual(["hits 2025-10-10 2025-10-12"]);
    const filled = `SELECT DISTINCT Date FROM ${VISITS} WHERE notEmpty(PageURLs) AND Date != '2025-10-10' ORDER BY Date`;
    expect(await counter.warehouse.query(filled)).toEqual([{ Date: "2025-10-11" }, { Date: "2025-10-12" }]);
    expect(Object.keys(await counter.counts())).toHaveLength(12);
  });

  it.each([
    ["visitID", "-5"],
    ["visitID", "1234567x9012345678"],
    ["visitID", "1".repeat(21)],
    ["visitID", "18446744073709551616"],
    ["visitID", "05"],
    ["watchID", ""],
    ["watchID", "12:4"],
    ["dateTime", `${WEEK[2]} 24:00:00`],
    ["dateTime", "2026-02-31 12:00:00"],
    ["dateTime", `${WEEK[2]} 12:00:00+05:00`],
    ["isPageView", "256"],
    ["isPageView", "yes"],
    ["isPageView", "yes"],
  ])("fails both days that a hit may belong to whose %s is %j", async (field, cell) => {
    const counter = await connectedCounter({ fields: ["PageURLs"] });
    const sound = hit("5", `${WEEK[2]} 12:00:00`, "5", "/");
    counter.metrica.serveRows("hits", WEEK[2], [{ ...sound, [`ym:pv:${field}`]: cell }]);
    expect((await counter.sync()).errors.join()).toMatch(`"${cell}" in ym:pv:${field}`);
    expect(await counter.counts()).toEqual(counter.trueCounts(WEEK.toSpliced(1, 2)));
  });

  it("fails only the visit's day for a raw tab in a page's address", async () => {
    const counter = await connectedCounter({ fields: ["PageURLs"] });
    counter.metrica.serveRows("visits", WEEK[2], [{ "ym:s:visitID": "5" }]);
    counter.metrica.serveRows(
      "hits",
      WEEK[2],
      ["5", ""].map((visit) => hit(visit, `${WEEK[2]} 12:00:00`, "5", "/a\tb")),
    );
    expect((await counter.sync()).errors.join()).toMatch("has 13 cells for 12 fields");
    expect(await counter.counts()).toEqual(counter.trueCounts(WEEK.toSpliced(2, 1)));
  });

  it("is right when the logs fill many buckets, and a line is longer than a bucket's page", async () => {
    const long = `/${"я".repeat(40_000)}`;
    const counter = await connectedCounter(
      { fields: ["PageURLs"], start_date: WEEK[5] },
      { visitsPerDay: (day) => (day === WEEK[5] ? 9000 : 1) },
    );
    counter.metrica.serveRows("visits", YESTERDAY, [{ "ym:s:visitID": "5" }]);
    counter.metrica.settings.corrupt = (cells, { source, day, row, fields }) => {
      if (source !== "hits" || day !== WEEK[5] || row !== 0) return cells;
      const given = { ...hit("5", `${YESTERDAY} 12:00:00`, "5", long), "ym:pv:date": YESTERDAY };
      return [`${cells.join("\t")}\n${fields.map((name) => given[name] ?? "0").join("\t")}`];
    };
    await counter.load();

    const truth = [...counter.metrica.visits(WEEK[5], { fields: ["ym:s:visitID"] })]
      .sort((a, b) => Number(BigInt(a["ym:s:visitID"]) - BigInt(b["ym:s:visitID"])))
      .map((visit) => visit.pageUrls);
    expect(counter.metrica.logs().reduce((sum, log) => sum + log.bytes, 0)).toBeGreaterThan(6e6);
    expect(await pagesOf(counter)).toEqual([...truth, [long]]);
  });

  it("names the cure when there is no place for the temporary file", async () => {
    const counter = await connectedCounter({ fields: ["PageURLs"] });
    vi.stubEnv("TMPDIR", `${scratchDirectory()}/missing`);
    const { errors } = await counter.sync().finally(vi.unstubAllEnvs);
    expect(errors.join()).toMatch("name another folder in TMPDIR");
    expect(counter.metrica.leftBehind()).toEqual([]);
  });
});

describe("a day whose logs hold different visits", () => {
  const lacking =
    (days, field) =>
    (cells, { day, row, fields }) =>
      days.includes(day) && row === 0 && fields.includes(field) ? null : cells;

  it.each(["ym:s:startURL", "ym:s:parsedParamsKey10"])(
    "is left to the next run while it still changes (one lacks %s)",
    async (field) => {
      const counter = await connectedCounter(
        { fields: ALL_FIELDS, start_date: WEEK[5], lookback_days: 1 },
        { corrupt: lacking([YESTERDAY], field) },
      );
      expect((await counter.load()).logs.join()).toMatch(/2026-08-19 is still changing.* share 19 of its 20 rows/);
      expect(await counter.counts()).toEqual({ [WEEK[5]]: 20 });

      counter.metrica.settings.corrupt = undefined;
      await counter.load();
      expect(counter.ordered().at(-1)).toBe(`visits ${YESTERDAY} ${YESTERDAY}`);
      expect(await counter.counts()).toEqual(counter.trueCounts(WEEK.slice(5)));
    },
  );

  it("fails when it is older", async () => {
    const day = WEEK[3];
    const corrupt = lacking([day], "ym:s:parsedParamsKey10");
    const counter = await connectedCounter({ fields: ALL_FIELDS, start_date: WEEK[3] }, { corrupt });
    expect((await counter.sync()).errors.join()).toMatch(
      `${day}. The logs that make up the day share 19 of its 20 rows`,
    );
    expect(await counter.counts()).toEqual(counter.trueCounts(WEEK.slice(3).filter((other) => other !== day)));
  });

  it("is not one whose logs all repeat a visit", async () => {
    const counter = await connectedCounter({ fields: ALL_FIELDS, start_date: YESTERDAY });
    counter.metrica.serveRows("visits", YESTERDAY, [{ "ym:s:visitID": "5" }, { "ym:s:visitID": "5" }]);
    await counter.load();
    expect(await counter.counts()).toEqual({ [YESTERDAY]: 2 });
  });
});
