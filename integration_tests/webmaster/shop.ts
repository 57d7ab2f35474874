import { expect, onTestFinished } from "vitest";
import { addDays, today } from "#shared/days/calendar";
import { daysOf, span } from "#shared/days/ranges";
import { simulatedClock } from "#simulator/clock";
import { serve } from "#simulator/http";
import { SHOP } from "#simulator/shop";
import { simulateWebmaster } from "#simulator/webmaster/index";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";
import { connection } from "../support/connection.ts";
import { testWarehouse } from "../support/warehouse.ts";

const FIRST_RUN = "2026-03-15T03:00:00Z";
export const ORDERS = /^POST /;
export const POLLS = /^GET .*\/queries\/download\//;
export const DOWN = { reply: { status: 503 }, times: Number.POSITIVE_INFINITY };

/** Counted from the day of the first run. With the usual lag, the newest day then is `day(-2)`. */
export const day = (offset) => addDays(FIRST_RUN.slice(0, 10), offset);
export const days = (from, to) => daysOf(span(day(from), day(to)));
export const pages = (count, stem = "/page-") => Array.from({ length: count }, (_, n) => `${stem}${n}`);
export const tableOf = (set) => `ywm_velo_shop_example_1_${set}`;

/** Rows as text that is the same for the simulator and for ClickHouse, which gives 64-bit numbers as strings. */
const comparable = (rows) =>
  rows
    .map(({ rc_created_at: _, ...row }) =>
      JSON.stringify(row, Object.keys(row).sort()).replace(/:"(\d+)"(?=[,}])/g, ":$1"),
    )
    .sort();

/** The shop's site, connected to a warehouse. `sets` are the streams that its runs select; all by default. */
export async function shop(sets = undefined, settings = {}, config = {}) {
  const clock = simulatedClock(FIRST_RUN);
  const yandex = simulateWebmaster({ now: clock.now, queriesPerDay: 5, importantPages: ["/", "/sale"], ...settings });
  const [api, storage] = [await serve([yandex.api]), await serve([yandex.storage])];
  onTestFinished(() => Promise.all([api.close(), storage.close()]));
  yandex.settings.storageUrl = storage.url;
  const warehouse = await testWarehouse();
  const whole = { access_token: SHOP.token, connection_id: 1, host: "velo-shop.example", api_url: api.url, ...config };
  const { state, sync } = connection({ source: yandexWebmaster, config: whole, warehouse, clock });
  const catalog = sets?.map((set) => ({ name: tableOf(set), fullRefresh: false, overwrite: false }));

  const rows = async (set) =>
    (await warehouse.tables()).includes(tableOf(set)) ? warehouse.query(`SELECT * FROM ${tableOf(set)}`) : [];
  const run = (overrides = {}, options = {}) => sync(overrides, { catalog, ...options });

  return {
    clock,
    yandex,
    api,
    storage,
    warehouse,
    state,
    config: whole,
    rows,
    run,
    /** A run that must end well. Answers with its log. */
    async sync(overrides = {}, options = {}) {
      const { ok, errors, logs } = await run(overrides, options);
      expect({ ok, errors }).toEqual({ ok: true, errors: [] });
      return logs.join("\n");
    },
    /** To the time of the daily run. */
    nextDay(count = 1) {
      clock.advance(Date.parse(addDays(today(clock.now()), count) + FIRST_RUN.slice(10)) - clock.now());
    },
    daysIn: async (set) => [...new Set((await rows(set)).map(({ date }) => date))].sort(),
    expectRows: async (set, expected) => expect(comparable(await rows(set))).toEqual(comparable(expected)),
    /** The table holds just these days, as Yandex has them. */
    async expectDays(set, expected) {
      const truth = { popular_queries: "popularQueries", total_history: "totalHistory", serp_queries: "serpQueries" };
      const right = expected.flatMap((date) => yandex.truth[truth[set]](date));
      expect(right.length).toBeGreaterThan(0);
      expect(comparable(await rows(set))).toEqual(comparable(right));
    },
    calls: (pattern) => api.calls.filter(({ method, url }) => pattern.test(`${method} ${url.pathname}`)).length,
    mostPayments: () => Math.max(0, ...yandex.payments().map(({ times }) => times)),
  };
}
