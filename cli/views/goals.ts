import { qualified, type Warehouse } from "#destination/index";
import { nearest } from "#shared/settings/values";
import { nameKey } from "../project/connections.ts";
import type { Goal, StoredTable } from "./client.ts";
import { unionOf } from "./sql/parts.ts";

export interface KnownGoal {
  id: string;
  name: string;
}

export async function readGoals(warehouse: Warehouse, tables: StoredTable[]): Promise<KnownGoal[]> {
  const selects = tables.map(
    ({ name }) => `SELECT toString(GoalID) AS id, ifNull(Name, '') AS name FROM ${qualified(warehouse, name)}`,
  );
  return selects.length > 0 ? warehouse.query(`SELECT * FROM (${unionOf(selects)}) ORDER BY id`) : [];
}

async function isReached(warehouse: Warehouse, visits: StoredTable[], id: string): Promise<boolean> {
  for (const { name } of visits.filter(({ columns }) => columns.has("GoalsID"))) {
    const rows = await warehouse.query(`SELECT 1 FROM ${qualified(warehouse, name)} WHERE has(GoalsID, ${id}) LIMIT 1`);
    if (rows.length > 0) return true;
  }
  return false;
}

/** Finds a goal by its id or name. A goal that is not there gives the end of a sentence that names the cure. */
export async function findGoal(
  warehouse: Warehouse,
  typed: string,
  known: KnownGoal[],
  visits: StoredTable[],
): Promise<Goal | string> {
  const byId = known.filter(({ id }) => id === typed);
  const found = byId.length > 0 ? byId : known.filter(({ name }) => nameKey(name) === nameKey(typed));
  if (found[0]) return { name: found[0].name || typed, ids: [...new Set(found.map(({ id }) => id))] };

  // The list of goals may be unread, or lack a goal that was deleted long ago.
  const isId = /^[1-9]\d{0,18}$/.test(typed);
  if (isId && (known.length === 0 || (await isReached(warehouse, visits, typed)))) return { name: typed, ids: [typed] };
  if (known.length === 0) return `"${typed}", but no goals are loaded. Run "romi sync", or give the goal's id.`;
  const key = isId ? "id" : "name";
  const closest = nearest(
    typed,
    known.map((goal) => goal[key]),
  );
  const meant = known.find((goal) => goal[key] === closest);
  return `"${typed}", which its counters don't have. Did you mean "${meant?.name}" (${meant?.id})? "romi goals" lists them.`;
}
