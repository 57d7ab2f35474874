import { yesterday } from "#shared/days/calendar";
import { defineSource } from "#shared/source/connector";
import type { Context } from "#shared/source/source";
import { listSites, openSite, type SiteApi } from "./api.ts";
import { type Config, FACTS, settings } from "./config.ts";
import { NoDataError } from "./errors.ts";
import { popularQueries } from "./popular-queries.ts";
import { SerpQueries } from "./serp-queries.ts";
import { addressOf, isLoadable, parseHost } from "./site.ts";
import { importantUrls, summary } from "./snapshots.ts";
import { tablesOf } from "./tables.ts";
import { totalHistory } from "./total-history.ts";
import { Totals } from "./totals.ts";

interface Session {
  config: Config;
  context: Context;
  api: SiteApi;
  totals: Totals;
}

export const yandexWebmaster = defineSource<Config, Session>({
  facts: FACTS,
  settings,
  streams: [
    {
      table: (config) => tablesOf(config).popular,
      open: ({ api, totals, context }, table) => popularQueries(table, api, totals, context),
    },
    {
      table: (config) => tablesOf(config).history,
      open: ({ api, totals, context }, table) => totalHistory(table, api, totals, context.log),
    },
    {
      table: (config) => tablesOf(config).summary,
      open: ({ api, context }, table) => summary(table, api, context.clock),
    },
    { table: (config) => tablesOf(config).important, open: ({ api }, table) => importantUrls(table, api) },
    {
      table: (config) => tablesOf(config).serp,
      open: ({ api, context, config }, table) => new SerpQueries(table, api, context, config.use_paid_quota),
    },
  ],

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

  async connect(config, context) {
    const api = await openSite(config, context);
    return { config, context, api, totals: new Totals(api, yesterday(context.clock.now())) };
  },
});
