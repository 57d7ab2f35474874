import type { DaySet } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import type { Commit } from "#shared/tables/markers";
import type { Entry, NotedEntry, Outcome } from "../journal/entries.ts";
import { partitionedByDay } from "../tables/stored-table.ts";
import { type Counts, type DayPlan, miscounted, rowsIn } from "./plan.ts";
import { countRows, type Keys, partitionsOf, total, within } from "./slices.ts";
import { checkSpace } from "./space.ts";
import { type Change, deleteAndMove, deleteSlices, type Pair, replaceDays, type Swap, swapPartitions } from "./swap.ts";

export interface Target extends Pair {
  /** Writes entries to the journal. */
  note(entries: readonly Entry[]): Promise<NotedEntry[]>;
}

const NAMED = 5;

function lostOnTheWay(counts: readonly string[]): Error {
  return new TransientError(
    `The rows that arrived are not those that the source counted: ${counts.slice(0, NAMED).join(", ")}. ` +
      "Nothing of this batch was published, and the next run fetches it again.",
  );
}

function changedMeanwhile(what: string): Error {
  return new TransientError(
    `Just after publishing, ${what} did not have the rows that were written: something else is writing this table. ` +
      "Let one connection write each table. The next run mends it.",
  );
}

export async function countStagedDays({ warehouse, staging }: Pair, keys: Keys, commit: Commit): Promise<Counts> {
  const staged = await countRows(warehouse, staging, keys);
  const wrong = miscounted(commit, staged);
  if (wrong.length > 0) throw lostOnTheWay(wrong);
  return staged;
}

/** The changes whose rows the table does not have in the planned number, with the number that it has. */
async function unfulfilled({ warehouse, table, keys, changes }: Swap): Promise<(Change & { rows: number })[]> {
  const counts = await countRows(warehouse, table.name, keys, within(keys, changes));
  return changes
    .map((change) => ({ ...change, rows: rowsIn(counts, change.day) }))
    .filter(({ rows, rowsIn }) => (table.expires ? rows > rowsIn : rows !== rowsIn));
}

async function swapAndCount(swap: Swap): Promise<void> {
  const atomic = partitionedByDay(swap.table, swap.keys.day);
  try {
    await (atomic ? replaceDays(swap) : deleteAndMove(swap));
  } catch (error) {
    // A statement may have run in part, or beside another writer's. A day that is as it was may stay.
    const mend = async (): Promise<void> =>
      deleteSlices(
        swap,
        (await unfulfilled(swap)).filter(({ rows, rowsOut }) => rows > 0 && rows !== rowsOut),
      );
    if (!atomic) await mend().catch(() => {});
    throw error;
  }
  const wrong = await unfulfilled(swap);
  if (wrong.length === 0) return;
  // A partition holds one writer's whole day. Elsewhere two writers' rows may lie together.
  if (!atomic) await deleteSlices(swap, wrong);
  throw changedMeanwhile(wrong.map(({ day }) => day).join(", "));
}

function unfinished(plans: readonly DayPlan[], outcome: Outcome): Entry[] {
  return plans.flatMap(({ entry: { day, mode, rows_before, rows_after }, change }) =>
    change ? [{ day, mode, outcome, rows_before, rows_after, settled: false, paths: change.paths }] : [],
  );
}

/** The rows that the table has on a commit's days. */
export function countStoredDays({ warehouse, table }: Pair, keys: Keys, commit: Commit): Promise<Counts> {
  const days = commit.days.map(({ day }) => ({ day, paths: undefined }));
  return countRows(warehouse, table.name, keys, within(keys, days));
}

/** Carries out the plans of a commit, and answers with their journal entries. `torn` is as in `Swap`. */
export async function publishDays(
  target: Target,
  plans: readonly DayPlan[],
  { keys, staged, stored, torn }: { keys: Keys; staged: Counts; stored: Counts; torn: DaySet },
): Promise<NotedEntry[]> {
  const changes = plans.flatMap(({ change }) => change ?? []);
  const entries = plans.map(({ entry }) => entry);

  if (changes.some(({ day }) => rowsIn(stored, day) > 0)) {
    await checkSpace(target, partitionedByDay(target.table, keys.day) ? "swap" : "delete");
  }
  // Wherever the run or the server dies, the journal must not let a day pass for final, or for imported, that is not.
  const final = plans.filter(({ entry }) => entry.settled);
  const noted = await target.note([...entries.filter(({ settled }) => !settled), ...unfinished(final, "begun")]);
  try {
    if (changes.length > 0) await swapAndCount({ ...target, keys, changes, staged, stored, torn });
  } catch (error) {
    // The first error is the one to report, and with no echo the days stay due anyway.
    await target.note(unfinished(plans, "failed")).catch(() => {});
    throw error;
  }
  return [
    ...noted.filter(({ outcome }) => outcome !== "begun"),
    ...(await target.note(final.map(({ entry }) => entry))),
  ];
}

export async function publishSnapshot(target: Target, rows: number): Promise<void> {
  const { warehouse, table, staging } = target;
  const staged = await partitionsOf(warehouse, staging);
  if (total(staged) !== rows) throw lostOnTheWay([`the snapshot has ${total(staged)} of ${rows} rows`]);
  const stored = await partitionsOf(warehouse, table.name);
  const gone = Array.from(stored.keys()).filter((id) => !staged.has(id));
  if (stored.size > 0) await checkSpace(target, "swap");
  await swapPartitions(target, Array.from(staged.keys()), gone);
  if (!table.expires && total(await partitionsOf(warehouse, table.name)) !== rows) throw changedMeanwhile("the table");
  await target.note([{ outcome: "snapshot", rows_before: total(stored), rows_after: rows, settled: false }]);
}
