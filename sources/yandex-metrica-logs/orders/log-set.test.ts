import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parseSettings } from "#shared/settings/values";
import { settings } from "../config.ts";
import { ATTRIBUTIONS, FIELDS, findField } from "../fields/fields.ts";
import { tableOf } from "../tables.ts";
import { logSet } from "./log-set.ts";
import { isSignedBy, signature } from "./signature.ts";

const configOf = (more) => parseSettings(settings, { access_token: "t", connection_id: 7, counter_id: 5, ...more });
const all = (source) => FIELDS[source].map(({ column }) => column);

function logsOf(more, days = ["2026-03-01", "2026-03-07"], stream = "visits") {
  const config = configOf(more);
  const { columns } = tableOf(config, stream).layout;
  return logSet({ owner: { connectionId: 7, stream }, columns, attribution: config.attribution }, days, "2026-03-07");
}

describe("the logs of an order", () => {
  it("are one log of 32 fields by default", () => {
    expect(logsOf({}).map(({ fields }) => fields.length)).toEqual([32]);
  });

  it.each(ATTRIBUTIONS)("hold each visit field once, within 3,000 characters, under %s", (attribution) => {
    const logs = logsOf({ fields: all("visits"), attribution });
    expect(logs).toHaveLength(2);
    expect(logs.flatMap(({ columns }) => columns.map(({ name }) => name)).sort()).toEqual(all("visits").sort());
    for (const { fields } of logs) {
      expect(fields.join().length).toBeLessThanOrEqual(3000);
      expect(fields.join().replaceAll("<attribution>", attribution).length).toBeLessThanOrEqual(3000);
    }
  });

  it.each([
    [
      ["2026-03-01", "2026-03-03"],
      ["2026-03-01", "2026-03-04"],
    ],
    [
      ["2026-03-01", "2026-03-07"],
      ["2026-03-01", "2026-03-07"],
    ],
    [
      ["2025-10-01", "2025-10-10"],
      ["2025-10-10", "2025-10-11"],
    ],
    [["2025-10-01", "2025-10-09"], undefined],
  ])("for the pages of %j take the hits of %j", (days, hitDays) => {
    expect(logsOf({ fields: ["PageURLs"] }, days)[1]?.days).toEqual(hitDays);
  });

  it("are known as their own stream's and connection's only", () => {
    for (const log of logsOf({ fields: [...all("visits"), "PageURLs"] })) {
      expect(isSignedBy({ connectionId: 7, stream: "visits" }, log)).toBe(true);
      expect(isSignedBy({ connectionId: 7, stream: "hits" }, log)).toBe(false);
      expect(isSignedBy({ connectionId: 8, stream: "visits" }, log)).toBe(false);
    }
    const orders = Array.from({ length: 5000 }, (_, connectionId) =>
      ["visits", "hits"].map((stream) => signature({ connectionId, stream }, "hits", true).join()),
    );
    expect(new Set(orders.flat()).size).toBe(10_000);
  });
});

describe("field names", () => {
  it("are taken as people type them, and a retired one under its new name", () => {
    const fields = "ym:s:<attribution>UTMSource, regioncity; ym:s:productsCategory2, EventsProductType, ym:s:page_urls";
    const columns = ["UTMSource", "RegionCity", "PurchasedProductCategoryLevel2", "ProductEventType", "PageURLs"];
    expect(configOf({ fields }).fields).toEqual(columns);
    expect(() => configOf({ fields: ["ym:s:regionCty"] })).toThrow('Did you mean "RegionCity"?');
  });

  it("in extra_fields come on top of the recommended or the chosen ones, and are checked alike", () => {
    expect(configOf({ extra_fields: "browser, GoalsID" }).fields).toEqual([...configOf({}).fields, "Browser"]);
    expect(configOf({ fields: ["Referer"], extra_fields: ["PageURLs"] }).fields).toEqual(["Referer", "PageURLs"]);
    expect(() => configOf({ extra_fields: ["lastUTMSource"] })).toThrow(/extra_fields.* of the model LAST/);
  });

  it.each([
    ["ym:s:lastTrafficSource, LastUTMSource, ym:s:UTMSource", "last"],
    ["ym:s:lastSignTrafficSource, ym:s:cross_device_last_significantUTMSource", undefined],
    ["CrossDeviceFirstTrafficSource, ym:s:firstUTMSource", "CROSS_DEVICE_FIRST"],
  ])("may have the table's model written in: %s", (fields, attribution) => {
    expect(configOf({ fields, attribution }).fields).toEqual(["TrafficSource", "UTMSource"]);
  });

  it.each([
    ["ym:s:lastTrafficSource", 'Set "attribution" to LAST, or write "TrafficSource".'],
    ["ym:s:lastReferer", "Did you mean"],
    ["ym:s:networkType", "Yandex has retired that field. Remove it."],
    ["ym:s:lastDirectSearchPhrase", "Yandex has retired that field. Remove it."],
  ])("get the cause and the cure for %s", (name, cure) => {
    expect(() => configOf({ fields: [name] })).toThrow(cure);
  });

  describe.skipIf(!process.env.ROMI_REFERENCE_DIR)("in the reference lists", () => {
    it.each(["visit", "hit"])("are all known for a %s", (kind) => {
      const [, ...rows] = readFileSync(`${process.env.ROMI_REFERENCE_DIR}/data/metrica-${kind}-fields.tsv`, "utf8")
        .trim()
        .split("\n")
        .map((line) => line.split("\t"));
      const current = rows.filter((row) => row[3] === "current");
      expect(FIELDS[`${kind}s`].map(({ name, column }) => [name, column])).toEqual(
        current.map((row) => row.slice(0, 2)),
      );
      for (const [name, , , , , successor] of rows.filter((row) => row[3] === "retired")) {
        expect(findField(`${kind}s`, name)?.name ?? "").toBe(successor);
      }
    });
  });
});
