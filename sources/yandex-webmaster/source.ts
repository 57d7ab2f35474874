import { yesterday } from "#shared/days/calendar";
import { defineSource } from "#shared/source/connector";
import { listSites, openSite } from "./api.ts";
import { type Config, settings, WINDOW_DAYS } from "./config.ts";
import { NoDataError } from "./errors.ts";
import { popularQueries } from "./popular-queries.ts";
import { SerpQueries } from "./serp-queries.ts";
import { addressOf, isLoadable, parseHost } from "./site.ts";
import { importantUrls, summary } from "./snapshots.ts";
import { tablesOf } from "./tables.ts";
import { totalHistory } from "./total-history.ts";
import { Totals } from "./totals.ts";

export const yandexWebmaster = defineSource<Config>({
  name: "yandex-webmaster",
  settings,
  windowDays: WINDOW_DAYS,
  reloadDeletes: false,
  tables: (config) => Object.values(tablesOf(config)),

  async accounts(access, context) {
    const { sites } = await listSites(access, context);
    return sites.filter(isLoadable).map((site) => ({
      label: addressOf(site),
      settings: { host: addressOf(site) },
      site: parseHost(site.host_id)?.name,
    }));
  },

  async check(config, context) {
    const api = await openSite(config, context);
    try {
      // The list of sites does not prove that the token has both scopes.
      await api.summary();
      return `The token can read ${api.address}.`;
    } catch (error) {
      if (error instanceof NoDataError)
        return `The token can read ${api.address}, but Webmaster has no data for it yet.`;
      throw error;
    }
  },

  async open(config, context) {
    const api = await openSite(config, context);
    const tables = tablesOf(config);
    const totals = new Totals(api, yesterday(context.clock.now()));
    return [
      popularQueries(tables.popular, api, totals, context),
      totalHistory(tables.history, api, totals, context.log),
      summary(tables.summary, api, context.clock),
      importantUrls(tables.important, api),
      new SerpQueries(tables.serp, api, context, config.use_paid_quota),
    ];
  },
});
