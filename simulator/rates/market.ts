import { DAY } from "#shared/days/clock";
import { utcDay } from "../calendar.ts";
import { seeded } from "../random.ts";

export type Provider = "openexchangerates" | "oanda" | "cbr";

/** Read on every call, so a test may change any of them between calls. */
export interface RatesSettings {
  /** Providers that answer HTTP 503. */
  down: Provider[];
  /** Currencies that a provider does not quote. */
  missing: Partial<Record<Provider, string[]>>;
  openExchangeRatesKey: string;
  oandaKey: string;
  /** Requests left in the plan of Open Exchange Rates. */
  openExchangeRatesQuota: number;
  /** Quotes left in OANDA's plan. */
  oandaQuota: number;
  /** The status of `not_allowed` and `access_restricted`, on which the docs and real answers disagree. */
  openExchangeRatesRefusalStatus: 403 | 429;
  oandaBadKeyStatus: 400 | 401 | 403;
  /** What OANDA gives for a UTC day that has not ended. */
  oandaUnfinishedDay: "provisional" | "empty" | "error";
  /** What the Bank of Russia gives instead of rates, with HTTP 200. */
  cbrTrouble: "none" | "error" | "empty" | "html";
  cbrFutureDate: "newest" | "error";
  cbrContentType: "text/xml" | "application/xml";
}

export interface Market {
  now(): number;
  seed: number;
  settings: RatesSettings;
}

interface Currency {
  id: string;
  number: string;
  nominal: number;
  name: string;
  /** Roubles for `nominal` units, as the Bank of Russia set them for 2026-04-25. */
  value: number;
}

export const CURRENCIES: Record<string, Currency> = {
  GBP: { id: "R01035", number: "826", nominal: 1, name: "Фунт стерлингов", value: 102.0374 },
  BYN: { id: "R01090B", number: "933", nominal: 1, name: "Белорусский рубль", value: 26.796 },
  USD: { id: "R01235", number: "840", nominal: 1, name: "Доллар США", value: 75.5273 },
  EUR: { id: "R01239", number: "978", nominal: 1, name: "Евро", value: 88.2826 },
  IRR: { id: "R01300", number: "364", nominal: 1_000_000, name: "Иранских риалов", value: 53.9256 },
  KZT: { id: "R01335", number: "398", nominal: 100, name: "Тенге", value: 16.3172 },
  CNY: { id: "R01375", number: "156", nominal: 1, name: "Юань", value: 11.027 },
  TRY: { id: "R01700J", number: "949", nominal: 10, name: "Турецких лир", value: 16.8386 },
  UZS: { id: "R01717", number: "860", nominal: 10_000, name: "Узбекских сумов", value: 62.8322 },
  UAH: { id: "R01720", number: "980", nominal: 10, name: "Гривен", value: 17.1638 },
  CHF: { id: "R01775", number: "756", nominal: 1, name: "Швейцарский франк", value: 96.0541 },
};

export const CODES = ["RUB", ...Object.keys(CURRENCIES)];

export function isQuoted({ settings }: Market, provider: Provider, code: string): boolean {
  return CODES.includes(code) && !settings.missing[provider]?.includes(code);
}

/** Rates swing around the real ones of 2026-04-25. The two market providers stray a little from the official rate. */
export function roublesPerUnit({ seed, now }: Market, provider: Provider, code: string, day: string): number {
  const currency = CURRENCIES[code];
  if (!currency) return 1;
  const days = (Date.parse(day) - Date.parse("2026-04-25")) / DAY;
  const official = (currency.value / currency.nominal) * (1 + 0.06 * Math.sin(days / seeded(seed, code).int(20, 60)));
  if (provider === "cbr") return official;
  const stage = day < utcDay(now()) ? "final" : "provisional";
  return official * (0.995 + seeded(seed, provider, code, day, stage).next() / 100);
}
