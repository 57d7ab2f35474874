import { expect, it } from "vitest";
import { amountOf, microsOf } from "#shared/rows/values";
import { ratioOf, scaled } from "./money.ts";
import { vatOf, vatPeriods } from "./vat.ts";

it.each([
  ["1200", { mode: "subtract" }, "RUB", "2026-01-01", "983.606557"],
  ["100.00", { mode: "add" }, "KZT", "2025-12-31", "112.000000"],
  ["100.00", { mode: "add" }, "KZT", "2026-01-01", "116.000000"],
  ["-0.01", { mode: "add", rate: 8.1 }, "CHF", "2026-01-01", "-0.010810"],
  ["999999999999.99", { mode: "none" }, "EUR", "2026-01-01", "999999999999.990000"],
])("makes of %s with %j in %s on %s exactly %s", (amount, vat, currency, day, result) => {
  expect(amountOf(scaled(microsOf(amount), vatOf(vat, currency).factorOn(day)))).toBe(result);
});

it("rounds half away from zero", () => {
  expect([1n, -1n].map((micros) => amountOf(scaled(micros, [1n, 2n])))).toEqual(["0.000001", "-0.000001"]);
  expect([1n, -1n].map((micros) => amountOf(scaled(micros, [1n, 3n])))).toEqual(["0.000000", "0.000000"]);
});

it("reads a rate with an exponent, and no rate from zero or words", () => {
  expect(ratioOf("5.39256E-05")).toEqual([539256n, 10n ** 10n]);
  expect(["0.0", "", "-1", "n/a"].map(ratioOf)).toEqual([undefined, undefined, undefined, undefined]);
});

it.each([
  ["without VAT, RUB", { mode: "none" }, ["1.0000 1.2000", "1.0000 1.2200"]],
  ["with VAT, RUB", { mode: "subtract", rate: 0 }, ["0.8333 1.0000", "0.8197 1.0000"]],
  ["with VAT, EUR", { mode: "add", rate: 25 }, ["0.8000 1.0000"]],
  ["without VAT, EUR", { mode: "none" }, ["1.0000 unknown"]],
  ["VAT subtracted at a fixed rate, RUB", { mode: "subtract", rate: 20 }, ["1.0000 1.2000", "0.9836 1.2000"]],
])("restates a cost %j under %j without VAT and with it", (label, vat, periods) => {
  const shown = (ratio) => (ratio ? (Number(ratio[0]) / Number(ratio[1])).toFixed(4) : "unknown");
  expect(vatPeriods(label, vat).map((each) => `${shown(each.withoutVat)} ${shown(each.withVat)}`)).toEqual(periods);
});
