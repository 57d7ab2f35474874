import { type Day, earlier, MOSCOW, yesterday } from "#shared/days/calendar";
import { defineSource } from "#shared/source/connector";
import type { Account, Context, StreamDefinition } from "#shared/source/source";
import { CounterApi, type Goal, listCounters } from "./api.ts";
import { type Config, FACTS, settings } from "./config.ts";
import { type LogSource, servedModel } from "./fields/fields.ts";
import { goalsStream } from "./goals.ts";
import { LogQueue } from "./orders/log-queue.ts";
import { type Choice, logSet } from "./orders/log-set.ts";
import { LogStream } from "./orders/log-stream.ts";
import { goalsTable, sourcesOf, tableOf } from "./tables.ts";
import { dailyTotals } from "./totals.ts";

interface Counter {
  api: CounterApi;
  name: string | null | undefined;
  zone: string;
  /** The last day that can be ordered. */
  newest: Day;
}

interface Session extends Counter {
  config: Config;
  context: Context;
  queue: LogQueue;
  /** The goals table and the totals share one call. */
  liveGoals(): Promise<Goal[]>;
}

async function openCounter(config: Config, context: Context): Promise<Counter> {
  const model = servedModel(config.attribution);
  if (model !== config.attribution) {
    context.log.warn(
      `Since 2026-06-25 Yandex answers the attribution ${config.attribution} with the data of ${model}, ` +
        `so that is what the table holds. Set "attribution" to ${model}.`,
    );
  }
  const api = new CounterApi(config, config.counter_id, context);
  const { name, time_zone_name: namedZone } = await api.counter();
  if (!namedZone)
    context.log.warn(`Metrica names no time zone for counter ${api.id}, so Moscow's is taken.`, { lasting: true });
  const zone = namedZone || MOSCOW;
  const now = context.clock.now();
  // Today can't be ordered. Yandex does not say in which zone, so the newest day must be over in both.
  return { api, name, zone, newest: earlier(yesterday(now), yesterday(now, zone)) };
}

function choiceOf(config: Config, stream: LogSource, zone?: string): Choice {
  return {
    owner: { connectionId: config.connection_id, stream },
    columns: tableOf(config, stream, zone).layout.columns,
    attribution: servedModel(config.attribution),
  };
}

function logStream(source: LogSource): StreamDefinition<Config, Session> {
  return {
    table: (config) => (sourcesOf(config).includes(source) ? tableOf(config, source) : undefined),
    open({ config, context, queue, zone, newest }) {
      const [table, choice] = [tableOf(config, source, zone), choiceOf(config, source, zone)];
      return new LogStream({ table, choice, newest, queue, context });
    },
  };
}

export const yandexMetricaLogs = defineSource<Config, Session>({
  facts: FACTS,
  settings,
  streams: [
    logStream("visits"),
    logStream("hits"),
    {
      table: goalsTable,
      open: ({ api, liveGoals, context }, table) => goalsStream(table, api, liveGoals, context.log),
    },
  ],

  async accounts(access, context) {
    const accounts = (await listCounters(access, context)).map(async ({ id, name, site, site2 }): Promise<Account> => {
      const goals = await new CounterApi(access, id, context).goals().catch(() => []);
      return {
        label: name ? `${name} (${id})` : String(id),
        settings: { counter_id: id },
        site: (site2?.site || site)?.replace(/^https?:\/\//, "").split("/")[0] || undefined,
        name: name || undefined,
        counterIds: [id],
        goals: goals.map((goal) => ({ id: String(goal.id), name: goal.name })),
      };
    });
    return Promise.all(accounts);
  },

  async check(config, context) {
    const { api, name, newest } = await openCounter(config, context);
    let fits = true;
    for (const stream of sourcesOf(config)) {
      const choice = choiceOf(config, stream);
      for (const log of logSet(choice, [newest, newest], newest)) fits = (await api.evaluate(log)).possible && fits;
    }
    const space = fits ? "" : " Its 10 GB for logs have no space for a day now, so days will wait.";
    return `The token can order the logs of counter ${config.counter_id}${name ? ` (${name})` : ""}.${space}`;
  },

  async connect(config, context, selected) {
    const counter = await openCounter(config, context);
    const running = sourcesOf(config).filter((source) => selected.some(({ id }) => id === source));
    const queue = new LogQueue(counter.api, config.connection_id, running, context);
    let goals: Promise<Goal[]> | undefined;
    return { ...counter, config, context, queue, liveGoals: () => (goals ??= counter.api.goals()) };
  },

  async totals({ api, zone, context, liveGoals }, days) {
    return dailyTotals({ api, zone, goals: await liveGoals().catch(() => []) }, days, context.clock.now());
  },
});
