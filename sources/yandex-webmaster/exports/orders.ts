import { isDeepStrictEqual } from "node:util";
import { SECOND } from "#shared/days/clock";
import { type DaySet, daysOf, describeDays, intersect, setOf, subtract, union } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import { retry } from "#shared/http/retry";
import type { Context, Work } from "#shared/source/source";
import { plural } from "#shared/text/plural";
import type { Limit, OrderAnswer } from "../answers.ts";
import type { SiteApi } from "../api.ts";
import { RefusalError } from "../errors.ts";
import { encodedPath } from "./paths.ts";
import { nextOrder, type Order, unitsOf, type Wanted } from "./plan.ts";
import type { TaskStore } from "./task-store.ts";

const FREE_UNITS_A_DAY = 100;
/** After an order got no answer, the limits are read this much later, so that a charge for it has time to show. */
const CHARGE_DELAY_MS = 3 * SECOND;

/** What both the ordering and the collecting of exports need. */
export interface ExportContext extends Context {
  /** The table's name. */
  name: string;
  api: SiteApi;
  work: Work;
  tasks: TaskStore;
}

interface Quota {
  /** The free limit. Yandex may leave it out for an account with a paid plan. */
  free: Limit | undefined;
  paid: Limit[];
}

/** One round of orders: free units first, newest days first, until nothing is wanted or the quota is spent. */
export class OrderRound {
  readonly #context: ExportContext;
  readonly #usePaid: boolean;
  #paths: string[];
  #available: DaySet;
  /** The units left, if an answer to one of this round's orders has told. They win over the limits, which may lag. */
  readonly #left: { free?: number | undefined; paid?: number } = {};
  #lastQuota: Quota | undefined;
  #spell = (path: string): string => path;

  constructor(context: ExportContext, paths: string[], available: DaySet, usePaid: boolean) {
    this.#context = context;
    this.#paths = paths;
    this.#available = available;
    this.#usePaid = usePaid;
  }

  async orderAll(): Promise<void> {
    for (let wanted = this.#wanted(); unitsOf(wanted) > 0; wanted = this.#wanted()) {
      const quota = await this.#quota();
      const free = this.#left.free ?? quota.free?.remaining ?? FREE_UNITS_A_DAY;
      const paid = this.#usePaid ? (this.#left.paid ?? quota.paid.reduce((sum, plan) => sum + plan.remaining, 0)) : 0;
      const order = nextOrder(wanted, free > 0 ? free : paid);
      if (!order) return this.#reportBacklog(wanted, quota);
      try {
        await this.#order(order, free <= 0);
      } catch (error) {
        return this.#context.work.fail(order.days, error);
      }
    }
  }

  #wanted(): Wanted {
    const { work, tasks, clock } = this.#context;
    const open = subtract(this.#available, tasks.held(clock.now()));
    const due = Array.from(work.duePaths(this.#paths));
    return new Map(due.map(([path, days]) => [path, tasks.uncovered(path, intersect(days, open))]));
  }

  /** The limits are read again after each order. */
  async #quota(): Promise<Quota> {
    this.#lastQuota ??= await this.#readQuota();
    return this.#lastQuota;
  }

  async #readQuota(): Promise<Quota> {
    const limits = (await this.#context.api.exportLimits()).filter(
      (one) => one.is_active && one.feature === "PRO_SERP",
    );
    return { free: limits.find((one) => !one.tariff_id), paid: limits.filter((one) => one.tariff_id) };
  }

  async #order(order: Order, paid: boolean): Promise<void> {
    const { name, work, tasks, clock, log } = this.#context;
    let answer: OrderAnswer;
    try {
      answer = await retry(clock, () => this.#send(order, paid));
    } catch (error) {
      return this.#handleRefusal(error, order, paid);
    }
    await tasks.save({ ...order, id: answer.task_id, orderedAt: clock.now(), reload: work.orderContext.reload });
    if (!paid) this.#left.free = answer.free_quota_remaining ?? undefined;
    const pages = plural(order.paths.length, "page");
    log.info(`${name}: ordered ${pages} for ${describeDays(order.days)} on ${paid ? "paid" : "free"} units.`);
  }

  /** After a passing fault, the order is retried only if the limits are unchanged, which proves that it was not charged. */
  async #send({ paths, days }: Order, paid: boolean): Promise<OrderAnswer> {
    const { api, clock } = this.#context;
    const before = await this.#quota();
    this.#lastQuota = undefined;
    try {
      return await api.order({ paths: paths.map(this.#spell), dates: daysOf(days), paid });
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      await clock.sleep(CHARGE_DELAY_MS);
      if ((paid || before.free) && isDeepStrictEqual(before, await this.#quota())) throw error;
      throw new TransientError(`${error.message} Yandex may have charged for the order, so it is not repeated now.`, {
        retried: true,
      });
    }
  }

  /** A refused order costs no quota. The round goes on without the quota, days or paths that Yandex refused. */
  async #handleRefusal(error: unknown, order: Order, paid: boolean): Promise<void> {
    if (!(error instanceof RefusalError)) throw error;
    if (error.code === "LIMITS_EXCEEDED") this.#left[paid ? "paid" : "free"] = 0;
    else if (error.code === "SOME_DATES_ARE_UNAVAILABLE") {
      const named = intersect(setOf(error.unavailableDays), order.days);
      this.#available = subtract(this.#available, named.length > 0 ? named : order.days);
    } else if (error.code === "URLS_ARE_CORRUPTED") await this.#findBadPath(order, paid);
    else throw error;
  }

  /** Yandex does not say which path it refuses. First all are percent-encoded, then the order is halved until one is left. */
  async #findBadPath({ paths, days }: Order, paid: boolean): Promise<void> {
    if (paths.some((path) => this.#spell(path) !== encodedPath(path))) this.#spell = encodedPath;
    else if (paths.length > 1) {
      const half = Math.ceil(paths.length / 2);
      for (const part of [paths.slice(0, half), paths.slice(half)]) await this.#order({ paths: part, days }, paid);
    } else {
      this.#paths = this.#paths.filter((path) => !paths.includes(path));
      this.#context.log.warn(`${this.#context.name}: Yandex refuses to export ${paths}. Correct this important page.`);
    }
  }

  #reportBacklog(wanted: Wanted, { free }: Quota): void {
    const { name, log } = this.#context;
    const perDay = free?.limit ?? FREE_UNITS_A_DAY;
    const spare = perDay - this.#paths.length;
    const units = unitsOf(wanted);
    const waiting = `${name}: today's export quota is spent, and ${units} page-days of ${describeDays(union(...wanted.values()))} wait.`;
    if (spare > 0) log.info(`${waiting} Daily runs catch up in about ${Math.ceil(units / spare)} days.`);
    else {
      log.warn(
        `${waiting} With ${this.#paths.length} important pages, ${perDay} free units a day can never catch up; the newest ` +
          `days go first. Monitor fewer pages in Webmaster, or use a paid plan with "use_paid_quota".`,
      );
    }
  }
}
