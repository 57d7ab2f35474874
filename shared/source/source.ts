// What a source provides, and what the shared read loop hands it. A new source needs to know only this file.
import type { z } from "zod";
import type { Day } from "../days/calendar.ts";
import type { Clock } from "../days/clock.ts";
import type { Served } from "../days/due.ts";
import type { DayRange, DaySet } from "../days/ranges.ts";
import type { Log } from "../protocol/output.ts";
import type { Row, RowSink } from "../rows/sink.ts";
import type { Column } from "../tables/layout.ts";
import type { Table } from "../tables/table.ts";
import type { DailyTotals } from "../tables/totals.ts";
import type { OrderContext } from "./order-context.ts";
import type { SourceConfig, SourceFacts } from "./settings.ts";

/** `Session` is what the streams of one run share, such as the API client. */
export interface Source<Config extends SourceConfig, Session> {
  facts: SourceFacts;
  settings: z.ZodType<Config>;
  /** One for each table, in the order in which they are read. The first one's table is always loaded. */
  streams: readonly StreamDefinition<Config, Session>[];
  /** All that a token can load, for `romi init`. */
  accounts(access: Access, context: Context): Promise<Account[]>;
  /** Answers with a line for the user, or throws. */
  check(config: Config, context: Context): Promise<string>;
  /** Starts a run in which the `selected` tables are read. */
  connect(config: Config, context: Context, selected: readonly Table[]): Promise<Session>;
  /**
   * Yandex's daily totals, with the measures of all selected tables. A run calls it once, just before the streams'
   * first `advance`, and does not wait for it until a commit needs it. Days whose totals can't be trusted (sampled, or
   * not published yet) are left out of the answer's `days`. What it throws means "not checked", and fails no load.
   */
  totals?(session: Session, days: DayRange): Promise<DailyTotals>;
}

/** A table and the code that reads it. */
export interface StreamDefinition<Config, Session> {
  /**
   * From the config alone, so that `discover` and a paused run need no API. `undefined` if these settings don't load
   * the table.
   */
  table(config: Config): Table | undefined;
  open(session: Session, table: Table): Stream;
}

export type Access = Pick<SourceConfig, "access_token" | "api_url">;

/** A counter, a site or a Direct login. */
export interface Account {
  label: string;
  /** The settings that pick it, such as `{ counter_id: 44147844 }`. */
  settings: Record<string, string | number>;
  /** Its site's host name, where Yandex tells it. */
  site?: string | undefined;
  /** The advertiser's or the counter's own name, from which `romi init` names the client. */
  name?: string | undefined;
  /** The Metrica counters that Yandex ties it to. A counter has its own id here. */
  counterIds?: number[] | undefined;
  /** A counter's goals. */
  goals?: { id: string; name: string }[] | undefined;
}

export interface Context {
  /** Before it sleeps, this clock makes sure that the state has left Airbyte's buffer. */
  clock: Clock;
  log: Log;
  /** For `request`. */
  silenceMs: number | undefined;
  /** One value for all connections of a process that ask with this key, such as a token's limiter. */
  share<T>(key: string, create: () => T): T;
}

export interface Stream {
  /** The declared table, completed with what only the API tells, such as the account's currency or time zone. */
  table: Table;
  /**
   * The days that Yandex serves now, or `undefined` if none yet. Default: from the table's `oldestDay` to yesterday.
   * Apart from a first run's window, no day before `firstWanted` is due, which may spare a search for the oldest.
   */
  served?(firstWanted: Day | undefined): Promise<Served | undefined>;
  /**
   * Does what can be done now. A stream with orders in progress answers with the milliseconds after which to call it
   * again; that goes on until `max_wait_minutes` is over. What it throws ends this stream, not the others.
   */
  advance(work: Work): Promise<number | undefined>;
  /** What the day's money is multiplied by on its way from Yandex into the table, such as 1.22. Default: 1. */
  moneyFactor?(day: Day): number;
  /** Called once after the last `advance`, also after an error. */
  close?(work: Work): Promise<void>;
}

/** A stream's view of its cursor. */
export interface Work {
  /** The columns that the user has not deselected. */
  readonly columns: readonly Column[];
  /** When `max_wait_minutes` is over, by the clock. */
  readonly deadline: number;
  /** Keep it with an order that may outlive this run, together with `totalsOf` its days. */
  readonly orderContext: OrderContext;
  /** This run's totals of these days, if the table has any. Await them before the order is placed. */
  totalsOf(days: DaySet): Promise<DailyTotals | undefined>;
  /** The days that this run has yet to try. */
  due(): DaySet;
  /** Those of them that the table has, and that are due only because they differ. They never wait for quota. */
  differing(): DaySet;
  /** The same as `due` for each of these paths, in a table with a path column. */
  duePaths(paths: readonly string[]): Map<string, DaySet>;
  /** Groups days (default: those due) into orders of up to 31, newest first, and differing days last. A day that has failed goes alone. */
  orders(days?: DaySet): DayRange[];
  /** Whether a stored day will be read again by a later run. */
  stillChanges(day: Day): boolean;
  /** The source's own part of the state, or `undefined` if there is none. One of another shape is an error. */
  loadState<Saved>(schema: z.ZodType<Saved>): Saved | undefined;
  /**
   * Replaces that part and writes the state. `openOrders` lists the orders in it that Yandex is still preparing:
   * `romi status` shows their days as waiting until each one's time limit.
   */
  saveState(sourceState: unknown, openOrders?: { days: DaySet; until: number }[]): Promise<void>;
  /**
   * Writes a batch between its markers, and answers with the days that it committed. After a `TransientError` the batch
   * is read again from its start. Any other error fails its days and is not thrown, unless it is a `ConfigError` or a
   * `PostponedError`.
   */
  store(batch: Batch): Promise<DaySet>;
  /** Replaces the whole table. A "growing_list" keeps the rows whose key is not among these. */
  storeSnapshot(rows: Iterable<Row>): Promise<void>;
  /** Fails days outside a batch, such as those of an order that was refused. Throws what `store` would throw. */
  fail(days: DaySet, error: unknown): void;
}

export interface Batch {
  /** At most 31 days. */
  days: DaySet;
  /** The batch stands only for these paths of its days. */
  paths?: readonly string[];
  /** `work.orderContext` as it was when the days were ordered, with their totals. Default: this run's. */
  orderContext?: OrderContext;
  /** Later days stay unsettled whatever the look-back says. */
  lastFinalDay?: Day | undefined;
  /** Resolves only once the download has proved complete. */
  read(sink: RowSink): Promise<void>;
}
