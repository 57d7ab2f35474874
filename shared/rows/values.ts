// What each column type takes. ClickHouse itself would store 300 in a UInt8 as 44, and 31 February as a day in March.
import { daySchema } from "../days/calendar.ts";
import { excerpt } from "../http/redaction.ts";
import { COLUMN_TYPES, type ColumnType, type ColumnTypeName } from "../tables/column-types.ts";
import type { Column } from "../tables/layout.ts";
import { wellFormedText } from "./byte-text.ts";

/** The money columns are `Decimal(18, 6)`. */
export const MONEY_DECIMALS = 6;

interface Rule {
  /** For messages. */
  takes: string;
  /** The value as it travels, or `undefined` if the type can't hold it exactly. */
  read(value: unknown): string | number | boolean | undefined;
}

/** A number past 2^53, or one with a fraction, may have been rounded on its way here, so only its text is exact. */
function exactText(value: unknown): string {
  return typeof value === "string" || typeof value === "bigint" || Number.isSafeInteger(value) ? String(value) : "";
}

/** An amount in millionths, or `undefined` if a money column can't hold it. */
export function microsOf(amount: string): bigint | undefined {
  const [, whole, fraction = ""] = /^(-?\d{1,12})(?:\.(\d{1,6})0*)?$/.exec(amount) ?? [];
  return whole === undefined ? undefined : BigInt(whole + fraction.padEnd(MONEY_DECIMALS, "0"));
}

/** The reverse: 1500000n is "1.500000". */
export function amountOf(micros: bigint): string {
  const digits = String(micros < 0n ? -micros : micros).padStart(MONEY_DECIMALS + 1, "0");
  return `${micros < 0n ? "-" : ""}${digits.slice(0, -MONEY_DECIMALS)}.${digits.slice(-MONEY_DECIMALS)}`;
}

function finite(value: unknown): number | undefined {
  const spelled = typeof value === "string" && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(value);
  return (spelled || typeof value === "number") && Number.isFinite(Number(value)) ? Number(value) : undefined;
}

function wholeNumbers(type: ColumnTypeName): Rule {
  const { range: [lowest, highest] = [0n, 0n], wire }: ColumnType = COLUMN_TYPES[type];
  return {
    takes: `whole numbers from ${lowest} to ${highest}${wire.type === "string" ? ", as text when over 2^53" : ""}`,
    read(value) {
      const digits = /^(-?\d{1,30})(?:\.0+)?$/.exec(exactText(value))?.[1];
      const number = digits === undefined ? undefined : BigInt(digits);
      if (number === undefined || number < lowest || number > highest) return undefined;
      return wire.type === "string" ? String(number) : Number(number);
    },
  };
}

/** `rest` is what follows the date. */
function dates(takes: string, last: string, rest: RegExp): Rule {
  const fits = (text: string, day = text.slice(0, 10)): boolean =>
    day >= "1970" && day <= last && rest.test(text.slice(10)) && daySchema.safeParse(day).success;
  return {
    takes: `${takes} from 1970 to ${last}`,
    read: (value) => (typeof value === "string" && fits(value) ? value : undefined),
  };
}

const MONEY: Rule = {
  takes: "amounts below a trillion with up to six decimals, as text",
  read: (value) => (microsOf(exactText(value)) === undefined ? undefined : exactText(value)),
};

const TEXT: Rule = {
  takes: "text",
  read: (value) => (typeof value === "string" ? wellFormedText(value) : undefined),
};

const RULES: Record<ColumnTypeName, Rule> = {
  UInt8: wholeNumbers("UInt8"),
  UInt16: wholeNumbers("UInt16"),
  UInt32: wholeNumbers("UInt32"),
  Int16: wholeNumbers("Int16"),
  Int32: wholeNumbers("Int32"),
  UInt64: wholeNumbers("UInt64"),
  Int64: wholeNumbers("Int64"),
  Id: wholeNumbers("Id"),
  Count: wholeNumbers("Count"),
  Float64: { takes: "finite numbers", read: finite },
  FloatMoney: { takes: "finite numbers", read: (value) => finite(value)?.toString() },
  Money: MONEY,
  RoundMoney: MONEY,
  Bool: { takes: "true or false", read: (value) => (typeof value === "boolean" ? value : undefined) },
  String: TEXT,
  Label: TEXT,
  Date: dates("dates", "2149-06-06", /^$/),
  DateTime: dates("times like 2026-03-09T23:59:59", "2105-12-31", /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d$/),
};

export function badValue({ name, type, array }: Column, value: unknown): Error {
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  const what = value === undefined || value === null || value === "" ? "no value" : `"${excerpt(text, 50)}"`;
  return new Error(
    `Yandex sent ${what} for the column ${name}, which takes ${array ? "lists of " : ""}${RULES[type].takes}. ` +
      "If this lasts, update the connector.",
  );
}

/** The JSON of a value in a RECORD. Throws if the column can't hold exactly that value. */
export function jsonOf(column: Column, value: unknown): string {
  if (column.nullable && (value === undefined || value === null)) return "null";
  const read = (item: unknown): unknown => {
    const result = RULES[column.type].read(item);
    if (result === undefined) throw badValue(column, item);
    return result;
  };
  if (!column.array) return JSON.stringify(read(value));
  if (!Array.isArray(value)) throw badValue(column, value);
  return JSON.stringify(Array.from(value, read));
}
