import { DAY, MINUTE, SECOND } from "#shared/days/clock";
import { daysOf, describeDays, subtract } from "#shared/days/ranges";
import { TransientError } from "#shared/errors";
import type { TaskStatus } from "../answers.ts";
import { RefusalError } from "../errors.ts";
import { download } from "./download.ts";
import { writeExport } from "./file.ts";
import type { Task } from "./ledger.ts";
import type { ExportRun } from "./orders.ts";

/** A task takes up to a day, and its link lives one more. */
const TASK_LIFE = 3 * DAY;
const LINK_LIFE = DAY;
const LONGEST_PAUSE = 10 * MINUTE;

/** Polls the ledger's tasks and stores their files. */
export class Collector {
  readonly #run: ExportRun;
  /** Tasks that have failed this run. The next run tries their files again, which costs nothing. */
  readonly #resting = new Set<string>();
  /** Tasks whose last poll met a passing fault. */
  readonly #unanswered = new Map<string, unknown>();
  /** The days and paths of the tasks that this run has lost. */
  readonly #lost = new Set<string>();

  constructor(run: ExportRun) {
    this.#run = run;
  }

  /** Answers whether a task was lost, so that there is something to order again. */
  async collect(): Promise<boolean> {
    const lostBefore = this.#lost.size;
    for (const task of this.#open()) {
      const cause = await this.#poll(task);
      if (cause) await this.#lose(task, cause);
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
      if (this.#unanswered.has(id)) this.#run.work.fail(days, this.#unanswered.get(id));
    }
  }

  #open(): Task[] {
    return this.#run.ledger.tasks.filter(({ id }) => !this.#resting.has(id));
  }

  #ageOf(task: Task): number {
    return this.#run.clock.now() - task.orderedAt;
  }

  /** Answers with the reason if the task will never give a file. */
  async #poll(task: Task): Promise<string | undefined> {
    const overdue = this.#ageOf(task) > TASK_LIFE ? `It gave no file in ${TASK_LIFE / DAY} days.` : undefined;
    let status: TaskStatus;
    this.#unanswered.delete(task.id);
    try {
      status = await this.#run.api.taskStatus(task.id);
    } catch (error) {
      if (error instanceof RefusalError && error.status === 404) return "Yandex no longer knows the task.";
      if (error instanceof TransientError) this.#unanswered.set(task.id, error);
      else {
        this.#run.work.fail(task.days, error);
        this.#resting.add(task.id);
      }
      return overdue;
    }
    if (status.download_status === "FAILED") {
      return `Yandex failed to make it (${[status.error_code, status.error_message?.slice(0, 300)].join(", ")}).`;
    }
    return status.download_status === "SUCCESS" && status.url ? this.#store(task, status.url, overdue) : overdue;
  }

  async #store(task: Task, link: string, overdue: string | undefined): Promise<string | undefined> {
    const { work, ledger, clock, silenceMs } = this.#run;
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
    // A link that is refused before its time may be blocked on our side, where a new order would not help.
    if (alive || this.#ageOf(task) < LINK_LIFE) task.unreadable = subtract(task.days, stored);
    if (!alive) return "Its link is dead.";

    if (task.unreadable?.length === 0 || overdue) await ledger.drop(task, clock.now());
    else {
      this.#resting.add(task.id);
      await ledger.keep(task);
    }
    return undefined;
  }

  /** What is lost is ordered again, but only once in a run. */
  async #lose(task: Task, cause: string): Promise<void> {
    const { name, work, ledger, clock, log } = this.#run;
    const units = daysOf(task.days).flatMap((day) => task.paths.map((path) => day + path));
    const again = units.some((unit) => this.#lost.has(unit));
    for (const unit of units) this.#lost.add(unit);
    await ledger.drop(task, clock.now());
    if (again) work.fail(task.days, new TransientError(`The export was lost twice in this run. ${cause}`));
    else log.warn(`${name}: the export of ${describeDays(task.days)} has to be ordered again. ${cause}`);
  }
}
