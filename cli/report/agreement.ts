// Which days of a report's tables are whole, and which agree with Yandex.
import type { Warehouse } from "#destination/index";
import type { Day } from "#shared/days/calendar";
import { type DaySet, intersect, setOf, subtract, union } from "#shared/days/ranges";
import { dayStates } from "../status/day-states.ts";
import { surveyTable } from "../status/survey.ts";
import type { StoredTable } from "../views/client.ts";
import { wholeDaysSql } from "../views/sql/days.ts";
import type { Agreement, Note } from "./model.ts";
import { type Scope, within } from "./scope.ts";

export interface Standing {
  agreement: Agreement[];
  notes: Note[];
}

/** A table, and the columns that the report reads from it. */
interface Wanted {
  table: StoredTable;
  columns: string[];
}

async function tableStanding(warehouse: Warehouse, scope: Scope, wanted: Wanted, now: number): Promise<Standing> {
  const { connection, name: table } = wanted.table;
  const whole = await warehouse.query<{ day: Day; filled: string[] }>(
    `SELECT day, filled FROM (${wholeDaysSql(scope.client, wanted.table, wanted.columns)}) WHERE ${within(scope.period)}`,
  );
  const { facts, checkedAt } = await surveyTable(warehouse, table, { connection }, now);
  const states = facts && dayStates(facts, now);
  const inPeriod = (days: DaySet = []): DaySet => intersect(days, [scope.period]);
  const lacking = subtract([scope.period], setOf(whole.map(({ day }) => day)));
  const agreement: Agreement = {
    source: connection.source.title,
    connection: connection.title,
    tableId: connection.tables.find(({ name }) => name === table)?.id ?? "",
    table,
    missing: inPeriod(states?.missing),
    waiting: inPeriod(states?.waiting),
    unloaded: subtract(lacking, union(states?.missing ?? [], states?.waiting ?? [])),
    differing: inPeriod(states?.differing),
    ownGaps: inPeriod(states?.ownGaps),
    changing: inPeriod(states?.changing),
    checkedAt: checkedAt ?? undefined,
  };

  const notes = (["missing", "waiting", "unloaded", "differing"] as const)
    .filter((state) => agreement[state].length > 0)
    .map((state): Note => ({ kind: "days", state, table, source: agreement.source, days: agreement[state] }));
  const unfilled = whole.filter(({ filled }) => wanted.columns.some((column) => !filled.includes(column)));
  if (unfilled.length > 0) {
    notes.push({
      kind: "unfilled",
      table,
      connectionId: connection.id,
      columns: wanted.columns.filter((column) => unfilled.some(({ filled }) => !filled.includes(column))),
      days: setOf(unfilled.map(({ day }) => day)),
    });
  }
  return { agreement: [agreement], notes };
}

export async function readStanding(warehouse: Warehouse, scope: Scope, all: Wanted[], now: number): Promise<Standing> {
  const standings: Standing[] = [];
  for (const wanted of all) standings.push(await tableStanding(warehouse, scope, wanted, now));
  return {
    agreement: standings.flatMap(({ agreement }) => agreement),
    notes: standings.flatMap(({ notes }) => notes),
  };
}
