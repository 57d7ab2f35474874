// The one reader of Metrica's file format. For speed, cells are copied straight into JSON and never decoded.
import type { Day } from "#shared/days/calendar";
import { type DayRange, daysOf, describeDays } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import { type JsonBytes, type Literal, literal, writeLiteral } from "#shared/rows/json-bytes";
import { LINE_FEED } from "#shared/rows/lines";
import { COLUMN_TYPES } from "#shared/tables/column-types";
import type { Column } from "#shared/tables/layout";
import { findField, type LogSource } from "../fields/fields.ts";
import { type CellType, COMMA, cellType, copyCell } from "./cells.ts";
import { BAD, DATE_LENGTH, dateAt } from "./scalar-cells.ts";
import { cellEnd, copyPlainText, endsCell, MAX_GROWTH, QUOTE, TAB, textAt } from "./text-cells.ts";

export interface LogPart {
  source: LogSource;
  days: DayRange;
  header: string;
  /** Such as "part 0 of log 9", for errors. */
  where: string;
  /** Collects the columns in which a missing number was stored as 0 or NaN, as they can't hold NULL. */
  filledIn: Set<string>;
}

/** Takes the lines below a part's header, in blocks of whole lines. */
export type BlockReader = (block: Buffer) => Promise<void> | void;

/**
 * "members" writes `"Name":value,` for each column. "tail" writes only `value,`, and reads lines that were cut to start
 * at the first wanted column, as a join keeps its hits.
 */
type Form = "members" | "tail";

interface Cell {
  column: Column;
  key: Literal;
  type: CellType;
  isText: boolean;
}

const SHOWN_BYTES = 100;
const EMPTY_ARRAY = 0x5b5d;
/** What an empty cell and its comma can grow to. */
const EMPTY_CELL_BYTES = 8;

function shown(view: DataView, start: number, end: number): string {
  return JSON.stringify(textAt(view, start, Math.min(end, start + SHOWN_BYTES)));
}

/** Reads some columns from the lines of one part. A line is given by its start in a view of whole lines. */
export class RowReader {
  readonly days: Day[];
  /** The index of the first cell that a line has: 0, except in the form "tail". */
  readonly firstCell: number;
  readonly #part: LogPart;
  readonly #names: string[];
  readonly #columns: (string | undefined)[];
  readonly #cells: (Cell | undefined)[];
  readonly #keyBytes: number;
  readonly #dateCell: number;
  readonly #dayIndexes: Map<number, number>;
  #bad = { cell: 0, cellStart: 0, lineStart: 0 };

  constructor(part: LogPart, columns: readonly Column[], form: Form = "members") {
    this.#part = part;
    this.#names = part.header.split("\t");
    this.#columns = this.#names.map((name) => findField(part.source, name)?.column);
    this.#dateCell = this.cellOf("Date");
    const byCell = new Map(columns.map((column) => [this.cellOf(column.name), column]));
    this.firstCell = form === "tail" ? Math.min(...byCell.keys()) : 0;
    this.#cells = this.#names.map((_, at) => {
      const column = byCell.get(at);
      const key = literal(form === "members" ? `"${column?.name}":` : "");
      return (
        column && {
          column,
          key,
          type: cellType(column, part.days, part.filledIn),
          isText: column.type === "String" && !column.array,
        }
      );
    });
    this.#keyBytes = this.#cells.reduce((sum, cell) => sum + (cell?.key.length ?? 0) + EMPTY_CELL_BYTES, 0);
    this.days = daysOf([part.days]);
    this.#dayIndexes = new Map(this.days.map((day, index) => [Number(day.replaceAll("-", "")), index]));
  }

  cellOf(column: string): number {
    const at = this.#columns.indexOf(column);
    if (at >= 0) return at;
    throw new TransientError(`The header of ${this.#part.where} lacks the field ${column}, which was ordered.`);
  }

  /** The index in `days` of a line's day. A line with no valid day could belong to any, so it fails the whole order. */
  dayOf(view: DataView, start: number, line: number): number {
    let at = start;
    for (let cell = 0; cell < this.#dateCell; cell++) {
      at = cellEnd(view, at);
      if (view.getUint8(at) === TAB) at++;
    }
    const index = this.#dayIndexes.get(dateAt(view, at));
    if (index !== undefined && endsCell(view.getUint8(at + DATE_LENGTH))) return index;
    throw new Error(
      `Line ${line} of ${this.#part.where} has ${shown(view, at, cellEnd(view, at))} in ${this.#names[this.#dateCell]}, ` +
        `which is no day of ${describeDays([this.#part.days])}. The next run orders these days one by one. ` +
        "If a day keeps failing, a text field may hold a raw line break: load that day with fewer fields.",
    );
  }

  /**
   * Writes a line's columns to `out`, and answers with where the next line starts. `limit` is at or past that.
   * After BAD, `problem` tells why and `out` has some of the line.
   */
  read(view: DataView, start: number, limit: number, out: JsonBytes): number {
    const cells = this.#cells;
    const last = cells.length - 1;
    let at = start;
    out.reserve((limit - start) * MAX_GROWTH + this.#keyBytes);
    const target = out.view;
    let end = out.end;
    for (let index = this.firstCell; index <= last; index++) {
      const cell = cells[index];
      const ending = index === last ? LINE_FEED : TAB;
      const cellStart = at;
      if (cell === undefined) at = cellEnd(view, at);
      else {
        end = writeLiteral(target, end, cell.key);
        // Most cells are plain text or an empty array. Taking them here saves a sixth of the time.
        const length = cell.isText ? copyPlainText(view, at, target, end + 1) : 0;
        if (cell.isText && view.getUint8(at + length) === ending) {
          target.setUint8(end, QUOTE);
          target.setUint8(end + length + 1, QUOTE);
          end += length + 2;
          at += length;
        } else if (cell.type.array && view.getUint16(at) === EMPTY_ARRAY && view.getUint8(at + 2) === ending) {
          target.setUint16(end, EMPTY_ARRAY);
          end += 2;
          at += 2;
        } else {
          out.end = end;
          at = copyCell(view, at, out, cell.type);
          end = out.end;
        }
        target.setUint8(end++, COMMA);
      }
      if (at === BAD || view.getUint8(at++) !== ending) {
        this.#bad = { cell: index, cellStart, lineStart: start };
        return BAD;
      }
    }
    out.end = end;
    return at;
  }

  /** Why the last line could not be read. */
  problem(view: DataView, line: number): Error {
    const where = `Line ${line} of ${this.#part.where}`;
    const { cell, cellStart, lineStart } = this.#bad;
    let count = this.firstCell + 1;
    for (let at = lineStart; view.getUint8(at) !== LINE_FEED; at++) if (view.getUint8(at) === TAB) count++;
    const column = this.#cells[cell]?.column;
    if (count !== this.#names.length || !column) {
      return new Error(
        `${where} has ${count} cells for ${this.#names.length} fields. ` +
          "A text field may hold a raw tab or line break: load this day with fewer fields.",
      );
    }
    const { clickhouse } = COLUMN_TYPES[column.type];
    const cure = column.required ? "Ask Metrica's support about this row" : `Load this day without ${column.name}`;
    return new Error(
      `${where} has ${shown(view, cellStart, cellEnd(view, cellStart))} in ${this.#names[cell]}, which is no ` +
        `${column.array ? `Array(${clickhouse})` : clickhouse}. ${cure}, or update the connector.`,
    );
  }
}
