// Which days of a report's tables are whole, and which agree with Yandex.
import type { Warehouse } from "#destination/index";
import { addDays, type Day, today, yesterday } from "#shared/days/calendar";
import { type DaySet, intersect, setOf, span, subtract, union } from "#shared/days/ranges";
import { dayStates } from "../status/day-states.ts";
import { surveyTable } from "../status/survey.ts";
import type { StoredTable } from "../views/client.ts";
import { wholeDaysSql } from "../views/sql/days.ts";
import type { Agreement, Note } from "./model.ts";
import { type Scope, within } from "./scope.ts";

export interface AgreementWithNotes {
  agreement: Agreement[];
  notes: Note[];
}

/** A table, and the columns that the report reads from it. */
interface Wanted {
  table: StoredTable;
  columns: string[];
}

async function tableAgreement(
  warehouse: Warehouse,
  scope: Scope,
  wanted: Wanted,
  now: number,
): Promise<AgreementWithNotes> {
  const { connection, name: table } = wanted.table;
  const whole = await warehouse.query<{ day: Day; filled: string[] }>(
    `SELECT day, filled FROM (${wholeDaysSql(scope.client, wanted.table, wanted.columns)}) WHERE ${within(scope.period)}`,
  );
  const { facts, checkedAt } = await surveyTable(warehouse, table, { connection }, now);
  const states = facts && dayStates(facts, now);
  const inPeriod = (days: DaySet = []): DaySet => intersect(days, [scope.period]);
  const lacking = subtract([scope.period], setOf(whole.map(({ day }) => day)));
  // Webmaster publishes a day some days later. Until then the day is in no state, but it is on its way.
  const recent = span(addDays(yesterday(now), 1 - (facts?.lagDays ?? 0)), yesterday(now));
  const waiting = union(states?.waiting ?? [], subtract(intersect(lacking, recent), states?.missing ?? []));
  // A check covers the `check_days` days before its own day, and says nothing of any others.
  const isCovered = (day: Day): boolean =>
    addDays(day, -connection.config.check_days) <= scope.period[0] && scope.period[1] < day;
  const agreement: Agreement = {
    source: connection.source.title,
    connection: connection.title,
    tableId: connection.tables.find(({ name }) => name === table)?.id ?? "",
    table,
    missing: inPeriod(states?.missing),
    waiting: inPeriod(waiting),
    unloaded: subtract(lacking, union(states?.missing ?? [], waiting)),
    differing: inPeriod(states?.differing),
    ownGaps: inPeriod(states?.ownGaps),
    changing: inPeriod(states?.changing),
    checkedAt: checkedAt && isCovered(today(checkedAt)) ? checkedAt : undefined,
  };

  // A day that differs in the previous period makes the change wrong.
  const noted = { ...agreement, differing: intersect(states?.differing ?? [], [scope.range]) };
  const notes = (["missing", "waiting", "unloaded", "differing"] as const)
    .filter((state) => noted[state].length > 0)
    .map((state): Note => ({ kind: "days", state, table, source: agreement.source, days: noted[state] }));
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

export async function readAgreement(
  warehouse: Warehouse,
  scope: Scope,
  all: Wanted[],
  now: number,
): Promise<AgreementWithNotes> {
  const read: AgreementWithNotes[] = [];
  for (const wanted of all) read.push(await tableAgreement(warehouse, scope, wanted, now));
  return {
    agreement: read.flatMap(({ agreement }) => agreement),
    notes: read.flatMap(({ notes }) => notes),
  };
}
