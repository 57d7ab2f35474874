import type { Day } from "#shared/days/calendar";
import { type DayRange, daysOf } from "#shared/days/ranges";
import { RECORD_END } from "#shared/protocol/messages";
import { JsonBytes, type Literal, literal, viewOf } from "#shared/rows/json-bytes";
import { LINE_FEED, MEBIBYTE } from "#shared/rows/lines";
import type { RowSink } from "#shared/rows/sink";
import { COUNTER } from "../fields/fields.ts";
import type { BlockReader, RowReader } from "./log-file.ts";
import { BAD } from "./scalar-cells.ts";

/** Just under a pipe's 64 KiB, so that a write returns at once and the destination reads it while the next is made. */
const BYTES_PER_WRITE = 60_000;
/** A destination would refuse a far longer record, and the whole run with it. */
const MAX_RECORD_BYTES = 16 * MEBIBYTE;

function tooLong(): Error {
  return new Error(
    `A row is longer than the limit of ${MAX_RECORD_BYTES / MEBIBYTE} MiB. Load this day without PageURLs, or with fewer fields.`,
  );
}

/** The RECORD lines of a batch. A day is given by its index in `days`. */
export class Records {
  readonly out = new JsonBytes();
  readonly days: Day[];
  readonly #sink: RowSink;
  readonly #opening: Literal;
  readonly #closing: Literal;
  readonly #counts: Int32Array;
  #sentCounts: Int32Array;
  readonly #failed = new Set<number>();
  #rowStart = 0;

  constructor(sink: RowSink, days: DayRange, counterId: number) {
    this.days = daysOf([days]);
    this.#sink = sink;
    this.#opening = literal(`${sink.recordStart}{`);
    this.#closing = literal(`"${COUNTER}":${counterId}}${RECORD_END}`);
    this.#counts = new Int32Array(this.days.length);
    this.#sentCounts = this.#counts.slice();
  }

  /** Next, write each `"Name":value,` to `out`, and then call `endRow` or `dropRow`. */
  startRow(): void {
    this.#rowStart = this.out.end;
    this.out.reserve(this.#opening.length);
    this.out.write(this.#opening);
  }

  endRow(day: number): void {
    if (this.out.end - this.#rowStart > MAX_RECORD_BYTES) {
      this.dropRow();
      this.#fail(day, tooLong);
      return;
    }
    this.out.reserve(this.#closing.length);
    this.out.write(this.#closing);
    (this.#counts[day] as number)++;
  }

  dropRow(): void {
    this.out.end = this.#rowStart;
  }

  /** Fails a day with the problem of the line that `reader` could not read. */
  failDay(day: number, reader: RowReader, view: DataView, line: number): void {
    this.#fail(day, () => reader.problem(view, line));
  }

  countOf(day: number): number {
    return this.#counts[day] ?? 0;
  }

  hasFailed(day: number): boolean {
    return this.#failed.has(day);
  }

  get isFull(): boolean {
    return this.out.end >= BYTES_PER_WRITE;
  }

  /** Hands the rows so far to the sink. */
  send(): Promise<void> {
    const rowsByDay = new Map(
      this.days.map((day, index) => [day, this.countOf(index) - (this.#sentCounts[index] ?? 0)]),
    );
    this.#sentCounts = this.#counts.slice();
    return this.#sink.lines(this.out.take(), rowsByDay);
  }

  /** Only a day's first problem is reported. */
  #fail(day: number, problem: () => Error): void {
    const name = this.days[day];
    if (name === undefined || this.#failed.has(day)) return;
    this.#failed.add(day);
    this.#sink.failDay(name, problem());
  }
}

/** Turns each line of a part that holds all columns into a record. */
export function recordLines(reader: RowReader, records: Records): BlockReader {
  let line = 1;
  return (block) => {
    const view = viewOf(block);
    for (let at = 0; at < block.length; ) {
      const day = reader.dayOf(view, at, ++line);
      records.startRow();
      const next = reader.read(view, at, block.length, records.out);
      if (next === BAD) {
        records.dropRow();
        records.failDay(day, reader, view, line);
      } else records.endRow(day);
      at = next === BAD ? block.indexOf(LINE_FEED, at) + 1 : next;
    }
    return records.isFull ? records.send() : undefined;
  };
}
