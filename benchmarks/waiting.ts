// How long a run waits for Yandex, on a simulated clock. The unit is the time that Yandex takes for one report or log.
import { Writable } from "node:stream";
import { SECOND } from "#shared/days/clock";
import { Output } from "#shared/protocol/output";
import type { SourceConnector } from "#shared/source/connector";
import { simulatedClock } from "#simulator/clock";
import { simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { yandexDirect } from "#sources/yandex-direct/source";
import { yandexMetricaLogs } from "#sources/yandex-metrica-logs/source";
import { table } from "./tables.ts";

const ONE_WAIT = 30 * SECOND;
const NOW = "2026-04-27T06:00:00Z";
const YEAR = { start_date: "2025-04-27" };

interface WaitingCase {
  name: string;
  source: SourceConnector;
  /** Of each connection. They run side by side with one token, as in `romi sync`. */
  settings: object[];
  /** Slots of Direct's queue that other tools hold. */
  foreignReports?: number;
  atMost?: number;
}

const direct = (settings: object): object => ({ login: SHOP.login, ...settings });
const metrica = (settings: object): object => ({ counter_id: SHOP.counterId, ...settings });
const CLIENTS = Array.from({ length: 10 }, (_, n) => ({ login: `client-${n}` }));

export const WAITING_CASES: WaitingCase[] = [
  { name: "Direct, a year of cost", source: yandexDirect, settings: [direct(YEAR)], atMost: 4 },
  {
    name: "Direct, a daily run of three tables",
    source: yandexDirect,
    settings: [direct({ extra_tables: ["search_queries", "placements"] })],
    atMost: 1.3,
  },
  { name: "Direct, a daily run of 10 clients", source: yandexDirect, settings: CLIENTS },
  { name: "Direct, a year, 3 of 5 slots taken", source: yandexDirect, settings: [direct(YEAR)], foreignReports: 3 },
  { name: "Metrica, a year of visits", source: yandexMetricaLogs, settings: [metrica(YEAR)] },
  { name: "Metrica, a daily run with hits", source: yandexMetricaLogs, settings: [metrica({ include_hits: true })] },
];

/** Reads without a destination, and answers with the waits that passed and the reports or logs that were ordered. */
export async function measureWaiting(one: WaitingCase): Promise<{ waits: number; orders: number }> {
  const clock = simulatedClock(NOW);
  const yandex = await simulateYandex(clock.now);
  Object.assign(yandex.direct.settings, { buildMs: ONE_WAIT, rowsPerDay: 8, foreignReports: one.foreignReports ?? 0 });
  Object.assign(yandex.metrica.settings, { prepareMs: ONE_WAIT, visitsPerDay: 5 });
  for (const client of CLIENTS) yandex.direct.addClient(client);
  const sharedValues = new Map();
  const read = (settings: object, n: number): Promise<boolean> => {
    const config = { access_token: SHOP.token, connection_id: n + 1, api_url: yandex.url, ...settings };
    const output = new Output(new Writable({ write: (_chunk, _encoding, done) => done() }), clock);
    return one.source.read({ config }, { clock, output, sharedValues });
  };
  try {
    if ((await Promise.all(one.settings.map(read))).includes(false)) throw new Error(`${one.name}: a read failed.`);
    const logs = yandex.calls.filter(({ method, url }) => method === "POST" && url.pathname.endsWith("/logrequests"));
    return { waits: (clock.now() - Date.parse(NOW)) / ONE_WAIT, orders: yandex.direct.reports.length + logs.length };
  } finally {
    await yandex.close();
  }
}

export async function waitingTable(): Promise<string[]> {
  const rows: string[][] = [];
  for (const one of WAITING_CASES) {
    const { waits, orders } = await measureWaiting(one);
    const goal = one.atMost ? `≤ ${one.atMost}: ${waits <= one.atMost ? "met" : "**missed**"}` : "";
    rows.push([one.name, String(orders), waits.toFixed(2), goal]);
  }
  return table("Waiting", ["Case", "Reports or logs", "Waits of 30 s", "Goal"], rows);
}
