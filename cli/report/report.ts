import type { Warehouse } from "#destination/index";
import { storedColumns } from "#destination/index";
import { addDays, type Day, earlier, later, yesterday } from "#shared/days/calendar";
import { type DayRange, type DaySet, union } from "#shared/days/ranges";
import { ConfigError } from "#shared/errors";
import { nearest } from "#shared/settings/values";
import { meaningIn } from "#shared/tables/meanings";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { typedPeriod } from "../period.ts";
import { type Connection, chooseConnections } from "../project/connections.ts";
import { openProjectOrDemo, type Project } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { printAnswer, type QueryOptions } from "../query/query.ts";
import { dayStates } from "../status/day-states.ts";
import { surveyTable } from "../status/survey.ts";
import { Screen } from "../terminal/screen.ts";
import { drawReport, type ReportRow } from "./drawing.ts";
import { basisOf, type Currencies, mainCurrency, warningsOf } from "./notes.ts";
import { type ClientTables, clientTables, isReported, type Meanings, sameClient } from "./plan.ts";
import { currenciesSql, type Grouping, type ReportPlan, reportSql } from "./report-sql.ts";

interface ReportOptions extends QueryOptions {
  from?: string | undefined;
  to?: string | undefined;
  client?: string | undefined;
  by: Grouping;
  sql?: boolean | undefined;
}

const USUAL_DAYS = 30;

function reportedConnections(project: Project, client: string | undefined): Connection[] {
  const all = chooseConnections(project, []).filter(isReported);
  if (all.length === 0)
    throw new ConfigError(`${project.path} has no connection to Direct or Metrica. Run "romi init".`);
  const chosen = client === undefined ? all : all.filter((one) => sameClient(one.client, client));
  if (client === undefined || chosen.length > 0) return chosen;
  const names = all.flatMap((one) => one.client ?? []);
  const cure = names.length > 0 ? `Did you mean "${nearest(client, names)}"?` : 'Give connections a "client" there.';
  throw new ConfigError(`${project.path} has no client "${client}". ${cure}`);
}

async function readClients(warehouse: Warehouse, connections: Connection[]): Promise<ClientTables[]> {
  const columnsOf = new Map<string, Meanings>();
  for (const { key } of connections) {
    const columns = await storedColumns(warehouse, key);
    if (columns.length > 0) columnsOf.set(key, new Map(columns.map(({ name, comment }) => [name, meaningIn(comment)])));
  }
  if (columnsOf.size > 0) return clientTables(connections, columnsOf);
  throw new ConfigError('These connections have no tables yet. Run "romi sync" first.');
}

async function readWholeDays(warehouse: Warehouse, clients: ClientTables[], now: number): Promise<Map<string, DaySet>> {
  const whole = new Map<string, DaySet>();
  for (const { table, connection } of clients.flatMap(({ costs, visits }) => [...costs, ...visits])) {
    const { facts } = await surveyTable(warehouse, table, { connection }, now);
    const states = facts && dayStates(facts, now);
    whole.set(table, states ? union(states.loaded, states.changing, states.empty, states.differing) : []);
  }
  return whole;
}

/** Left to itself, the period starts where the first client has both cost and visits. */
function usualStart(clients: ClientTables[], whole: ReadonlyMap<string, DaySet>, to: Day): Day {
  const starts = clients.flatMap(({ costs, visits }) => {
    const firstDays = [...costs, ...visits].flatMap(({ table }) => whole.get(table)?.[0]?.[0] ?? []);
    return firstDays.length > 0 ? firstDays.reduce(later) : [];
  });
  return later(addDays(to, 1 - USUAL_DAYS), starts.reduce(earlier, to));
}

async function readCurrencies(warehouse: Warehouse, { visits }: ClientTables, period: DayRange): Promise<Currencies> {
  if (visits.length === 0) return new Map();
  const sql = currenciesSql(warehouse, visits, period);
  const rows = await warehouse.query<{ currency: string; purchases: string }>(sql);
  return new Map(rows.map(({ currency, purchases }) => [currency, Number(purchases)]));
}

export async function report(host: Host, options: ReportOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const now = host.clock.now();
  const [from, to = yesterday(now)] = typedPeriod(options);
  if (from && from > to) throw new ConfigError(`--from is ${from}, but the last day that can be loaded is ${to}.`);
  const project = await openProjectOrDemo(host, options);
  const connections = reportedConnections(project, options.client);

  await withWarehouse(project, async (warehouse) => {
    const clients = await readClients(warehouse, connections);
    const whole = await readWholeDays(warehouse, clients, now);
    const period: DayRange = [from ?? usualStart(clients, whole, to), to];
    const plan: ReportPlan = { place: warehouse, period, by: options.by, clients: [] };
    const warnings: string[] = [];
    for (const tables of clients) {
      const currencies = await readCurrencies(warehouse, tables, period);
      const client = { ...tables, currency: mainCurrency(tables, currencies) };
      plan.clients.push(client);
      const prefix = clients.length > 1 ? `${client.client || "No client"}: ` : "";
      warnings.push(...warningsOf(client, currencies, period, whole).map((text) => prefix + text));
    }

    const forPeople = !options.sql && options.format === "table";
    const sql = reportSql(plan, { summary: forPeople });
    const heading = `Yandex Direct, ${period[0]} to ${period[1]}`;
    if (options.sql) screen.print(sql);
    else if (!forPeople) await printAnswer(screen, warehouse, sql, options);
    else {
      screen.say(heading, "bold");
      const drawn = drawReport(screen, await warehouse.query<ReportRow>(sql), options.by);
      screen.print(`\n${drawn || "No cost and no visits in this period."}\n`);
    }
    // A file or a query must hold nothing else, so there the explanations go to stderr.
    const margin = forPeople ? screen : new Screen(host.stderr, host.env);
    margin.say(forPeople ? basisOf(clients) : `${heading}. ${basisOf(clients)}`, "dim");
    if (forPeople) screen.say("ROMI = (revenue − cost) / cost.", "dim");
    for (const warning of warnings) margin.tell("warning", warning);
  });
  return EXIT.ok;
}
