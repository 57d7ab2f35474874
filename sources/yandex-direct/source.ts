import { MINUTE } from "#shared/days/clock";
import { defineSource } from "#shared/source/connector";
import type { Context } from "#shared/source/source";
import { type Advertiser, accountsOf, advertiserOf } from "./account.ts";
import { DirectApi } from "./api.ts";
import { type Config, FACTS, settings } from "./config.ts";
import { Loader } from "./report/loader.ts";
import { tableOf } from "./tables.ts";

interface Session {
  config: Config;
  context: Context;
  advertiser: Advertiser;
}

export const yandexDirect = defineSource<Config, Session>({
  facts: FACTS,
  settings,
  streams: [
    {
      table: tableOf,
      open: ({ config, context, advertiser }) => ({
        table: tableOf(config, advertiser),
        async advance(work) {
          await new Loader(config, context, work, advertiser).loadDueDays();
          return undefined;
        },
      }),
    },
  ],
  accounts: (access, context) => accountsOf((login) => new DirectApi({ ...access, login }, context)),

  async check(config, context) {
    const { currency } = await advertiserOf(config, new DirectApi(config, context), context.clock.now());
    return `The token can read the Direct account ${config.login}, which pays in ${currency}.`;
  },

  async connect(config, context) {
    const deadline = context.clock.now() + config.max_wait_minutes * MINUTE;
    return {
      config,
      context,
      advertiser: await advertiserOf(config, new DirectApi(config, context, deadline), context.clock.now()),
    };
  },
});
