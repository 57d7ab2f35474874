import { MINUTE } from "#shared/days/clock";
import { defineSource } from "#shared/source/connector";
import { accountsOf, advertiserOf } from "./account.ts";
import { DirectApi } from "./api.ts";
import { type Config, FACTS, settings } from "./config.ts";
import { EXTRA_TABLES } from "./report/fields.ts";
import { Reports } from "./report/reports.ts";
import { ReportStream, type Session } from "./report/stream.ts";
import { dailyTotals } from "./report/totals.ts";
import { tableOf } from "./tables.ts";

export const yandexDirect = defineSource<Config, Session>({
  facts: FACTS,
  settings,
  streams: (["cost", ...EXTRA_TABLES] as const).map((id) => ({
    table: (config) => (id === "cost" || config.extra_tables?.includes(id) ? tableOf(config, id) : undefined),
    open: (session) => new ReportStream(session, id),
  })),
  totals: dailyTotals,
  accounts: (access, context) => accountsOf((login) => new DirectApi({ ...access, login }, context)),

  async check(config, context) {
    const { currency } = await advertiserOf(config, new DirectApi(config, context), context.clock.now());
    return `The token can read the Direct account ${config.login}, which pays in ${currency}.`;
  },

  async connect(config, context) {
    const now = context.clock.now();
    const api = new DirectApi(config, context, now + config.max_wait_minutes * MINUTE);
    const advertiser = await advertiserOf(config, api, now);
    return { config, context, api, advertiser, reports: new Reports(config, api, context) };
  },
});
