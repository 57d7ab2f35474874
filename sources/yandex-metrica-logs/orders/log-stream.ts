import type { Day } from "#shared/days/calendar";
import type { Served } from "#shared/days/due";
import { type DayRange, type DaySet, daysOf, describeDays, subtract, union } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import type { Context, Stream, Work } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { LogRequest } from "../api.ts";
import type { LogSource } from "../fields/fields.ts";
import { place } from "./create-logs.ts";
import { type Desk, isAlive } from "./log-queue.ts";
import { type Choice, type LogPlan, logSet } from "./log-set.ts";
import { batchOf } from "./read-order.ts";
import {
  digestOf,
  isOverdue,
  LONGEST_PAUSE,
  LONGEST_WAIT_HOURS,
  type Memo,
  memoSchema,
  type Order,
  pauseAfter,
  waitingDays,
  waitsWithin,
  withWaiting,
} from "./state.ts";

/** A small log may be ready at once. */
const FIRST_PAUSE_MS = 50;
const MAX_LOST_ORDERS = 3;
/** One day may be too large for the space. When this many are, the space is taken. */
const REFUSALS_PER_PASS = 3;

interface StreamSetup {
  table: Table;
  choice: Choice;
  counterId: number;
  newest: Day;
  desk: Desk;
  context: Context;
}

/** The visits or the hits of a counter: orders their logs, collects them, and leaves none behind. */
export class LogStream implements Stream {
  readonly table: Table;
  readonly #setup: StreamSetup;
  readonly #name: LogSource;
  readonly #desk: Desk;
  readonly #lost = new Map<Day, number>();
  /** The orders of this run. */
  readonly #placed = new Set<Order>();
  #choice: Choice;
  #memo: Memo = { orders: [], waits: [] };
  #started = false;
  #isDown = false;
  #lastOrderAt: number;
  /** When the counter last had no space, and the desk's count of removals then. */
  #full: { at: number; removals: number } | undefined;

  constructor(setup: StreamSetup) {
    this.table = setup.table;
    this.#setup = setup;
    this.#name = setup.choice.owner.stream;
    this.#desk = setup.desk;
    this.#choice = setup.choice;
    this.#lastOrderAt = this.#now();
  }

