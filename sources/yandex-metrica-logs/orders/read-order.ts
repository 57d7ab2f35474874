import { addDays, type Day, daysBetween } from "#shared/days/calendar";
import { TransientError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import type { RowSink } from "#shared/rows/sink";
import type { Batch } from "#shared/source/source";
import type { LogRequest, LogsApi } from "../api.ts";
import { CHANGING_DAYS } from "../config.ts";
import { Downloader } from "../file/download.ts";
import { RowReader } from "../file/log-file.ts";
import { Records, recordLines } from "../file/records.ts";
import { Join } from "../join/join.ts";
import { type Choice, type LogPlan, wantsPages } from "./log-set.ts";
import type { Order } from "./state.ts";

interface ReadyLog extends LogPlan {
  request: LogRequest;
}

interface BatchSource {
  api: LogsApi;
  log: Log;
  table: string;
  counterId: number;
}

/** The rows of an order whose logs are all ready. */
export function batchOf({ days, stamp }: Order, listed: ReadyLog[], choice: Choice, source: BatchSource): Batch {
  const downloader = new Downloader(source.api, source.log);
  const pages = listed.find((log) => log.pages);

  /** Metrica makes each log of a set in its own time. While a day still changes, that they differ is no fault. */
  function giveUp(day: Day, common: number, odd: number, sink: RowSink): void {
    const cause =
      `The logs that make up the day share ${common} of its ${common + odd} rows. ` +
      "If this lasts, choose fewer fields, which fit one log.";
    if (daysBetween(day, stamp.newest) >= CHANGING_DAYS) {
      sink.failDay(day, new TransientError(cause));
      return;
    }
    sink.leaveDay(day);
    source.log.warn(`${source.table}: ${day} is still changing, and is left to the next run. ${cause}`);
  }

  /** A log without parts stores its days as empty, so the list's word alone is not taken for that. */
  async function withParts(log: ReadyLog): Promise<ReadyLog> {
    return log.request.parts?.length ? log : { ...log, request: await source.api.get(log.request.request_id) };
  }

  async function readJoined(logs: ReadyLog[], records: Records, sink: RowSink): Promise<void> {
    const bytes = logs.flatMap(({ request }) => request.parts ?? []).reduce((sum, { size }) => sum + size, 0);
    const join = new Join(logs, bytes, wantsPages(choice), records);
    try {
      for (const [index, log] of logs.entries()) {
        await downloader.read(log.request, (header, where) => join.spill(log, index, { ...log, header, where }));
      }
      await join.write();
    } finally {
      join.close();
    }
    for (const [index, odd] of join.uneven) {
      const day = records.days[index];
      if (day && !records.hasFailed(index)) giveUp(day, records.countOf(index), odd, sink);
    }
  }

  return {
    days: [days],
    orderContext: stamp,
    // A day's last visits go on after midnight.
    lastFinalDay: pages && addDays(pages.days[1], -1),
    async read(sink) {
      const logs = await Promise.all(listed.map(withParts));
      const records = new Records(sink, days, source.counterId);
      const [log] = logs;
      if (log && logs.length === 1 && !wantsPages(choice)) {
        await downloader.read(log.request, (header, where) =>
          recordLines(new RowReader({ ...log, header, where }, log.columns), records),
        );
      } else await readJoined(logs, records, sink);
      await records.send();
    },
  };
}
