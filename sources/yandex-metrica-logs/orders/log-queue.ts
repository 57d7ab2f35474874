import { ConfigError, messageOf, PostponedError } from "#shared/errors";
import { retry } from "#shared/http/retry";
import type { Context } from "#shared/source/source";
import type { LogRequest, LogsApi } from "../api.ts";
import { RefusalError } from "../errors.ts";
import { findField, type LogSource } from "../fields/fields.ts";
import type { LogPlan } from "./log-set.ts";
import { isSignedBy } from "./signature.ts";

const MAX_LOGS = 10;
const SOURCES: LogSource[] = ["visits", "hits"];
/** Logs in any other status are ready or may yet be. */
const ENDED = ["processing_failed", "canceled", "cleaned_by_user", "cleaned_automatically_as_too_old"];

export function isAlive(log: LogRequest): boolean {
  return !ENDED.includes(log.status);
}

function isLogOf({ source, days, fields }: LogPlan, log: LogRequest): boolean {
  const columns = (names: string[]): string => names.map((name) => findField(source, name)?.column).join();
  return (
    log.source === source && log.date1 === days[0] && log.date2 === days[1] && columns(log.fields) === columns(fields)
  );
}

/** One connection's logs at a counter. Its streams share the list call and the cap on logs in progress. */
export class Desk {
  /** Grows when space comes free. */
  removals = 0;
  readonly api: LogsApi;
  readonly #connectionId: number;
  readonly #running: readonly LogSource[];
  readonly #context: Context;
  readonly #served = new Set<LogSource>();
  #logs: Map<number, LogRequest> | undefined;
  /** A log may exist that the last list did not show. */
  #inDoubt = false;

  constructor(api: LogsApi, connectionId: number, running: readonly LogSource[], context: Context) {
    this.api = api;
    this.#connectionId = connectionId;
    this.#running = running;
    this.#context = context;
  }

  /** Begins a stream's pass. A list serves each stream once. */
  async look(stream: LogSource): Promise<void> {
    if (!this.#logs || this.#served.has(stream)) {
      await this.#refresh();
      this.#served.clear();
    }
    this.#served.add(stream);
  }

  /** A log that the list lacks is asked for by id, as the list may lag or have pages. */
  async log(id: number): Promise<LogRequest | undefined> {
    if (this.#logs?.has(id)) return this.#logs.get(id);
    try {
      const log = await this.api.get(id);
      this.#logs?.set(id, log);
      return log;
    } catch (error) {
      // How Metrica answers for an id that it has forgotten is unknown.
      if (error instanceof PostponedError) throw error;
      return undefined;
    }
  }

  /** How many more logs a stream may order. Each has its share, so that one's backfill never holds up the other. */
  places(stream: LogSource): number {
    const share = MAX_LOGS / this.#running.length;
    return Math.min(share - this.#aliveOf([stream]).length, MAX_LOGS - this.#aliveOf(SOURCES).length);
  }

  /** Whether logs of this connection take up space that will come free. */
  holdsLogs(): boolean {
    return this.#aliveOf(SOURCES).length > 0;
  }

  /** Orders a log once: after a call with no clear answer, the list tells whether it went through. */
  async create(plan: LogPlan): Promise<number> {
    const known = new Set(this.#logs?.keys());
    let asked = false;
    const log = await retry(this.#context.clock, async () => {
      const placed = asked && (await this.#refresh()).find((log) => !known.has(log.request_id) && isLogOf(plan, log));
      asked = true;
      if (placed) return placed;
      return this.api.create(plan).catch((error: unknown) => {
        this.#inDoubt ||= !(error instanceof RefusalError);
        throw error;
      });
    });
    this.#logs?.set(log.request_id, log);
    return log.request_id;
  }

  /** Frees the space of these logs. One that resists is a stray for the next sweep. */
  async remove(ids: readonly number[]): Promise<void> {
    for (const id of ids) {
      try {
        await this.#end(id).catch(async (error: unknown) => {
          if (!(error instanceof RefusalError)) throw error;
          // It has moved on since the list was read.
          await this.#refresh();
          await this.#end(id);
        });
      } catch (error) {
        if (error instanceof ConfigError || error instanceof PostponedError) throw error;
        this.#inDoubt = true;
        this.#context.log.warn(`Log ${id} is not removed from Metrica yet, and will be later. ${messageOf(error)}`);
      }
    }
  }

  /** Removes the stream's logs that its state does not know, and those of a stream that no longer runs. */
  async sweep(stream: LogSource, kept: readonly number[]): Promise<void> {
    const swept = SOURCES.filter((source) => source === stream || !this.#running.includes(source));
    await this.remove(this.#aliveOf(swept).flatMap(({ request_id: id }) => (kept.includes(id) ? [] : [id])));
  }

  async sweepIfInDoubt(stream: LogSource, kept: readonly number[]): Promise<void> {
    if (!this.#inDoubt) return;
    await this.#refresh();
    await this.sweep(stream, kept);
  }

  async #refresh(): Promise<LogRequest[]> {
    const logs = await this.api.list();
    this.#logs = new Map(logs.map((log) => [log.request_id, log]));
    return logs;
  }

  async #end(id: number): Promise<void> {
    const log = await this.log(id);
    if (!log || !isAlive(log)) return;
    await this.api.end(id, log.status === "processed" ? "clean" : "cancel");
    this.#logs?.delete(id);
    this.removals++;
  }

  #aliveOf(streams: LogSource[]): LogRequest[] {
    const connectionId = this.#connectionId;
    return [...(this.#logs?.values() ?? [])].filter(
      (log) => isAlive(log) && streams.some((stream) => isSignedBy({ connectionId, stream }, log)),
    );
  }
}
