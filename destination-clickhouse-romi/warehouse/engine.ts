export type Settings = Record<string, string | number>;

/** What a server and the embedded engine both do. */
export interface Engine {
  /**
   * Runs a statement and gives all of its answer as JSON lines. The embedded engine dies with our process, perhaps
   * inside the statement, and then runs `repair` when it next starts. A server has no use for it.
   */
  answer(sql: string, repair?: string): Promise<string>;
  /** The answer as it comes, in a format of rows such as CSVWithNames, TSV or JSONEachRow. */
  stream(sql: string, format: string): AsyncIterable<Uint8Array>;
  /** Inserts JSON lines into `target`, such as "db.table (a, b)". The bytes are free again once it has settled. */
  insert(target: string, rows: Uint8Array): Promise<void>;
  /** Sets the database and the settings of all later statements. */
  use(database: string, settings: Settings): Promise<void>;
  close(): Promise<void>;
}
