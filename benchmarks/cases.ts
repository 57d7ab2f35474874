import { daysBetween } from "#shared/days/calendar";
import type { SimulatedYandex } from "#simulator/index";
import { shopCounter } from "#simulator/metrica/index";
import { SHOP } from "#simulator/shop";
import { FIELDS } from "#sources/yandex-metrica-logs/fields/fields";
import { romi, WAREHOUSE } from "./commands.ts";
import { shell } from "./measure.ts";
import { type Connection, firstOfLast, NEWEST_DAY, type Stand } from "./stand.ts";
import { COMMAND_WAYS, type WayName } from "./ways.ts";

/** `way` is at least so many times as fast as `against`, or takes at most so many times as long. */
export type Goal<Name = WayName> = { way: Name; against: Name } & ({ faster: number } | { atMost: number });

export interface Case {
  name: string;
  unit: string;
  sizes: number[];
  /** How often the ways of its goals run, by default three times. They take turns. Other ways run once. */
  rounds?: number;
  /** Gives the simulator its data, and says what loads it. */
  arrange(yandex: SimulatedYandex, size: number): Connection[];
  /** Makes a warehouse that all ways share. Without it, each load starts from nothing. */
  fill?(stand: Stand, size: number): Promise<unknown>;
  ways: WayName[];
  /** These are timed at the last size, with the ways that they name. */
  goals?: Goal[];
}

const METRICA_READ: Goal = { way: "read", against: "baseline", faster: 8 };
const DIRECT_READ: Goal = { way: "read", against: "baseline", faster: 3 };
const LOAD: Goal = { way: "pipe", against: "floor", atMost: 4 };
const SYNC: Goal = { ...LOAD, way: "romi sync" };
const LOADS: WayName[] = ["pipe", "romi sync", "pipe, HTTP", "romi sync, HTTP", "images, HTTP"];
const EXTRA_TABLES = ["search_queries", "placements"];
const BIG_TABLE_DAY = 100_000;

function visits({ metrica }: SimulatedYandex, count: number, days: number, own: object = {}): Connection {
  metrica.settings.visitsPerDay = Math.ceil(count / days);
  return { source: "yandex-metrica-logs", counter_id: SHOP.counterId, start_date: firstOfLast(days), ...own };
}

function cost({ direct }: SimulatedYandex, count: number, days: number, login = "shop"): Connection {
  direct.settings.rowsPerDay = Math.ceil(count / days);
  direct.addClient({ login, ads: Math.ceil(count / 50) });
  const money = { vat: { mode: "add" }, convert_to: ["USD", "EUR"] };
  return { source: "yandex-direct", login, start_date: firstOfLast(days), ...money };
}

/** Clients with a source of each kind, as an agency has them. */
function agencyConnection(yandex: SimulatedYandex, n: number): Connection {
  if (n % 3 === 0) {
    yandex.metrica.settings.counters.push(shopCounter({ id: n + 1 }));
    return visits(yandex, 7000, 7, { counter_id: n + 1 });
  }
  if (n % 3 === 1) return cost(yandex, 7000, 7, `client-${n}`);
  yandex.webmaster.settings.sites.push({ url: `https://client-${n}.example` });
  return { source: "yandex-webmaster", host: `client-${n}.example` };
}

/** Eight weeks of one client with every kind of table. It has a row of cost for each 20 visits. */
function wholeClient(yandex: SimulatedYandex, count: number): Connection[] {
  const days = 56;
  return [
    visits(yandex, count, days),
    { ...cost(yandex, count / 20, days), extra_tables: EXTRA_TABLES },
    { source: "yandex-webmaster", host: SHOP.site },
  ];
}

/** Loads a real history of small days, and copies the one large day into each of them. */
async function fillBigTable(stand: Stand, size: number): Promise<void> {
  const days = size / BIG_TABLE_DAY;
  const history = stand.connections.map((connection) => ({ ...connection, start_date: firstOfLast(days) }));
  await shell(stand.folder, romi(stand, "sync", { connections: history }));
  const table = `romi.ym_sessions_${SHOP.counterId}_1`;
  // Visit ids grow with time. A table that grew over years has no large merge pending, for which a DELETE would wait.
  await stand.query(
    WAREHOUSE,
    `INSERT INTO ${table}
     WITH (SELECT toUInt64(max(VisitID) - min(VisitID)) + 1 FROM ${table} WHERE Date = '${NEWEST_DAY}') AS ids
     SELECT day.* REPLACE (Date - back AS Date, DateTime - toIntervalDay(back) AS DateTime, VisitID - back * ids AS VisitID)
     FROM (SELECT number AS back FROM numbers(1, ${days - 1})) AS days
     CROSS JOIN (SELECT * FROM ${table} WHERE Date = '${NEWEST_DAY}') AS day;
     OPTIMIZE TABLE ${table} FINAL`,
  );
}

