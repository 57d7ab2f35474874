import { parse } from "lossless-json";
import { z } from "zod";
import { parseAnswer, parseErrorBody } from "#shared/http/answers";
import { ratioOf } from "../money/money.ts";
import { failureOf, KeyRefusedError, type Provider, rateTable } from "./provider.ts";

const NAME = "Open Exchange Rates";
const REFUSALS = ["missing_app_id", "invalid_app_id", "not_allowed", "access_restricted"];

const ratesSchema = z.object({ rates: z.record(z.string(), z.string().nullable()) });
const errorSchema = z.object({ message: z.string() });

export function openExchangeRates(url: string, appId: string): Provider {
  return {
    name: NAME,
    identity: `${url} ${appId}`,
    followsUtcDay: true,
    // The free plan refuses any base but the dollar, so none is named.
    call: (day) => ({ url: `${url}/api/historical/${day}.json`, query: { app_id: appId } }),
    async read({ status, text }) {
      const body = await text();
      if (status === 200) {
        const { rates } = parseAnswer(NAME, body, ratesSchema, (json) => parse(json, null, String));
        return rateTable(Object.entries(rates).map(([currency, perDollar]) => [currency, ratioOf(perDollar ?? "")]));
      }
      const message = parseErrorBody(body, errorSchema)?.message ?? "";
      if (message === "not_available") return rateTable([]);
      if (!REFUSALS.includes(message)) throw failureOf(NAME, status);
      throw new KeyRefusedError(
        `${NAME} refuses the key (${message}). Check "rates.openexchangerates_app_id" and its plan.`,
      );
    },
  };
}
