import type { Day } from "#shared/days/calendar";
import { type DaySet, daysOf } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import { alter, alterTable } from "../tables/prepare.ts";
import { partitionPeriod, type StoredTable } from "../tables/stored-table.ts";
import { identifiers, literal, literals, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { type Counts, type DayPlan, rowsIn, type Slice } from "./plan.ts";
import { type Keys, partitionsOf, total, within } from "./slices.ts";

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
  /** Days on which a server's crash during an earlier swap may have left each row twice. */
  torn: DaySet;
  /** The layout asks for monthly partitions. */
  isMonthly: boolean;
}

/**
 * Readers see each partition change in one step. Staging must have rows in each `replaced` one: otherwise new servers
 * refuse, and old ones silently empty the partition.
 */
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

/** Copies the table's rows that meet a condition into staging. `where` may end with further clauses. */
async function stageStoredRows({ warehouse, table, staging }: Pair, select: string, where: string): Promise<void> {
  const columns = identifiers(table.columns.filter(({ computed }) => !computed).map(({ name }) => name));
  await warehouse.run(
    `INSERT INTO ${qualified(warehouse, staging)} (${columns}) ${select} ${columns} ` +
      `FROM ${qualified(warehouse, table.name)} WHERE ${where}`,
  );
}

/** For a list that only grows: adds the stored rows whose key the staged list lacks, one for each key. */
export function stageUnlistedRows(pair: Pair, key: readonly string[]): Promise<void> {
  const columns = identifiers(key);
  const listed = `SELECT ${columns} FROM ${qualified(pair.warehouse, pair.staging)}`;
  return stageStoredRows(pair, "SELECT", `(${columns}) NOT IN (${listed}) LIMIT 1 BY ${columns}`);
}

function partitionId({ table, keys }: Swap, day: Day): string {
  return day.replaceAll("-", "").slice(0, partitionPeriod(table, keys.day) === "month" ? 6 : 8);
}

/**
 * Makes staging hold the whole of these partitions: the changes, and the stored rows that stay. Those are a day's other
 * paths, or a month's other days. Answers with the partitions that have any rows.
 */
async function completePartitions(swap: Swap, ids: readonly string[]): Promise<string[]> {
  const { warehouse, table, staging, keys, changes } = swap;
  await trimStaging(swap);
  const staying = `_partition_id IN (${literals(ids)}) AND NOT (${within(keys, changes)})`;
  const stayingRows = total(await partitionsOf(warehouse, table.name, staying));
  const torn = daysOf(swap.torn)
    .filter((day) => ids.includes(partitionId(swap, day)))
    .map((day) => within(keys, [{ day, paths: undefined }]));
  if (stayingRows > 0) {
    await stageStoredRows(swap, "SELECT", [staying, ...torn].join(" AND NOT "));
    // DISTINCT holds its rows in memory, so it takes one day at a time.
    for (const day of torn) await stageStoredRows(swap, "SELECT DISTINCT", `${staying} AND ${day}`);
  }
  const staged = await partitionsOf(warehouse, staging);
  const surplus = total(staged) - changes.reduce((sum, change) => sum + change.rowsIn, stayingRows);
  if (surplus > 0 || (surplus < 0 && torn.length === 0 && !table.expires)) {
    throw new TransientError("Its other rows changed while they were copied, so nothing was replaced. Run again.");
  }
  return Array.from(staged.keys());
}

/**
 * Whether the days are swapped as whole partitions, so that a reader sees no hole. A month must be copied for that.
 * So it is not done for days that are only added, nor in a table that someone else chose to partition by month.
 */
export function swapsPartitions({ table, keys, changes, isMonthly }: Swap): boolean {
  const period = partitionPeriod(table, keys.day);
  return period === "day" || (period === "month" && isMonthly && changes.some(({ rowsOut }) => rowsOut > 0));
}

/** For when `swapsPartitions` holds. */
export async function replaceDays(swap: Swap): Promise<void> {
  const { table, keys, changes } = swap;
  const idsOf = (some: readonly Change[]): string[] => [...new Set(some.map(({ day }) => partitionId(swap, day)))];
  const ids = idsOf(changes);
  const areWhole = !keys.path && partitionPeriod(table, keys.day) === "day";
  const filled = areWhole ? idsOf(changes.filter((change) => change.rowsIn > 0)) : await completePartitions(swap, ids);
  await swapPartitions(
    swap,
    filled,
    ids.filter((id) => !filled.includes(id)),
  );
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
 * For all other cases. MOVE, unlike ATTACH, takes the rows out of staging: a proxy that sends it twice doubles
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
