import { ConfigError, messageOf, PostponedError } from "#shared/errors";
import { retry } from "#shared/http/retry";
import type { Context } from "#shared/source/source";
import type { CounterApi, LogQuery, LogRequest } from "../api.ts";
import { RefusalError } from "../errors.ts";
import { findField, type LogSource } from "../fields/fields.ts";
import { isSignedBy } from "./signature.ts";

/** How many logs a connection holds at Metrica at once, ready or not. */
const MAX_LOGS = 10;
const STREAMS: LogSource[] = ["visits", "hits"];
/** Logs in any other status are ready or may yet be. */
const ENDED = ["processing_failed", "canceled", "cleaned_by_user", "cleaned_automatically_as_too_old"];

export function isAlive(log: LogRequest): boolean {
  return !ENDED.includes(log.status);
}

function isLogOf({ source, days, fields }: LogQuery, log: LogRequest): boolean {
  const columns = (names: string[]): string => names.map((name) => findField(source, name)?.column).join();
  return (
    log.source === source && log.date1 === days[0] && log.date2 === days[1] && columns(log.fields) === columns(fields)
  );
}

/** One connection's logs at a counter. Its visits and hits streams share the list of logs and `MAX_LOGS`. */
export class LogQueue {
  /** How many logs this run has removed. A stream that found no space tries again when this grows. */
  removals = 0;
  readonly api: CounterApi;
  readonly #connectionId: number;
  readonly #running: readonly LogSource[];
  readonly #context: Context;
  /** The stream of each log that is known to be ours: this run created it, or the state lists it. */
  readonly #own = new Map<number, LogSource>();
  /** The streams that have polled since the list was last fetched for a poll. */
  readonly #polled = new Set<LogSource>();
  #logs: Map<number, LogRequest> | undefined;

  constructor(api: CounterApi, connectionId: number, running: readonly LogSource[], context: Context) {
    this.api = api;
    this.#connectionId = connectionId;
    this.#running = running;
    this.#context = context;
  }

  /** Both streams use one answer of Metrica's list of logs. It is fetched again when a stream polls a second time. */
  async poll(stream: LogSource): Promise<void> {
    if (!this.#logs || this.#polled.has(stream)) {
      await this.#refresh();
      this.#polled.clear();
    }
    this.#polled.add(stream);
  }

  /** A log that the list lacks is asked for by id, as the list may lag or have pages. */
  async log(id: number): Promise<LogRequest | undefined> {
    if (this.#logs?.has(id)) return this.#logs.get(id);
    try {
      const log = await this.api.get(id);
      this.#logs?.set(id, log);
      return log;
    } catch (error) {
      // How Metrica answers for an id that it has forgotten is unknown, so any failure counts as that.
      if (error instanceof PostponedError) throw error;
      return undefined;
    }
  }

  markOwn(stream: LogSource, ids: readonly number[]): void {
    for (const id of ids) this.#own.set(id, stream);
  }

  isOwn(id: number): boolean {
    return this.#own.has(id);
  }

  /** Whether our own logs take up space, which will come free once they are read. */
  holdsLogs(): boolean {
    return this.#own.size > 0;
  }

  /** How many more logs a stream may order. Each has an equal share, so that one's backfill never holds up the other. */
  freeSlots(stream: LogSource): number {
    const held = [...this.#own.values()].filter((owner) => owner === stream).length;
    return Math.min(MAX_LOGS / this.#running.length - held, MAX_LOGS - this.#own.size);
  }

  /**
   * The live logs with this connection's signature that the stream must look after: its own, and those of a stream
   * that is turned off. Another installation with the same `connection_id` may have ordered them.
   */
  signedLogs(stream: LogSource): number[] {
    const streams = STREAMS.filter((each) => each === stream || !this.#running.includes(each));
    return [...(this.#logs?.values() ?? [])]
      .filter((log) => streams.some((each) => isSignedBy({ connectionId: this.#connectionId, stream: each }, log)))
      .flatMap((log) => (isAlive(log) ? log.request_id : []));
  }

  /** Creates one log. After a call with no clear answer, the list is read to see whether the log exists all the same. */
  async create(stream: LogSource, query: LogQuery): Promise<number> {
    const before = new Set(this.#logs?.keys());
    // Metrica may also answer with nothing when an equal log is being prepared. That one is as good as a new one.
    const fits = ({ request_id: id, status, attribution }: LogRequest): boolean =>
      !before.has(id) ||
      (status === "created" && !this.isOwn(id) && attribution === (query.attribution ?? attribution));
    const findCreated = async (): Promise<LogRequest | undefined> =>
      (await this.#refresh()).find((log) => fits(log) && isLogOf(query, log));
    let tries = 0;
    const log = await retry(
      this.#context.clock,
      async () => (tries++ > 0 && (await findCreated())) || this.api.create(query),
    ).catch(async (error: unknown) => {
      const wasRefused = [RefusalError, ConfigError, PostponedError].some((kind) => error instanceof kind);
      const created = !wasRefused && (await findCreated());
      if (!created) throw error;
      return created;
    });
    this.#logs?.set(log.request_id, log);
    this.#own.set(log.request_id, stream);
    return log.request_id;
  }

  /** Frees the space of these logs. If a call fails, the log stays among `signedLogs` and is tried again later. */
  async remove(ids: readonly number[]): Promise<void> {
    for (const id of ids) {
      try {
        await this.#end(id).catch(async (error: unknown) => {
          if (!(error instanceof RefusalError)) throw error;
          // Its status has changed since the list was read, and a ready log takes another call than a queued one.
          await this.#refresh();
          await this.#end(id);
        });
        this.#own.delete(id);
      } catch (error) {
        if (error instanceof ConfigError || error instanceof PostponedError) throw error;
        this.#context.log.warn(`Log ${id} is not removed from Metrica yet, and will be later. ${messageOf(error)}`);
      }
    }
  }

  async #refresh(): Promise<LogRequest[]> {
    const logs = await this.api.list();
    this.#logs = new Map(logs.map((log) => [log.request_id, log]));
    for (const log of logs) if (!isAlive(log)) this.#own.delete(log.request_id);
    return logs;
  }

  async #end(id: number): Promise<void> {
    const log = await this.log(id);
    if (!log || !isAlive(log)) return;
    await this.api.end(id, log.status === "processed" ? "clean" : "cancel");
    this.#logs?.delete(id);
    this.removals++;
  }
}
