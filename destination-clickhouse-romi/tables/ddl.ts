import { COLUMN_TYPES } from "#shared/tables/column-types";
import type { Column, Layout } from "#shared/tables/layout";
import { jointMeaning, meaningIn, withMeaning } from "#shared/tables/meanings";
import { type Database, engineIn, everywhere, identifier, identifiers, literal } from "../warehouse/sql.ts";
import type { StoredColumn, StoredTable } from "./stored-table.ts";
import { foreignZone } from "./type-fit.ts";

const TECHNICAL: Record<Layout["technical"], Column[]> = {
  import: [
    { name: "rc_import_id", type: "Int32", nullable: true },
    { name: "rc_created_at", type: "DateTime", nullable: true },
  ],
  created: [{ name: "rc_created_at", type: "DateTime" }],
  none: [],
};

/** The columns that the destination fills. */
export function technicalColumns(layout: Layout): Column[] {
  return TECHNICAL[layout.technical];
}

export function allColumns(layout: Layout): Column[] {
  return [...layout.columns, ...technicalColumns(layout)];
}

export function typeOf({ type, zone, array, nullable }: Column): string {
  const plain = type === "DateTime" && zone ? `DateTime(${literal(zone)})` : COLUMN_TYPES[type].clickhouse;
  if (array) return `Array(${plain})`;
  return nullable ? `Nullable(${plain})` : plain;
}

function definition(column: Column): string {
  const comment = column.meaning ? ` COMMENT ${literal(column.meaning)}` : "";
  return `${identifier(column.name)} ${typeOf(column)}${comment}`;
}

export function createTable(database: Database, name: string, layout: Layout): string {
  const day = layout.day_column && identifier(layout.day_column);
  const index = day && layout.partition === "none" ? [`INDEX by_day ${day} TYPE minmax GRANULARITY 1`] : [];
  const partition = {
    day: ` PARTITION BY ${day}`,
    day_number: ` PARTITION BY toYYYYMMDD(${day})`,
    month: ` PARTITION BY toYYYYMM(${day})`,
    none: "",
  };
  const keys = identifiers(layout.sort_key);
  return (
    `CREATE TABLE IF NOT EXISTS ${everywhere(database, name)} ` +
    `(${[...allColumns(layout).map(definition), ...index].join(", ")}) ` +
    `ENGINE = ${engineIn(database, "MergeTree")}${partition[layout.partition]} ` +
    `ORDER BY ${layout.sort_key.length > 1 ? `(${keys})` : keys}`
  );
}

/** A column's group. In a table, required columns come first, then chosen ones, those with the trailing prefix, and `rc_*`. */
function rankOf(name: string, layout: Layout): number {
  if (name.startsWith("rc_")) return 3;
  if (layout.trailing_prefix && name.startsWith(layout.trailing_prefix)) return 2;
  return layout.columns.some((column) => column.name === name && column.required) ? 0 : 1;
}

/** ALTER commands that add what the table lacks: each after the last column of its own or an earlier group. */
export function columnsToAdd(table: StoredTable, layout: Layout): string[] {
  const names = table.columns.map(({ name }) => name);
  const lacking = allColumns(layout).filter(({ name }) => !names.includes(name));
  return lacking.map((column) => {
    // A layout may end with a required column, such as Metrica's `Counter`. New chosen columns go before it.
    const position = layout.columns.indexOf(column);
    const closing = layout.columns.filter(({ required }, index) => required && position >= 0 && index > position);
    const closes = column.required && layout.columns.slice(0, position).some(({ required }) => !required);
    const rank = closes ? 1 : rankOf(column.name, layout);
    const after = names.findLastIndex(
      (name) => rankOf(name, layout) <= rank && !closing.some((later) => later.name === name),
    );
    const placement = names[after] === undefined ? "FIRST" : `AFTER ${identifier(names[after])}`;
    names.splice(after + 1, 0, column.name);
    return `ADD COLUMN IF NOT EXISTS ${definition(column)} ${placement}`;
  });
}

export function retype(name: string, type: string): string {
  return `MODIFY COLUMN ${identifier(name)} ${type}`;
}

/** ALTER commands that give an empty table's times the zones of these columns. */
export function zonesToSet(table: StoredTable, columns: readonly Column[]): string[] {
  return columns.flatMap((column) => {
    const stored = table.columns.find(({ name }) => name === column.name);
    if (!stored || !column.zone || !foreignZone(table, column)) return [];
    const zone = literal(column.zone);
    const type = stored.type.replace(/DateTime(?:64\((\d).*?\)|\(.*?\))?/, (_, precision) =>
      precision ? `DateTime64(${precision}, ${zone})` : `DateTime(${zone})`,
    );
    return retype(column.name, type);
  });
}

/** An ALTER command that notes a meaning in a column's comment. */
export function noteMeaning({ name, comment }: StoredColumn, meaning: string): string {
  return `COMMENT COLUMN ${identifier(name)} ${literal(withMeaning(comment, meaning))}`;
}

/** `keepsRows`: the comments must also stay true of the rows that the table has. */
export function meaningsToSet(table: StoredTable, columns: readonly Column[], keepsRows = false): string[] {
  return columns.flatMap(({ name, meaning, former_meaning: former }) => {
    const stored = table.columns.find((column) => column.name === name);
    if (!meaning || !stored) return [];
    const noted = meaningIn(stored.comment);
    const label = (keepsRows && jointMeaning(noted, meaning, former)) || meaning;
    return label === noted ? [] : noteMeaning(stored, label);
  });
}
