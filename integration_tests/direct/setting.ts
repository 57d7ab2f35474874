import { onTestFinished } from "vitest";
import { addDays } from "#shared/days/calendar";
import { type SimulatedClock, simulatedClock } from "#simulator/clock";
import { type DirectOptions, type SimulatedDirect, simulateDirect } from "#simulator/direct/index";
import { type LoopbackServer, serve } from "#simulator/http";
import { type SimulatedRates, simulateRates } from "#simulator/rates/index";
import { SHOP } from "#simulator/shop";
import { yandexDirect } from "#sources/yandex-direct/source";
import { type Connection, connection } from "../support/connection.ts";
import { type TestWarehouse, testWarehouse } from "../support/warehouse.ts";

export const TABLE = "yd_velo_shop_276";
/** The first run's window, unless a test starts at another time. */
export const WEEK = Array.from({ length: 7 }, (_, n) => addDays("2026-04-20", n));

interface DayTotals {
  day: string;
  /** In millionths. */
  cost: string;
  clicks: string;
  impressions: string;
}

interface Setting extends Connection {
  clock: SimulatedClock;
  direct: SimulatedDirect;
  rates: SimulatedRates;
  server: LoopbackServer;
  warehouse: TestWarehouse;
  config: Record<string, unknown> & { rates: Record<string, string> };
  stored(): Promise<DayTotals[]>;
  truth(days?: string[]): DayTotals[];
}

/** The simulated shop, connected to a database of its own. */
export async function shop({
  at = "2026-04-27T02:00:00Z",
  ...options
}: Partial<DirectOptions> & { at?: string } = {}): Promise<Setting> {
  const clock = simulatedClock(at);
  const direct = simulateDirect({ now: clock.now, ...options });
  const rates = simulateRates({ now: clock.now });
  const server = await serve([direct.api, rates.api]);
  onTestFinished(server.close);
  const warehouse = await testWarehouse();
  const { url } = server;
  const config = {
    access_token: SHOP.token,
    connection_id: 276,
    login: SHOP.login,
    api_url: url,
    rates: { openexchangerates_url: url, oanda_url: url, cbr_url: url },
  };
  return {
    ...connection({ source: yandexDirect, config, warehouse, clock }),
    clock,
    direct,
    rates,
    server,
    warehouse,
    config,
    stored: async () =>
      (await warehouse.tables()).includes(TABLE)
        ? warehouse.query(
            `SELECT stats_day AS day, toInt64(sum(t.cost) * 1000000) AS cost, sum(t.clicks) AS clicks,
               sum(t.impressions) AS impressions FROM ${TABLE} t GROUP BY day ORDER BY day`,
          )
        : [],
    truth: (days = WEEK) =>
      days.map((day) => {
        const { cost, clicks, impressions } = direct.totals(SHOP.login, day);
        return { day, cost: String(cost), clicks: String(clicks), impressions: String(impressions) };
      }),
  };
}
