import { isDay, utcDay } from "../calendar.ts";
import { type Call, json, type Reply } from "../http.ts";
import { CODES, isQuoted, type Market, roublesPerUnit } from "./market.ts";

function sixDigits(rate: number): string {
  return rate.toFixed(Math.max(0, 5 - Math.floor(Math.log10(rate))));
}

/** Units of `quote` per one `base`. Each pair is rounded by itself, so it is not quite the inverse of its opposite. */
export function midpoint(market: Market, base: string, quote: string, day: string): string | undefined {
  if (!isQuoted(market, "oanda", base) || !isQuoted(market, "oanda", quote)) return undefined;
  return sixDigits(roublesPerUnit(market, "oanda", base, day) / roublesPerUnit(market, "oanda", quote, day));
}

export function answerOanda(market: Market, { url, headers }: Call): Reply {
  const { settings, now } = market;
  const query = url.searchParams;
  if (url.pathname !== "/rates/api/v2/rates/candle.json") return json(404, { code: 404, message: "Not found" });
  const key = query.get("api_key") ?? /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
  if (key !== settings.oandaKey) {
    return json(settings.oandaBadKeyStatus, {
      code: 8,
      message: "Malformed Authorization header or invalid access token",
    });
  }

  const today = utcDay(now());
  const day = query.get("date_time")?.slice(0, 10) ?? "";
  if (!isDay(day) || day > today || (day === today && settings.oandaUnfinishedDay === "error")) {
    return json(400, { code: 1, message: "Invalid value for date_time" });
  }
  const bases = query.getAll("base");
  const quotes = query.has("quote") ? query.getAll("quote") : CODES;
  if (bases.length === 0 || ![...bases, ...quotes].every((code) => /^[A-Z]{3}$/.test(code))) {
    return json(400, { code: 1, message: "Invalid value for base or quote" });
  }

  const withheld = day === today && settings.oandaUnfinishedDay === "empty";
  const candles: object[] = [];
  const skipped: object[] = [];
  for (const base of bases) {
    for (const quote of quotes) {
      const pair = { base_currency: base, quote_currency: quote };
      const rate = withheld ? undefined : midpoint(market, base, quote, day);
      if (rate) candles.push({ ...pair, ...candle(day, rate) });
      else skipped.push(pair);
    }
  }
  if (settings.oandaQuota < candles.length) return json(429, { code: 429, message: "The quote limit is reached" });
  settings.oandaQuota -= candles.length;

  const meta = {
    effective_params: { data_set: "OANDA", base_currencies: bases, quote_currencies: quotes },
    endpoint: "candle",
    request_time: `${new Date(now()).toISOString().slice(0, 19)}+00:00`,
    skipped_currency_pairs: skipped,
  };
  // Nothing promises the order in which the quotes were asked for.
  return json(200, { meta, quotes: candles.reverse() });
}

function candle(day: string, rate: string): object {
  return {
    start_time: `${day}T00:00:00+00:00`,
    open_time: `${day}T00:00:00+00:00`,
    close_time: `${day}T23:59:59+00:00`,
    average_bid: sixDigits(Number(rate) * 0.998),
    average_ask: sixDigits(Number(rate) * 1.002),
    average_midpoint: rate,
  };
}
