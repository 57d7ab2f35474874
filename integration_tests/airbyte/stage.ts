import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { addDays } from "#shared/days/calendar";
import { DAY } from "#shared/days/clock";
import { simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { testWarehouse } from "../support/warehouse.ts";
import type { Choices } from "./rig/catalog.ts";
import type { Actor } from "./rig/commands.ts";
import { Connection, type Job } from "./rig/connection.ts";
import type { Connector } from "./rig/connector.ts";

/** Gives a connector by its executable's name. The same scenarios so run on executables and on images. */
export type Connectors = (name: string) => Connector;

export const DIRECT = "source-yandex-direct";
export const WEBMASTER = "source-yandex-webmaster";
export const METRICA = "source-yandex-metrica-logs";
export const DESTINATION = "destination-clickhouse-romi";

export const PACKAGE = JSON.parse(readFileSync("package.json", "utf8"));
export const SOURCES = Object.keys(PACKAGE.bin).filter((name) => name.startsWith("source-"));

export const COSTS = "yd_velo_shop_1";
export const VISITS = `ym_sessions_${SHOP.counterId}_1`;
export const SITE = "ywm_velo_shop_example_1";

const FIRST_MORNING = Date.parse("2026-09-15T06:00:00Z");
export const YESTERDAY = "2026-09-14";
/** The first run's window, oldest first. */
export const WEEK = Array.from({ length: 7 }, (_, index) => addDays(YESTERDAY, index - 6));

const OWN_SETTINGS = {
  [DIRECT]: { login: SHOP.login },
  [WEBMASTER]: { host: SHOP.site },
  [METRICA]: { counter_id: SHOP.counterId, include_hits: true },
};

/** A simulated Yandex and an empty warehouse, for one test. Its calendar starts on the same morning on any real date. */
export async function setStage(connectors: Connectors) {
  let shift = FIRST_MORNING - Date.now();
  const yandex = await simulateYandex(() => Date.now() + shift);
  onTestFinished(() => yandex.close());
  yandex.direct.settings.buildMs = 0;
  yandex.webmaster.settings.exportDelay = 0;
  Object.assign(yandex.metrica.settings, { prepareMs: 0, visitsPerDay: 20 });
  const warehouse = await testWarehouse("http");
  const destination: Actor = { connector: connectors(DESTINATION), config: warehouse.config };

  function source(name: string, settings: object = {}): Actor {
    const { url } = yandex;
    const rates = name === DIRECT && { rates: { cbr_url: url, oanda_url: url, openexchangerates_url: url } };
    return {
      config: {
        access_token: SHOP.token,
        connection_id: 1,
        api_url: url,
        ...OWN_SETTINGS[name],
        ...rates,
        ...settings,
      },
      connector(command, files, environment) {
        const calendar = encodeURIComponent(`const { now } = Date; Date.now = () => now() + ${shift};`);
        return connectors(name)(command, files, {
          NODE_OPTIONS: `--import=data:text/javascript,${calendar}`,
          ...environment,
        });
      },
    };
  }

  return {
    yandex,
    warehouse,
    destination,
    source,
    connect: (name: string, settings?: object, choices?: Choices) =>
      new Connection(source(name, settings), destination, choices),
    nextMorning(): void {
      shift += DAY;
    },
    /** Direct's table by day, and what it should be. */
    storedCosts: (table = COSTS) =>
      warehouse.query(
        `SELECT stats_day AS day, toInt64(sum(cost) * 1000000) AS micros FROM ${table} GROUP BY day ORDER BY day`,
      ),
    trueCosts: (days = WEEK) =>
      days.map((day) => ({ day, micros: String(yandex.direct.totals(SHOP.login, day).cost) })),
    /** The same for Metrica's visits. */
    storedVisits: async () =>
      (await warehouse.query(`SELECT VisitID, VisitDuration FROM ${VISITS}`))
        .map(({ VisitID, VisitDuration }) => `${VisitID} ${VisitDuration}`)
        .sort(),
    trueVisits: (days = WEEK) =>
      days
        .flatMap((day) => [...yandex.metrica.visits(day, { fields: ["ym:s:visitID", "ym:s:visitDuration"] })])
        .map((visit) => `${visit["ym:s:visitID"]} ${visit["ym:s:visitDuration"]}`)
        .sort(),
  };
}

/** The job succeeded at once, and the platform had nothing to remark. */
export function expectClean(job: Job): Job {
  const { succeeded, complaints, attempts } = job;
  const failures = attempts.flatMap((attempt) => attempt.failures);
  expect({ succeeded, failures, complaints }, job.log).toEqual({ succeeded: true, failures: [], complaints: [] });
  return job;
}
