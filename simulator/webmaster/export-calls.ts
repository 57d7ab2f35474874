import { isDeepStrictEqual } from "node:util";
import { type Call, json, type Reply } from "../http.ts";
import { seeded } from "../random.ts";
import { lastDayOfMonth } from "./calendar.ts";
import { readOrder } from "./export-order.ts";
import { REGIONS } from "./export-rows.ts";
import { type Task, unitsUsed } from "./export-tasks.ts";
import { integer } from "./parameters.ts";
import { apiError, exportError, Refusal } from "./replies.ts";
import { type Site, settingFor } from "./settings.ts";
import { linkTo } from "./storage.ts";
import type { World } from "./world.ts";

const TARIFF_ID = "7c0e4b52-19d3-4f6a-8b27-5e90a1c3d846";

const domainOf = (site: Site): string => new URL(site.url).hostname;
const tasksOf = (tasks: Task[], site: Site): Task[] =>
  tasks.filter((task) => domainOf(task.traffic.site) === domainOf(site));

export function limits(world: World, tasks: Task[], site: Site): Reply {
  const { freeUnitsPerDay, paidUnitsPerMonth, limitsListed } = world.settings;
  const today = world.today();
  const spent = unitsUsed(tasksOf(tasks, site), world.now());
  const entry = (limit: number, used: number, start: string, end: string, tariff: string | null): object => ({
    owner: domainOf(site),
    feature: "PRO_SERP",
    limit,
    used,
    remaining: Math.max(0, limit - used),
    period_start: start,
    period_end: end,
    is_active: true,
    tariff_id: tariff,
  });
  const free = entry(freeUnitsPerDay, spent.free, today, today, null);
  if (paidUnitsPerMonth === 0) return json(200, { limits: [free] });
  const paid = entry(paidUnitsPerMonth, spent.paid, `${today.slice(0, 7)}-01`, lastDayOfMonth(today), TARIFF_ID);
  return json(200, { limits: limitsListed === "both" ? [paid, free] : [paid] });
}

export function regions(query: URLSearchParams): Reply {
  const found = REGIONS.filter(({ name }) => name.includes(query.get("filter") ?? ""));
  return json(200, { regions: found.slice(0, integer(query, "limit", 1, 2 ** 31 - 1)) });
}

export function placeOrder(world: World, tasks: Task[], site: Site, call: Call): Reply {
  const { settings, seed } = world;
  if (settings.ordersDown) return { status: 504 };
  const { paths, dates, regionIds, usePaid } = readOrder(world, call);
  const now = world.now();
  const earlier = tasksOf(tasks, site);

  const isFreeRepeat =
    settings.repeatedOrders === "free" &&
    earlier.some((task) => isDeepStrictEqual([task.paths, task.dates], [paths, dates]));
  const cost = isFreeRepeat ? 0 : paths.length * dates.length;
  const spent = unitsUsed(earlier, now);
  const freeLeft = Math.max(0, settings.freeUnitsPerDay - spent.free);
  const paidLeft = Math.max(0, settings.paidUnitsPerMonth - spent.paid);
  const freeUnits = usePaid && settings.paidOrders === "paid-only" ? 0 : Math.min(cost, freeLeft);
  const paidUnits = cost - freeUnits;
  if (paidUnits > (usePaid ? paidLeft : 0)) throw exportError(403, "LIMITS_EXCEEDED", "The quota is exceeded");

  const order = { index: tasks.length, paths, dates };
  const readyAt = now + settingFor(settings.exportDelay, order);
  const head = seeded(seed, "task", order.index)
    .int(2 ** 28, 2 ** 32 - 1)
    .toString(16);
  const id = `${head}-a5e1-11f1-937d-${String(order.index + 1).padStart(12, "0")}`;
  tasks.push({
    ...order,
    id,
    regionIds,
    traffic: {
      seed,
      site,
      settings: { ...settings, zeroDays: [...settings.zeroDays] },
      revisions: new Map(world.revisions),
      newestDay: world.newestDay,
    },
    orderedAt: now,
    readyAt,
    forgottenAt: now + settings.tasksKeptFor,
    fails: settingFor(settings.taskFails, order),
    freeUnits,
    paidUnits,
    links: [readyAt + settings.linkLife],
  });
  return json(200, {
    task_id: id,
    free_quota_used: freeUnits,
    pro_quota_used: paidUnits,
    total_quota_used: cost,
    free_quota_remaining: freeLeft - freeUnits,
    pro_quota_remaining: paidLeft - paidUnits,
  });
}

export function taskStatus({ settings, now }: World, tasks: Task[], site: Site, id: string, call: Call): Reply {
  const task = tasks.find((candidate) => candidate.id === id && candidate.traffic.site.url === site.url);
  if (!task || now() >= task.forgottenAt) {
    if (settings.unknownTask === "empty-404") throw new Refusal({ status: 404 });
    throw (settings.unknownTask === "code" ? exportError : apiError)(404, "TASK_NOT_FOUND", "No such task");
  }
  if (now() < task.readyAt) return json(200, { download_status: "IN_PROGRESS" });
  if (task.fails) {
    return json(200, { download_status: "FAILED", error_code: "INTERNAL_ERROR", error_message: "The export failed" });
  }
  if (settings.repeatedPoll === "fresh-link") task.links.push(now() + settings.linkLife);
  return json(200, { download_status: "SUCCESS", url: linkTo(task, settings.storageUrl ?? call.url.origin) });
}
