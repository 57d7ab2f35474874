import { expect, onTestFinished } from "vitest";
import { addDays } from "#shared/days/calendar";
import { simulatedClock } from "#simulator/clock";
import { type Api, serve } from "#simulator/http";
import { type MetricaOptions, simulateMetrica } from "#simulator/metrica/index";
import { SHOP } from "#simulator/shop";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { connection, type Outcome, type SyncOptions } from "../support/connection.ts";
import { testWarehouse } from "../support/warehouse.ts";

export const VISITS = `ym_sessions_${SHOP.counterId}_7`;
export const HITS = `ym_hits_${SHOP.counterId}_7`;
export const YESTERDAY = "2026-08-19";
export const WEEK = Array.from({ length: 7 }, (_, n) => addDays(YESTERDAY, n - 6));

type Reviver = Parameters<typeof JSON.parse>[1];

interface Options extends Partial<MetricaOptions> {
  start?: string;
  /** Changes the JSON answers, as a reviver of `JSON.parse`. It needs `gzip: false`. */
  reworded?: Reviver;
}

function rewording(api: Api, reviver: Reviver): Api {
  return async (call) => {
    const reply = await api(call);
    if (typeof reply?.body !== "string") return reply;
    return { ...reply, body: JSON.stringify(JSON.parse(reply.body, reviver)) };
  };
}

/** A simulated counter with 20 visits a day, connected to an empty warehouse on the morning after `YESTERDAY`. */
export async function connectedCounter(
  settings: Record<string, unknown> = {},
  { start = "2026-08-20T05:00:00+03:00", reworded, ...simulated }: Options = {},
) {
  const clock = simulatedClock(start);
  const metrica = simulateMetrica({ now: clock.now, visitsPerDay: 20, ...simulated });
  const server = await serve([reworded ? rewording(metrica.api, reworded) : metrica.api]);
  onTestFinished(async () => {
    await server.close();
    await metrica.close();
  });
  const warehouse = await testWarehouse();
  const config = {
    access_token: SHOP.token,
    counter_id: SHOP.counterId,
    connection_id: 7,
    api_url: server.url,
    ...settings,
  };
  const { state, sync } = connection({ source: yandexMetricaLogs, config, warehouse, clock });

  return {
    clock,
    metrica,
    server,
    warehouse,
    config,
    state,
    sync,
    /** A run that must end well. */
    async load(overrides?: Record<string, unknown>, options?: SyncOptions): Promise<Outcome> {
      const outcome = await sync(overrides, options);
      expect(outcome.errors).toEqual([]);
      expect(outcome.ok).toBe(true);
      return outcome;
    },
    async counts(table = VISITS): Promise<Record<string, number>> {
      if (!(await warehouse.tables()).includes(table)) return {};
      const rows = await warehouse.query(`SELECT Date, toInt32(count()) AS n FROM ${table} GROUP BY Date`);
      return Object.fromEntries(rows.map((row) => [row.Date, row.n]));
    },
    trueCounts: (days = WEEK, source: "visits" | "hits" = "visits"): Record<string, number> =>
      Object.fromEntries(days.map((day) => [day, [...metrica[source](day, { fields: [] })].length])),
    ordered: (): string[] =>
      metrica.logs().flatMap(({ foreign, source, date1, date2 }) => (foreign ? [] : `${source} ${date1} ${date2}`)),
  };
}
