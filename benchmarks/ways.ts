import { join } from "node:path";
import { startServer } from "../integration_tests/support/server.ts";
import { assertSameRecords, DATA_TABLES } from "./checks.ts";
import {
  baseline,
  baselineRead,
  DESTINATION,
  EMBEDDED,
  executable,
  image,
  load,
  measured,
  read,
  romi,
  WAREHOUSE,
  warehouseAt,
} from "./commands.ts";
import { type Measurement, measure, type Role, shell } from "./measure.ts";
import { firstOfLast, NEWEST_DAY, node, type Stand } from "./stand.ts";

/** One thing to time on a case's data. */
export interface Way {
  /** Runs once, untimed. */
  prepare?(stand: Stand): Promise<unknown>;
  run(stand: Stand): Promise<Measurement>;
  /** The data directory that it loads, in which the rows are counted afterwards. */
  fills?: string;
}

const timed =
  (line: (stand: Stand) => string): Way["run"] =>
  (stand) =>
    measure(stand.folder, line(stand));

/** Both sides write into a pipe whose reader takes all at once. */
const drained = (reads: string[]): string => `(${reads.join(" && ")}) | cat > /dev/null`;

type Line = (stand: Stand, url: string) => string;

/** A server runs on `directory` meanwhile. */
function overHttp(line: Line, directory = WAREHOUSE): Way {
  return {
    fills: directory,
    async run(stand) {
      // Only the embedded engine works with lazily loaded tables. It sets that again when it next stops.
      await shell(stand.folder, `sed -i /^SETTINGS/d ${directory}/metadata/romi.sql || true`);
      const server = await startServer(join(stand.folder, directory));
      return measure(stand.folder, line(stand, server.url)).finally(server.stop);
    },
  };
}

/** ClickHouse alone loads the rows that the pipe stores, from plain TSV files into tables of the same definition. */
const floor: Way = {
  fills: "floor",
  async prepare(stand) {
    await shell(stand.folder, load(stand, EMBEDDED));
    const tables = await stand.query<{ name: string; definition: string }>(
      WAREHOUSE,
      `SELECT name, create_table_query AS definition FROM ${DATA_TABLES}`,
    );
    const statements = ["CREATE DATABASE romi ENGINE = Atomic"];
    for (const { name, definition } of tables) {
      await stand.query(WAREHOUSE, `INSERT INTO FUNCTION file('${name}.tsv', TSV) SELECT * FROM romi.${name}`);
      statements.push(definition, `INSERT INTO romi.${name} SELECT * FROM file('${name}.tsv', TSV)`);
    }
    stand.file("floor.sql", statements.join(";\n"));
  },
  run: timed(() => `${measured("engine", node("benchmarks/programs/clickhouse.mjs"))} floor floor.sql`),
};

const spec = (name: string, role: Role): Way => ({ run: timed(() => `${executable(name, role)} spec`) });

const command =
  (words: string): Line =>
  (stand, url) =>
    romi(stand, words, { url });
const view = (name: string): Line => command(`query 'SELECT sum(cityHash64(toString(tuple(*)))) FROM ${name}'`);
const report = (words = ""): Line => command(`report --from ${firstOfLast(1000)} ${words}`);
const COPY = "copy";

const COMMANDS = {
  "romi sync": command("sync"),
  "romi verify": command("verify"),
  "romi sync, no check": (stand, url) =>
    romi(stand, "sync", { url, connections: stand.connections.map((one) => ({ ...one, check_days: 0 })) }),
  "romi reload": command(`reload 1 --from ${NEWEST_DAY} --to ${NEWEST_DAY}`),
  "romi status": command("status"),
  romi_daily: view("romi_daily"),
  romi_keywords: view("romi_keywords"),
  romi_queries: view("romi_queries"),
  romi_placements: view("romi_placements"),
  romi_seo: view("romi_seo"),
  "romi report": report(),
  "romi report, HTML": report("--out report.html"),
  "romi report, XLSX": report("--out report.xlsx"),
  "romi copy": command(`copy --to file:${COPY}`),
} satisfies Record<string, Line>;

/** Each command on the embedded warehouse, and on a server that holds the same tables. */
const commands = Object.fromEntries(
  ["", ", HTTP"].flatMap((http) =>
    Object.entries(COMMANDS).map(([name, line]) => {
      const { run } = http ? overHttp(line) : { run: timed((stand) => line(stand, EMBEDDED)) };
      return [name + http, { run, fills: name === "romi copy" ? COPY : WAREHOUSE }];
    }),
  ),
) as Record<`${keyof typeof COMMANDS}${"" | ", HTTP"}`, Way>;

export const COMMAND_WAYS = Object.keys(commands) as (keyof typeof commands)[];

export const WAYS = {
  read: { run: timed((stand) => drained(stand.connections.map((one) => read(stand, one)))) },
  baseline: {
    prepare: assertSameRecords,
    run: timed((stand) => drained(stand.connections.map((one) => baselineRead(stand, one)))),
  },
  pipe: { fills: WAREHOUSE, run: timed((stand) => load(stand, EMBEDDED)) },
  floor,
  "pipe, HTTP": overHttp(load),
  "slow reader, HTTP": overHttp((stand, url) =>
    load(stand, url, executable, [node("benchmarks/programs/slow-reader.mjs")]),
  ),
  "images, HTTP": overHttp((stand, url) => load(stand, url, image)),
  ...commands,
  "romi copy, to a server": overHttp(
    (stand, url) => romi(stand, `copy --to ${stand.file("server.yaml", { warehouse: warehouseAt(url) })}`),
    COPY,
  ),
  "Metrica spec": spec("source-yandex-metrica-logs", "source"),
  "Direct spec": spec("source-yandex-direct", "source"),
  "Webmaster spec": spec("source-yandex-webmaster", "source"),
  "destination spec": spec(DESTINATION, "destination"),
  "baseline spec": { run: timed(() => `${baseline("yandex-metrica-logs")} spec`) },
} satisfies Record<string, Way>;

export type WayName = keyof typeof WAYS;
