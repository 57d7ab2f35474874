import { get } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { serve } from "../http.ts";
import { simulateRates } from "./index.ts";

async function start() {
  const rates = simulateRates({ now: () => Date.parse("2026-05-20T16:00:00Z") });
  const server = await serve([rates.api]);
  onTestFinished(() => server.close());
  const ask = (path) => fetch(server.url + path);
  const bank = async (query) =>
    new TextDecoder("windows-1251").decode(await (await ask(`/scripts/XML_daily.asp${query}`)).arrayBuffer());
  return { rates, server, ask, bank };
}

it("serves the Bank of Russia's Saturday table on Monday, in windows-1251 and per nominal", async () => {
  const { rates, bank } = await start();
  const table = await bank("?date_req=27/04/2026");
  expect(table).toContain('Date="25.04.2026"');
  expect(table).toContain("<Nominal>100</Nominal><Name>Тенге</Name><Value>16,3172</Value>");
  expect(table).toContain("<VunitRate>5,39256E-05</VunitRate>");
  expect(rates.convert("cbr", 1_000_000n, "KZT", "RUB", "2026-04-27")).toBe(163_172n);
  expect(await bank("?date_req=08/01/2026")).toContain('Date="31.12.2025"');
  expect(await bank("")).toContain('Date="21.05.2026"');
});

it("has the Bank of Russia refuse a malformed date with HTTP 200, and a call without a User-Agent", async () => {
  const { server, ask, bank } = await start();
  expect((await ask("/scripts/XML_daily.asp?date_req=2026-04-25")).status).toBe(200);
  expect(await bank("?date_req=2026-04-25")).toContain("Error in parameters");
  const bare = await new Promise((resolve) => get(`${server.url}/scripts/XML_daily.asp`, resolve));
  expect(bare.statusCode).toBe(403);
});

it("has Open Exchange Rates want its key, keep to dollars and leave out a missing currency", async () => {
  const { rates, ask } = await start();
  const path = `/api/historical/2026-05-01.json?app_id=${rates.settings.openExchangeRatesKey}`;
  const body = async (address) => (await ask(address)).json();
  expect((await body(`${path}x`)).message).toBe("invalid_app_id");
  expect((await body(`${path}&base=RUB`)).message).toBe("not_allowed");
  expect((await body(path.replace("05-01", "05-21"))).message).toBe("not_available");
  rates.settings.missing.openexchangerates = ["BYN"];
  const served = (await body(`${path}&symbols=RUB,BYN`)).rates;
  expect(served).toEqual({
    RUB: Number(rates.convert("openexchangerates", 10n ** 6n, "USD", "RUB", "2026-05-01")) / 1e6,
  });
});

it("has OANDA quote strings that differ a little from the official rate", async () => {
  const { rates, ask } = await start();
  const path = "/rates/api/v2/rates/candle.json?base=USD&quote=RUB&quote=XXX&date_time=2026-04-25";
  expect((await ask(path)).status).toBe(400);
  const { quotes } = await (await ask(`${path}&api_key=${rates.settings.oandaKey}`)).json();
  const truth = Number(rates.convert("oanda", 10_000n, "USD", "RUB", "2026-04-25")) / 10_000;
  expect(quotes.map((quote) => quote.average_midpoint)).toEqual([truth.toFixed(4)]);
  expect(truth).not.toBe(75.5273);
  expect(truth).toBeCloseTo(75.5273, 0);
  rates.settings.down = ["oanda"];
  expect((await ask(path)).status).toBe(503);
});
