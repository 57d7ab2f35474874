import { addDays, daysFrom, moscowDay } from "../calendar.ts";
import { type Endpoint, settingFor, type WebmasterSettings } from "./settings.ts";

/** Popular queries and exports serve only so many days: from the newest one back, and from today back. */
const POPULAR_DEPTH = 85;
const EXPORT_DEPTH = 550;

/** What all parts of the simulator share. */
export interface World {
  seed: number;
  settings: WebmasterSettings;
  /** How many times each day was revised. */
  revisions: Map<string, number>;
  now(): number;
  today(): string;
  newestDay(endpoint: Endpoint): string;
  oldestDay(endpoint: Endpoint): string;
  /** The days that an endpoint serves now, oldest first. */
  publishedDays(endpoint: Endpoint): string[];
}

export function createWorld(now: () => number, seed: number, settings: WebmasterSettings): World {
  const seen = new Map<Endpoint, { on: string; newest: string }>();
  const today = (): string => moscowDay(now());

  function newestDay(endpoint: Endpoint): string {
    const lag = settings.lagOf[endpoint] ?? settings.lag;
    const last = seen.get(endpoint);
    let newest = last?.newest ?? "";
    // Yandex also publishes on the days when nobody asks.
    for (const day of daysFrom(last?.on ?? today(), today())) {
      const reached = addDays(day, -settingFor(lag, day));
      if (reached > newest) newest = reached;
    }
    seen.set(endpoint, { on: today(), newest });
    return newest;
  }

  function oldestDay(endpoint: Endpoint): string {
    if (endpoint === "popular") return addDays(newestDay(endpoint), 1 - POPULAR_DEPTH);
    return endpoint === "exports" ? addDays(today(), -EXPORT_DEPTH) : settings.firstDay;
  }

  function publishedDays(endpoint: Endpoint): string[] {
    const gaps = new Set(endpoint === "exports" ? settings.exportGaps : []);
    return daysFrom(oldestDay(endpoint), newestDay(endpoint)).filter((day) => !gaps.has(day));
  }

  return { seed, settings, revisions: new Map(), now, today, newestDay, oldestDay, publishedDays };
}
