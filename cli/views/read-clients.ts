import { journalDaysSql, storedColumns, type Warehouse } from "#destination/index";
import { messageOf } from "#shared/errors";
import { meaningIn, WITH_VAT, WITHOUT_VAT } from "#shared/tables/meanings";
import type { Config as DirectConfig } from "#sources/yandex-direct/config";
import { vatPeriods } from "#sources/yandex-direct/money/vat";
import { convertedColumn } from "#sources/yandex-direct/tables";
import { type Connection, connectionsOf, settingOf } from "../project/connections.ts";
import type { Project } from "../project/project.ts";
import type { Client, CostTable, Goal, SetupNote, StoredTable } from "./client.ts";
import { findGoal, readGoals } from "./goals.ts";
import { type ClientSettings, clientSettings } from "./settings.ts";
import { commonestCurrencySql } from "./sql/orders.ts";

/** The first table's name without the connection's number, which is the same for two connections of one account. */
const accountOf = ({ key, id }: Connection): string => key.replace(new RegExp(`_${id}(?=(_[a-z_]+)?$)`), "");

const viewColumnsIn = ({ columns }: StoredTable): number =>
  ["campaign_id", "DirectClickOrder", "PurchaseID", "PurchaseRevenue", "GoalsID"].filter((name) => columns.has(name))
    .length;

/**
 * The connections' tables with this id. One account may be loaded twice, with other fields or another attribution.
 * Adding both would double its figures, so the one that has more of what the views need is taken.
 */
export async function chooseTables(
  warehouse: Warehouse,
  connections: Connection[],
  id: string,
): Promise<{ tables: StoredTable[]; notes: SetupNote[]; lacksAccount: boolean }> {
  const stored: StoredTable[] = [];
  const absent: Connection[] = [];
  for (const connection of connections) {
    const table = connection.tables.find((each) => each.id === id);
    if (!table) continue;
    const found = await storedColumns(warehouse, table.name);
    const columns = new Map(found.map(({ name, type, comment }) => [name, { type, meaning: meaningIn(comment) }]));
    const journalSql = await journalDaysSql(warehouse, table.name);
    if (found.length === 0) absent.push(connection);
    else stored.push({ connection, name: table.name, dayColumn: table.layout.day_column ?? "", columns, journalSql });
  }
  const chosenFor = (connection: Connection): StoredTable | undefined =>
    stored
      .filter((table) => accountOf(table.connection) === accountOf(connection))
      .sort((a, b) => viewColumnsIn(b) - viewColumnsIn(a))[0];
  return {
    tables: stored.filter((table) => chosenFor(table.connection) === table),
    notes: [...absent, ...stored.map(({ connection }) => connection)].flatMap((connection): SetupNote[] => {
      const kept = chosenFor(connection)?.connection;
      if (!kept) return [{ kind: "no_table", connection: connection.title }];
      return kept === connection ? [] : [{ kind: "loaded_twice", connection: connection.title, kept: kept.title }];
    }),
    lacksAccount: absent.some((connection) => !chosenFor(connection)),
  };
}

/** With goals, Direct gives a column for each goal and model. Models count the same conversions, so one is taken. */
function conversionColumns({ connection, name, columns }: StoredTable): string[] {
  const loaded = connection.tables.find((table) => table.name === name)?.layout.columns ?? [];
  const ofGoals = loaded.map((column) => column.name).filter((each) => /^conversions_\d+_[a-z]+$/.test(each));
  const model = ofGoals[0]?.replace(/^conversions_\d+/, "") ?? "";
  const chosen = ofGoals.filter((each) => each.endsWith(model));
  return chosen.length > 0 && chosen.every((each) => columns.has(each)) ? chosen : ["conversions"];
}

function costTable(table: StoredTable, ordersCurrency: string | undefined): CostTable {
  const { vat } = table.connection.config as DirectConfig;
  const label = table.columns.get("cost")?.meaning ?? (vat.mode === "add" ? WITH_VAT : WITHOUT_VAT);
  const [basis, currency = "unknown"] = label.split(", ");
  const column = convertedColumn(ordersCurrency ?? "");
  return {
    ...table,
    storedWithVat: basis === WITH_VAT,
    currency,
    hasOwnRate: basis !== WITHOUT_VAT,
    vatPeriods: vatPeriods(label, vat),
    converted:
      ordersCurrency && ordersCurrency !== currency && table.columns.has(column)
        ? { column, currency: ordersCurrency }
        : undefined,
    conversions: conversionColumns(table),
  };
}

