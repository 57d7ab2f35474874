// An agency's warehouse with a year of data, made by SQL in the tables that the connectors would create.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import type { Host } from "#cli/host";
import { connectionsOf } from "#cli/project/connections";
import { openProject } from "#cli/project/project";
import { withWarehouse } from "#cli/project/warehouse";
import { refreshViews } from "#cli/views/views";
import { literal, literals, type Warehouse } from "#destination/index";
import { LOADS, openJournal } from "#destination/journal/journal";
import { createTable } from "#destination/tables/ddl";
import type { Table } from "#shared/tables/table";

export const CLIENTS = 20;
export const VISITS_PER_CLIENT = 2_500_000;
const COST_ROWS_PER_DAY = 500;
const CAMPAIGNS = 50;
export const LEAD_GOAL = 20002;

const draw = (salt: number, below: number | string): string => `cityHash64(number, ${salt}) % ${below}`;

/** Of 100 visits, 45 are from Direct, 5 of those with only their tags; 3 are leads; 2 buy, and a tenth of those repeat an order. */
function visitsSql(table: string): string {
  return `INSERT INTO ${table} (VisitID, Date, DateTime, ClientID, TrafficSource, AdvEngine, UTMSource, UTMMedium, UTMCampaign,
    DirectClickOrder, DirectBannerGroup, GoalsID, PurchaseID, PurchaseRevenue, PurchaseCurrency)
  WITH ${draw(1, 100)} AS kind, kind < 45 AS is_ad, ${draw(2, CAMPAIGNS * 10)} AS ad_group, ${draw(3, 100)} AS outcome,
    toDateTime('2025-07-01', 'UTC') + intDiv(number * 365 * 86400, ${VISITS_PER_CLIENT}) AS time,
    if(${draw(4, 10)} = 0, intDiv(number, 1000) * 1000, number) AS order_number
  SELECT bitShiftLeft(toUInt64(time), 30) + ${draw(5, 2 ** 30)}, toDate(time), time, cityHash64(number),
    if(is_ad, 'ad', ['organic', 'direct', 'referral', 'social', 'email'][kind % 5 + 1]), if(is_ad, 'ya_direct', ''),
    if(is_ad, 'yandex', ''), if(is_ad, 'cpc', ''), if(is_ad, concat('campaign-', toString(ad_group % ${CAMPAIGNS})), ''),
    if(kind < 40, 700000001 + ad_group % ${CAMPAIGNS}, NULL), if(kind < 40, 5000000001 + ad_group, 0),
    multiIf(outcome < 3, [20001, ${LEAD_GOAL}], outcome < 25, [20001], []),
    if(outcome < 2, [toString(order_number)], []), if(outcome < 2, [1000 + order_number % 9973], []), if(outcome < 2, ['RUB'], [])
  FROM numbers(${VISITS_PER_CLIENT})`;
}

function costsSql(table: string): string {
  return `INSERT INTO ${table} (stats_day, utm_source, utm_medium, utm_campaign, cost, clicks, impressions, campaign_id,
    campaign_name, ad_group_id)
  WITH number % ${COST_ROWS_PER_DAY} AS ad_group, ad_group % ${CAMPAIGNS} AS campaign
  SELECT toDate('2025-07-01') + intDiv(number, ${COST_ROWS_PER_DAY}), 'yandex', 'cpc', concat('campaign-', toString(campaign)),
    ${draw(1, 900)}, ${draw(2, 14)}, ${draw(3, 200)}, 700000001 + campaign, concat('Кампания ', toString(campaign)), 5000000001 + ad_group
  FROM numbers(${365 * COST_ROWS_PER_DAY})`;
}

/** Every client gets the same rows. Those after the first share its files, which takes no time and no disk. */
async function fill(warehouse: Warehouse, table: Table, original: string | undefined): Promise<string> {
  const { name, layout } = table;
  await warehouse.run(createTable(warehouse, name, layout));
  if (original) await warehouse.run(`ALTER TABLE ${name} ATTACH PARTITION ALL FROM ${original}`);
  else if (table.id === "visits") await warehouse.run(`${visitsSql(name)}; OPTIMIZE TABLE ${name} FINAL`);
  else await warehouse.run(costsSql(name));
  await warehouse.run(`ALTER TABLE ${name} COMMENT COLUMN IF EXISTS cost 'without VAT, RUB'`);
  await warehouse.run(`INSERT INTO ${LOADS} (\`table\`, entry, day, outcome, rows_after, columns)
    SELECT ${literal(name)}, toUInt64(${layout.day_column}), ${layout.day_column}, 'replaced', count(),
      [${literals(layout.columns.map((column) => column.name))}]
    FROM ${name} GROUP BY ${layout.day_column}`);
  return original ?? `${warehouse.database}.${name}`;
}

/** Writes `DATABASE.yaml` and fills that database of the folder's warehouse. `originals` are the tables to copy, by id. */
export async function makeAgency(
  folder: string,
  database: string,
  clients: number,
  originals: Map<string, string>,
): Promise<void> {
  const names = Array.from({ length: clients }, (_, n) => `Client ${n + 1}`);
  const access = { access_token: "none", api_url: "http://127.0.0.1:1" };
  const connections = names.flatMap((client, n) => [
    { source: "direct", connection_id: 2 * n + 1, login: `client-${n + 1}`, client, ...access },
    { source: "metrica", connection_id: 2 * n + 2, counter_id: n + 1, client, ...access },
  ]);
  const settings = Object.fromEntries(names.map((name) => [name, { leads: [LEAD_GOAL] }]));
  const config = join(folder, `${database}.yaml`);
  writeFileSync(
    config,
    stringify({ warehouse: { url: "file:./warehouse", database }, connections, clients: settings }),
  );

  const project = await openProject({ cwd: folder, env: {} } as Host, { config });
  await withWarehouse(project, async (warehouse) => {
    await openJournal(warehouse);
    for (const table of connectionsOf(project).flatMap(({ tables }) => tables.slice(0, 1))) {
      originals.set(table.id, await fill(warehouse, table, originals.get(table.id)));
    }
    await warehouse.run(`OPTIMIZE TABLE ${LOADS} FINAL`);
    const warnings = await refreshViews(warehouse, project);
    if (warnings.length > 0) throw new Error(warnings.join(" "));
  });
}
