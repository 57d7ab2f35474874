import type { Day } from "../days/calendar.ts";
import type { Column, Layout } from "../tables/layout.ts";

/** Keys are column names, and values are as `COLUMN_TYPES` says they travel. */
export type Row = Record<string, unknown>;

/** Takes the rows of one batch. */
export interface RowSink {
  readonly layout: Layout;
  /** The layout's columns that the user has not deselected. */
  readonly columns: readonly Column[];
  /** A RECORD line is this, the row as a JSON object of `columns`, and `RECORD_END`. */
  readonly recordStart: string;
  /** Checks each value against its column. A row that does not fit fails its day. For a large file see `CellWriter`. */
  rows(rows: Iterable<Row>): Promise<void>;
  /**
   * RECORD lines whose values have been checked, and how many of them each day has. They are written while the next
   * ones are made, so the bytes are free again only once the next call has resolved.
   */
  lines(lines: Uint8Array | string, rowsByDay: ReadonlyMap<Day, number>): Promise<void>;
  /** False for a day that has failed or was left. Throws for a day that was not ordered, which fails the batch. */
  accepts(day: Day): boolean;
  /** Keeps a day out of the commit and reports it. The other days go on. */
  failDay(day: Day, error: unknown): void;
  /** Keeps a day out of the commit with no failure, as Yandex has not published it. */
  leaveDay(day: Day): void;
  /** Discards all that was written to this batch. */
  restart(): Promise<void>;
}
