import { type DaySet, has } from "#shared/days/ranges";
import { alter, alterTable } from "../tables/prepare.ts";
import type { StoredTable } from "../tables/stored-table.ts";
import { identifiers, literal, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { type Counts, type DayPlan, rowsIn, type Slice } from "./plan.ts";
import { type Keys, partitionsOf, within } from "./slices.ts";

export type Change = NonNullable<DayPlan["change"]>;

/** A staging table and the table that its rows are for. */
export interface Pair {
  warehouse: Warehouse;
  table: StoredTable;
  staging: string;
}

export interface Swap extends Pair {
  keys: Keys;
  changes: readonly Change[];
  staged: Counts;
  stored: Counts;
  /** Days that an earlier swap of some paths may have left with the rows of all other paths twice. */
  torn: DaySet;
}

/** Each partition is swapped in one atomic step. Old servers would also take one that staging lacks, as empty. */
export async function swapPartitions(
  { warehouse, table, staging }: Pair,
  replaced: readonly string[],
  dropped: readonly string[],
): Promise<void> {
  if (replaced.length + dropped.length === 0) return;
  const swap = alterTable(warehouse, table.name, [
    ...replaced.map((id) => `REPLACE PARTITION ID ${literal(id)} FROM ${qualified(warehouse, staging)}`),
    ...dropped.map((id) => `DROP PARTITION ID ${literal(id)}`),
  ]);
  // On disk a swap is two steps, and a crash between them leaves the old rows beside the new. Repeating it mends that.
  await warehouse.run(swap, swap);
}

/** Leaves in staging only the rows that go into the table. */
async function trimStaging({ warehouse, staging, keys, changes, staged }: Swap): Promise<void> {
  const all = Array.from(staged.keys()).reduce((sum, day) => sum + rowsIn(staged, day), 0);
  if (all === changes.reduce((sum, change) => sum + change.rowsIn, 0)) return;
  await alter(warehouse, staging, [`DELETE WHERE NOT ifNull(${within(keys, changes)}, 0)`]);
}

async function stageOtherPaths(
  { warehouse, table, staging, keys }: Swap,
  changes: Change[],
  select: string,
): Promise<void> {
  if (changes.length === 0) return;
  const columns = identifiers(table.columns.filter(({ computed }) => !computed).map(({ name }) => name));
  const days = changes.map(({ day }) => ({ day, paths: undefined }));
  await warehouse.run(
    `INSERT INTO ${qualified(warehouse, staging)} (${columns}) ${select} ${columns} ` +
      `FROM ${qualified(warehouse, table.name)} WHERE (${within(keys, days)}) AND NOT (${within(keys, changes)})`,
  );
}

/** For a table whose partitions are days. */
export async function replaceDays(swap: Swap): Promise<void> {
  const { keys, changes, stored } = swap;
  const others = ({ day, rowsOut }: Change): number => rowsIn(stored, day) - rowsOut;
  const shared = changes.filter((change) => others(change) > 0);
  if (keys.path) await trimStaging(swap);
  const isTorn = ({ day }: Change): boolean => has(swap.torn, day);
  await stageOtherPaths(swap, shared.filter(isTorn), "SELECT DISTINCT");
  await stageOtherPaths(
    swap,
    shared.filter((change) => !isTorn(change)),
    "SELECT",
  );
  const remains = (change: Change): boolean => change.rowsIn + others(change) > 0;
  const idOf = ({ day }: Change): string => day.replaceAll("-", "");
  await swapPartitions(swap, changes.filter(remains).map(idOf), changes.filter((day) => !remains(day)).map(idOf));
}

/** DELETE FROM only marks rows, so it is far quicker, but a table with projections refuses it. */
function deletion({ warehouse, table, keys }: Swap, slices: readonly Slice[]): string {
  const where = `WHERE ${within(keys, slices)}`;
  if (table.hasProjections) return alterTable(warehouse, table.name, [`DELETE ${where}`]);
  return `DELETE FROM ${qualified(warehouse, table.name)} ${where}`;
}

export async function deleteSlices(swap: Swap, slices: readonly Slice[]): Promise<void> {
  if (slices.length > 0) await swap.warehouse.run(deletion(swap, slices));
}

function move({ warehouse, table, staging }: Pair, partitions: readonly string[]): string {
  const target = qualified(warehouse, table.name);
  return alterTable(
    warehouse,
    staging,
    partitions.map((id) => `MOVE PARTITION ID ${literal(id)} TO TABLE ${target}`),
  );
}

/**
 * For any other table. MOVE, unlike ATTACH, takes the rows out of staging: a proxy that sends it twice doubles
 * nothing, and a replicated table does not drop a rewritten day as a repeat.
 */
export async function deleteAndMove(swap: Swap): Promise<void> {
  const { warehouse, table, staging, changes } = swap;
  await trimStaging(swap);
  const partitions = table.partitionKey === "" ? ["all"] : Array.from((await partitionsOf(warehouse, staging)).keys());
  const present = changes.filter(({ rowsOut }) => rowsOut > 0);
  const moves = changes.some((change) => change.rowsIn > 0);
  // Moving a partition that does not exist changes nothing, but fails where the real move would: on a missing grant,
  // or on a column or an index that the table has got since the batch began. So no day is deleted in vain.
  if (moves && present.length > 0) await warehouse.run(move(swap, ["none"]));
  await deleteSlices(swap, present);
  // Parts move one by one, so a crash can leave a part of a day, which would pass for whole. The repair deletes it.
  if (moves) await warehouse.run(move(swap, partitions), deletion(swap, changes));
}
