// A cell is parsed by its column's type and never by its content: a String cell may look like an array.
import type { DayRange } from "#shared/days/ranges";
import { JsonBytes, type Literal, literal } from "#shared/rows/json-bytes";
import { COLUMN_TYPES, type ColumnTypeName } from "#shared/tables/column-types";
import type { Column } from "#shared/tables/layout";
import { ID_COLUMN, UTC_PLUS_3 } from "../fields/fields.ts";
import {
  BAD,
  copyDate,
  copyDateTime,
  copyFloat,
  copyInteger,
  type IntegerRange,
  type TimeGap,
} from "./scalar-cells.ts";
import { skippedTimes } from "./skipped-times.ts";
import {
  BACKSLASH,
  cellEnd,
  copyText,
  csvUnquote,
  endsCell,
  isCsvQuoted,
  QUOTE,
  textAt,
  unescapeOnce,
  writeEscaped,
} from "./text-cells.ts";

export const COMMA = 0x2c;
export const CLOSE = 0x5d;
const OPEN = 0x5b;
const APOSTROPHE = 0x27;
const SPACE = 0x20;
const NULL = literal("null");
/** The ways in which a log may say that a cell or an item has no value. Sites send `nan` and `inf` as amounts. */
const NO_VALUE = /^(|\\N|null|[+-]?(nan|inf|infinity)|0000-00-00( 00:00:00)?)$/i;
const LONGEST_NO_VALUE = 19;

const TEXT = 0;
const INTEGER = 1;
const FLOAT = 2;
const DATE = 3;
const DATE_TIME = 4;
const KINDS: Partial<Record<ColumnTypeName, number>> = {
  String: TEXT,
  FloatMoney: FLOAT,
  Date: DATE,
  DateTime: DATE_TIME,
};

/** A column's type in the form that the byte loops need. */
export interface CellType extends IntegerRange {
  kind: number;
  array: boolean;
  nullable: boolean;
  gaps: TimeGap[];
  /** What is written for no value. Without it, the day fails: a row's id and the times that can't be NULL have none. */
  noValue: Literal | undefined;
  onNoValue(): void;
}

/** NULL where the column can hold it. Otherwise NaN for an amount, and for an integer 0, Metrica's own "none". */
function noValueOf({ name, type, nullable, required }: Column): string | undefined {
  if (nullable) return "null";
  if (type === "FloatMoney") return '"nan"';
  if (!("range" in COLUMN_TYPES[type]) || (required && Object.values<string>(ID_COLUMN).includes(name)))
    return undefined;
  return COLUMN_TYPES[type].wire.type === "string" ? '"0"' : "0";
}

export function cellType(column: Column, days: DayRange, filledIn: Set<string>): CellType {
  const { type, array = false, nullable = false, zone = UTC_PLUS_3 } = column;
  const noValue = noValueOf(column);
  const declared = COLUMN_TYPES[type];
  const [lowest, highest] = ("range" in declared && declared.range) || [0n, 0n];
  // ClickHouse's DateTime starts at 1970-01-01 00:00 UTC, which is up to a day later on a local clock.
  const beforeStart: TimeGap = [0, zone === UTC_PLUS_3 ? 1970_01_01_03_00 : 1970_01_02_00_00];
  return {
    kind: KINDS[type] ?? INTEGER,
    array,
    nullable,
    highest: Buffer.from(String(highest)),
    lowest: Buffer.from(lowest < 0n ? String(-lowest) : ""),
    quoted: declared.wire.type === "string",
    gaps: type === "DateTime" ? [beforeStart, ...skippedTimes(zone, days)] : [],
    noValue: noValue ? literal(noValue) : undefined,
    onNoValue: () => nullable || filledIn.add(column.name),
  };
}

function copyScalar(view: DataView, at: number, out: JsonBytes, type: CellType): number {
  if (type.kind === INTEGER) return copyInteger(view, at, out, type);
  if (type.kind === DATE_TIME) return copyDateTime(view, at, out, type.gaps);
  return type.kind === DATE ? copyDate(view, at, out) : copyFloat(view, at, out);
}

