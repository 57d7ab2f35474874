// A year's report of a large client as a file, against the queries that it is made from.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { stringify } from "yaml";
import type { Host } from "#cli/host";
import { romi } from "#cli/program";
import { connectionsOf } from "#cli/project/connections";
import { openProject } from "#cli/project/project";
import { withWarehouse } from "#cli/project/warehouse";
import { readFullReport } from "#cli/report/read-report";
import { readScopes } from "#cli/report/report";
import type { Warehouse } from "#destination/index";
import { createTable } from "#destination/tables/ddl";
import { systemClock } from "#shared/days/clock";
import type { Table } from "#shared/tables/table";
import { median, table, verdict } from "./tables.ts";

const [CAMPAIGNS, QUERY_ROWS, VISITS] = [500, 1_000_000, 200_000];
const PERIOD = { from: "2025-01-01", to: "2025-12-31", compare: true };
const FILES = ["large.html", "large.xlsx"];
const ROUNDS = 3;
const GOALS = { ratio: 2, bytes: 1e6 };

const draw = (salt: number, below: number): string => `cityHash64(number, ${salt}) % ${below}`;

/** Cost and visits of the period and of the year before it, and queries of the period. */
const INSERTS: Record<string, string> = {
  cost: `(stats_day, campaign_id, campaign_name, cost, clicks, impressions)
    SELECT toDate('2024-01-01') + intDiv(number, ${CAMPAIGNS}), 700000001 + number % ${CAMPAIGNS},
      concat('Поиск | Москва и область | Пластиковые окна | Кампания ', toString(number % ${CAMPAIGNS})),
      ${draw(1, 90_000)} / 100, ${draw(2, 3)}, ${draw(3, 200)}
    FROM numbers(${731 * CAMPAIGNS})`,
  search_queries: `(stats_day, campaign_id, query, cost, clicks, impressions, conversions)
    SELECT toDate('2025-01-01') + ${draw(1, 365)}, 700000001 + number % ${CAMPAIGNS},
      concat('купить пластиковые окна недорого ', toString(number % 300000)), ${draw(2, 30_000)} / 100, 1, ${draw(3, 20)}, ${draw(4, 30)} = 0
    FROM numbers(${QUERY_ROWS})`,
  visits: `(VisitID, Date, ClientID, TrafficSource, DirectClickOrder, GoalsID, PurchaseID, PurchaseRevenue, PurchaseCurrency)
    WITH ${draw(1, 10)} AS kind, ${draw(2, 100)} AS outcome
    SELECT number, toDate('2024-01-01') + ${draw(3, 731)}, number, if(kind < 8, 'ad', 'organic'),
      if(kind < 8, 700000001 + ${draw(4, CAMPAIGNS)}, NULL), if(outcome < 20, [1], []),
      if(outcome < 10, [toString(number)], []), if(outcome < 10, [${draw(5, 30_000)}], []), if(outcome < 10, ['RUB'], [])
    FROM numbers(${VISITS})`,
};

async function fill(warehouse: Warehouse, { id, name, layout }: Table): Promise<void> {
  if (!INSERTS[id]) return;
  await warehouse.run(createTable(warehouse, name, layout));
  await warehouse.run(`ALTER TABLE ${name} COMMENT COLUMN IF EXISTS cost 'without VAT, RUB'`);
  await warehouse.run(`INSERT INTO ${name} ${INSERTS[id]}`);
}

async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function reportFiles(folder: string): Promise<string[]> {
  const common = { access_token: "none", api_url: "http://127.0.0.1:1", client: "Large" };
  const connections = [
    { source: "direct", connection_id: 1, login: "large", extra_tables: ["search_queries"], ...common },
    { source: "metrica", connection_id: 2, counter_id: 1, ...common },
  ];
  const config = join(folder, "report-files.yaml");
  const settings = { warehouse: { url: "file:./report-files" }, connections, clients: { Large: { leads: [1] } } };
  writeFileSync(config, stringify(settings));
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const host = { cwd: folder, env: {}, clock: systemClock, stdout: nowhere, stderr: nowhere } as unknown as Host;
  const project = await openProject(host, { config });

  // The engine stays open, so neither side pays for its start.
  return withWarehouse(project, async (warehouse) => {
    for (const one of connectionsOf(project).flatMap(({ tables }) => tables)) await fill(warehouse, one);
    async function queries(): Promise<void> {
      const { scopes } = await readScopes(warehouse, project, PERIOD, Date.now());
      for (const scope of scopes) await readFullReport(warehouse, scope, Date.now());
    }
    async function command(out: string): Promise<void> {
      const period = ["--from", PERIOD.from, "--to", PERIOD.to, "--compare"];
      const code = await romi(["-c", config, "report", ...period, "--lang", "ru", "--out", out], host);
      if (code !== 0) throw new Error(`romi report --out ${out} exited with ${code}.`);
    }

    const rounds: { base: number; files: number[] }[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const [base, files] = [await millisecondsOf(queries), [] as number[]];
      for (const out of FILES) files.push(await millisecondsOf(() => command(out)));
      rounds.push({ base, files });
    }
    const rows = FILES.map((out, n) => {
      const ratio = median(rounds.map(({ base, files }) => (files[n] ?? Number.NaN) / base));
      const { size } = statSync(join(folder, out));
      const goal = `< ${GOALS.ratio} and < ${GOALS.bytes / 1e6} MB: ${verdict(ratio < GOALS.ratio && size < GOALS.bytes)}`;
      return [out, (size / 1000).toFixed(0), median(rounds.map(({ base }) => base)).toFixed(0), ratio.toFixed(2), goal];
    });
    return table(
      `Report files: a year, ${CAMPAIGNS} campaigns, ${QUERY_ROWS / 1e6} million query rows`,
      ["File", "kB", "Its queries, ms", "The command, as a ratio to them", "Goal"],
      rows,
    );
  });
}
