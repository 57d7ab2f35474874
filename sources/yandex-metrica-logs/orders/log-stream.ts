import { isDeepStrictEqual } from "node:util";
import type { Day } from "#shared/days/calendar";
import { HOUR } from "#shared/days/clock";
import type { Served } from "#shared/days/due";
import { type DayRange, type DaySet, daysOf, describeDays, subtract, union } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import type { Context, Stream, Work } from "#shared/source/source";
import type { Table } from "#shared/tables/table";
import type { LogRequest } from "../api.ts";
import type { LogSource } from "../fields/fields.ts";
import { createLogs } from "./create-logs.ts";
import { isAlive, type LogQueue } from "./log-queue.ts";
import { type Choice, type LogPlan, logSet } from "./log-set.ts";
import { batchOf } from "./read-order.ts";
import {
  digestOf,
  isOverdue,
  LONGEST_PAUSE,
  LONGEST_WAIT_HOURS,
  type LogState,
  type Order,
  pauseAfter,
  stateSchema,
  waitingDays,
  waitsWithin,
  withWaiting,
} from "./state.ts";

/** A small log may be ready at once. */
const FIRST_PAUSE_MS = 50;
const MAX_LOST_ORDERS = 3;
/** One day may be too large for the free space while others fit. After this many refusals, all days wait. */
const REFUSALS_PER_PASS = 3;
/**
 * A log with our signature that the state does not list may belong to another installation with the same
 * `connection_id`. It is removed only after this long, when that one would have read it or given it up.
 */
const LEFTOVER_GRACE = 72 * HOUR;
/** While days wait for space, it is removed sooner, but still after a daily run of that installation. */
const GRACE_WITHOUT_SPACE = 26 * HOUR;

interface StreamSetup {
  table: Table;
  choice: Choice;
  newest: Day;
  queue: LogQueue;
  context: Context;
}

/** The visits or the hits of a counter: orders their logs, reads them, and removes them from Metrica. */
export class LogStream implements Stream {
  readonly table: Table;
  readonly #setup: StreamSetup;
  readonly #name: LogSource;
  readonly #queue: LogQueue;
  /** By day: how many orders in a row have ended without a log. */
  readonly #lost = new Map<Day, number>();
  /** The orders of this run. */
  readonly #orderedNow = new Set<Order>();
  #choice: Choice;
  #state: LogState = { orders: [], waits: [] };
  #started = false;
  #isDown = false;
  #lastOrderAt: number;
  /** When the counter last had no space, and `LogQueue.removals` at that time. */
  #noSpace: { at: number; removals: number } | undefined;

  constructor(setup: StreamSetup) {
    this.table = setup.table;
    this.#setup = setup;
    this.#name = setup.choice.owner.stream;
    this.#queue = setup.queue;
    this.#choice = setup.choice;
    this.#lastOrderAt = this.#now();
  }

