import { LOADS, openJournal, readableJournal } from "../journal/journal.ts";
import { loadedTables } from "../journal/read-table-days.ts";
import { dropLeftovers } from "../publish/staging.ts";
import { describeTable } from "../tables/stored-table.ts";
import { literal } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { type Checksums, type DayKey, isSame, readChecksums } from "./checksums.ts";
import { copyRows } from "./copy-rows.ts";
import { mergeJournal, readEntries } from "./merge-journal.ts";
import { prepareTarget } from "./target-table.ts";

export interface CopiedTable {
  /** The days that the target lacked, and their rows. `null` stands for a table without days. */
  brought: DayKey[];
  rows: number;
  /** The days that the target had already, with the source's rows or with others. */
  same: DayKey[];
  differing: DayKey[];
  /** Set for a table that was left out, such as a view. */
  otherEngine?: string;
}

const NOTHING: CopiedTable = { brought: [], rows: 0, same: [], differing: [] };

/** The source's tables and views without romi's own, and the tables of which only the journal is left. */
export async function tablesToCopy(source: Warehouse): Promise<string[]> {
  const stored = await source.query<{ name: string }>(`
    SELECT name FROM system.tables WHERE database = ${literal(source.database)}
      AND NOT match(name, '^(_romi_|[.]inner)') AND NOT (startsWith(name, 'romi_') AND engine = 'View')`);
  return [...new Set([...stored.map(({ name }) => name), ...(await loadedTables(source))])].sort();
}

/**
 * Brings the days that the target's table lacks, and the table's journal. The journal is read and written before the
 * rows. So if the copy is killed, or the source is being loaded, a day may show as missing, but never wrongly as whole.
 * `dayColumn` is for a table that neither journal knows.
 */
export async function copyTable(
  source: Warehouse,
  target: Warehouse,
  name: string,
  dayColumn: string | undefined,
): Promise<CopiedTable> {
  const original = await describeTable(source, name);
  if (original && !/^(Replicated|Shared)?MergeTree$/.test(original.engine)) {
    return { ...NOTHING, otherEngine: original.engine };
  }
  await openJournal(target);
  const fromSource = await readEntries(source, await readableJournal(source), name);
  const inTarget = await readEntries(target, await readableJournal(target), name);
  if (!original) {
    // The target's rows, if it has any, must not get the entries of rows that are gone.
    const hasOwn = (await describeTable(target, name)) !== undefined;
    if (!hasOwn) await mergeJournal(target, name, [fromSource, inTarget], { source: new Set(), target: new Set() });
    return NOTHING;
  }

  const noted = [...fromSource[LOADS], ...inTarget[LOADS]].find((row) => row.day_column)?.day_column;
  const columns = original.columns.filter(({ computed }) => !computed);
  const shape = { columns, dayColumn: columns.find((column) => column.name === (noted ?? dayColumn))?.name };
  const table = await prepareTarget(source, target, original);
  await dropLeftovers(target, name);
  const [wanted, stored] = await Promise.all([
    readChecksums(source, original, shape),
    readChecksums(target, table, shape),
  ]);
  const lacking: Checksums = new Map([...wanted].filter(([day]) => !stored.has(day)));
  const own = new Set([...stored.keys()].filter((day) => !isSame(stored.get(day), wanted.get(day))));

  await mergeJournal(target, name, [fromSource, inTarget], { source: new Set(lacking.keys()), target: own });
  await copyRows({ source, target, original, table, shape }, lacking);
  return {
    brought: [...lacking.keys()],
    rows: [...lacking.values()].reduce((sum, { rows }) => sum + rows, 0),
    same: [...stored.keys()].filter((day) => !own.has(day)),
    differing: [...own].filter((day) => wanted.has(day)),
  };
}
