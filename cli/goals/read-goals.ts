import { literal, literals, qualified, tableExists, type Warehouse } from "#destination/index";
import type { Day } from "#shared/days/calendar";
import { type DayRange, type DaySet, setOf } from "#shared/days/ranges";
import type { Connection } from "../project/connections.ts";
import { chooseTables } from "../views/read-clients.ts";
import { wholeDaysSql } from "../views/sql/days.ts";
import { dayOf } from "../views/sql/parts.ts";

export interface GoalRow {
  goal_id: number;
  /** `null` for an id that visits carry and Metrica has never listed. */
  name: string | null;
  type: string | null;
  parent_id: number | null;
  /** `null` if no day could be counted. */
  converted_visits: number | null;
}

export interface CounterGoals {
  goals: GoalRow[];
  /** The days of the period that were counted: those that are whole and were loaded with `GoalsID`. */
  days: DaySet;
}

async function countConversions(
  warehouse: Warehouse,
  connection: Connection,
  [from, to]: DayRange,
): Promise<{ days: DaySet; visitsByGoal: Map<number, number> }> {
  const [table] = (await chooseTables(warehouse, [connection], "visits")).tables;
  if (!table?.columns.has("GoalsID")) return { days: [], visitsByGoal: new Map() };
  const whole = await warehouse.query<{ day: Day }>(
    `SELECT day FROM (${wholeDaysSql({ database: warehouse }, table, ["GoalsID"])})
     WHERE day BETWEEN ${literal(from)} AND ${literal(to)} AND has(filled, 'GoalsID')`,
  );
  const days = whole.map(({ day }) => day);
  if (days.length === 0) return { days: [], visitsByGoal: new Map() };
  const counts = await warehouse.query<{ id: number; visits: number }>(
    `SELECT toUInt32(arrayJoin(arrayDistinct(GoalsID))) AS id, toUInt32(count()) AS visits
     FROM ${qualified(warehouse, table.name)} WHERE ${dayOf(table)} IN (${literals(days)}) GROUP BY id`,
  );
  return { days: setOf(days), visitsByGoal: new Map(counts.map(({ id, visits }) => [id, visits])) };
}

/** Each goal is followed by its steps. */
async function storedGoals(warehouse: Warehouse, { tables }: Connection): Promise<Omit<GoalRow, "converted_visits">[]> {
  const table = tables.find(({ id }) => id === "goals")?.name;
  if (!table || !(await tableExists(warehouse, table))) return [];
  return warehouse.query(
    `SELECT GoalID AS goal_id, Name AS name, Type AS type, ParentID AS parent_id FROM ${qualified(warehouse, table)}
     ORDER BY ifNull(ParentID, GoalID), ParentID IS NOT NULL, GoalID`,
  );
}

/** A Metrica connection's goals from the warehouse, each with the visits of the period that reached it. */
export async function readGoals(warehouse: Warehouse, connection: Connection, period: DayRange): Promise<CounterGoals> {
  const named = await storedGoals(warehouse, connection);
  const { days, visitsByGoal } = await countConversions(warehouse, connection, period);
  const unnamed = [...visitsByGoal.keys()]
    .filter((id) => !named.some(({ goal_id }) => goal_id === id))
    .sort((a, b) => a - b)
    .map((goal_id) => ({ goal_id, name: null, type: null, parent_id: null }));
  const goals = [...named, ...unnamed].map((goal) => ({
    ...goal,
    converted_visits: days.length > 0 ? (visitsByGoal.get(goal.goal_id) ?? 0) : null,
  }));
  return { goals, days };
}
