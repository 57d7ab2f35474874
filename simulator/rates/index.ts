import type { Api, Call, Reply } from "../http.ts";
import { answerBankOfRussia, officialRate } from "./bank-of-russia.ts";
import type { Market, Provider, RatesSettings } from "./market.ts";
import { answerOanda, midpoint } from "./oanda.ts";
import { answerOpenExchangeRates, dollarRates } from "./open-exchange-rates.ts";

interface RatesOptions extends Partial<RatesSettings> {
  now: () => number;
  /** Default 1. */
  seed?: number;
}

interface Fraction {
  numerator: bigint;
  denominator: bigint;
}

export interface SimulatedRates {
  api: Api;
  settings: RatesSettings;
  /** How many calls each provider got, refused ones included. */
  requests: Record<Provider, number>;
  /** Units of `to` per one `from`, exactly as follows from the digits served. For OANDA, `from` is the base. */
  rate(provider: Provider, from: string, to: string, day: string): Fraction;
  /** An amount at that rate, rounded half up to a whole number of its own unit, such as micros. */
  convert(provider: Provider, amount: bigint, from: string, to: string, day: string): bigint;
}

const ROUTES: [path: RegExp, provider: Provider, answer: (market: Market, call: Call) => Reply][] = [
  [/^\/api\/(historical\/|latest\.json)/, "openexchangerates", answerOpenExchangeRates],
  [/^\/rates\/api\//, "oanda", answerOanda],
  [/^\/scripts\/XML_daily\.asp$/, "cbr", answerBankOfRussia],
];

function exact(decimal: string, divisor = 1): Fraction {
  const [whole = "", digits = ""] = decimal.split(".");
  return { numerator: BigInt(whole + digits), denominator: 10n ** BigInt(digits.length) * BigInt(divisor) };
}

export function simulateRates({ now, seed = 1, ...overrides }: RatesOptions): SimulatedRates {
  const settings: RatesSettings = {
    down: [],
    missing: {},
    openExchangeRatesKey: "simulated-oxr-app-id",
    oandaKey: "simulated-oanda-key",
    openExchangeRatesQuota: Number.POSITIVE_INFINITY,
    oandaQuota: Number.POSITIVE_INFINITY,
    openExchangeRatesRefusalStatus: 403,
    oandaBadKeyStatus: 400,
    oandaUnfinishedDay: "provisional",
    cbrTrouble: "none",
    cbrFutureDate: "newest",
    cbrContentType: "text/xml",
    ...overrides,
  };
  const market: Market = { now, seed, settings };
  const requests = { openexchangerates: 0, oanda: 0, cbr: 0 };

  function legs(provider: Provider, from: string, to: string, day: string): (Fraction | undefined)[] {
    if (provider === "oanda")
      return [midpoint(market, from, to, day), "1"].map((text) => (text ? exact(text) : undefined));
    if (provider === "cbr") {
      return [from, to]
        .map((code) => officialRate(market, code, day))
        .map((leg) => leg && exact(leg.value, leg.nominal));
    }
    const rates = dollarRates(market, day);
    return [rates[to], rates[from]].map((leg) => (leg ? exact(String(leg)) : undefined));
  }

  function rate(provider: Provider, from: string, to: string, day: string): Fraction {
    const [above, below] = legs(provider, from, to, day);
    if (!above || !below) throw new Error(`The simulated ${provider} has no rate from ${from} to ${to}.`);
    return { numerator: above.numerator * below.denominator, denominator: above.denominator * below.numerator };
  }

  return {
    api(call) {
      const [, provider, answer] = ROUTES.find(([path]) => path.test(call.url.pathname)) ?? [];
      if (!provider || !answer) return undefined;
      requests[provider] += 1;
      if (settings.down.includes(provider)) return { status: 503, body: "Service Unavailable" };
      if (call.method !== "GET") return { status: 405, body: "Method Not Allowed" };
      const reply = answer(market, call);
      return { ...reply, headers: { ...reply.headers, date: new Date(now()).toUTCString() } };
    },
    settings,
    requests,
    rate,
    convert(provider, amount, from, to, day) {
      const { numerator, denominator } = rate(provider, from, to, day);
      return (2n * amount * numerator + denominator) / (2n * denominator);
    },
  };
}
