import { SECOND } from "#shared/days/clock";
import { daysFrom } from "../calendar.ts";
import type { Api } from "../http.ts";
import { metricaApi } from "./api.ts";
import { type Day, type DayChanges, type GivenRow, planDay, UNCHANGED } from "./day.ts";
import { DEFAULT_ATTRIBUTION } from "./field-names.ts";
import { GOAL_IDS } from "./goals.ts";
import { pageUrls } from "./hit.ts";
import { logCalls } from "./log-calls.ts";
import { memoryPart } from "./log-files.ts";
import { givenCells } from "./log-lines.ts";
import { isUncleaned, type Log, type LogStatus, logQueue } from "./log-queue.ts";
import { rateLimits } from "./rate-limits.ts";
import { type DayTotals, dayTotals } from "./report-totals.ts";
import type { LoggedDay } from "./rows.ts";
import { type Counter, defaultSettings, type LogSource, type MetricaSettings, type Order } from "./settings.ts";
import { DAY_SECONDS, dayText, MOSCOW_OFFSET, midnightOf } from "./time.ts";
import { type TrueRow, type TruthOptions, trueRows } from "./truth.ts";

export { CURRENT_FIELDS } from "./field-names.ts";
export { GOAL_IDS, type Goal } from "./goals.ts";
export { type MetricaSettings, shopCounter } from "./settings.ts";

export interface MetricaOptions extends Partial<MetricaSettings> {
  now: () => number;
  /** Share it with the simulator of Direct, so that clicks and visits agree. Default 1. */
  seed?: number;
}

interface MetricaStats {
  /** The most logs that were `created` or `awaiting_retry` at once on one counter. */
  mostInProgress: number;
  /** The same, with ready logs that were not cleaned yet. */
  mostUncleaned: number;
  throttled: { perSecond: number; parallel: number; perDay: number };
  refusedForSpace: number;
}

interface Conversion {
  /** An offline conversion and a CRM order are goal reaches. A purchase comes through the Measurement Protocol. */
  kind: "offline" | "crm" | "purchase";
  /** The visit's index in its day. Default: 0. */
  visit?: number;
  /** Default: the shop's goal for this kind. */
  goalId?: number;
  /** In roubles. Default: 5,000. A purchase has the price of its product. */
  price?: number;
  counterId?: number;
}

/** How many days old a visit may be for each kind to change it. */
const CHANGE_WINDOWS = { offline: 21, crm: 111, purchase: 1 };

/** Where a counter id is optional, it defaults to the first counter. */
export interface MetricaSimulator {
  api: Api;
  settings: MetricaSettings;
  /** The day as it is now. `pageUrls` has all of a visit's page views in order, also those after midnight. */
  visits(day: string, options?: TruthOptions): Iterable<TrueRow & { pageUrls: string[] }>;
  hits(day: string, options?: TruthOptions): Iterable<TrueRow>;
  /** Changes the duration of every fifth visit and adds visits (1 by default; a negative number removes some). */
  revise(day: string, options?: { addVisits?: number; counterId?: number }): void;
  /**
   * Adds a conversion to a visit, or gives the one that it has of that goal a new price. Answers false, and changes
   * nothing, if the visit does not exist or is too old for this kind.
   */
  addConversion(day: string, conversion: Conversion): boolean;
  /** What a sound report says of the day now, with `reportGap`. */
  totals(day: string, counterId?: number): DayTotals;
  /** Serves these rows, in this order, in place of the day's own. `undefined` brings those back. */
  serveRows(source: LogSource, day: string, rows: GivenRow[] | undefined, counterId?: number): void;
  /** Adds another service's log, by default a ready one of 1 MB. Returns its id. */
  addForeignLog(log?: Partial<Order> & { status?: LogStatus; bytes?: number }): number;
  /** Ends a log as another user of the counter, or Yandex, would. */
  endLog(id: number, status?: Exclude<LogStatus, "created" | "awaiting_retry" | "processed">): void;
  /** Copies of all logs so far, oldest first. */
  logs(): Log[];
  /** The logs ordered through the API that still hold quota. */
  leftBehind(): Log[];
  stats(): MetricaStats;
  /** Removes the files of big logs. */
  close(): Promise<void>;
}

