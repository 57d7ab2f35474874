import { identifier } from "#destination/index";
import type { StoredTable } from "../client.ts";

const indented = (sql: string): string => `  ${sql.replaceAll("\n", "\n  ")}`;
export const subquery = (sql: string): string => `(\n${indented(sql)}\n)`;
export const unionOf = (selects: string[]): string => selects.join("\nUNION ALL\n");

// A table that someone else made may lack a column, keep ids as signed numbers or text, money as floats, and anything
// as Nullable. These give each column one type, and convert only where they must.

export function whole({ columns }: StoredTable, name: string): string {
  const type = columns.get(name)?.type;
  if (type === undefined) return "toUInt64(0)";
  if (type === "UInt64") return identifier(name);
  return `ifNull(${type === "Nullable(UInt64)" ? identifier(name) : `accurateCastOrNull(${identifier(name)}, 'UInt64')`}, 0)`;
}

export function text({ columns }: StoredTable, name: string): string {
  const type = columns.get(name)?.type;
  if (type === undefined) return "''";
  return type === "String" ? identifier(name) : `CAST(ifNull(toString(${identifier(name)}), '') AS String)`;
}

/** Any number as a decimal, which adds up exactly and in any order. */
export const decimal = (value: string): string => `toDecimal128OrZero(ifNull(toString(${value}), ''), 6)`;

export function money({ columns }: StoredTable, name: string): string {
  const isDecimal = /^(Nullable\()?Decimal\(18, 6\)/.test(columns.get(name)?.type ?? "");
  return isDecimal ? `ifNull(${identifier(name)}, 0)` : decimal(identifier(name));
}

export function array({ columns }: StoredTable, name: string, item: "String" | "Int64"): string {
  return columns.has(name) ? identifier(name) : `emptyArray${item}()`;
}

export function dayOf({ columns, dayColumn }: StoredTable): string {
  return columns.get(dayColumn)?.type === "Date"
    ? identifier(dayColumn)
    : `toDate(assumeNotNull(${identifier(dayColumn)}))`;
}
