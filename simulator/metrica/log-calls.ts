import { daysFrom } from "../calendar.ts";
import { json, type Reply } from "../http.ts";
import { memoryPart, type Part } from "./log-files.ts";
import { headerLine } from "./log-lines.ts";
import { isInProgress, isUncleaned, type Log, type LogQueue } from "./log-queue.ts";
import { invalid, Refusal } from "./refusal.ts";
import type { MetricaSettings, Order } from "./settings.ts";

export interface LogCalls {
  /** How many orders found no room in the quota. */
  refusedForSpace(): number;
  evaluate(order: Order): Reply;
  create(order: Order): Reply;
  list(counterId: number): Reply;
  get(log: Log): Reply;
  download(log: Log, partNumber: number, gzip: boolean): Reply;
  clean(log: Log): Reply;
  cancel(log: Log): Reply;
}

const EMPTY_FORMS = ["no-parts", "empty-list", "header-only"] as const;

/** Yandex's real answer is unknown, so nothing may depend on its wording. */
const NO_ROOM = [
  [400, "invalid_parameter", "Log request is too large, reduce the period or the number of fields"],
  [400, "query_error", "Суммарный размер логов превышает квоту"],
  [409, "conflict", "The request can't be created now"],
] as const;

const orderText = ({ counterId, source, date1, date2, fields, attribution }: Order): string =>
  [counterId, source, date1, date2, fields, attribution].join();

export function logCalls(queue: LogQueue, settings: MetricaSettings): LogCalls {
  let refusedForSpace = 0;

  function partsOf(log: Log): Part[] | undefined {
    if (log.parts?.length !== 0) return log.parts;
    const form = settings.emptyLog === "varied" ? EMPTY_FORMS[log.id % EMPTY_FORMS.length] : settings.emptyLog;
    if (form === "header-only") return [memoryPart([Buffer.from(headerLine(log, settings))], 0)];
    return form === "empty-list" ? [] : undefined;
  }

  function describe(log: Log): object {
    return {
      request_id: log.id,
      counter_id: log.counterId,
      source: log.source,
      date1: log.date1,
      date2: log.date2,
      fields: log.fields,
      status: log.status,
      size: log.parts ? log.bytes : 0,
      parts: partsOf(log)?.map(({ size }, number) => ({ part_number: number, size })),
      attribution: log.attribution,
    };
  }

  const get = (log: Log): Reply => json(200, { log_request: describe(log) });
  const freeBytes = ({ counterId }: Order): number => settings.quotaBytes - queue.usedBytes(counterId);

  return {
    refusedForSpace: () => refusedForSpace,
    get,
    evaluate(order) {
      const expected = queue.expectedBytes(order);
      const free = freeBytes(order);
      const days = Math.floor((free * daysFrom(order.date1, order.date2).length) / expected);
      const sizes = {
        expected_size: expected,
        log_request_sum_max_size: settings.quotaBytes,
        log_request_sum_size: settings.quotaBytes - free,
      };
      const possible = expected <= free;
      return json(200, {
        log_request_evaluation: { possible, max_possible_day_quantity: days, ...(possible && sizes) },
      });
    },
    create(order) {
      const isRepeat = (log: Log): boolean => isInProgress(log) && orderText(log) === orderText(order);
      if (settings.repeatedOrder === "empty-202" && queue.logs.some(isRepeat)) return { status: 202 };
      const bytes = queue.expectedBytes(order);
      if (bytes > freeBytes(order)) {
        const [status, type, message] = NO_ROOM[refusedForSpace++ % NO_ROOM.length] ?? NO_ROOM[0];
        throw new Refusal(status, type, message);
      }
      const outcome = typeof settings.outcome === "function" ? settings.outcome(order) : settings.outcome;
      return get(queue.add(order, { bytes, outcome }));
    },
    list(counterId) {
      const shown = queue.logs.filter(
        (log) => log.counterId === counterId && (settings.listFinished || isUncleaned(log)),
      );
      return json(200, { requests: shown.map(describe) });
    },
    download(log, partNumber, gzip) {
      if (log.status !== "processed") throw invalid("Only log of requests in status 'processed' can be downloaded");
      const part = partsOf(log)?.[partNumber];
      if (!part) throw invalid("Incorrect part number");
      log.downloads++;
      // The file is labelled as JSON.
      return { ...json(200, "", gzip ? { "content-encoding": "gzip" } : {}), body: part.read(gzip) };
    },
    clean(log) {
      if (log.status !== "processed") throw invalid(`A request in status '${log.status}' can't be cleaned`);
      queue.end(log, "cleaned_by_user");
      return get(log);
    },
    cancel(log) {
      if (!isInProgress(log)) throw invalid(`A request in status '${log.status}' can't be canceled`);
      queue.end(log, "canceled");
      return get(log);
    },
  };
}