export function simulateMetrica({ now, seed = 1, ...chosen }: MetricaOptions): MetricaSimulator {
  const settings = { ...defaultSettings(), ...chosen };
  const changes = new Map<string, DayChanges>();

  function counterOf(id: number | undefined): Counter {
    const counter = settings.counters.find((candidate) => id === undefined || candidate.id === id);
    if (!counter) throw new Error(`The simulator has no counter ${id}. Add it to settings.counters.`);
    return counter;
  }

  function ageOf(day: string): number {
    return (midnightOf(dayText(now() / SECOND + MOSCOW_OFFSET)) - midnightOf(day)) / DAY_SECONDS;
  }

  function plan(day: string, counterId: number | undefined): Day {
    const counter = counterOf(counterId);
    return planDay(seed, settings, counter, day, changes.get(counter.id + day) ?? UNCHANGED, ageOf(day));
  }

  function loggedDay(date: string, counterId: number | undefined): LoggedDay {
    return { day: plan(date, counterId), dayBefore: plan(dayText(midnightOf(date) - DAY_SECONDS), counterId) };
  }

  function totalsOf(day: string, counterId?: number, until?: number): DayTotals {
    const { reportGap } = settings;
    return dayTotals(plan(day, counterId), typeof reportGap === "function" ? reportGap(day) : reportGap, until);
  }

  const queue = logQueue(now, settings, ({ date1, date2, counterId }) =>
    daysFrom(date1, date2).map((date) => loggedDay(date, counterId)),
  );
  const calls = logCalls(queue, settings);
  const limits = rateLimits(now, settings);

  function change(day: string, counterId: number | undefined, next: (old: DayChanges) => Partial<DayChanges>): void {
    // Logs that are due by now must keep the old content, though nobody has asked for them yet.
    queue.advance();
    const key = counterOf(counterId).id + day;
    const old = changes.get(key) ?? UNCHANGED;
    changes.set(key, { ...old, ...next(old) });
  }

  function logs(): Log[] {
    queue.advance();
    return queue.logs.map((log) => ({ ...log }));
  }

  return {
    api: metricaApi({ now, settings, queue, calls, limits, totalsOf }),
    settings,
    *visits(day, options = {}) {
      for (const [row, visit] of trueRows("visits", loggedDay(day, options.counterId), options)) {
        yield Object.assign(row, { pageUrls: pageUrls(visit) });
      }
    },
    *hits(day, options = {}) {
      for (const [row] of trueRows("hits", loggedDay(day, options.counterId), options)) yield row;
    },
    revise(day, { addVisits = 1, counterId } = {}) {
      change(day, counterId, (old) => ({ revision: old.revision + 1, addedVisits: old.addedVisits + addVisits }));
    },
    addConversion(day, { kind, visit = 0, price = 5000, counterId, ...chosen }) {
      if (ageOf(day) > CHANGE_WINDOWS[kind] || visit >= plan(day, counterId).visits) return false;
      const { goalId = kind === "crm" ? GOAL_IDS.crmPaid : GOAL_IDS.offline } = chosen;
      change(day, counterId, ({ lateReaches, latePurchases }) => {
        if (kind === "purchase") return { latePurchases: [...latePurchases, visit] };
        const others = lateReaches.filter((reach) => reach.visit !== visit || reach.goalId !== goalId);
        return { lateReaches: [...others, { visit, goalId, price }] };
      });
      return true;
    },
    totals: (day, counterId) => totalsOf(day, counterId),
    serveRows(source, day, rows, counterId) {
      // A mistyped field name fails here, in the test, and not later inside a call.
      for (const row of rows ?? []) givenCells(source, row);
      change(day, counterId, (old) => ({ given: { ...old.given, [source]: rows && [...rows] } }));
    },
    addForeignLog({ status = "processed", bytes = 2 ** 20, ...order } = {}) {
      const usual: Order = {
        counterId: counterOf(order.counterId).id,
        source: "visits",
        date1: "2024-03-01",
        date2: "2024-03-31",
        fields: ["ym:s:visitID", "ym:s:dateTime", "ym:s:clientID"],
        attribution: DEFAULT_ATTRIBUTION,
      };
      const parts = status === "processed" || status.startsWith("cleaned") ? [memoryPart([], bytes)] : undefined;
      return queue.add({ ...usual, ...order }, { foreign: true, status, bytes, parts }).id;
    },
    endLog(id, status = "cleaned_by_user") {
      queue.advance();
      const log = queue.logs.find((candidate) => candidate.id === id);
      if (!log) throw new Error(`The simulator has no log ${id}. Take the id from logs().`);
      queue.end(log, status);
    },
    logs,
    leftBehind: () => logs().filter((log) => !log.foreign && isUncleaned(log)),
    stats: () => ({
      mostInProgress: queue.peaks.inProgress,
      mostUncleaned: queue.peaks.uncleaned,
      throttled: { ...limits.throttled },
      refusedForSpace: calls.refusedForSpace(),
    }),
    close: queue.close,
  };
}
