import { DAY, MINUTE, SECOND } from "#shared/days/clock";
import { daysOf, describeDays, subtract } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import { excerpt } from "#shared/http/redaction";
import type { TaskStatus } from "../answers.ts";
import { RefusalError } from "../errors.ts";
import { download } from "./download.ts";
import { writeExport } from "./file.ts";
import type { ExportContext } from "./orders.ts";
import { TASK_LIFE, type Task } from "./task-store.ts";

const LINK_LIFE = DAY;
const LONGEST_PAUSE = 10 * MINUTE;

/** Polls the ordered tasks and stores their files. */
export class Collector {
  readonly #context: ExportContext;
  /** Tasks whose status or file could not be read in this run. The next run tries them again, which costs no quota. */
  readonly #skipped = new Set<string>();
  /** Tasks whose last poll met a passing fault. */
  readonly #unanswered = new Map<string, unknown>();
  /** Each day and path of the tasks that, in this run, have turned out never to give a file. */
  readonly #lost = new Set<string>();

  constructor(context: ExportContext) {
    this.#context = context;
  }

  /** Answers whether a task was lost, so that there is something to order again. */
  async collect(): Promise<boolean> {
    const lostBefore = this.#lost.size;
    for (const task of this.#open()) {
      const cause = await this.#poll(task);
      if (cause) await this.#handleLost(task, cause);
    }
    return this.#lost.size > lostBefore;
  }

  /** Until the next poll: half the age of the youngest task. `undefined` when there is nothing to wait for. */
  pause(): number | undefined {
    const ages = this.#open().map((task) => this.#ageOf(task));
    return ages.length > 0 ? Math.max(SECOND, Math.min(LONGEST_PAUSE, Math.min(...ages) / 2)) : undefined;
  }

  close(): void {
    for (const { id, days } of this.#open()) {
      if (this.#unanswered.has(id)) this.#context.work.fail(days, this.#unanswered.get(id));
    }
  }

  #open(): Task[] {
    return this.#context.tasks.all.filter(({ id }) => !this.#skipped.has(id));
  }

  #ageOf(task: Task): number {
    return this.#context.clock.now() - task.orderedAt;
  }

  /** Answers with the reason if the task will never give a file. */
  async #poll(task: Task): Promise<string | undefined> {
    const overdue = this.#ageOf(task) > TASK_LIFE ? `It gave no file in ${TASK_LIFE / DAY} days.` : undefined;
    let status: TaskStatus;
    this.#unanswered.delete(task.id);
    try {
      status = await this.#context.api.taskStatus(task.id);
    } catch (error) {
      if (error instanceof RefusalError && error.status === 404) return "Yandex no longer knows the task.";
      if (error instanceof TransientError) this.#unanswered.set(task.id, error);
      else {
        this.#context.work.fail(task.days, error);
        this.#skipped.add(task.id);
      }
      return overdue;
    }
    if (status.download_status === "FAILED") {
      return `Yandex failed to make it (${[status.error_code, excerpt(status.error_message ?? "", 300)].join(", ")}).`;
    }
    return status.download_status === "SUCCESS" && status.url ? this.#store(task, status.url, overdue) : overdue;
  }

  async #store(task: Task, link: string, overdue: string | undefined): Promise<string | undefined> {
    const { work, tasks, clock, silenceMs } = this.#context;
    let alive = true;
    const stored = await work.store({
      days: task.days,
      paths: task.paths,
      orderContext: { ...work.orderContext, reload: task.reload },
      async read(sink) {
        alive = await download(link, silenceMs, (chunks) => writeExport(chunks, task.paths, sink));
        if (!alive) for (const day of daysOf(task.days)) sink.leaveDay(day);
      },
    });
    // A link that is refused within its first day has not expired. A proxy or firewall may be blocking the storage, and
    // then new orders would only waste quota. So its days count as unreadable too.
    if (alive || this.#ageOf(task) < LINK_LIFE) task.unreadable = subtract(task.days, stored);
    if (!alive) return "Its link is dead.";

    if (task.unreadable?.length === 0 || overdue) await tasks.drop(task, clock.now());
    else {
      this.#skipped.add(task.id);
      await tasks.save(task);
    }
    return undefined;
  }

  /** Forgets a task that will give no file, so that its days are ordered again. A second loss in one run fails them. */
  async #handleLost(task: Task, cause: string): Promise<void> {
    const { name, work, tasks, clock, log } = this.#context;
    const units = daysOf(task.days).flatMap((day) => task.paths.map((path) => day + path));
    const again = units.some((unit) => this.#lost.has(unit));
    for (const unit of units) this.#lost.add(unit);
    await tasks.drop(task, clock.now());
    if (again) work.fail(task.days, new TransientError(`The export was lost twice in this run. ${cause}`));
    else log.warn(`${name}: the export of ${describeDays(task.days)} has to be ordered again. ${cause}`);
  }
}
