import { addDays, type Day, daysBetween, earlier } from "#shared/days/calendar";
import { TransientError } from "#shared/protocol/errors";
import type { Log } from "#shared/protocol/output";
import type { Batch, RowSink } from "#shared/source/source";
import type { LogRequest, LogsApi } from "./api.ts";
import { CHANGING_DAYS } from "./config.ts";
import { Downloader } from "./download.ts";
import { Join } from "./join.ts";
import { RowReader } from "./log-file.ts";
import { type Choice, type LogPlan, wantsPages } from "./log-set.ts";
import type { Order } from "./memo.ts";
import { Records, recordLines } from "./records.ts";

export interface ReadyLog extends LogPlan {
  request: LogRequest;
}

interface BatchSource {
  api: LogsApi;
  log: Log;
  table: string;
  counterId: number;
}

/** A few minutes of changes can't explain logs that differ in more of a day's rows. */
const CHANGING_SHARE = 0.1;

/** The rows of an order whose logs are all ready. */
export function batchOf({ days, stamp }: Order, listed: ReadyLog[], choice: Choice, source: BatchSource): Batch {
  const downloader = new Downloader(source.api, source.log);
  const pages = listed.find((log) => log.pages);
  // A day's last visits go on after midnight.
  let lastFinalDay = pages ? addDays(pages.days[1], -1) : days[1];

  /**
   * The logs of a set are prepared at different moments, and a recent day of a busy counter changes in between. The
   * rows that all logs hold are then the day as it stood at the first moment, less those withdrawn since.
   */
  function judgeUneven(day: Day, common: number, odd: number, sink: RowSink): void {
    const cause = `The logs that make up the day share ${common} of its ${common + odd} rows.`;
    if (daysBetween(day, stamp.newest) >= CHANGING_DAYS || odd > 1 + common * CHANGING_SHARE) {
      sink.failDay(day, new TransientError(`${cause} If this lasts, choose fewer fields, which fit one log.`));
      return;
    }
    lastFinalDay = earlier(lastFinalDay, addDays(day, -1));
    source.log.warn(`${source.table}: ${day} is still changing. ${cause} The next run brings the others.`);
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
      if (day && !records.hasFailed(index)) judgeUneven(day, records.countOf(index), odd, sink);
    }
  }

  return {
    days: [days],
    stamp,
    get lastFinalDay() {
      return lastFinalDay;
    },
    async read(sink) {
      const logs = await Promise.all(listed.map(withParts));
      const records = new Records(sink, days, source.counterId);
      const [log] = logs;
      if (log && logs.length === 1 && !wantsPages(choice)) {
        await downloader.read(log.request, (header, where) =>
          recordLines(new RowReader({ ...log, header, where }, log.columns), records),
        );
      } else await readJoined(logs, records, sink);
      await records.finish();
    },
  };
}
