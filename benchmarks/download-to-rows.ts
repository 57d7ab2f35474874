// From the first byte that Metrica is asked to send until the rows can be queried, against one insert of the same
// rows as plain TSV into the same running ClickHouse. Neither side counts the start of a program, or the wait for an order.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { engineConfig } from "#destination/warehouse/engine-config";
import { SHOP } from "#simulator/shop";
import { startServer } from "../integration_tests/support/server.ts";
import { SERVER_PASSWORD } from "../integration_tests/support/server-users.ts";
import { EMBEDDED, load, WAREHOUSE } from "./commands.ts";
import { quoted, shell } from "./measure.ts";
import { firstOfLast, node, openStand, type Stand } from "./stand.ts";
import { median, table, verdict } from "./tables.ts";

const VISITS = 500_000;
const DAYS = 5;
const ROUNDS = 5;
const TABLE = `romi.ym_sessions_${SHOP.counterId}_1`;
const TSV = "visits.tsv";

interface Setting {
  name: string;
  atMost: number;
  url: string;
  /** Runs a statement, and gives its answer as TSV. */
  run(sql: string): Promise<string>;
  /** Inserts the TSV file into the empty table, and gives the seconds that this took. */
  insert(): Promise<number>;
}

/** The seconds from the first download's request to the echo of the last commit of visits. */
async function timeLoad(stand: Stand, url: string): Promise<number> {
  let [start, end] = [0, 0];
  stand.yandex.faults.splice(0, 1, {
    match({ url }) {
      if (url.pathname.endsWith("/download")) start ||= performance.now();
      return false;
    },
  });
  await shell(stand.folder, load(stand, url), (line) => {
    if (line.includes('"kind":"commit"')) end = performance.now();
  });
  return (end - start) / 1000;
}

async function compare(stand: Stand, { name, atMost, url, run, insert }: Setting): Promise<string[]> {
  async function counted(seconds: number): Promise<number> {
    const rows = Number(await run(`SELECT count() FROM ${TABLE}`));
    if (rows !== VISITS) throw new Error(`${name}: ${rows} rows are stored, and not ${VISITS}.`);
    await run(`TRUNCATE TABLE ${TABLE}`);
    return seconds;
  }
  const pairs: [number, number][] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await run("DROP DATABASE IF EXISTS romi SYNC");
    pairs.push([await counted(await timeLoad(stand, url)), await counted(await insert())]);
    console.error(
      `download-to-rows, ${name}: ${pairs
        .at(-1)
        ?.map((seconds) => `${seconds.toFixed(2)} s`)
        .join(" against ")}`,
    );
  }
  const ratio = median(pairs.map(([ours, plain]) => ours / plain));
  const seconds = [0, 1].map((side) => median(pairs.map((pair) => pair[side] as number)).toFixed(2));
  return [name, ...seconds, `${ratio.toFixed(2)}x`, `≤ ${atMost}: ${verdict(ratio <= atMost)}`];
}

/** The bare engine has the same config as ours, so it syncs its parts to the disk too. */
function embedded(stand: Stand): Setting {
  const run = (sql: string): Promise<string> =>
    shell(
      stand.folder,
      `${node("benchmarks/programs/timed-statement.mjs")} ${WAREHOUSE} ` +
        `${quoted(engineConfig(join(stand.folder, WAREHOUSE)))} ${quoted(sql)}`,
    );
  return {
    name: "Embedded",
    atMost: 2,
    url: EMBEDDED,
    run: async (sql) => (await run(sql)).replace(/.*\n$/, ""),
    insert: async () => Number(await run(`INSERT INTO ${TABLE} SELECT * FROM file('${TSV}', TSV)`)),
  };
}

function onServer(stand: Stand, url: string): Setting {
  async function run(sql: string, file?: string): Promise<string> {
    const answer = await fetch(`${url}/?${new URLSearchParams({ query: sql, async_insert: "0" })}`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`admin:${SERVER_PASSWORD}`)}` },
      body: file ? createReadStream(join(stand.folder, file), { highWaterMark: 2 ** 20 }) : "",
      duplex: "half",
    });
    if (!answer.ok) throw new Error(await answer.text());
    return answer.text();
  }
  async function insert(): Promise<number> {
    const start = performance.now();
    await run(`INSERT INTO ${TABLE} FORMAT TSV`, TSV);
    return (performance.now() - start) / 1000;
  }
  return { name: "Server", atMost: 2.5, url, run, insert };
}

export async function downloadToRows(): Promise<string[]> {
  const stand = await openStand(({ metrica }) => {
    metrica.settings.visitsPerDay = VISITS / DAYS;
    return [{ source: "yandex-metrica-logs", counter_id: SHOP.counterId, start_date: firstOfLast(DAYS) }];
  });
  const server = await startServer(join(stand.folder, "server"));
  try {
    // This also makes the simulator render its files.
    await shell(stand.folder, load(stand, EMBEDDED));
    await stand.query(WAREHOUSE, `INSERT INTO FUNCTION file('${TSV}', TSV) SELECT * FROM ${TABLE}`);
    const rows = [await compare(stand, embedded(stand)), await compare(stand, onServer(stand, server.url))];
    const headings = ["ClickHouse", "Ours, s", "One TSV insert, s", "Ratio", "Goal"];
    return table(`Download to queryable rows, ${VISITS.toLocaleString("en")} visits`, headings, rows);
  } finally {
    await server.stop();
    await stand.close();
  }
}
