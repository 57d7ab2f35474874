import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { addDays, yesterday } from "#shared/days/calendar";
import type { Api } from "#simulator/http";
import { type SimulatedYandex, simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { STORAGE_PATH } from "#simulator/webmaster/storage";
import { installMeter, quoted, shell } from "./measure.ts";

export const NEWEST_DAY = yesterday(Date.now());
export const firstOfLast = (days: number): string => addDays(NEWEST_DAY, 1 - days);

/** A source's name and its own settings. */
export interface Connection {
  source: "yandex-direct" | "yandex-metrica-logs" | "yandex-webmaster";
  [key: string]: unknown;
}

/** One case at one size: a simulator that holds its data, and a folder in which its commands run. */
export interface Stand {
  folder: string;
  yandex: SimulatedYandex;
  /** With all that a config needs. */
  connections: Connection[];
  /** Writes a text, or a value as JSON, and gives the name back. */
  file(name: string, content: unknown): string;
  remove(name: string): void;
  /** The command that runs statements on the bare engine, in a data directory of the folder. */
  engine(directory: string, sql: string): string;
  query<Row>(directory: string, sql: string): Promise<Row[]>;
  close(): Promise<void>;
}

/** The command that starts a file of the project. */
export const node = (path: string): string => `${quoted(process.execPath)} ${quoted(resolve(path))}`;

/** The simulator makes an export as it is read, which would take longer than loading it. */
function keptExports(simulator: () => SimulatedYandex): Api {
  const files = new Map<string, Buffer>();
  return async (call) => {
    if (!call.url.pathname.startsWith(STORAGE_PATH)) return undefined;
    const { webmaster } = simulator();
    const task = webmaster.tasks().find(({ id }) => call.url.pathname.endsWith(id));
    const reply = await webmaster.storage(call);
    if (!task || reply?.status !== 200) return reply;
    const key = JSON.stringify([task.paths, task.dates]);
    const body = files.get(key) ?? (await buffer(reply.body as AsyncIterable<Uint8Array>));
    files.set(key, body);
    return { ...reply, body };
  };
}

/** It answers at once, and renders each file only the first time. */
async function instantYandex(): Promise<SimulatedYandex> {
  const yandex: SimulatedYandex = await simulateYandex(Date.now, [keptExports(() => yandex)]);
  Object.assign(yandex.metrica.settings, { prepareMs: 0, cache: true, rateLimits: false, quotaBytes: 2 ** 40 });
  Object.assign(yandex.direct.settings, { buildMs: 0, cacheReports: true, limits: false });
  Object.assign(yandex.webmaster.settings, { exportDelay: 0, freeUnitsPerDay: 1e6 });
  return yandex;
}

export async function openStand(arrange: (yandex: SimulatedYandex) => Connection[]): Promise<Stand> {
  const yandex = await instantYandex();
  const { url } = yandex;
  const folder = mkdtempSync(join(tmpdir(), "stand-"));
  installMeter(folder);
  const stand: Stand = {
    folder,
    yandex,
    connections: arrange(yandex).map((own, n) => ({
      access_token: SHOP.token,
      connection_id: n + 1,
      api_url: url,
      ...(own.source === "yandex-direct" && { rates: { cbr_url: url, oanda_url: url, openexchangerates_url: url } }),
      ...own,
    })),
    file(name, content) {
      writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
      return name;
    },
    remove: (name) => rmSync(join(folder, name), { recursive: true, force: true }),
    engine: (directory, sql) =>
      `${node("benchmarks/programs/clickhouse.mjs")} ${directory} ${stand.file("statements.sql", sql)}`,
    async query(directory, sql) {
      const lines = (await shell(folder, stand.engine(directory, sql))).split("\n");
      return lines.filter(Boolean).map((line) => JSON.parse(line));
    },
    async close() {
      await yandex.close();
      stand.remove(".");
    },
  };
  return stand;
}