async function readOutcomes(
  warehouse: Warehouse,
  connections: Connection[],
  visits: StoredTable[],
  project: Project,
): Promise<Pick<Client, "leads" | "leadValue" | "orders" | "mistakes">> {
  let settings: ClientSettings;
  try {
    settings = clientSettings(project, connections[0]?.client ?? "");
  } catch (error) {
    return { leads: [], leadValue: undefined, orders: undefined, mistakes: [messageOf(error)] };
  }
  const { leads: typedLeads = [], lead_value: leadValue, revenue_goal: typedGoal } = settings;
  if (visits.length === 0 || (typedLeads.length === 0 && !typedGoal)) {
    return { leads: [], leadValue: undefined, orders: "purchases", mistakes: [] };
  }
  const known = await readGoals(warehouse, (await chooseTables(warehouse, connections, "goals")).tables);
  const mistakes: string[] = [];
  async function goalOf(key: string, typed: string): Promise<Goal | undefined> {
    const found = await findGoal(warehouse, typed, known, visits);
    if (typeof found !== "string") return found;
    mistakes.push(`In "clients" of romi.yaml, "${key}" of ${connections[0]?.client} has ${found}`);
    return undefined;
  }
  const leads = await Promise.all(typedLeads.map((typed) => goalOf("leads", typed)));
  return {
    leads: leads.every((goal) => goal !== undefined) ? leads : [],
    leadValue: typedGoal ? undefined : leadValue,
    orders: typedGoal ? await goalOf("revenue_goal", typedGoal) : "purchases",
    mistakes,
  };
}

async function readClient(warehouse: Warehouse, project: Project, name: string, all: Connection[]): Promise<Client> {
  const own = all.filter(({ client = "" }) => client === name);
  const choose = (id: string): ReturnType<typeof chooseTables> => chooseTables(warehouse, own, id);
  const [spent, visited] = [await choose("cost"), await choose("visits")];
  const outcomes = await readOutcomes(warehouse, own, visited.tables, project);

  const mayConvert = spent.tables.some(({ columns }) =>
    [...columns.keys()].some((column) => column.startsWith(convertedColumn(""))),
  );
  const asked = visited.tables.length > 0 && !outcomes.leadValue && (mayConvert || spent.tables.length === 0);
  const orders = { database: warehouse, visits: visited.tables, orders: outcomes.orders };
  const [commonest] = asked ? await warehouse.query<{ code: string }>(commonestCurrencySql(orders)) : [];
  const withCost = ({ tables }: { tables: StoredTable[] }): CostTable[] =>
    tables.map((table) => costTable(table, commonest?.code));
  const costs = withCost(spent);
  const ownCurrency = costs[0]?.currency ?? (commonest?.code || "RUB");
  const hasOnlySites = [spent, visited].every(({ tables, lacksAccount }) => tables.length === 0 && !lacksAccount);

  return {
    name,
    database: warehouse,
    costs,
    lacksLogin: spent.lacksAccount,
    queries: withCost(await choose("search_queries")),
    placements: withCost(await choose("placements")),
    visits: visited.tables,
    lacksCounter: visited.lacksAccount,
    sites: (await choose("total_history")).tables.map((table) => {
      const { settings: typed, source } = table.connection;
      return { ...table, host: String(settingOf(typed, source.accountKey)).trim() };
    }),
    currency: costs[0]?.converted?.currency ?? ownCurrency,
    ownCurrency,
    ...outcomes,
    notes: [
      ...(hasOnlySites ? own : []).map(({ title }): SetupNote => ({ kind: "only_search", connection: title })),
      ...spent.notes,
      ...visited.notes,
      ...costs
        .filter(({ connection }) => all.some((one) => !own.includes(one) && accountOf(one) === accountOf(connection)))
        .map(({ connection }): SetupNote => ({ kind: "shared_account", connection: connection.title })),
      ...costs
        .filter(({ columns }) => !columns.get("cost")?.meaning)
        .map((table): SetupNote => ({ kind: "unlabelled_cost", table: table.name, withVat: table.storedWithVat })),
    ],
  };
}

/** The clients of these connections, in the order of romi.yaml. It reads no other client's tables. */
export async function readClients(warehouse: Warehouse, project: Project, chosen: Connection[]): Promise<Client[]> {
  const all = connectionsOf(project);
  const left = new Set(chosen.map(({ client = "" }) => client));
  const clients: Client[] = [];
  for (const { client: name = "" } of all) {
    if (left.delete(name)) clients.push(await readClient(warehouse, project, name, all));
  }
  return clients;
}
