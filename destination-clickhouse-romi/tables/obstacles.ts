import type { Column, Layout } from "#shared/tables/layout";
import { jointMeaning, meaningIn } from "#shared/tables/meanings";
import { type Database, qualified } from "../warehouse/sql.ts";
import { noteMeaning, retype, technicalColumns, typeOf } from "./ddl.ts";
import type { StoredColumn, StoredTable } from "./stored-table.ts";
import { changesClocks, foreignZone, holds, plainType } from "./type-fit.ts";

export interface Load {
  layout: Layout;
  /** The columns that the user left selected. */
  selected: readonly Column[];
  /** The table has no rows, or is emptied first, so its meanings and zones may change. */
  afresh: boolean;
  now: number;
}

const EMPTY_IT = 'reload with "delete: table"';

export function engineObstacle({ replicated }: Database, { engine }: StoredTable): string | undefined {
  if (!/^(Replicated|Shared)?MergeTree$/.test(engine)) {
    const cause = engine.endsWith("MergeTree") ? "merges rows that we need apart" : "can't swap days";
    return `Its engine ${engine} ${cause}. Rename it and copy its rows into a MergeTree table of this name.`;
  }
  if (replicated && engine === "MergeTree") {
    return "It is on one replica only. Rename it and copy its rows into a ReplicatedMergeTree table of this name.";
  }
  if (!replicated && engine === "ReplicatedMergeTree") return 'It is replicated. Name its cluster as "cluster".';
  return undefined;
}

function columnObstacle(
  alter: string,
  table: StoredTable,
  stored: StoredColumn,
  column: Column,
  { layout, afresh, now }: Load,
): string | undefined {
  const { name, zone } = column;
  const cure = `${alter} ${retype(name, typeOf(column))}`;
  if (stored.computed) return `Its column ${name} is computed, so it takes no values. Rename or drop the column.`;
  if (!holds(stored.type, column) || (name === layout.day_column && plainType(stored.type) === "String")) {
    return `Its column ${name} is ${stored.type}, which can't hold all values of ${typeOf(column)}. Run: ${cure};`;
  }
  if (afresh) return undefined;
  const storedZone = foreignZone(table, column);
  if (storedZone && changesClocks(storedZone, now)) {
    return (
      `Its column ${name} is in the zone ${storedZone}, whose summer time would shift some times of ${zone}. ` +
      `Either ${EMPTY_IT}, or run: ${cure};`
    );
  }
  return undefined;
}

/** One obstacle for each change of meaning, however many columns it concerns: an attribution concerns a dozen. */
function meaningObstacles(alter: string, table: StoredTable, columns: readonly Column[]): string[] {
  const changes = new Map<string, { name: string; cure: string }[]>();
  for (const { name, meaning, former_meaning: former } of columns) {
    const stored = table.columns.find((each) => each.name === name);
    const noted = stored && meaningIn(stored.comment);
    if (!stored || !meaning || jointMeaning(noted, meaning, former)) continue;
    const change = `"${noted}", but these settings give "${meaning}"`;
    changes.set(change, [...(changes.get(change) ?? []), { name, cure: noteMeaning(stored, meaning) }]);
  }
  return Array.from(changes, ([change, changed]) => {
    const names = changed.map(({ name }) => name).join(", ");
    return (
      `Its ${changed.length > 1 ? `columns ${names} hold` : `column ${names} holds`} ${change}. Set them back, use another ` +
      `"connection_id", or ${EMPTY_IT}. If the two mean the same, run: ${alter} ${changed.map(({ cure }) => cure).join(", ")};`
    );
  });
}

/** Why these rows can't go into a table as it is, each reason with its cure. */
export function obstacles(database: Database, table: StoredTable, load: Load): string[] {
  const alter = `ALTER TABLE ${qualified(database, table.name)}`;
  const ofEngine = engineObstacle(database, table);
  if (ofEngine) return [ofEngine];
  // A run's number is never negative, so an unsigned column can hold it too.
  const technical = technicalColumns(load.layout).map(
    (column): Column => (column.type === "Int32" ? { ...column, type: "Count" } : column),
  );
  const ofColumns = [...load.selected, ...technical].flatMap((column) => {
    const stored = table.columns.find(({ name }) => name === column.name);
    if (stored) return columnObstacle(alter, table, stored, column, load) ?? [];
    if (load.afresh || (column.name !== load.layout.day_column && column.name !== load.layout.path_column)) return [];
    return `It has rows but no column ${column.name}, by which we replace them. Add and fill it, or ${EMPTY_IT}.`;
  });
  return [...ofColumns, ...(load.afresh ? [] : meaningObstacles(alter, table, load.selected))];
}
