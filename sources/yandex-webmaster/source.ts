import { yesterday } from "#shared/days/calendar";
import { defineSource } from "#shared/source/connector";
import { listSites, openSite } from "./api.ts";
import { type Config, FACTS, settings } from "./config.ts";
import { NoDataError } from "./errors.ts";
import { importantUrls } from "./important-urls.ts";
import { popularQueries } from "./popular-queries.ts";
import { serpQueries } from "./serp-queries.ts";
import { addressOf, isLoadable, parseHost } from "./site.ts";
import { summary } from "./summary.ts";
import type { Session } from "./tables.ts";
import { totalHistory } from "./total-history.ts";
import { SiteTotals } from "./totals.ts";

export const yandexWebmaster = defineSource<Config, Session>({
  facts: FACTS,
  settings,
  streams: [popularQueries, totalHistory, summary, importantUrls, serpQueries],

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
    return { config, context, api, totals: new SiteTotals(api, yesterday(context.clock.now())) };
  },

  totals: ({ totals }, days) => totals.published(days),
});
