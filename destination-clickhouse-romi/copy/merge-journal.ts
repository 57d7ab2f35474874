// Two journals of one table become one. An entry is known by its content, as the two sides number their entries apart.
import type { Day } from "#shared/days/calendar";
import { CHECKS, entriesOf, type Journal, LOADS } from "../journal/journal.ts";
import { qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import type { DayKey } from "./checksums.ts";

type Part = keyof Journal;

/** A row of either part of the journal, with all its columns. */
interface Row {
  entry: string;
  day: Day | null;
  day_column?: string;
  outcome?: string;
  finding?: string;
  loaded_at?: string;
  checked_at?: string;
  load_entry?: string;
}

/** One table's rows in the journal, in their order. */
export type Entries = Record<Part, Row[]>;

/**
 * The days on which the two tables have different rows, by whose rows the target has after the copy. For such a day, the
 * merged journal keeps only that side's entries.
 */
export interface Owners {
  source: ReadonlySet<DayKey>;
  target: ReadonlySet<DayKey>;
}

export async function readEntries(warehouse: Warehouse, journal: Journal, table: string): Promise<Entries> {
  const read = (part: Part, order: string): Promise<Row[]> =>
    warehouse.query(`SELECT * FROM ${entriesOf(journal[part], table)} ORDER BY ${order}`);
  // Checks go first, as each names a load that was written before it.
  return { [CHECKS]: await read(CHECKS, "entry"), [LOADS]: await read(LOADS, "entry, NOT settled") };
}

function contentOf({ entry: _, ...row }: Row): string {
  return JSON.stringify(Object.entries(row).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Each side keeps its own order, which times can't give: a clock may have been wrong. */
function byTime(first: Row[], second: Row[]): Row[] {
  const timeOf = (row: Row): string => row.loaded_at ?? row.checked_at ?? "";
  const merged: Row[] = [];
  let next = 0;
  for (const row of first) {
    while (next < second.length && timeOf(second[next] as Row) < timeOf(row)) merged.push(second[next++] as Row);
    merged.push(row);
  }
  return [...merged, ...second.slice(next)];
}

/** Entries that a side wrote before its table was last emptied no longer count, so they stay before the last emptying. */
function mergeRows(fromSource: Row[], inTarget: Row[], owners: Owners): Row[] {
  const seen = new Set<string>();
  function split(rows: Row[], foreign: ReadonlySet<DayKey>): [past: Row[], current: Row[]] {
    const isWanted = (row: Row): boolean =>
      !(row.day && foreign.has(row.day)) && seen.size < seen.add(contentOf(row)).size;
    const start = rows.findLastIndex(({ outcome }) => outcome === "emptied") + 1;
    // After a killed merge, an entry may stand both before and after the emptying. It is current then.
    const current = rows.slice(start).filter(isWanted);
    return [rows.slice(0, start).filter(isWanted), current];
  }
  const [sourcePast, sourceCurrent] = split(fromSource, owners.target);
  const [targetPast, targetCurrent] = split(inTarget, owners.source);
  const past = byTime(sourcePast, targetPast);
  const emptying = past.splice(
    past.findLastIndex(({ outcome }) => outcome === "emptied"),
    1,
  );
  return [...past, ...emptying, ...byTime(sourceCurrent, targetCurrent)];
}

interface Rewrite {
  /** The new number of each wanted row, by its content. */
  numbers: Map<string, string>;
  added: Row[];
  /** The numbers of the stored rows that go: those above the first, up to the second. */
  removed: [after: number, last: number];
}

/** Stored rows stay as far as they are the wanted ones in order. The rest is written anew, under higher numbers. */
function planRewrite(stored: Row[], wanted: Row[]): Rewrite {
  const differing = wanted.findIndex((row, n) => !stored[n] || contentOf(stored[n]) !== contentOf(row));
  const kept = stored.slice(0, differing < 0 ? wanted.length : differing);
  const last = Number(stored.at(-1)?.entry ?? 0);
  const added = wanted.slice(kept.length).map((row, n) => ({ ...row, entry: String(last + 1 + n) }));
  const numbers = new Map([...kept, ...added].map((row) => [contentOf(row), row.entry]));
  return { numbers, added, removed: [Number(kept.at(-1)?.entry ?? 0), last] };
}

/** A side's checks, with the new numbers of the loads that they name. */
function renumberedChecks(side: Entries, numbers: Rewrite["numbers"]): Row[] {
  const renumbered = new Map(side[LOADS].map((row) => [row.entry, numbers.get(contentOf(row))]));
  return side[CHECKS].map((row) => ({ ...row, load_entry: renumbered.get(row.load_entry ?? "") ?? "0" }));
}

/**
 * Adds the source's entries of a table to the target's journal. Rows are added before any is removed, so after a kill
 * at any point the journal only has some entries twice, and the next merge gives the same result.
 */
export async function mergeJournal(
  target: Warehouse,
  table: string,
  [fromSource, inTarget]: [Entries, Entries],
  owners: Owners,
): Promise<void> {
  const loads = planRewrite(inTarget[LOADS], mergeRows(fromSource[LOADS], inTarget[LOADS], owners));
  // The target's checks of the whole table say nothing of the days that now come from the source.
  const ownChecks = renumberedChecks(inTarget, loads.numbers).filter(
    ({ finding }) => finding !== "checked" || owners.source.size === 0,
  );
  const checks = planRewrite(
    inTarget[CHECKS],
    mergeRows(renumberedChecks(fromSource, loads.numbers), ownChecks, owners),
  );
  const parts: [Part, Rewrite][] = [
    [LOADS, loads],
    [CHECKS, checks],
  ];
  for (const [part, { added }] of parts) {
    const lines = added.map((row) => JSON.stringify(row));
    if (added[0]) await target.insert(part, Object.keys(added[0]), Buffer.from(lines.join("\n")));
  }
  for (const [part, { removed }] of parts.toReversed()) {
    const [after, last] = removed;
    const entries = entriesOf(qualified(target, part), table);
    if (after < last) await target.run(`DELETE FROM ${entries} AND entry > ${after} AND entry <= ${last}`);
  }
}