export const HEADLINE: Case[] = [
  {
    name: "metrica",
    unit: "visits",
    sizes: [500_000],
    arrange: (yandex, size) => [visits(yandex, size, 5)],
    ways: [],
    goals: [METRICA_READ, LOAD, SYNC],
  },
  {
    name: "direct",
    unit: "rows",
    sizes: [1_000_000],
    arrange: (yandex, size) => [cost(yandex, size, 5)],
    ways: [],
    goals: [DIRECT_READ],
  },
  {
    name: "spec",
    unit: "start",
    sizes: [1],
    rounds: 9,
    arrange: () => [],
    ways: [],
    goals: (["Metrica spec", "Direct spec", "Webmaster spec", "destination spec"] as const).map((way) => ({
      way,
      against: "baseline spec",
      atMost: 0.5,
    })),
  },
];

export const SCALE: Case[] = [
  {
    name: "all-fields",
    unit: "visits",
    sizes: [20_000, 200_000],
    arrange(yandex, size) {
      const fields = FIELDS.visits.map(({ column }) => column).filter((column) => column !== "IsRobotPro");
      return [visits(yandex, size, 4, { fields })];
    },
    ways: LOADS,
    goals: [LOAD, SYNC],
  },
  {
    name: "page-urls",
    unit: "visits",
    sizes: [30_000, 300_000],
    arrange: (yandex, size) => [visits(yandex, size, 4, { fields: ["PageURLs"] })],
    ways: LOADS,
    goals: [LOAD, SYNC],
  },
  {
    name: "hits",
    unit: "visits",
    sizes: [20_000, 200_000],
    arrange: (yandex, size) => [visits(yandex, size, 4, { include_hits: true })],
    ways: LOADS,
    goals: [LOAD, SYNC],
  },
  {
    name: "cyrillic",
    unit: "visits",
    sizes: [15_000, 150_000],
    arrange(yandex, size) {
      yandex.metrica.settings.text = "long-cyrillic";
      return [visits(yandex, size, 4)];
    },
    ways: LOADS,
    goals: [METRICA_READ, LOAD, SYNC],
  },
  {
    name: "direct-month",
    unit: "rows",
    sizes: [90_000, 900_000],
    arrange: (yandex, size) => [cost(yandex, size, 30)],
    ways: LOADS,
    goals: [DIRECT_READ, LOAD, SYNC],
  },
  {
    name: "direct-tables",
    unit: "rows of cost",
    sizes: [9000, 90_000],
    arrange: (yandex, size) => [{ ...cost(yandex, size, 30), extra_tables: EXTRA_TABLES }],
    ways: LOADS,
    goals: [LOAD, SYNC],
  },
  {
    name: "client",
    unit: "visits",
    sizes: [56_000, 560_000],
    arrange: wholeClient,
    fill: (stand) => shell(stand.folder, romi(stand, "sync")),
    ways: [...COMMAND_WAYS, "romi copy, to a server"],
    goals: [
      { way: "romi sync", against: "romi sync, no check", atMost: 1.5 },
      { ...LOAD, way: "romi copy" },
    ],
  },
  {
    name: "webmaster",
    unit: "rows",
    sizes: [210_000, 2_100_000],
    arrange({ webmaster }, size) {
      webmaster.settings.exportRows = size / SHOP.pages.length / 3;
      return [{ source: "yandex-webmaster", host: SHOP.site }];
    },
    ways: LOADS,
    goals: [LOAD, SYNC],
  },
  {
    name: "tiny-days",
    unit: "days",
    sizes: [109, 1090],
    arrange: (yandex, days) => [visits(yandex, 10 * days, days), cost(yandex, 10 * days, days)],
    ways: LOADS,
  },
  {
    name: "connections",
    unit: "connections",
    sizes: [6, 51],
    arrange: (yandex, size) => Array.from({ length: size }, (_, n) => agencyConnection(yandex, n)),
    ways: ["pipe", "romi sync", "images, HTTP"],
  },
  {
    name: "big-table",
    unit: "visits",
    sizes: [5_000_000, 50_000_000],
    arrange(yandex) {
      const connections = [visits(yandex, BIG_TABLE_DAY, 1), cost(yandex, 1000, 1)];
      yandex.metrica.settings.visitsPerDay = (day) => (daysBetween(day, NEWEST_DAY) === 0 ? BIG_TABLE_DAY : 1);
      return connections;
    },
    fill: fillBigTable,
    ways: ["romi status", "romi report", "pipe", "romi reload", "images, HTTP"],
  },
  {
    name: "big-day",
    unit: "visits",
    sizes: [500_000, 5_000_000],
    arrange: (yandex, size) => [visits(yandex, size, 1, { fields: ["PageURLs"] })],
    ways: ["pipe", "slow reader, HTTP"],
  },
];
