import { deflateSync, inflateSync } from "node:zlib";
import { z } from "zod";
import { DAY } from "#shared/days/clock";
import { type DaySet, daySetSchema, intersect, subtract, union } from "#shared/days/ranges";
import type { Work } from "#shared/source/source";
import type { Order } from "./plan.ts";

/** Yandex takes up to a day for a task, and its link lives one more. A task with no file after this long is given up. */
export const TASK_LIFE = 3 * DAY;
/** Days whose file could not be read are ordered again at once, then after a week, then after seven weeks, and so on. */
const HOLD_GROWTH = 7;
/** A hold is forgotten this long after its end. The next unreadable file of its days then counts as their first. */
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

/** A pause in ordering some days. `strikes` counts their orders in a row whose files could not be read. */
const holdSchema = z.object({ days: daySetSchema, strikes: z.int(), since: z.number(), reload: z.string().optional() });
type Hold = z.infer<typeof holdSchema>;

function unpack(packed: string): unknown {
  try {
    return JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString());
  } catch {
    return undefined;
  }
}

// Long paths in several tasks would make the state too large. So `paths` lists each once, as deflated JSON in base64,
// and a task has indexes into that list.
const stateSchema = z.object({
  paths: z.base64().transform(unpack).pipe(z.array(z.string())),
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

/** The tasks that are paid for and not stored yet, and the holds. Every change is written to the state at once. */
export class TaskStore {
  readonly #work: Work;
  #tasks: Task[] = [];
  #holds: Hold[] = [];

  constructor(work: Work, now: number) {
    this.#work = work;
    const state = work.loadState(stateSchema);
    if (!state) return;
    const { paths } = state;
    this.#tasks = state.tasks.map((task) => ({ ...task, paths: task.paths.flatMap((index) => paths[index] ?? []) }));
    this.#holds = state.holds.filter((hold) => now < endOf(hold) + HOLD_MEMORY);
  }

  get all(): readonly Task[] {
    return this.#tasks;
  }

  /** The days of a path that no task covers. */
  uncovered(path: string, days: DaySet): DaySet {
    return subtract(days, union(...this.#tasks.filter((task) => task.paths.includes(path)).map((task) => task.days)));
  }

  /** The days whose hold has not ended. A new reload ends all holds. */
  held(now: number): DaySet {
    const { reload } = this.#work.orderContext;
    return union(...this.#holds.filter((hold) => now < endOf(hold) && hold.reload === reload).map(({ days }) => days));
  }

  /** Adds a task, or replaces the one of its id. */
  save(task: Task): Promise<void> {
    this.#tasks = [...this.#tasks.filter(({ id }) => id !== task.id), task];
    return this.#write();
  }

  /** Forgets a task, and puts its unreadable days on hold. */
  drop({ id, orderedAt, unreadable = [] }: Task, now: number): Promise<void> {
    this.#tasks = this.#tasks.filter((task) => task.id !== id);
    if (unreadable.length > 0) {
      // Only holds from before this order count, so two tasks that were open at the same time add one strike.
      const before = this.#holds.filter(({ days, since }) => since <= orderedAt && intersect(days, unreadable).length);
      const strikes = Math.max(0, ...before.map((hold) => hold.strikes)) + 1;
      this.#holds.push({ days: unreadable, strikes, since: now, reload: this.#work.orderContext.reload });
    }
    return this.#write();
  }

  #write(): Promise<void> {
    if (this.#tasks.length + this.#holds.length === 0) return this.#work.saveState(undefined);
    const paths = [...new Set(this.#tasks.flatMap((task) => task.paths))];
    const state: z.input<typeof stateSchema> = {
      paths: deflateSync(JSON.stringify(paths)).toString("base64"),
      tasks: this.#tasks.map((task) => ({ ...task, paths: task.paths.map((path) => paths.indexOf(path)) })),
      holds: this.#holds,
    };
    const preparing = this.#tasks.filter(({ unreadable }) => !unreadable);
    return this.#work.saveState(
      state,
      preparing.map(({ days, orderedAt }) => ({ days, until: orderedAt + TASK_LIFE })),
    );
  }
}
