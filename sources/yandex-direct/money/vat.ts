import type { Day } from "#shared/days/calendar";
import { ConfigError } from "#shared/errors";
import type { Config } from "../config.ts";
import { ONE, over, type Ratio } from "./money.ts";

/** In percent, over the three years that Direct serves. */
const LEGAL_RATES: Record<string, (day: Day) => number> = {
  RUB: (day) => (day < "2026-01-01" ? 20 : 22),
  KZT: (day) => (day < "2026-01-01" ? 12 : 16),
  BYN: () => 20,
  UZS: () => 12,
};

/** What an amount of each day is multiplied by, as Yandex sends it for this setting. */
export function vatFactors({ mode, rate }: Config["vat"], currency: string): (day: Day) => Ratio {
  if (mode === "none") return () => ONE;
  const rateOn = rate === undefined ? LEGAL_RATES[currency] : (): number => rate;
  if (!rateOn) throw new ConfigError(`No legal VAT rate is known for an account in ${currency}. Give "vat.rate".`);
  return (day) => {
    const gross: Ratio = [10_000n + BigInt(Math.round(rateOn(day) * 100)), 10_000n];
    return mode === "add" ? gross : over(ONE, gross);
  };
}
