import { type Day, earlier, MOSCOW, yesterday } from "#shared/days/calendar";
import { defineSource } from "#shared/source/connector";
import type { Context } from "#shared/source/source";
import { LogsApi, listCounters } from "./api.ts";
import { type Config, settings, WINDOW_DAYS } from "./config.ts";
import { Desk } from "./desk.ts";
import { type LogSource, servedModel } from "./fields.ts";
import { type Choice, logSet } from "./log-set.ts";
import { LogStream } from "./log-stream.ts";
import { sourcesOf, tableOf } from "./tables.ts";

interface Connected {
  api: LogsApi;
  name: string | null | undefined;
  zone: string;
  newest: Day;
}

async function connect(config: Config, context: Context): Promise<Connected> {
  const model = servedModel(config.attribution);
  if (model !== config.attribution) {
    context.log.warn(
      `Since 2026-06-25 Yandex answers the attribution ${config.attribution} with the data of ${model}, ` +
        `so that is what the table holds. Set "attribution" to ${model}.`,
    );
  }
  const api = new LogsApi(config, config.counter_id, context);
  const { name, time_zone_name: toldZone } = await api.counter();
  if (!toldZone) context.log.warn(`Metrica names no time zone for counter ${config.counter_id}, so Moscow's is taken.`);
  const zone = toldZone || MOSCOW;
  const now = context.clock.now();
  // Today can't be ordered, and Yandex does not say whose today that is.
  return { api, name, zone, newest: earlier(yesterday(now), yesterday(now, zone)) };
}

function choiceOf(config: Config, stream: LogSource, zone?: string): Choice {
  return {
    owner: { connectionId: config.connection_id, stream },
    columns: tableOf(config, stream, zone).layout.columns,
    attribution: servedModel(config.attribution),
  };
}

export const yandexMetricaLogs = defineSource<Config>({
  name: "yandex-metrica-logs",
  settings,
  windowDays: WINDOW_DAYS,
  reloadDeletes: true,
  tables: (config) => sourcesOf(config).map((source) => tableOf(config, source)),

  async accounts(access, context) {
    const counters = (await listCounters(access, context)).filter(({ status }) => status !== "Deleted");
    return counters.map(({ id, name, site, site2 }) => ({
      label: name ? `${name} (${id})` : String(id),
      settings: { counter_id: id },
      site: (site2?.site || site)?.replace(/^https?:\/\//, "").split("/")[0] || undefined,
    }));
  },

  async check(config, context) {
    const { api, name, newest } = await connect(config, context);
    let fits = true;
    for (const stream of sourcesOf(config)) {
      const choice = choiceOf(config, stream);
      for (const log of logSet(choice, [newest, newest], newest)) fits = (await api.evaluate(log)).possible && fits;
    }
    const space = fits ? "" : " Its 10 GB for logs have no space for a day now, so days will wait.";
    return `The token can order the logs of counter ${config.counter_id}${name ? ` (${name})` : ""}.${space}`;
  },

  async open(config, context, selected) {
    const { api, zone, newest } = await connect(config, context);
    const running = sourcesOf(config).filter((stream) => selected.includes(tableOf(config, stream).name));
    const desk = new Desk(api, config.connection_id, running, context);
    return running.map((stream) => {
      const [table, choice] = [tableOf(config, stream, zone), choiceOf(config, stream, zone)];
      return new LogStream({ table, choice, counterId: config.counter_id, newest, desk, context });
    });
  },
});
