import type { Day } from "../days/calendar.ts";
import { RECORD_END } from "../protocol/messages.ts";
import type { Column } from "../tables/layout.ts";
import { JsonBytes } from "./json-bytes.ts";
import type { Row, RowSink } from "./sink.ts";
import { jsonOf } from "./values.ts";

const BYTES_PER_WRITE = 256 * 1024;

/**
 * Turns rows into RECORD lines, checking each value against its column. A row that does not fit fails its day. In a
 * table without days it fails the batch.
 */
export class RecordWriter {
  protected readonly sink: RowSink;
  protected readonly out = new JsonBytes();
  readonly #columns: Map<string, Column>;
  #rowsByDay = new Map<Day, number>();

  constructor(sink: RowSink) {
    this.sink = sink;
    this.#columns = new Map(sink.layout.columns.map((column) => [column.name, column]));
  }

  /** A nullable column's key may be left out. Values of deselected columns are dropped. */
  row(row: Row): void {
    const { layout, columns, recordStart } = this.sink;
    const day = layout.day_column ? String(row[layout.day_column]) : "";
    if (!this.sink.accepts(day)) return;
    try {
      for (const name in row) this.columnNamed(name);
      const members = columns.map((column) => `"${column.name}":${jsonOf(column, row[column.name])}`);
      this.out.put(Buffer.from(`${recordStart}{${members.join(",")}}${RECORD_END}`));
      this.count(day, 1);
    } catch (error) {
      if (!layout.day_column) throw error;
      this.failDay(day, error);
    }
  }

  /** Only a day's first problem is reported. Throws for a day that was not ordered. */
  failDay(day: Day, error: unknown): void {
    if (this.sink.accepts(day)) this.sink.failDay(day, error);
  }

  get isFull(): boolean {
    return this.out.end >= BYTES_PER_WRITE;
  }

  /** Hands the records so far to the sink. */
  flush(): Promise<void> {
    const rowsByDay = this.#rowsByDay;
    this.#rowsByDay = new Map();
    return this.sink.lines(this.out.take(), rowsByDay);
  }

  protected count(day: Day, rows: number): void {
    this.#rowsByDay.set(day, (this.#rowsByDay.get(day) ?? 0) + rows);
  }

  protected columnNamed(name: string): Column {
    const column = this.#columns.get(name);
    if (column) return column;
    throw new Error(`A row has a value for ${name}, which is no column of its table. This is a bug in the connector.`);
  }
}
