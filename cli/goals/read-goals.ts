import { journalDaysSql, literal, qualified, storedColumns, tableExists, type Warehouse } from "#destination/index";
import type { Day } from "#shared/days/calendar";
import { type DayRange, type DaySet, has, intersect, setOf, union } from "#shared/days/ranges";
import type { Connection } from "../project/connections.ts";
import { dayStates } from "../status/day-states.ts";
import { surveyTable } from "../status/survey.ts";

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

interface DayCounts {
  day: Day;
  ids: number[];
  visits: number[];
}

async function countConversions(
  warehouse: Warehouse,
  connection: Connection,
  [from, to]: DayRange,
  now: number,
): Promise<{ days: DaySet; visitsByGoal: Map<number, number> }> {
  const table = connection.key;
  const visitsByGoal = new Map<number, number>();
  const { facts } = await surveyTable(warehouse, table, { connection }, now);
  const hasGoals = (await storedColumns(warehouse, table)).some(({ name }) => name === "GoalsID");
  if (!facts || !hasGoals) return { days: [], visitsByGoal };

  const counts = await warehouse.query<DayCounts>(
    `SELECT toString(Date) AS day, groupArray(toUInt32(id)) AS ids, groupArray(toUInt32(n)) AS visits
     FROM (
       SELECT Date, arrayJoin(arrayDistinct(GoalsID)) AS id, count() AS n FROM ${qualified(warehouse, table)}
       WHERE Date BETWEEN ${literal(from)} AND ${literal(to)} GROUP BY Date, id
     ) GROUP BY Date`,
  );
  // A day with no reach at all counts as 0 only if the journal says that its goals were loaded.
  const filled = await warehouse.query<{ day: Day }>(
    `SELECT day FROM (${await journalDaysSql(warehouse, table)}) WHERE has(columns, 'GoalsID') OR rows = 0`,
  );
  const { loaded, changing, empty, differing } = dayStates(facts, now);
  const measured = intersect(setOf([...counts, ...filled].map(({ day }) => day)), [[from, to]]);
  const days = intersect(measured, union(loaded, changing, empty, differing));
  for (const { ids, visits } of counts.filter(({ day }) => has(days, day))) {
    for (const [at, id] of ids.entries()) visitsByGoal.set(id, (visitsByGoal.get(id) ?? 0) + (visits[at] ?? 0));
  }
  return { days, visitsByGoal };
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
export async function readGoals(
  warehouse: Warehouse,
  connection: Connection,
  period: DayRange,
  now: number,
): Promise<CounterGoals> {
  const named = await storedGoals(warehouse, connection);
  const { days, visitsByGoal } = await countConversions(warehouse, connection, period, now);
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
