import { type Day, today, yesterday } from "#shared/days/calendar";
import { MINUTE } from "#shared/days/clock";
import { ConfigError } from "#shared/protocol/errors";
import { defineSource } from "#shared/source/connector";
import { accountsOf, currencyOf } from "./account.ts";
import { DirectApi } from "./api.ts";
import { type Config, settings, WINDOW_DAYS } from "./config.ts";
import { type Advertiser, Loader } from "./loader.ts";
import { tableOf } from "./tables.ts";
import { vatFactors } from "./vat.ts";

/** Direct keeps the three years before the current month. */
export function oldestDay(now: number): Day {
  const [year, month] = today(now).split("-");
  return `${Number(year) - 3}-${month}-01`;
}

async function advertiserOf(config: Config, api: DirectApi): Promise<Advertiser> {
  const currency = await currencyOf(api, config.login);
  if (config.convert_to?.length && !/^[A-Z]{3}$/.test(currency)) {
    throw new ConfigError(`${config.login} pays in ${currency}, which has no exchange rate. Remove "convert_to".`);
  }
  return { currency, vatOn: vatFactors(config.vat, currency) };
}

export const yandexDirect = defineSource<Config>({
  name: "yandex-direct",
  settings,
  windowDays: WINDOW_DAYS,
  reloadDeletes: true,
  tables: (config) => [tableOf(config)],
  accounts: (access, context) => accountsOf(new DirectApi(access, context)),

  async check(config, context) {
    const { currency } = await advertiserOf(config, new DirectApi(config, context));
    return `The token can read the Direct account ${config.login}, which pays in ${currency}.`;
  },

  async open(config, context) {
    const { clock } = context;
    const deadline = clock.now() + config.max_wait_minutes * MINUTE;
    const advertiser = await advertiserOf(config, new DirectApi(config, context, deadline));
    return [
      {
        table: tableOf(config, advertiser.currency),
        served: async () => ({ oldest: oldestDay(clock.now()), newest: yesterday(clock.now()) }),
        async advance(work) {
          await new Loader(config, context, work, advertiser).loadDueDays();
          return undefined;
        },
      },
    ];
  },
});
