import { logFiles, type Part } from "./log-files.ts";
import { expectedBytes, type LogContent } from "./log-lines.ts";
import type { LoggedDay } from "./rows.ts";
import type { MetricaSettings, Order, Outcome } from "./settings.ts";

export type LogStatus = "created" | Outcome | "cleaned_by_user" | "cleaned_automatically_as_too_old";

export interface Log extends Order {
  id: number;
  status: LogStatus;
  /** Ordered by another service. Such a log changes only when somebody cleans or cancels it. */
  foreign: boolean;
  createdAt: number;
  /** The bytes it holds of the quota while it is in progress or ready. */
  bytes: number;
  downloads: number;
  outcome: Outcome;
  /** Undefined until it is ready. */
  parts?: Part[];
}

export interface LogQueue {
  logs: Log[];
  /** The highest numbers so far, on any one counter, without other services' logs. */
  peaks: { inProgress: number; uncleaned: number };
  add(order: Order, changes?: Partial<Log>): Log;
  expectedBytes(order: Order): number;
  usedBytes(counterId: number): number;
  end(log: Log, status: LogStatus): void;
  /** Brings every status up to the clock. The result settles when the big logs that are due have been written. */
  advance(): Promise<unknown> | undefined;
  close(): Promise<void>;
}

export const isInProgress = ({ status }: Log): boolean => status === "created" || status === "awaiting_retry";
export const isUncleaned = (log: Log): boolean => isInProgress(log) || log.status === "processed";

/** Undefined when the content depends on a test's hook. */
function cacheKey({ order, days, settings }: LogContent): string | undefined {
  if (!settings.cache || settings.corrupt || settings.rowLimit) return undefined;
  if (days.some(({ day }) => Object.keys(day.given).length > 0)) return undefined;
  const { counterId, source, fields, attribution } = order;
  const { text, partBytes, header, arrayQuotes, gzip } = settings;
  const plans = days.flatMap(({ day, dayBefore }) => [day, dayBefore]).map((day) => ({ ...day, wording: text }));
  return JSON.stringify([counterId, source, fields, attribution, partBytes, header, arrayQuotes, gzip, plans]);
}

export function logQueue(
  now: () => number,
  settings: MetricaSettings,
  daysOf: (order: Order) => LoggedDay[],
): LogQueue {
  const logs: Log[] = [];
  const peaks = { inProgress: 0, uncleaned: 0 };
  const files = logFiles();
  const cache = new Map<string, Part[] | Promise<Part[]>>();
  const writing = new Map<Log, Promise<void>>();
  const readyAt = new Map<Log, number>();

  function discard(parts: Part[]): void {
    if (!settings.cache) for (const part of parts) part.discard();
  }

  function end(log: Log, status: LogStatus): void {
    log.status = status;
    discard(log.parts ?? []);
  }

  function prepare(log: Log, dueAt: number): void {
    const content = { order: log, days: daysOf(log), settings: { ...settings }, shuffle: log.id };
    const key = cacheKey(content);
    const rendered = cache.get(key ?? "") ?? files.render(content);
    if (key) cache.set(key, rendered);

    function finish(parts: Part[], time: number): void {
      if (isInProgress(log)) {
        Object.assign(log, { status: "processed", parts, bytes: parts.reduce((sum, { size }) => sum + size, 0) });
        readyAt.set(log, time);
      } else discard(parts);
    }

    if (Array.isArray(rendered)) finish(rendered, dueAt);
    else {
      const written = rendered.then(
        (parts) => finish(parts, now()),
        (error: Error) => {
          if (error.name !== "AbortError") console.error("The simulator could not write a log:", error);
          end(log, "processing_failed");
        },
      );
      writing.set(
        log,
        written.finally(() => writing.delete(log)),
      );
    }
  }

  function move(log: Log): void {
    if (isInProgress(log) && !writing.has(log)) {
      const delay = typeof settings.prepareMs === "function" ? settings.prepareMs(log) : settings.prepareMs;
      const dueAt = log.createdAt + delay * (log.outcome === "awaiting_retry" ? 2 : 1);
      if (now() < log.createdAt + delay) return;
      if (log.outcome !== "processed") log.status = log.outcome;
      if (isInProgress(log) && now() >= dueAt) prepare(log, dueAt);
    }
    if (log.status === "processed" && now() >= (readyAt.get(log) ?? now()) + settings.lifetimeMs) {
      end(log, "cleaned_automatically_as_too_old");
    }
  }

  return {
    logs,
    peaks,
    end,
    add(order, changes) {
      const id = 41_000_001 + logs.length;
      const fresh = { id, status: "created", foreign: false, bytes: 0, downloads: 0, outcome: "processed" } as const;
      const log: Log = { ...order, ...fresh, createdAt: now(), ...changes };
      logs.push(log);
      const ours = logs.filter(({ foreign, counterId }) => !foreign && counterId === order.counterId);
      peaks.inProgress = Math.max(peaks.inProgress, ours.filter(isInProgress).length);
      peaks.uncleaned = Math.max(peaks.uncleaned, ours.filter(isUncleaned).length);
      return log;
    },
    expectedBytes: (order) => expectedBytes(order, daysOf(order)),
    usedBytes: (counterId) =>
      logs.reduce((sum, log) => sum + (log.counterId === counterId && isUncleaned(log) ? log.bytes : 0), 0),
    advance() {
      for (const log of logs) if (!log.foreign) move(log);
      return writing.size > 0 ? Promise.all(writing.values()) : undefined;
    },
    close: files.close,
  };
}
