import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { microsOf } from "#shared/rows/values";
import { simulatedClock } from "#simulator/clock";
import { serve } from "#simulator/http";
import { currencyOf } from "./account.ts";
import { DirectApi } from "./api.ts";
import { over, scaled } from "./money/money.ts";
import { bankOfRussia } from "./rates/bank-of-russia.ts";
import { openExchangeRates } from "./rates/open-exchange-rates.ts";
import { KeyRefusedError } from "./rates/provider.ts";
import { EXCLUDED_BY, FIELDS, GOAL_FIELDS, isSortKey } from "./report/fields.ts";
import { saveReport } from "./report/report-file.ts";
import { AccountObjects } from "./tags/objects.ts";

const folder = process.env.ROMI_REFERENCE_DIR;
const file = (path) => readFileSync(join(folder, path));

describe.skipIf(!folder)("real answers", () => {
  async function answering(name) {
    const server = await serve([() => JSON.parse(file(`samples/direct/${name}.json`)).response]);
    onTestFinished(server.close);
    const context = { clock: simulatedClock(0), share: (_, create) => create() };
    return new DirectApi({ access_token: "token", api_url: server.url }, context);
  }

  it.each([
    ["ads", "ads-get", "10000000001", "https://example.com"],
    ["ads", "ads-get-empty", "1", ""],
    ["adgroups", "adgroups-get", "2000000001", ""],
    ["adgroups", "adgroups-get-empty", "1", ""],
    ["campaigns", "campaigns-get", "700012135", ""],
    ["keywords", "keywords-get", "50000000001", '["",""]'],
  ])("of %s are read from %s", async (service, name, id, text) => {
    const objects = new AccountObjects(await answering(name));
    onTestFinished(() => objects.close());
    expect(await objects.texts(service, new Set([id]))).toEqual(new Map([[id, text]]));
  });

  it("give the currency, and errors under HTTP 200 with their request id", async () => {
    expect(await currencyOf(await answering("clients-get"), "redacted")).toBe("RUB");
    await expect(currencyOf(await answering("error-1000-http200"), "")).rejects.toThrow(
      /6414567394545914101.*Tried 5 times/,
    );
    await expect(currencyOf(await answering("error-8000-http200"), "")).rejects.toThrow(/2726106659050373240\)$/);
  });

  it("of a report are whole with their summary, and not without", async () => {
    const report = await saveReport([file("samples/direct/report-doc-example.tsv")]);
    report.file.close();
    expect(report).toMatchObject({ headings: ["Date", "CampaignId", "Clicks", "Cost"], rows: 6 });
    await expect(saveReport([file("samples/direct/report-micros.tsv")])).rejects.toThrow("broke off");
  });

  const ratesIn = (provider, name, day, status = 200) => {
    const bytes = file(`samples/rates/${name}`);
    return provider.read({ status, bytes: async () => bytes, text: async () => bytes.toString() }, day);
  };
  const [bank, exchange] = [bankOfRussia(""), openExchangeRates("", "")];

  it.each([
    ["10000", "KZT", "RUB", "1631.720000", "2026-04-25", bank, "cbr-daily-2026-04-25.xml"],
    ["10000", "RUB", "USD", "132.402456", "2026-04-27", bank, "cbr-daily-2026-04-25.xml"],
    ["100", "EUR", "USD", "116.888330", "2026-04-25", bank, "cbr-daily-2026-04-25.xml"],
    ["1", "AUD", "RUB", "48.855700", "2016-08-23", bank, "cbr-daily-2016-08-23.xml"],
    ["100", "USD", "RUB", "2875.414300", "2001-02-16", exchange, "oxr-historical-2001-02-16.json"],
  ])("make %s %s in %s %s on %s", async (amount, from, to, result, day, provider, name) => {
    const table = await ratesIn(provider, name, day);
    expect(scaled(microsOf(amount), over(table.get(to), table.get(from)))).toBe(microsOf(result));
  });

  it("give no rate from an error or from a later day's table", async () => {
    expect((await ratesIn(bank, "cbr-error.xml", "2026-04-25")).size).toBe(0);
    expect((await ratesIn(bank, "cbr-daily-2026-04-25.xml", "2026-04-24")).size).toBe(0);
    expect((await ratesIn(exchange, "oxr-error-not-available.json", "2026-04-25", 400)).size).toBe(0);
    await expect(ratesIn(exchange, "oxr-error-not-allowed.json", "2026-04-25", 403)).rejects.toThrow(KeyRefusedError);
  });

  it("list the same fields of a custom report as we do", () => {
    const [names, ...lines] = file("data/direct-fields.tsv")
      .toString()
      .trim()
      .split("\n")
      .map((line) => line.split("\t"));
    const allowed = lines
      .map((cells) => Object.fromEntries(names.map((name, n) => [name, cells[n]])))
      .filter((row) => row.in_field_names === "yes" && row.CUSTOM_REPORT !== "-");
    const where = (test) => allowed.filter(test).map(({ field }) => field);
    expect([...FIELDS, ...Object.keys(EXCLUDED_BY)].sort()).toEqual(where(() => true).sort());
    expect(GOAL_FIELDS.toSorted()).toEqual(where((row) => row.per_goal === "yes").sort());
    expect(where((row) => row.in_order_by === "yes")).toEqual(expect.arrayContaining(FIELDS.filter(isSortKey)));
  });
});
