import type { Warehouse } from "#destination/index";
import { loadedTables } from "#destination/index";
import { addDays } from "#shared/days/calendar";
import { countDays, type DaySet, intersect, subtract, union, upTo } from "#shared/days/ranges";
import type { Connection } from "../project/connections.ts";
import { holdersOf } from "../store/lease.ts";
import type { RunRecord } from "../store/records.ts";
import { StateStore } from "../store/state-store.ts";
import { type DayState, type DayStates, dayStates } from "./day-states.ts";
import { surveyConnection, surveyTable, type TableSurvey } from "./survey.ts";

export interface TableStatus extends Omit<TableSurvey, "facts"> {
  days: DayStates | undefined;
  /** What is left of a reload. */
  reloading: DaySet;
  /** Missing days before the first day, which no sync fetches. */
  stranded: DaySet;
}

export interface ConnectionStatus {
  connection: Connection;
  state: "running" | "paused" | "blocked" | "failed" | "interrupted" | "ok" | "not run";
  run: RunRecord | undefined;
  tables: TableStatus[];
}

export interface Overview {
  connections: ConnectionStatus[];
  /** Tables that the journal knows and romi.yaml does not. */
  others: TableStatus[];
}

function tableStatus({ facts, ...table }: TableSurvey, now: number): TableStatus {
  const days = facts && dayStates(facts, now);
  const reloading = facts?.cursor?.reload?.left ?? [];
  const first = facts?.expected?.[0];
  const stranded =
    days && first
      ? subtract(intersect(days.missing, upTo(addDays(first, -1))), union(reloading, facts?.cursor?.refill ?? []))
      : [];
  return { ...table, days, reloading, stranded };
}

function stateOf({ config }: Connection, run: RunRecord | undefined): ConnectionStatus["state"] {
  if (config.paused) return "paused";
  if (!run || run.outcome === "paused") return "not run";
  if (run.blocked) return "blocked";
  return run.outcome === "succeeded" ? "ok" : run.outcome;
}

export function countDaysIn(tables: TableStatus[], state: DayState): number {
  return tables.reduce((sum, { days }) => sum + countDays(days?.[state] ?? []), 0);
}

export async function readOverview(
  warehouse: Warehouse,
  connections: Connection[],
  { now, embedded, withOthers }: { now: number; embedded: boolean; withOthers: boolean },
): Promise<Overview> {
  const store = new StateStore(warehouse);
  const [states, runs, holders] = await Promise.all([
    store.read("state"),
    store.read("run"),
    holdersOf(store, embedded),
  ]);
  const overview: Overview = { connections: [], others: [] };
  for (const connection of connections) {
    const run = runs.get(connection.key);
    const tables = (await surveyConnection(warehouse, connection, states, run, now)).map((table) =>
      tableStatus(table, now),
    );
    const state = holders.has(connection.key) ? "running" : stateOf(connection, run);
    overview.connections.push({ connection, state, run, tables });
  }

  const known = new Set(connections.flatMap(({ tables }) => tables.map(({ name }) => name)));
  for (const name of withOthers ? await loadedTables(warehouse) : []) {
    const table = known.has(name) ? undefined : await surveyTable(warehouse, name, { state: states.get(name) }, now);
    // A table that was dropped and has no connection is gone on purpose.
    if (table?.exists) overview.others.push(tableStatus(table, now));
  }
  return overview;
}
