import { TransientError } from "#shared/errors";
import type { Commit } from "#shared/tables/markers";
import type { Entry, NotedEntry, Outcome } from "../journal/entries.ts";
import { type Counts, type DayPlan, miscounted, rowsIn } from "./plan.ts";
import { countRows, type Keys, partitionsOf, total, within } from "./slices.ts";
import { checkSpace } from "./space.ts";
import {
  type Change,
  deleteAndMove,
  deleteSlices,
  type Pair,
  replaceDays,
  type Swap,
  stageUnlistedRows,
  swapPartitions,
  swapsPartitions,
} from "./swap.ts";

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
  const atomic = swapsPartitions(swap);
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

/** Carries out the plans of a commit, and answers with their journal entries. */
export async function publishDays(
  target: Target,
  plans: readonly DayPlan[],
  facts: Omit<Swap, keyof Pair | "changes">,
): Promise<NotedEntry[]> {
  const changes = plans.flatMap(({ change }) => change ?? []);
  const entries = plans.map(({ entry }) => entry);

  const swap = { ...target, ...facts, changes };
  if (changes.some(({ rowsOut, paths }) => rowsOut > 0 || paths)) {
    await checkSpace(target, swapsPartitions(swap) ? "swap" : "delete");
  }
  // Wherever the run or the server dies, the journal must not let a day pass for final, or for imported, that is not.
  const final = plans.filter(({ entry }) => entry.settled);
  const noted = await target.note([...entries.filter(({ settled }) => !settled), ...unfinished(final, "begun")]);
  try {
    if (changes.length > 0) await swapAndCount(swap);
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

/** With `keepBy`, the key of a list that only grows, stored rows stay if the snapshot lacks their key. */
export async function publishSnapshot(target: Target, sent: number, keepBy?: readonly string[]): Promise<void> {
  const { warehouse, table, staging } = target;
  let staged = await partitionsOf(warehouse, staging);
  if (total(staged) !== sent) throw lostOnTheWay([`the snapshot has ${total(staged)} of ${sent} rows`]);
  if (keepBy) {
    await stageUnlistedRows(target, keepBy);
    staged = await partitionsOf(warehouse, staging);
  }
  const rows = total(staged);
  const stored = await partitionsOf(warehouse, table.name);
  const gone = Array.from(stored.keys()).filter((id) => !staged.has(id));
  if (stored.size > 0) await checkSpace(target, "swap");
  await swapPartitions(target, Array.from(staged.keys()), gone);
  if (!table.expires && total(await partitionsOf(warehouse, table.name)) !== rows) throw changedMeanwhile("the table");
  await target.note([{ outcome: "snapshot", rows_before: total(stored), rows_after: rows, settled: false }]);
}
