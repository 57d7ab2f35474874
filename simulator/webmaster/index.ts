import type { Api, Call, Reply } from "../http.ts";
import { SHOP } from "../shop.ts";
import { checkToken, rateLimiter } from "./access.ts";
import { type Outcome, outcomeAt, type Payment, payments, type Task } from "./export-tasks.ts";
import { Refusal } from "./replies.ts";
import { route } from "./routes.ts";
import { defaultSettings, type Endpoint, type Order, type WebmasterSettings } from "./settings.ts";
import { download, STORAGE_PATH } from "./storage.ts";
import { type Truth, truthOf } from "./truth.ts";
import { createWorld } from "./world.ts";

export type { WebmasterSettings };

interface WebmasterOptions extends Partial<WebmasterSettings> {
  now: () => number;
  seed?: number;
}

export interface SimulatedWebmaster {
  /** Answers under `/v4`. */
  api: Api;
  /** The host of export files. Serve it apart, and put its address into `settings.storageUrl`. */
  storage: Api;
  /** May be changed at any time. */
  settings: WebmasterSettings;
  /** For the shop's site. Every other site of the account has figures of its own. */
  truth: Truth;
  truthOf(siteUrl: string): Truth;
  newestDay(endpoint: Endpoint): string;
  /** The days that an endpoint serves now, oldest first. */
  publishedDays(endpoint: Endpoint): string[];
  /** Gives the day other figures. Files that are ordered already keep the old ones. */
  revise(day: string): void;
  /** Every accepted order, oldest first. */
  tasks(): (Order & { id: string; orderedAt: number; outcome: Outcome })[];
  /** One entry for each path and day ever ordered. */
  payments(): Payment[];
  /** Since the start, over all sites, before refunds. */
  unitsUsed(): { free: number; paid: number };
  /** Makes the id of every task so far unknown. */
  forgetTasks(): void;
  tokenReachedStorage(): boolean;
}

/** Yandex Webmaster API v4, with one account that holds the shop's site. */
export function simulateWebmaster({ now, seed = 1, ...changed }: WebmasterOptions): SimulatedWebmaster {
  const settings = { ...defaultSettings(), ...changed };
  const world = createWorld(now, seed, settings);
  const countCall = rateLimiter(world);
  const tasks: Task[] = [];
  let tokenReachedStorage = false;

  function storage(call: Call): Reply | undefined {
    if (call.headers.authorization !== undefined) tokenReachedStorage = true;
    return call.url.pathname.startsWith(STORAGE_PATH) ? download(world, tasks, call) : undefined;
  }

  function api(call: Call): Reply | undefined {
    if (settings.storageUrl === undefined && call.url.pathname.startsWith(STORAGE_PATH)) return storage(call);
    if (!call.url.pathname.startsWith("/v4/user")) return undefined;
    try {
      checkToken(settings, call);
      countCall();
      return route(world, tasks, call);
    } catch (error) {
      if (error instanceof Refusal) return error.reply;
      throw error;
    }
  }

  return {
    api,
    storage,
    settings,
    truth: truthOf(world, SHOP.site),
    truthOf: (siteUrl) => truthOf(world, siteUrl),
    newestDay: world.newestDay,
    publishedDays: world.publishedDays,
    revise(day) {
      world.revisions.set(day, (world.revisions.get(day) ?? 0) + 1);
    },
    tasks: () =>
      tasks.map((task) => {
        const { index, id, paths, dates, orderedAt } = task;
        return { index, id, paths, dates, orderedAt, outcome: outcomeAt(task, now()) };
      }),
    payments: () => payments(tasks, now()),
    unitsUsed: () => ({
      free: tasks.reduce((sum, task) => sum + task.freeUnits, 0),
      paid: tasks.reduce((sum, task) => sum + task.paidUnits, 0),
    }),
    forgetTasks() {
      for (const task of tasks) task.forgottenAt = Math.min(task.forgottenAt, now());
    },
    tokenReachedStorage: () => tokenReachedStorage,
  };
}
