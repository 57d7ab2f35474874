import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import * as answers from "./answers.ts";
import { errorOf, MissingScopeError } from "./errors.ts";
import { SiteTotals } from "./totals.ts";

const reference = process.env.ROMI_REFERENCE_DIR;

describe("a timestamp", () => {
  it.each([
    ["2026-09-03T00:00:00.000+03:00", "2026-09-03T00:00:00"],
    ["2016-01-01T01:02:03,000+0300", "2016-01-01T01:02:03"],
    ["2026-08-16", "2026-08-16T00:00:00"],
    ["2026-08-16T22:30:00Z", "2026-08-17T01:30:00"],
  ])("%s is %s in Moscow", (update_date, clock) => {
    expect(answers.importantPagesSchema.parse({ urls: [{ url: "/", update_date }] }).urls[0].update_date).toBe(clock);
  });
});

describe.skipIf(!reference)("Yandex's own answers", () => {
  const text = (name) => readFileSync(`${reference}/samples/webmaster/${name}.json`, "utf8");
  const parsed = (schema, name) => schema.parse(JSON.parse(text(name)));

  it.each([
    ["hosts.live", answers.sitesSchema, { hosts: [{ verified: true, main_mirror: null }, {}] }],
    ["summary.live", answers.summarySchema, { sqi: 0, site_problems: { RECOMMENDATION: 2 } }],
    ["popular.live", answers.popularSchema, { count: 449, date_to: "2026-08-16" }],
    [
      "external-links-history.docs",
      answers.seriesSchema,
      { indicators: { LINKS_TOTAL_COUNT: [{ date: "2019-01-01" }] } },
    ],
    ["important-urls.docs", answers.importantPagesSchema, { urls: [{ update_date: "2019-09-05T00:00:00" }] }],
    ["pro-limits-free.rebuilt", answers.limitsSchema, { limits: [{ remaining: 100, tariff_id: null }] }],
    ["error-400-pro.docs", answers.errorSchema, { code: "WRONG_REGIONS" }],
  ])("are read: %s", (name, schema, expected) => {
    expect(parsed(schema, name)).toMatchObject(expected);
  });

  it("end in zeros that are not published days", async () => {
    const api = { totals: async () => parsed(answers.seriesSchema, "all-history-read-2026-09-05.rebuilt").indicators };
    expect(await new SiteTotals(api, "2026-09-04").lastTraffic()).toBe("2026-09-03");
  });

  it("tell a missing scope by its code", async () => {
    const response = { status: 403, text: async () => text("error-403-scope.rebuilt") };
    expect(await errorOf(response, "the summary")).toBeInstanceOf(MissingScopeError);
  });
});
