import { isDeepStrictEqual } from "node:util";
import { SECOND } from "#shared/days/clock";
import { type DaySet, daysOf, describeDays, intersect, setOf, subtract, union } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import { retry } from "#shared/http/retry";
import type { Context, Work } from "#shared/source/source";
import { plural } from "#shared/text/plural";
import type { Limit, Receipt } from "../answers.ts";
import type { SiteApi } from "../api.ts";
import { RefusalError } from "../errors.ts";
import type { Ledger } from "./ledger.ts";
import { encodedPath } from "./paths.ts";
import { nextOrder, type Order, unitsOf, type Wanted } from "./plan.ts";

const FREE_UNITS_A_DAY = 100;
/** An order whose answer was lost may still be on its way into the books. */
const BOOKING_MS = 3 * SECOND;

/** What the export's two halves, ordering and collecting, work with. */
export interface ExportRun extends Context {
  /** The table's. */
  name: string;
  api: SiteApi;
  work: Work;
  ledger: Ledger;
}

interface Quota {
  /** An account with a paid plan may not list it. */
  free: Limit | undefined;
  paid: Limit[];
}

/** One round of orders: free units first, newest days first, until nothing is wanted or the quota is spent. */
export class OrderRound {
  readonly #run: ExportRun;
  readonly #usePaid: boolean;
  #paths: string[];
  #available: DaySet;
  /** What Yandex's answers to this round's orders say is left, where they say so. */
  readonly #left: { free?: number | undefined; paid?: number } = {};
  #known: Quota | undefined;
  #spell = (path: string): string => path;

  constructor(run: ExportRun, paths: string[], available: DaySet, usePaid: boolean) {
    this.#run = run;
    this.#paths = paths;
    this.#available = available;
    this.#usePaid = usePaid;
  }

  async place(): Promise<void> {
    for (let wanted = this.#wanted(); unitsOf(wanted) > 0; wanted = this.#wanted()) {
      const quota = await this.#quota();
      const free = this.#left.free ?? quota.free?.remaining ?? FREE_UNITS_A_DAY;
      const paid = this.#usePaid ? (this.#left.paid ?? quota.paid.reduce((sum, plan) => sum + plan.remaining, 0)) : 0;
      const order = nextOrder(wanted, free > 0 ? free : paid);
      if (!order) return this.#reportBacklog(wanted, quota);
      try {
        await this.#order(order, free <= 0);
      } catch (error) {
        return this.#run.work.fail(order.days, error);
      }
    }
  }

  #wanted(): Wanted {
    const { work, ledger, clock } = this.#run;
    const open = subtract(this.#available, ledger.held(clock.now()));
    const due = Array.from(work.duePaths(this.#paths));
    return new Map(due.map(([path, days]) => [path, ledger.uncovered(path, intersect(days, open))]));
  }

  /** As of the last order. */
  async #quota(): Promise<Quota> {
    this.#known ??= await this.#readQuota();
    return this.#known;
  }

  async #readQuota(): Promise<Quota> {
    const limits = (await this.#run.api.exportLimits()).filter((one) => one.is_active && one.feature === "PRO_SERP");
    return { free: limits.find((one) => !one.tariff_id), paid: limits.filter((one) => one.tariff_id) };
  }

  async #order(order: Order, paid: boolean): Promise<void> {
    const { name, work, ledger, clock, log } = this.#run;
    let receipt: Receipt;
    try {
      receipt = await retry(clock, () => this.#send(order, paid));
    } catch (error) {
      return this.#heed(error, order, paid);
    }
    await ledger.keep({ ...order, id: receipt.task_id, orderedAt: clock.now(), reload: work.orderContext.reload });
    if (!paid) this.#left.free = receipt.free_quota_remaining ?? undefined;
    const pages = plural(order.paths.length, "page");
    log.info(`${name}: ordered ${pages} for ${describeDays(order.days)} on ${paid ? "paid" : "free"} units.`);
  }

  /** Lets a passing fault be retried only once the limits prove that the order was not taken. */
  async #send({ paths, days }: Order, paid: boolean): Promise<Receipt> {
    const { api, clock } = this.#run;
    const before = await this.#quota();
    this.#known = undefined;
    try {
      return await api.order({ paths: paths.map(this.#spell), dates: daysOf(days), paid });
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
      await clock.sleep(BOOKING_MS);
      if ((paid || before.free) && isDeepStrictEqual(before, await this.#quota())) throw error;
      throw new TransientError(`${error.message} Yandex may have charged for the order, so it is not repeated now.`, {
        retried: true,
      });
    }
  }

  /** A refusal costs nothing. The round goes on without what caused it. */
  async #heed(error: unknown, order: Order, paid: boolean): Promise<void> {
    if (!(error instanceof RefusalError)) throw error;
    if (error.code === "LIMITS_EXCEEDED") this.#left[paid ? "paid" : "free"] = 0;
    else if (error.code === "SOME_DATES_ARE_UNAVAILABLE") {
      const named = intersect(setOf(error.unavailableDays), order.days);
      this.#available = subtract(this.#available, named.length > 0 ? named : order.days);
    } else if (error.code === "URLS_ARE_CORRUPTED") await this.#findBadPath(order, paid);
    else throw error;
  }

  async #findBadPath({ paths, days }: Order, paid: boolean): Promise<void> {
    if (paths.some((path) => this.#spell(path) !== encodedPath(path))) this.#spell = encodedPath;
    else if (paths.length > 1) {
      const half = Math.ceil(paths.length / 2);
      for (const part of [paths.slice(0, half), paths.slice(half)]) await this.#order({ paths: part, days }, paid);
    } else {
      this.#paths = this.#paths.filter((path) => !paths.includes(path));
      this.#run.log.warn(`${this.#run.name}: Yandex refuses to export ${paths}. Correct this important page.`);
    }
  }

  #reportBacklog(wanted: Wanted, { free }: Quota): void {
    const { name, log } = this.#run;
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
