// One client's month from `romi_daily` in an agency's warehouse, against the same client alone and against a plain scan.
import { join } from "node:path";
import { openWarehouse, parseWarehouseConfig, type Warehouse } from "#destination/index";
import { CLIENTS, LEAD_GOAL, makeAgency, VISITS_PER_CLIENT } from "./agency.ts";
import { table } from "./tables.ts";

const ROUNDS = 9;

const month = (database: string): string => `
  SELECT campaign_name, sum(cost), sum(clicks), sum(visits), sum(leads), sum(orders), sum(revenue) FROM ${database}.romi_daily
  WHERE client = 'Client 1' AND day BETWEEN '2026-03-01' AND '2026-03-31' GROUP BY campaign_name ORDER BY campaign_name`;

const QUERIES = {
  "One client's month, among all": month("agency"),
  "The same, with that client alone": month("alone"),
  "Its visits, leads and revenue by day, channel and campaign": `
    SELECT count() FROM (
      SELECT count() AS visits, countIf(has(GoalsID, ${LEAD_GOAL})) AS leads, sum(arraySum(PurchaseRevenue)) AS revenue
      FROM agency.ym_sessions_1_2 GROUP BY Date, TrafficSource, DirectClickOrder
    ) WHERE NOT ignore(visits, leads, revenue)`,
  "Only its visits by day and campaign": `
    SELECT max(visits) FROM (SELECT count() AS visits FROM agency.ym_sessions_1_2 GROUP BY Date, DirectClickOrder)`,
};

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

/** Milliseconds on the clock and of CPU. The engine runs in this process. */
async function timed(warehouse: Warehouse, sql: string): Promise<{ wall: number; cpu: number }> {
  const [start, before] = [performance.now(), process.cpuUsage()];
  await warehouse.query(sql);
  const { user, system } = process.cpuUsage(before);
  return { wall: performance.now() - start, cpu: (user + system) / 1000 };
}

export async function measureViews(folder: string): Promise<string[]> {
  const warehouse = await openWarehouse(
    parseWarehouseConfig({ url: `file:${join(folder, "warehouse")}`, database: "agency" }),
  );
  try {
    const answer = JSON.stringify(await warehouse.query(month("agency")));
    // A table that has not been read is only a proxy, which has no keys.
    const loaded = await warehouse.query<{ name: string }>(
      "SELECT name FROM system.tables WHERE database = 'agency' AND match(name, '^y[dm]_') AND sorting_key != '' ORDER BY name",
    );
    if (answer !== JSON.stringify(await warehouse.query(month("alone")))) throw new Error("The two answers differ.");

    const rounds: Awaited<ReturnType<typeof timed>>[][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const times = [];
      for (const sql of Object.values(QUERIES)) times.push(await timed(warehouse, sql));
      rounds.push(times);
    }
    const rows = Object.keys(QUERIES).map((title, n) => {
      const ms = (kind: "wall" | "cpu"): string => median(rounds.map((times) => times[n]?.[kind] ?? 0)).toFixed(0);
      const ratio = (kind: "wall" | "cpu"): number =>
        median(rounds.map((times) => (times[0]?.[kind] ?? 0) / (times[n]?.[kind] ?? 1)));
      const limit = [undefined, 1.3, 6, 6][n];
      const goal = limit ? `≤ ${limit}: ${ratio("wall") <= limit ? "met" : "**missed**"}` : "";
      return [
        title,
        ms("wall"),
        ms("cpu"),
        limit ? `${ratio("wall").toFixed(2)} (CPU ${ratio("cpu").toFixed(2)})` : "",
        goal,
      ];
    });
    return [
      ...table(
        `Views: ${CLIENTS} clients, ${(CLIENTS * VISITS_PER_CLIENT) / 1e6} million visits`,
        ["Query", "ms", "CPU, ms", "The first, as a ratio to it", "Goal"],
        rows,
      ),
      `The first query loaded ${loaded.length} of ${2 * CLIENTS} tables: ${loaded.map(({ name }) => name).join(", ")}.`,
    ];
  } finally {
    await warehouse.close();
  }
}

export async function viewsTable(folder: string): Promise<string[]> {
  const originals = new Map<string, string>();
  await makeAgency(folder, "alone", 1, originals);
  await makeAgency(folder, "agency", CLIENTS, originals);
  return measureViews(folder);
}