/** For the text from `start` to `end`, which `copyScalar` has refused. Answers with `end`, or with BAD. */
function copyNoValue(view: DataView, start: number, end: number, out: JsonBytes, type: CellType): number {
  if (!type.noValue || end - start > LONGEST_NO_VALUE || !NO_VALUE.test(textAt(view, start, end))) return BAD;
  type.onNoValue();
  out.write(type.noValue);
  return end;
}

/** An apostrophe ends an item only before the last bracket or the next item, as one inside may lack its backslash. */
function quotedItemEnd(view: DataView, start: number, close: number): number {
  for (let at = start; at < close; at++) {
    const byte = view.getUint8(at);
    if (byte === BACKSLASH) at++;
    else if (byte === APOSTROPHE && (at + 1 === close || nextQuotedItem(view, at, close) !== BAD)) return at;
  }
  return BAD;
}

function nextQuotedItem(view: DataView, itemEnd: number, close: number): number {
  if (view.getUint8(itemEnd + 1) !== COMMA) return BAD;
  const at = view.getUint8(itemEnd + 2) === SPACE ? itemEnd + 3 : itemEnd + 2;
  return at < close && view.getUint8(at) === APOSTROPHE ? at + 1 : BAD;
}

function bareItemEnd(view: DataView, at: number, close: number): number {
  while (at < close && view.getUint8(at) !== COMMA) at++;
  return at;
}

/** Copies the items between `first` and the closing bracket, each with a comma after it. */
function copyItems(view: DataView, first: number, close: number, out: JsonBytes, type: CellType): boolean {
  const quoted = view.getUint8(first) === APOSTROPHE;
  for (let start = quoted ? first + 1 : first; ; ) {
    const end = quoted ? quotedItemEnd(view, start, close) : bareItemEnd(view, start, close);
    if (end === BAD) return false;
    if (type.kind === TEXT) {
      out.byte(QUOTE);
      writeEscaped(view, start, end, out);
      out.byte(QUOTE);
    } else if (copyScalar(view, start, out, type) !== end && copyNoValue(view, start, end, out, type) === BAD) {
      return false;
    }
    out.byte(COMMA);
    if (end === (quoted ? close - 1 : close)) return true;
    start = quoted ? nextQuotedItem(view, end, close) : end + 1;
  }
}

const unquoted = new JsonBytes();
const unescaped = new JsonBytes();

/** Arrays come as `['a']`, `[\'a\']` or `[a]`, each of them perhaps CSV-quoted. */
function copyFilledArray(view: DataView, start: number, end: number, out: JsonBytes, type: CellType): boolean {
  if (isCsvQuoted(view, start, end)) {
    csvUnquote(view, start, end, unquoted);
    [view, start, end] = [unquoted.view, 0, unquoted.end];
  }
  if (end - start < 3 || view.getUint8(start) !== OPEN || view.getUint8(end - 1) !== CLOSE) return false;
  if (view.getUint8(start + 1) !== BACKSLASH || view.getUint8(start + 2) !== APOSTROPHE) {
    return copyItems(view, start + 1, end - 1, out, type);
  }
  unescapeOnce(view, start, end, unescaped);
  return copyItems(unescaped.view, 1, unescaped.end - 1, out, type);
}

function copyArray(view: DataView, at: number, out: JsonBytes, type: CellType): number {
  const end = cellEnd(view, at);
  out.byte(OPEN);
  if (end > at) {
    if (!copyFilledArray(view, at, end, out, type)) return BAD;
    out.end--;
  }
  out.byte(CLOSE);
  return end;
}

/** Copies any cell but `[]` to `out` as JSON. Answers with where its value ends, or with BAD. */
export function copyCell(view: DataView, at: number, out: JsonBytes, type: CellType): number {
  if (type.array) return copyArray(view, at, out, type);
  if (type.kind === TEXT) return copyText(view, at, out);
  if (type.nullable && endsCell(view.getUint8(at))) {
    out.write(NULL);
    return at;
  }
  const start = out.end;
  const end = copyScalar(view, at, out, type);
  if (end !== BAD && endsCell(view.getUint8(end))) return end;
  out.end = start;
  return copyNoValue(view, at, cellEnd(view, at), out, type);
}
