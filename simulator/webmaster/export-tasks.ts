import { moscowDay } from "../calendar.ts";
import type { ExportFile } from "./export-file.ts";
import { decodedPath } from "./export-rows.ts";
import { originOf } from "./sites.ts";

export interface Task extends ExportFile {
  id: string;
  orderedAt: number;
  readyAt: number;
  forgottenAt: number;
  fails: boolean;
  freeUnits: number;
  paidUnits: number;
  /** When each link to its file dies. */
  links: number[];
  /** When its file was first sent to the end. */
  fetchedAt?: number;
}

export type Outcome = "in-progress" | "ready" | "fetched" | "failed" | "link-died" | "forgotten";

export function outcomeAt(task: Task, time: number): Outcome {
  if (task.fetchedAt !== undefined && task.fetchedAt <= time) return "fetched";
  if (time >= task.forgottenAt) return "forgotten";
  if (time < task.readyAt) return "in-progress";
  if (task.fails) return "failed";
  return task.links.some((diesAt) => time < diesAt) ? "ready" : "link-died";
}

/** Free units are counted by the Moscow day, paid ones by the month. */
export function unitsUsed(tasks: Task[], time: number): { free: number; paid: number } {
  const today = moscowDay(time);
  const used = { free: 0, paid: 0 };
  for (const task of tasks) {
    if (task.traffic.settings.failedTasks === "refunded" && task.fails && time >= task.readyAt) continue;
    const day = moscowDay(task.orderedAt);
    if (day === today) used.free += task.freeUnits;
    if (day.slice(0, 7) === today.slice(0, 7)) used.paid += task.paidUnits;
  }
  return used;
}

export interface Payment {
  site: string;
  /** Decoded. */
  path: string;
  day: string;
  /** How many times it was ordered. */
  times: number;
  /** Of each order's task, oldest first. */
  outcomes: Outcome[];
  /** Orders placed while an earlier task for it was running, ready or fetched. */
  wasted: number;
}

export function payments(tasks: Task[], time: number): Payment[] {
  const byPageDay = new Map<string, { payment: Payment; earlier: Task[] }>();
  for (const task of tasks) {
    const site = originOf(task.traffic.site);
    for (const path of task.paths.map(decodedPath)) {
      for (const day of task.dates) {
        const key = `${site} ${path} ${day}`;
        const entry = byPageDay.get(key) ?? {
          payment: { site, path, day, times: 0, outcomes: [], wasted: 0 },
          earlier: [],
        };
        byPageDay.set(key, entry);
        const outcomes = entry.earlier.map((earlier) => outcomeAt(earlier, task.orderedAt));
        if (outcomes.some((outcome) => ["in-progress", "ready", "fetched"].includes(outcome)))
          entry.payment.wasted += 1;
        entry.payment.times += 1;
        entry.payment.outcomes.push(outcomeAt(task, time));
        entry.earlier.push(task);
      }
    }
  }
  return Array.from(byPageDay.values(), ({ payment }) => payment);
}