  async served(): Promise<Served> {
    return { newest: this.#setup.newest };
  }

  async advance(work: Work): Promise<number | undefined> {
    if (!this.#started) this.#start(work);
    await this.#desk.look(this.#name);
    await this.#desk.sweep(this.#name, this.#ids());
    for (const order of this.#memo.orders.toSorted((a, b) => b.days[1].localeCompare(a.days[1]))) {
      if (!(await this.#conclude(order, work))) continue;
      await this.#keep(work, { orders: this.#memo.orders.filter((other) => other !== order) });
      await this.#desk.remove(order.ids);
    }
    if (await this.#orderDue(work)) return FIRST_PAUSE_MS;
    const waits = this.#memo.orders.length > 0 || (work.due().length > 0 && !this.#isDown);
    return waits ? pauseAfter(this.#now() - this.#lastOrderAt) : undefined;
  }

  close(): Promise<void> {
    return this.#desk.sweepIfInDoubt(this.#name, this.#ids());
  }

  #start(work: Work): void {
    const { orders, waits } = work.loadState(memoSchema) ?? this.#memo;
    const columns = this.#choice.columns.filter(({ name }) => work.columns.some((column) => column.name === name));
    this.#choice = { ...this.#choice, columns };
    this.#memo = { orders, waits: waitsWithin(waits, work.due()) };
    this.#started = true;
  }

  /** Stores an order that is ready, or gives it up. Answers false while it is worth waiting for. */
  async #conclude(order: Order, work: Work): Promise<boolean> {
    const plans = logSet(this.#choice, order.days, order.stamp.newest);
    if (digestOf(plans) !== order.digest || subtract([order.days], work.due()).length > 0) return true;

    const requests = await Promise.all(order.ids.map((id) => this.#desk.log(id)));
    const logs = plans.flatMap((plan, at) => {
      const request = requests[at];
      return request && isAlive(request) ? [{ ...plan, request }] : [];
    });
    if (logs.length < plans.length) this.#lose(order, requests, work);
    else if (logs.every(({ request }) => request.status === "processed")) {
      const { counterId, context } = this.#setup;
      const source = { api: this.#desk.api, log: context.log, table: this.table.name, counterId };
      await work.store(batchOf(order, logs, this.#choice, source));
    } else if (isOverdue(order.at, this.#now())) {
      work.fail([order.days], new TransientError(`Metrica has not prepared the log in ${LONGEST_WAIT_HOURS} hours.`));
    } else return false;
    return true;
  }

  #lose(order: Order, requests: (LogRequest | undefined)[], work: Work): void {
    const { days, ids } = order;
    // An earlier run cleans a log once it is read, also if the destination then fails. That is no fault of Metrica's.
    const cleaned = requests.every((request) => !request || request.status === "cleaned_by_user");
    const lost = cleaned && !this.#placed.has(order) ? 0 : order.lost + 1;
    const statuses = ids.map((id, at) => `log ${id} is ${requests[at]?.status ?? "gone"}`).join(", ");
    if (lost >= MAX_LOST_ORDERS) {
      work.fail([days], new TransientError(`${lost} orders in a row gave no log (${statuses}).`));
      return;
    }
    for (const day of daysOf([days])) this.#lost.set(day, lost);
    this.#setup.context.log.info(`${this.table.name}: ${statuses}, so ${describeDays([days])} is ordered again.`);
  }

  /** Orders what is due and fits, newest first. Answers whether it ordered anything. */
  async #orderDue(work: Work): Promise<boolean> {
    const full = this.#full;
    if (full?.removals === this.#desk.removals && this.#now() - full.at < LONGEST_PAUSE) return false;
    const before = this.#memo.orders.length;
    const refused: DayRange[] = [];
    while (refused.length < REFUSALS_PER_PASS && !this.#isDown) {
      const [days] = work.orders(subtract(this.#unordered(work), union(refused)));
      if (!days || this.#logsOf(days).length > this.#desk.places(this.#name)) break;
      if (await this.#order(days, work)) continue;
      refused.push([days[1], days[1]]);
      // Older days would only take the space that this one is waiting for.
      if (this.#desk.holdsLogs()) break;
    }
    this.#full = refused.length > 0 ? { at: this.#now(), removals: this.#desk.removals } : undefined;
    if (this.#full && !this.#desk.holdsLogs()) await this.#waitForSpace(work);
    return this.#memo.orders.length > before;
  }

  /** Answers false if there is no space even for the last of these days. */
  async #order(wanted: DayRange, work: Work): Promise<boolean> {
    try {
      const placed = await place(this.#desk, wanted, (days) => this.#logsOf(days));
      if (!placed) return false;
      const { orders, waits } = this.#memo;
      const order: Order = {
        ...placed,
        digest: digestOf(this.#logsOf(placed.days)),
        stamp: { ...work.orderContext, newest: this.#setup.newest },
        at: this.#now(),
        lost: Math.max(...daysOf([placed.days]).map((day) => this.#lost.get(day) ?? 0)),
      };
      this.#lastOrderAt = order.at;
      this.#placed.add(order);
      const stillWaiting = subtract(waitingDays(waits), [placed.days]);
      await this.#keep(work, { orders: [...orders, order], waits: waitsWithin(waits, stillWaiting) });
    } catch (error) {
      work.fail([wanted], error);
      // An API that is down would fail each further order as slowly.
      if (error instanceof TransientError) this.#isDown = true;
    }
    return true;
  }

  async #waitForSpace(work: Work): Promise<void> {
    const days = this.#unordered(work);
    const cause =
      `the 10 GB that counter ${this.#setup.counterId} has for logs. ` +
      "Have other services clean their logs, or choose fewer fields.";
    const fresh = subtract(days, waitingDays(this.#memo.waits));
    if (fresh.length > 0) {
      this.#setup.context.log.warn(`${this.table.name}: ${describeDays(fresh)} must wait for space in ${cause}`);
      await this.#keep(work, { waits: withWaiting(this.#memo.waits, fresh, this.#now()) });
    }
    const overdue = waitsWithin(this.#memo.waits, days).filter(({ since }) => isOverdue(since, this.#now()));
    if (overdue.length === 0) return;
    work.fail(waitingDays(overdue), new Error(`For ${LONGEST_WAIT_HOURS} hours there was no space in ${cause}`));
  }

  #keep(work: Work, change: Partial<Memo>): Promise<void> {
    this.#memo = { ...this.#memo, ...change };
    return work.saveState(this.#memo);
  }

  #unordered(work: Work): DaySet {
    return subtract(work.due(), union(this.#memo.orders.map(({ days }) => days)));
  }

  #logsOf(days: DayRange): LogPlan[] {
    return logSet(this.#choice, days, this.#setup.newest);
  }

  #ids(): number[] {
    return this.#memo.orders.flatMap(({ ids }) => ids);
  }

  #now(): number {
    return this.#setup.context.clock.now();
  }
}
