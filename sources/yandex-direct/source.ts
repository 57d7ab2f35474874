import { MINUTE } from "#shared/days/clock";
import { ConfigError } from "#shared/errors";
import { defineSource } from "#shared/source/connector";
import type { Context } from "#shared/source/source";
import { accountsOf, currencyOf } from "./account.ts";
import { DirectApi } from "./api.ts";
import { type Config, FACTS, settings } from "./config.ts";
import { vatFactors } from "./money/vat.ts";
import { type Advertiser, Loader } from "./report/loader.ts";
import { tableOf } from "./tables.ts";

interface Session {
  config: Config;
  context: Context;
  advertiser: Advertiser;
}

async function advertiserOf(config: Config, api: DirectApi): Promise<Advertiser> {
  const currency = await currencyOf(api, config.login);
  if (config.convert_to?.length && !/^[A-Z]{3}$/.test(currency)) {
    throw new ConfigError(`${config.login} pays in ${currency}, which has no exchange rate. Remove "convert_to".`);
  }
  return { currency, vatOn: vatFactors(config.vat, currency) };
}

export const yandexDirect = defineSource<Config, Session>({
  facts: FACTS,
  settings,
  streams: [
    {
      table: tableOf,
      open: ({ config, context, advertiser }) => ({
        table: tableOf(config, advertiser.currency),
        async advance(work) {
          await new Loader(config, context, work, advertiser).loadDueDays();
          return undefined;
        },
      }),
    },
  ],
  accounts: (access, context) => accountsOf(new DirectApi(access, context)),

  async check(config, context) {
    const { currency } = await advertiserOf(config, new DirectApi(config, context));
    return `The token can read the Direct account ${config.login}, which pays in ${currency}.`;
  },

  async connect(config, context) {
    const deadline = context.clock.now() + config.max_wait_minutes * MINUTE;
    return { config, context, advertiser: await advertiserOf(config, new DirectApi(config, context, deadline)) };
  },
});
