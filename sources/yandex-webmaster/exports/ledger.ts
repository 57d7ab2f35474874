import { deflateSync, inflateSync } from "node:zlib";
import { z } from "zod";
import { DAY } from "#shared/days/clock";
import { type DaySet, daySetSchema, intersect, subtract, union } from "#shared/days/ranges";
import type { Work } from "#shared/source/source";
import type { Order } from "./plan.ts";

/** Days whose file could not be read are paid for again at once, then after a week, then after seven weeks, and so on. */
const HOLD_GROWTH = 7;
/** A hold that has been over for this long no longer counts against its days. */
const HOLD_MEMORY = 30 * DAY;

/** An order that is paid for. Yandex can't list tasks, so a lost id is lost quota. */
export interface Task extends Order {
  id: string;
  orderedAt: number;
  /** The last reload that had begun when it was ordered. */
  reload?: string | undefined;
  /** The days that the last download did not give. */
  unreadable?: DaySet | undefined;
}

const holdSchema = z.object({ days: daySetSchema, strikes: z.int(), since: z.number(), reload: z.string().optional() });
type Hold = z.infer<typeof holdSchema>;

// Long addresses in several tasks would outgrow the state, so each is kept once, packed, and tasks count into that list.
const memoSchema = z.object({
  paths: z.base64(),
  tasks: z.array(
    z.object({
      id: z.string(),
      orderedAt: z.number(),
      reload: z.string().optional(),
      paths: z.array(z.int()),
      days: daySetSchema,
      unreadable: daySetSchema.optional(),
    }),
  ),
  holds: z.array(holdSchema),
});

function endOf({ strikes, since }: Hold): number {
  return strikes === 1 ? since : since + HOLD_GROWTH ** (strikes - 1) * DAY;
}

/** What has been paid for and is not stored yet. Every change goes into the state at once. */
export class Ledger {
  readonly #work: Work;
  #tasks: Task[] = [];
  #holds: Hold[] = [];

  constructor(work: Work, now: number) {
    this.#work = work;
    const memo = work.loadState(memoSchema);
    if (!memo) return;
    const paths: string[] = JSON.parse(inflateSync(Buffer.from(memo.paths, "base64")).toString());
    this.#tasks = memo.tasks.map((task) => ({ ...task, paths: task.paths.flatMap((index) => paths[index] ?? []) }));
    this.#holds = memo.holds.filter((hold) => now < endOf(hold) + HOLD_MEMORY);
  }

  get tasks(): readonly Task[] {
    return this.#tasks;
  }

  /** The days of a path that no task covers. */
  uncovered(path: string, days: DaySet): DaySet {
    return subtract(days, union(...this.#tasks.filter((task) => task.paths.includes(path)).map((task) => task.days)));
  }

  /** Days not to pay for now. A new reload frees them. */
  held(now: number): DaySet {
    const { reload } = this.#work.orderContext;
    return union(...this.#holds.filter((hold) => now < endOf(hold) && hold.reload === reload).map(({ days }) => days));
  }

  /** Adds a task, or replaces the one of its id. */
  keep(task: Task): Promise<void> {
    this.#tasks = [...this.#tasks.filter(({ id }) => id !== task.id), task];
    return this.#save();
  }

  /** Forgets a task. Its unreadable days get a strike. */
  drop({ id, orderedAt, unreadable = [] }: Task, now: number): Promise<void> {
    this.#tasks = this.#tasks.filter((task) => task.id !== id);
    if (unreadable.length > 0) {
      // Two tasks that were under way together are one try.
      const before = this.#holds.filter(({ days, since }) => since <= orderedAt && intersect(days, unreadable).length);
      const strikes = Math.max(0, ...before.map((hold) => hold.strikes)) + 1;
      this.#holds.push({ days: unreadable, strikes, since: now, reload: this.#work.orderContext.reload });
    }
    return this.#save();
  }

  #save(): Promise<void> {
    if (this.#tasks.length + this.#holds.length === 0) return this.#work.saveState(undefined);
    const paths = [...new Set(this.#tasks.flatMap((task) => task.paths))];
    return this.#work.saveState({
      paths: deflateSync(JSON.stringify(paths)).toString("base64"),
      tasks: this.#tasks.map((task) => ({ ...task, paths: task.paths.map((path) => paths.indexOf(path)) })),
      holds: this.#holds,
    } satisfies z.infer<typeof memoSchema>);
  }
}
