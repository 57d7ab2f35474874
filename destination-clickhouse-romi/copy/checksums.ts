import type { Day } from "#shared/days/calendar";
import type { StoredColumn, StoredTable } from "../tables/stored-table.ts";
import { identifier, literal, literals, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";

/** `null` stands for the rows that have no day. In a snapshot these are all rows. */
export type DayKey = Day | null;

export interface Checksum {
  rows: number;
  /** The sum of the rows' hashes, so their order does not matter. */
  hash: string;
}

export type Checksums = Map<DayKey, Checksum>;

/** The columns that are copied, with their types in the source, and the one that holds the day. */
export interface Shape {
  columns: readonly StoredColumn[];
  dayColumn: string | undefined;
}

function dayOf({ dayColumn }: Shape): string {
  return dayColumn ? `toDate(${identifier(dayColumn)})` : "CAST(NULL, 'Nullable(Date)')";
}

/** SQL that is true for the rows of these days. */
export function onDays(shape: Shape, keys: readonly DayKey[]): string {
  const days = keys.filter((key) => key !== null);
  const dated = days.length > 0 ? [`${dayOf(shape)} IN (${literals(days)})`] : [];
  return [...dated, ...(keys.includes(null) ? [`${dayOf(shape)} IS NULL`] : [])].join(" OR ");
}

/** SQL for a column of `table` in the type that `wanted` has. */
export function valueAs({ columns }: Pick<StoredTable, "columns">, wanted: StoredColumn): string {
  const name = identifier(wanted.name);
  const isSame = columns.some((column) => column.name === wanted.name && column.type === wanted.type);
  return isSame ? name : `CAST(${name}, ${literal(wanted.type)})`;
}

/** Values are hashed in the source's types. So a target with other types has the same checksum only if it lost nothing. */
export async function readChecksums(
  warehouse: Warehouse,
  table: Pick<StoredTable, "name" | "columns">,
  shape: Shape,
  where = "1",
): Promise<Checksums> {
  const hashes = shape.columns.map((column) => `ifNull(cityHash64(${valueAs(table, column)}), 1)`);
  const rows = await warehouse.query<{ _day: DayKey; _rows: string; _hash: string }>(`
    SELECT ${dayOf(shape)} AS _day, count() AS _rows, sum(cityHash64(${hashes.join(", ")})) AS _hash
    FROM ${qualified(warehouse, table.name)} WHERE ${where} GROUP BY _day ORDER BY _day DESC`);
  return new Map(rows.map(({ _day, _rows, _hash }) => [_day, { rows: Number(_rows), hash: _hash }]));
}

export function isSame(one: Checksum | undefined, other: Checksum | undefined): boolean {
  return one?.rows === other?.rows && one?.hash === other?.hash;
}
