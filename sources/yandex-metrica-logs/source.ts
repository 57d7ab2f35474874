import { type Day, earlier, today, yesterday } from "#shared/days/calendar";
import type { Served } from "#shared/days/due";
import { defineSource } from "#shared/source/connector";
import type { Context } from "#shared/source/source";
import { type Counter, LogsApi, listCounters } from "./api.ts";
import { type MetricaConfig, settings, WINDOW_DAYS } from "./config.ts";
import { Desk } from "./desk.ts";
import { servedModel } from "./fields.ts";
import { logSet } from "./log-set.ts";
import { LogStream } from "./log-stream.ts";
import { sourcesOf, tableOf } from "./tables.ts";

function creationDay({ create_time: written, time_zone_name: zone }: Counter): Day | undefined {
  const time = Date.parse(written ?? "");
  // The earlier of its two readings, in case its "Z" is not meant.
  return written && time ? earlier(written.slice(0, 10), today(time, zone)) : undefined;
}

function servedDays(counter: Counter, now: number): Served {
  // Today can't be ordered, and Yandex does not say whose today that is.
  return { oldest: creationDay(counter), newest: earlier(yesterday(now), yesterday(now, counter.time_zone_name)) };
}

async function connect(config: MetricaConfig, context: Context): Promise<{ api: LogsApi; counter: Counter }> {
  const model = servedModel(config.attribution);
  if (model !== config.attribution) {
    context.log.warn(
      `Since 2026-06-25 Yandex answers the attribution ${config.attribution} with the data of ${model}, ` +
        `so that is what the table holds. Set "attribution" to ${model}.`,
    );
  }
  const api = new LogsApi(config, config.counter_id, context);
  return { api, counter: await api.counter() };
}

export const yandexMetricaLogs = defineSource<MetricaConfig>({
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
    const { api, counter } = await connect(config, context);
    const { newest } = servedDays(counter, context.clock.now());
    let fits = true;
    for (const stream of sourcesOf(config)) {
      const owner = { connectionId: config.connection_id, stream };
      const choice = { owner, columns: tableOf(config, stream).layout.columns, attribution: config.attribution };
      for (const log of logSet(choice, [newest, newest], newest)) fits = (await api.evaluate(log)).possible && fits;
    }
    const space = fits ? "" : " Its 10 GB for logs have no space for a day now, so days will wait.";
    return `The token can order the logs of counter ${counter.id}${counter.name ? ` (${counter.name})` : ""}.${space}`;
  },

  async open(config, context, selected) {
    const { api, counter } = await connect(config, context);
    const served = servedDays(counter, context.clock.now());
    const { connection_id: connectionId, counter_id: counterId } = config;
    const running = sourcesOf(config).filter((stream) => selected.includes(tableOf(config, stream).name));
    const desk = new Desk(api, connectionId, running, context);
    const common = { attribution: servedModel(config.attribution), counterId, served, desk, context };
    return running.map((stream) => {
      const table = tableOf(config, stream, counter.time_zone_name);
      return new LogStream({ ...common, table, owner: { connectionId, stream } });
    });
  },
});
