import { z } from "zod";
import { parseAnswer, parseErrorBody } from "#shared/http/answers";
import { ONE, ratioOf } from "../money/money.ts";
import { failureOf, KeyRefusedError, type Provider, rateTable } from "./provider.ts";

const NAME = "OANDA";
const BAD_KEY = 8;

const candleSchema = z.object({
  quotes: z.array(
    z.object({ base_currency: z.string(), quote_currency: z.string(), average_midpoint: z.string().nullish() }),
  ),
});
const errorSchema = z.object({ code: z.number() });

export function oanda(url: string, apiKey: string): Provider {
  return {
    name: NAME,
    identity: `${url} ${apiKey}`,
    followsUtcDay: true,
    // Each quote counts against the plan.
    call: (day, { from, to }) => ({
      url: `${url}/rates/api/v2/rates/candle.json`,
      query: { base: from, quote: to.toSorted(), date_time: day, fields: "averages" },
      headers: { Authorization: `Bearer ${apiKey}` },
    }),
    async read({ status, text }) {
      const body = await text();
      if (status === 200) {
        return rateTable(
          parseAnswer(NAME, body, candleSchema).quotes.flatMap((quote) => [
            [quote.base_currency, ONE] as const,
            [quote.quote_currency, ratioOf(quote.average_midpoint ?? "")] as const,
          ]),
        );
      }
      if (status === 401 || status === 403 || parseErrorBody(body, errorSchema)?.code === BAD_KEY) {
        throw new KeyRefusedError(
          `${NAME} refuses the key (HTTP ${status}). Check "rates.oanda_api_key" and its plan.`,
        );
      }
      // OANDA answers so for a day or a currency that it does not quote.
      if (status === 400) return rateTable([]);
      throw failureOf(NAME, status);
    },
  };
}
