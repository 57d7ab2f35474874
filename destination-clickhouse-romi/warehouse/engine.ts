import type { Settings } from "./settings.ts";

/** What a server and the embedded engine both do. */
export interface Engine {
  /**
   * Runs a statement and gives all of its answer as JSON lines. The embedded engine dies with our process, perhaps
   * inside the statement, and then runs `repair` when it next starts. A server ignores `repair`.
   */
  answer(sql: string, repair?: string): Promise<string>;
  /** The answer as it comes, in a format of rows such as CSVWithNames, TSV or JSONEachRow. */
  stream(sql: string, format: string): AsyncIterable<Uint8Array>;
  /**
   * Inserts JSON lines into `target`, such as "db.table (a, b)". The caller may reuse `rows` once this has ended.
   * With `rowEnd` the rows are in the RowBinary format instead, and each ends with those bytes.
   */
  insert(target: string, rows: Uint8Array, rowEnd?: Uint8Array): Promise<void>;
  /**
   * Adds settings to all later statements, leaving out those that this version of ClickHouse lacks. Answers with the
   * names of those that have another value which the user may not change.
   */
  set(settings: Settings): Promise<string[]>;
  /** Sets the database of all later statements. */
  use(database: string): Promise<void>;
  close(): Promise<void>;
}

/** The rows of an `answer`. */
export function parseRows<Row>(answer: string): Row[] {
  const lines = answer.split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
