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

function overHttp(line: (stand: Stand, url: string) => string): Way {
  return {
    fills: WAREHOUSE,
    async run(stand) {
      const server = await startServer(join(stand.folder, WAREHOUSE));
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
  "romi sync": { fills: WAREHOUSE, run: timed((stand) => romi(stand, "sync")) },
  "romi reload": {
    fills: WAREHOUSE,
    run: timed((stand) => romi(stand, `reload 1 --from ${NEWEST_DAY} --to ${NEWEST_DAY}`)),
  },
  "romi status": { run: timed((stand) => romi(stand, "status")) },
  "romi report": { run: timed((stand) => romi(stand, `report --from ${firstOfLast(1000)}`)) },
  "Metrica spec": spec("source-yandex-metrica-logs", "source"),
  "Direct spec": spec("source-yandex-direct", "source"),
  "Webmaster spec": spec("source-yandex-webmaster", "source"),
  "destination spec": spec(DESTINATION, "destination"),
  "baseline spec": { run: timed(() => `${baseline("yandex-metrica-logs")} spec`) },
} satisfies Record<string, Way>;

export type WayName = keyof typeof WAYS;
