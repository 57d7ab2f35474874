import type { Day } from "../days/calendar.ts";
import { type DaySet, daysOf, describeDays } from "../days/ranges.ts";
import { excerpt } from "../http/redaction.ts";
import { RecordWriter } from "../rows/record-writer.ts";
import type { Row, RowSink } from "../rows/sink.ts";
import type { Column, Layout } from "../tables/layout.ts";

interface BatchWire {
  recordStart: string;
  columns: readonly Column[];
  layout: Layout;
  begin(): Promise<void>;
  records(lines: Uint8Array | string, count: number): Promise<void>;
}

/** The rows between a begin and its commit, counted by day. */
export class OpenBatch implements RowSink {
  readonly layout: Layout;
  readonly columns: readonly Column[];
  readonly recordStart: string;
  /** The days that are whole so far. */
  readonly rowsByDay = new Map<Day, number>();
  readonly failures = new Map<Day, unknown>();
  total = 0;
  readonly #days: DaySet;
  readonly #dropped = new Set<Day>();
  readonly #wire: BatchWire;
  #writing: Promise<void> = Promise.resolve();

  constructor(days: DaySet, wire: BatchWire) {
    this.layout = wire.layout;
    this.columns = wire.columns;
    this.recordStart = wire.recordStart;
    this.#days = days;
    this.#wire = wire;
  }

  async restart(): Promise<void> {
    this.total = 0;
    this.failures.clear();
    this.#dropped.clear();
    for (const day of daysOf(this.#days)) this.rowsByDay.set(day, 0);
    await this.#wire.begin();
  }

  accepts(day: Day): boolean {
    if (this.rowsByDay.has(day) || !this.layout.day_column) return true;
    if (this.#dropped.has(day)) return false;
    throw new Error(`Yandex sent rows of ${excerpt(day, 50)} when asked for ${describeDays(this.#days)}.`);
  }

  async lines(lines: Uint8Array | string, rowsByDay: ReadonlyMap<Day, number>): Promise<void> {
    let count = 0;
    for (const [day, rows] of rowsByDay) {
      if (this.accepts(day) && this.layout.day_column) this.rowsByDay.set(day, (this.rowsByDay.get(day) ?? 0) + rows);
      count += rows;
    }
    this.total += count;
    await this.#writing;
    if (count === 0) return;
    this.#writing = this.#wire.records(lines, count);
    // This only prevents an unhandled rejection. The next `await` of the promise throws the error.
    this.#writing.catch(() => {});
  }

  /** Resolves once all rows are written. */
  finish(): Promise<void> {
    return this.#writing;
  }

  async rows(rows: Iterable<Row>): Promise<void> {
    const writer = new RecordWriter(this);
    for (const row of rows) {
      writer.row(row);
      if (writer.isFull) await writer.flush();
    }
    await writer.flush();
  }

  failDay(day: Day, error: unknown): void {
    if (this.rowsByDay.has(day)) this.failures.set(day, error);
    this.leaveDay(day);
  }

  leaveDay(day: Day): void {
    if (this.rowsByDay.delete(day)) this.#dropped.add(day);
  }
}
