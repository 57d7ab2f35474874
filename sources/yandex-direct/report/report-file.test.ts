import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { recordsOf } from "#shared/rows/test-sink";
import { ONE } from "../money/money.ts";
import { tableOf } from "../tables.ts";
import { Tagger } from "../tags/tagger.ts";
import { pagesOf } from "./pages.ts";
import { ReportWriter } from "./records.ts";
import { Blocks, saveReport } from "./report-file.ts";

const fileOf = (headings, rows) =>
  Buffer.from(`${[headings, ...rows].map((cells) => `${cells.join("\t")}\n`).join("")}Total rows: ${rows.length}\n`);
const linesOf = (page) => page.blocks.flatMap((_, at) => new Blocks(page).at(at).text.split("\n").slice(0, -1));

describe("a report's file", () => {
  const headings = [
    "Date",
    "CampaignId",
    "AdGroupId",
    "AdId",
    "CampaignUrlPath",
    "Criterion",
    "CriterionType",
    "Cost",
    "Clicks",
    "Impressions",
  ];
  const chosen = [
    { name: "ad_id", field: "AdId", heading: "AdId" },
    { name: "criterion", field: "Criterion", heading: "Criterion" },
  ];
  const objects = {
    texts: async (service, ids) =>
      new Map([...ids].map((id) => [id, service === "campaigns" ? "utm_term={keyword}" : ""])),
  };

  async function records(chunks) {
    const page = await saveReport(chunks);
    const { layout } = tableOf({ fields: ["AdId", "Criterion"], vat: { mode: "none" }, login: "a", connection_id: 1 });
    return recordsOf(layout, [["2026-01-01", "2026-01-02"]], async (sink) => {
      const tagger = new Tagger(page.headings, objects, {});
      const writer = new ReportWriter(page.headings, chosen, sink, tagger);
      for (const day of ["2026-01-01", "2026-01-02"]) writer.open(day, { vat: ONE, rates: new Map() });
      await writer.writeAll(new Blocks(page), (window) => tagger.prepare(window, () => {}).then(() => true));
      page.file.close();
    });
  }

  const text = fc.string({ unit: fc.constantFrom(...'aя😀"\\\r\u0000-%&'), maxLength: 4 });
  // Few values, so that neighbours often share their first cells.
  const row = fc.tuple(
    fc.constantFrom("2026-01-01", "2026-01-01", "2026-01-02"),
    fc.constant("1"),
    fc.constant("2"),
    fc.constantFrom("1842497672419288605", "1842497672419288605", "--"),
    fc.constant(""),
    fc.oneof(fc.constantFrom("--", "a"), text),
    fc.constant("KEYWORD"),
    fc.constantFrom("0.00", "12.50", "--"),
    fc.constantFrom("0", "0", "17", "--", "0.7"),
    fc.constantFrom("1", "--"),
  );

  it("gives the rows that a plain reader gives, also when it comes byte by byte", async () => {
    const agree = fc.asyncProperty(fc.array(row, { maxLength: 8 }), async (rows) => {
      const bad = new Set(rows.filter((cells) => cells[8] === "0.7").map(([day]) => day));
      const or = (cell, none) => (cell === "--" ? none : cell);
      const expected = rows
        .filter(([day]) => !bad.has(day))
        .map(([day, , , ad, , criterion, , cost, clicks, impressions]) => ({
          stats_day: day,
          ...{ utm_source: "", utm_medium: "", utm_campaign: "", utm_content: "", utm_id: "" },
          utm_term: or(criterion, "{keyword}"),
          cost: `${or(cost, "0.00")}0000`,
          clicks: Number(or(clicks, 0)),
          impressions: Number(or(impressions, 0)),
          ad_id: or(ad, null),
          criterion: or(criterion, null),
        }));
      const read = await records([...fileOf(headings, rows)].map((byte) => Buffer.of(byte)));
      expect(new Set(read.failed.keys())).toEqual(bad);
      expect(read.rows.filter(({ stats_day }) => !bad.has(stats_day))).toEqual(expected);
    });
    await fc.assert(agree, { seed: 1, numRuns: 150 });
  });

  it("is refused when it is cut at any byte before its count ends", async () => {
    const whole = fileOf(["Date", "Clicks"], Array(12).fill(["2026-01-01", "1"]));
    for (let length = 0; length < whole.length - 1; length++) {
      await expect(saveReport([whole.subarray(0, length)])).rejects.toThrow(/broke off|but says/);
    }
  });

  it("is refused past the size limit", async () => {
    await expect(saveReport([fileOf(["Date"], [["2026-01-01"]])], 10)).rejects.toThrow("larger than the limit");
  });
});

describe("pages", () => {
  /** A server that turns tied rows round in every other page. */
  async function paged(keysOf, pageRows) {
    let calls = 0;
    const download = (offset) => {
      const turn = calls % 2 ? -1 : 1;
      const rows = keysOf(calls++)
        .map((key, n) => [key, n])
        .sort((a, b) => a[0] - b[0] || turn * (a[1] - b[1]));
      return saveReport([fileOf(["AdId", "CriterionId"], rows.slice(offset, offset + pageRows))]);
    };
    const lines = [];
    for await (const page of pagesOf(download, ["AdId"], pageRows)) lines.push(...linesOf(page));
    return lines;
  }

  it("hold each row once, though tied rows change places", async () => {
    const once = fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 4 })),
      fc.integer({ min: 6, max: 12 }),
      async (sizes, pageRows) => {
        const keys = sizes.flatMap((size, key) => Array(size).fill(key));
        expect((await paged(() => keys, pageRows)).sort()).toEqual(keys.map((key, n) => `${key}\t${n}`).sort());
      },
    );
    await fc.assert(once, { seed: 1, numRuns: 50 });
  });

  it.each([[[0, 1, 1, 2, 2, 3, 3]], [[1, 2, 2, 3, 3]]])(
    "are given up when the rows shift to %j in between",
    async (revised) => {
      await expect(paged((call) => (call ? revised : [1, 1, 2, 2, 3, 3]), 5)).rejects.toThrow(
        "changed between two pages",
      );
    },
  );

  it("end with a report that has more rows than were asked for", async () => {
    const download = vi.fn(() => saveReport([fileOf(["AdId"], [[1], [2], [3], [4]])]));
    for await (const page of pagesOf(download, ["AdId"], 3)) expect(linesOf(page)).toEqual(["1", "2", "3", "4"]);
    expect(download).toHaveBeenCalledOnce();
  });

  it("are given up when one ad fills a page", async () => {
    await expect(paged(() => [1, 2, 2, 2, 2, 2], 4)).rejects.toThrow("Choose fewer fields");
  });
});
