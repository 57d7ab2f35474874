import type { ColumnTypeName } from "#shared/tables/column-types";
import type { Column } from "#shared/tables/layout";
import type { StoredTable } from "./stored-table.ts";

const WRAPPER = /^(?:Array|Nullable|LowCardinality)\((.*)\)$/;

/** A type without Array, Nullable and LowCardinality around it. */
export function plainType(type: string): string {
  const inner = WRAPPER.exec(type)?.[1];
  return inner ? plainType(inner) : type;
}

/** The bits that a whole number needs besides its sign. A count of clicks or shows in one row stays below 2^31. */
const WHOLE: Partial<Record<ColumnTypeName, { bits: number; signed: boolean }>> = {
  Bool: { bits: 1, signed: false },
  UInt8: { bits: 8, signed: false },
  UInt16: { bits: 16, signed: false },
  UInt32: { bits: 32, signed: false },
  UInt64: { bits: 64, signed: false },
  Id: { bits: 63, signed: false },
  Count: { bits: 31, signed: false },
  Int16: { bits: 15, signed: true },
  Int32: { bits: 31, signed: true },
  Int64: { bits: 63, signed: true },
};
const FLOAT64_BITS = 53;
const DECIMALS: Partial<Record<ColumnTypeName, number>> = { Money: 6, RoundMoney: 2 };
/** Digits before the decimal point, enough for one row of any account. ClickHouse refuses an amount with more. */
const MONEY_DIGITS = 10;

function holdsValue(stored: string, type: ColumnTypeName): boolean {
  const whole = WHOLE[type];
  if (type === "Bool") return /^(Bool|U?Int\d+)$/.test(stored);
  if (stored === "String") return true;
  const [, digits = 0, decimals = 0] = /^Decimal\((\d+), (\d+)\)$/.exec(stored)?.map(Number) ?? [];
  if (whole) {
    if (digits > 0) return 10 ** (digits - decimals) >= 2 ** whole.bits;
    const [, unsigned, width] = /^(U?)Int(\d+)$/.exec(stored) ?? [];
    if (!width) return stored === "Float64" && whole.bits <= FLOAT64_BITS;
    return unsigned ? !whole.signed && Number(width) >= whole.bits : Number(width) > whole.bits;
  }
  if (type === "Date") return /^Date/.test(stored);
  if (type === "DateTime") return /^DateTime/.test(stored);
  if (type === "String" || type === "Label") return false;
  return stored === "Float64" || (decimals >= (DECIMALS[type] ?? Infinity) && digits - decimals >= MONEY_DIGITS);
}

/**
 * Whether a column of this type stores all values of ours unchanged. ClickHouse would wrap or cut them silently.
 * NULL is not considered: a column that is not Nullable stores its default instead.
 */
export function holds(stored: string, column: Column): boolean {
  const depth = stored.match(/Array\(/g)?.length ?? 0;
  return depth === Number(column.array ?? false) && holdsValue(plainType(stored), column.type);
}

/** Whether a zone skips an hour in spring, so that some times of another zone can't be written in it. */
export function changesClocks(timeZone: string, now: number): boolean {
  const year = new Date(now).getUTCFullYear();
  const hourIn = (month: number): string =>
    new Date(Date.UTC(year, month, 1, 12)).toLocaleTimeString("en-GB", { timeZone });
  return hourIn(0) !== hourIn(6);
}

/** The zone in which a table keeps this column's times, if it is not the column's true one. */
export function foreignZone(table: StoredTable, { name, zone }: Column): string | undefined {
  const type = table.columns.find((column) => column.name === name)?.type ?? "";
  const stored = /'(.+)'/.exec(type)?.[1] ?? table.serverZone;
  return zone && plainType(type).startsWith("DateTime") && stored !== zone ? stored : undefined;
}
