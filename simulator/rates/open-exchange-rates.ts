import { DAY } from "#shared/days/clock";
import { isDay, utcDay } from "../calendar.ts";
import { type Call, json, type Reply } from "../http.ts";
import { CODES, isQuoted, type Market, roublesPerUnit } from "./market.ts";

/** Units of each currency per dollar. */
export function dollarRates(market: Market, day: string): Record<string, number> {
  const price = (code: string): number => roublesPerUnit(market, "openexchangerates", code, day);
  return Object.fromEntries(
    CODES.filter((code) => isQuoted(market, "openexchangerates", code)).map((code) => [
      code,
      Number((price("USD") / price(code)).toFixed(6)),
    ]),
  );
}

function failure(status: number, message: string, description: string): Reply {
  return json(status, { error: true, status, message, description });
}

export function answerOpenExchangeRates(market: Market, { url, headers }: Call): Reply {
  const { settings, now } = market;
  const day = /^\/api\/historical\/(.+)\.json$/.exec(url.pathname)?.[1];
  if (!day) return failure(404, "not_found", "No such route.");
  const key = url.searchParams.get("app_id") ?? /^Token (.+)$/.exec(headers.authorization ?? "")?.[1];
  if (!key) return failure(401, "missing_app_id", "No App ID was given.");
  if (key !== settings.openExchangeRatesKey) return failure(401, "invalid_app_id", "The App ID is not valid.");

  const refused = settings.openExchangeRatesRefusalStatus;
  if (settings.openExchangeRatesQuota < 1) return failure(refused, "access_restricted", "The plan is used up.");
  settings.openExchangeRatesQuota -= 1;
  const base = url.searchParams.get("base") ?? "USD";
  if (!CODES.includes(base)) return failure(400, "invalid_base", "This base currency is not supported.");
  if (base !== "USD") return failure(refused, "not_allowed", "The free plan cannot change the base currency.");
  if (!isDay(day) || day < "1999-01-01" || day > utcDay(now())) {
    return failure(400, "not_available", "There are no rates for this date.");
  }

  const symbols = url.searchParams.get("symbols")?.split(",");
  const rates = Object.entries(dollarRates(market, day)).filter(([code]) => symbols?.includes(code) !== false);
  return json(200, {
    disclaimer: "Simulated rates",
    license: "Simulated rates",
    timestamp: Math.floor(Math.min(now(), Date.parse(day) + DAY - 1) / 1000),
    base,
    rates: Object.fromEntries(rates),
  });
}
