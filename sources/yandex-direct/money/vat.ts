import type { Day } from "#shared/days/calendar";
import type { DayRange } from "#shared/days/ranges";
import { ConfigError } from "#shared/errors";
import { FIXED_RATE_SUBTRACTED, WITH_VAT, WITHOUT_VAT } from "#shared/tables/meanings";
import type { Config } from "../config.ts";
import { ONE, over, type Ratio } from "./money.ts";

/** A rate that holds from a day on, until the next in its list. The first has no `from`. */
interface VatRate {
  from?: Day;
  percent: number;
}

/** Over the three years that Direct serves. */
const LEGAL_RATES: Record<string, VatRate[]> = {
  RUB: [{ percent: 20 }, { from: "2026-01-01", percent: 22 }],
  KZT: [{ percent: 12 }, { from: "2026-01-01", percent: 16 }],
  BYN: [{ percent: 20 }],
  UZS: [{ percent: 12 }],
};

/** What the VAT setting comes to for one account. */
export interface Vat {
  /** Whether reports are ordered with VAT. Revenue, profit and ROI are stored as they come. */
  included: boolean;
  /** What a day's cost in a report is multiplied by. */
  factorOn(day: Day): Ratio;
  /** What the cost is after that. */
  label: string;
}

function percentOn(rates: readonly VatRate[], day: Day): number {
  return rates.findLast(({ from = day }) => from <= day)?.percent ?? 0;
}

function grossOf(percent: number): Ratio {
  return [10_000n + BigInt(Math.round(percent * 100)), 10_000n];
}

/** `days` are those that the settings load. Without them, a fixed rate is not taken to be the legal one. */
export function vatOf({ mode, rate }: Config["vat"], currency: string, days?: DayRange): Vat {
  // Only in roubles is Direct known to add VAT when asked to; in tenge it does not. So there is nothing to subtract.
  if (mode === "none" || (mode === "subtract" && currency !== "RUB")) {
    return { included: false, factorOn: () => ONE, label: WITHOUT_VAT };
  }
  const legal = LEGAL_RATES[currency];
  const rates = rate === undefined ? legal : [{ percent: rate }];
  if (!rates) throw new ConfigError(`No legal VAT rate is known for an account in ${currency}. Give "vat.rate".`);
  const grossOn = (day: Day): Ratio => grossOf(percentOn(rates, day));
  if (mode === "add") return { included: false, factorOn: grossOn, label: rate === 0 ? WITHOUT_VAT : WITH_VAT };
  const isLegal = rate === undefined || days?.every((day) => percentOn(legal ?? [], day) === rate);
  const label = isLegal ? WITHOUT_VAT : FIXED_RATE_SUBTRACTED;
  return { included: true, factorOn: (day) => over(ONE, grossOn(day)), label: rate === 0 ? WITH_VAT : label };
}

/** From a day on, until the next in its list: what a stored cost is multiplied by to give the cost without VAT and with it. */
export interface VatPeriod {
  from: Day | undefined;
  /** `undefined` where no rate is known. */
  withoutVat: Ratio | undefined;
  withVat: Ratio | undefined;
}

/** How to restate a `cost` column whose comment notes `label`, such as "with VAT, RUB", under the connection's `vat`. */
export function vatPeriods(label: string, { mode, rate }: Config["vat"]): VatPeriod[] {
  const [basis, currency = ""] = label.split(", ");
  const rates = mode === "add" && rate ? [{ percent: rate }] : LEGAL_RATES[currency];
  return (rates ?? [undefined]).map((period: VatRate | undefined) => {
    const gross = period && grossOf(period.percent);
    const subtracted = basis === FIXED_RATE_SUBTRACTED && mode === "subtract" && rate ? grossOf(rate) : undefined;
    const withVat = basis === WITH_VAT ? ONE : subtracted;
    if (!withVat) return { from: period?.from, withoutVat: ONE, withVat: gross };
    return { from: period?.from, withoutVat: gross && over(withVat, gross), withVat };
  });
}
