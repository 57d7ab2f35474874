import { addDays, daysBetween } from "#shared/days/calendar";
import { describeDays } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import type { RowSink } from "#shared/rows/sink";
import type { Batch } from "#shared/source/source";
import type { CounterApi, LogRequest } from "../api.ts";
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

interface Reading {
  api: CounterApi;
  log: Log;
  /** The table's name, for warnings. */
  table: string;
}

/** The rows of an order whose logs are all ready. */
export function batchOf(order: Order, listed: ReadyLog[], choice: Choice, { api, log, table }: Reading): Batch {
  const { days, stamp: orderContext } = order;
  const downloader = new Downloader(api, log);
  const pages = listed.find((each) => each.pages);
  const filledIn = new Set<string>();

  /** A log without parts means empty days. The list of logs may leave parts out, so such a log is asked for by id. */
  async function withParts(ready: ReadyLog): Promise<ReadyLog> {
    return ready.request.parts?.length ? ready : { ...ready, request: await api.get(ready.request.request_id) };
  }

  async function readJoined(logs: ReadyLog[], records: Records, sink: RowSink): Promise<void> {
    const bytes = logs.flatMap(({ request }) => request.parts ?? []).reduce((sum, { size }) => sum + size, 0);
    const join = new Join(logs, bytes, wantsPages(choice), records);
    try {
      for (const [index, ready] of logs.entries()) {
        await downloader.read(ready.request, (header, where) =>
          join.spill(ready, index, { ...ready, header, where, filledIn }),
        );
      }
      await join.write();
    } finally {
      join.close();
    }
    for (const [index, unmatched] of join.uneven) {
      const day = records.days[index];
      if (!day || records.hasFailed(index)) continue;
      const matched = records.countOf(index);
      const cause =
        `The logs that make up the day share ${matched} of its ${matched + unmatched} rows. ` +
        "If this lasts, choose fewer fields, which fit one log.";
      // Metrica prepares the logs at different moments, so for a day that still changes a difference is no fault.
      if (daysBetween(day, orderContext.newest) >= CHANGING_DAYS) sink.failDay(day, new TransientError(cause));
      else {
        sink.leaveDay(day);
        log.warn(`${table}: ${day} is still changing, and is left to the next run. ${cause}`);
      }
    }
  }

  return {
    days: [days],
    orderContext,
    // A day's last visits go on after midnight, so it is final only once the next day's hits have been read.
    lastFinalDay: pages && addDays(pages.days[1], -1),
    async read(sink) {
      const logs = await Promise.all(listed.map(withParts));
      const records = new Records(sink, days, api.id);
      const [only] = logs;
      if (only && logs.length === 1 && !wantsPages(choice)) {
        await downloader.read(only.request, (header, where) =>
          recordLines(new RowReader({ ...only, header, where, filledIn }, only.columns), records),
        );
      } else await readJoined(logs, records, sink);
      await records.send();
      if (filledIn.size === 0) return;
      log.warn(
        `${table}: in ${describeDays([days])} Metrica gave no number for some values of ${[...filledIn].join(", ")}. ` +
          "They are stored as 0, or as nan where they are decimal amounts.",
        { lasting: true },
      );
    },
  };
}
