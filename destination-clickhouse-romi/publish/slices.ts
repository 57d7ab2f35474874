import type { Day } from "#shared/days/calendar";
import { identifier, literals, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import type { Counts, Slice } from "./plan.ts";

/** The names of the day column and, if the commit lists paths, of the path column. */
export interface Keys {
  day: string;
  path: string | undefined;
}

/** SQL that is true for the rows of these slices. Days with the same paths share one list. */
export function within(keys: Keys, slices: readonly Slice[]): string {
  const daysByPaths = new Map<string, Day[]>();
  for (const { day, paths } of slices) {
    const ofPaths = paths && keys.path ? ` AND ifNull(${identifier(keys.path)}, '') IN (${literals(paths)})` : "";
    daysByPaths.set(ofPaths, [...(daysByPaths.get(ofPaths) ?? []), day]);
  }
  const day = `toDate(${identifier(keys.day)})`;
  return Array.from(daysByPaths, ([ofPaths, days]) => `(${day} IN (${literals(days)})${ofPaths})`).join(" OR ");
}

export async function countRows(warehouse: Warehouse, table: string, keys: Keys, where = "1"): Promise<Counts> {
  const rows = await warehouse.query<{ _day: Day; _path: string | null; _rows: string }>(`
    SELECT toDate(${identifier(keys.day)}) AS _day, ${keys.path ? identifier(keys.path) : "NULL"} AS _path, count() AS _rows
    FROM ${qualified(warehouse, table)} WHERE ${where} GROUP BY _day, _path`);
  const counts = new Map<Day, Map<string | undefined, number>>();
  for (const { _day, _path, _rows } of rows) {
    counts.set(_day, (counts.get(_day) ?? new Map()).set(_path ?? undefined, Number(_rows)));
  }
  return counts;
}

/** Rows by partition id. */
export async function partitionsOf(warehouse: Warehouse, table: string, where = "1"): Promise<Map<string, number>> {
  const rows = await warehouse.query<{ _id: string; _rows: string }>(
    `SELECT _partition_id AS _id, count() AS _rows FROM ${qualified(warehouse, table)} WHERE ${where} GROUP BY _id`,
  );
  return new Map(rows.map(({ _id, _rows }) => [_id, Number(_rows)]));
}

export function total(partitions: Map<string, number>): number {
  return Array.from(partitions.values()).reduce((sum, rows) => sum + rows, 0);
}