  async served(): Promise<Served> {
    return { newest: this.#setup.newest };
  }

  async advance(work: Work): Promise<number | undefined> {
    await this.#queue.poll(this.#name);
    if (!this.#started) this.#start(work);
    await this.#removeLeftovers(work);
    for (const order of this.#state.orders.toSorted((a, b) => b.days[1].localeCompare(a.days[1]))) {
      if (!(await this.#collect(order, work))) continue;
      await this.#save(work, { orders: this.#state.orders.filter((other) => other !== order) });
      await this.#queue.remove(order.ids);
    }
    if (await this.#orderDue(work)) return FIRST_PAUSE_MS;
    const waits = this.#state.orders.length > 0 || (this.#waitingForSpace(work).length > 0 && !this.#isDown);
    return waits ? pauseAfter(this.#now() - this.#lastOrderAt) : undefined;
  }

  async close(work: Work): Promise<void> {
    if (this.#started) await this.#removeLeftovers(work);
  }

  #start(work: Work): void {
    const saved = work.loadState(stateSchema) ?? this.#state;
    const columns = this.#choice.columns.filter(({ name }) => work.columns.some((column) => column.name === name));
    this.#choice = { ...this.#choice, columns };
    this.#state = { ...saved, waits: waitsWithin(saved.waits, work.due()) };
    this.#queue.markOwn(this.#name, this.#ids());
    this.#started = true;
  }

  /** Notes the signed logs that belong to no order, and removes those whose time has come. Our own go at once. */
  async #removeLeftovers(work: Work): Promise<void> {
    const now = this.#now();
    const note = async (): Promise<[id: number, removeAt: number][]> => {
      const noted = this.#state.leftovers;
      const found = this.#queue
        .signedLogs(this.#name)
        .filter((id) => !this.#ids().includes(id))
        .map((id): [number, number] => [
          id,
          Math.min(noted?.[id] ?? Number.POSITIVE_INFINITY, now + (this.#queue.isOwn(id) ? 0 : LEFTOVER_GRACE)),
        ]);
      const leftovers = found.length > 0 ? Object.fromEntries(found) : undefined;
      if (!isDeepStrictEqual(leftovers, noted)) await this.#save(work, { leftovers });
      return found;
    };
    const sooner = this.#state.waits.length > 0 ? LEFTOVER_GRACE - GRACE_WITHOUT_SPACE : 0;
    await this.#queue.remove((await note()).flatMap(([id, removeAt]) => (removeAt - sooner <= now ? id : [])));
    await note();
  }

  /** Stores an order that is ready, or gives it up. Answers false while it is worth waiting for. */
  async #collect(order: Order, work: Work): Promise<boolean> {
    const plans = logSet(this.#choice, order.days, order.stamp.newest);
    if (digestOf(plans) !== order.digest || subtract([order.days], work.due()).length > 0) return true;

    const requests = await Promise.all(order.ids.map((id) => this.#queue.log(id)));
    const logs = plans.flatMap((plan, at) => {
      const request = requests[at];
      return request && isAlive(request) ? [{ ...plan, request }] : [];
    });
    if (logs.length < plans.length) this.#reorder(order, requests, work);
    else if (logs.every(({ request }) => request.status === "processed")) {
      const reading = { api: this.#queue.api, log: this.#setup.context.log, table: this.table.name };
      await work.store(batchOf(order, logs, this.#choice, reading));
    } else if (isOverdue(order.at, this.#now())) {
      work.fail([order.days], new TransientError(`Metrica has not prepared the log in ${LONGEST_WAIT_HOURS} hours.`));
    } else return false;
    return true;
  }

  #reorder(order: Order, requests: (LogRequest | undefined)[], work: Work): void {
    const { days, ids } = order;
    // An earlier run may have cleaned the log and then lost its state, or left it to expire. Neither is Metrica's failure.
    const cleaned = requests.every((request) => !request || request.status.startsWith("cleaned"));
    const lost = cleaned && !this.#orderedNow.has(order) ? 0 : order.lost + 1;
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
    const noSpace = this.#noSpace;
    if (noSpace?.removals === this.#queue.removals && this.#now() - noSpace.at < LONGEST_PAUSE) return false;
    const before = this.#state.orders.length;
    const refused: DayRange[] = [];
    while (refused.length < REFUSALS_PER_PASS && !this.#isDown) {
      const [days] = work.orders(subtract(this.#unordered(work), union(refused)));
      if (!days || this.#logsOf(days).length > this.#queue.freeSlots(this.#name)) break;
      if (await this.#order(days, work)) continue;
      refused.push([days[1], days[1]]);
      // Older days would only take the space that this one is waiting for.
      if (this.#queue.holdsLogs()) break;
    }
    this.#noSpace = refused.length > 0 ? { at: this.#now(), removals: this.#queue.removals } : undefined;
    if (this.#noSpace && !this.#queue.holdsLogs()) await this.#waitForSpace(work);
    return this.#state.orders.length > before;
  }

  /** Answers false if there is no space even for the last of these days. */
  async #order(wanted: DayRange, work: Work): Promise<boolean> {
    try {
      // Totals must be older than the log: a change between the two then costs a spare read and is never missed.
      await work.totalsOf([wanted]);
      const created = await createLogs(this.#queue, this.#name, wanted, (days) => this.#logsOf(days));
      if (!created) return false;
      const { orders, waits } = this.#state;
      const order: Order = {
        ...created,
        digest: digestOf(this.#logsOf(created.days)),
        stamp: { ...work.orderContext, newest: this.#setup.newest, totals: await work.totalsOf([created.days]) },
        at: this.#now(),
        lost: Math.max(...daysOf([created.days]).map((day) => this.#lost.get(day) ?? 0)),
      };
      this.#lastOrderAt = order.at;
      this.#orderedNow.add(order);
      const stillWaiting = subtract(waitingDays(waits), [created.days]);
      await this.#save(work, { orders: [...orders, order], waits: waitsWithin(waits, stillWaiting) });
    } catch (error) {
      work.fail([wanted], error);
      // While the API is down, each further order would fail too, after its own retries.
      if (error instanceof TransientError) this.#isDown = true;
    }
    return true;
  }

  async #waitForSpace(work: Work): Promise<void> {
    const days = this.#waitingForSpace(work);
    const cause =
      `the 10 GB that counter ${this.#queue.api.id} has for logs. ` +
      "Have other services clean their logs, or choose fewer fields.";
    const fresh = subtract(days, waitingDays(this.#state.waits));
    if (fresh.length > 0) {
      this.#setup.context.log.warn(`${this.table.name}: ${describeDays(fresh)} must wait for space in ${cause}`);
      await this.#save(work, { waits: withWaiting(this.#state.waits, fresh, this.#now()) });
    }
    const overdue = waitsWithin(this.#state.waits, days).filter(({ since }) => isOverdue(since, this.#now()));
    if (overdue.length === 0) return;
    work.fail(waitingDays(overdue), new Error(`For ${LONGEST_WAIT_HOURS} hours there was no space in ${cause}`));
  }

  #save(work: Work, change: Partial<LogState>): Promise<void> {
    this.#state = { ...this.#state, ...change };
    const openOrders = this.#state.orders.map(({ days, at }) => ({
      days: [days],
      until: at + LONGEST_WAIT_HOURS * HOUR,
    }));
    return work.saveState(this.#state, openOrders);
  }

  #unordered(work: Work): DaySet {
    return subtract(work.due(), union(this.#state.orders.map(({ days }) => days)));
  }

  /** A day that the table has, and that only differs from Yandex, is left to the next run when there is no space. */
  #waitingForSpace(work: Work): DaySet {
    return subtract(this.#unordered(work), work.differing());
  }

  #logsOf(days: DayRange): LogPlan[] {
    return logSet(this.#choice, days, this.#setup.newest);
  }

  #ids(): number[] {
    return this.#state.orders.flatMap(({ ids }) => ids);
  }

  #now(): number {
    return this.#setup.context.clock.now();
  }
}
