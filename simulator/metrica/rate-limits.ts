import { DAY, MINUTE, SECOND } from "#shared/days/clock";
import { Refusal } from "./refusal.ts";
import type { MetricaSettings } from "./settings.ts";

/** Rates are counted apart for the two. The limit of calls at once is shared, which is the stricter guess. */
export type ApiPart = "management" | "reports";

export interface RateLimits {
  /** How many calls each limit has turned away. The limit of reports in five minutes counts under `perSecond`. */
  throttled: { perSecond: number; parallel: number; perDay: number };
  /** Refuses the call, or returns what to call once it has been answered. */
  admit(login: string, part: ApiPart): () => void;
}

const REPORT_WINDOW = 5 * MINUTE;

export function rateLimits(now: () => number, settings: MetricaSettings): RateLimits {
  const throttled = { perSecond: 0, parallel: 0, perDay: 0 };
  const users = new Map<
    string,
    { open: number; calls: Map<string, number>; reports: number[]; blockedUntil: number }
  >();
  const lastSecond: Record<ApiPart, number[]> = { management: [], reports: [] };

  function refuse(limit: keyof typeof throttled, type: string, message: string): never {
    throttled[limit]++;
    throw new Refusal(settings.throttleStatus, type, `Quota exceeded for ${message}`);
  }

  return {
    throttled,
    admit(login, part) {
      if (!settings.rateLimits) return () => {};
      const time = now();
      const today = `${part} ${Math.floor(time / DAY)}`;
      const user = users.get(login) ?? { open: 0, calls: new Map<string, number>(), reports: [], blockedUntil: 0 };
      users.set(login, user);
      const calls = user.calls.get(today) ?? 0;
      lastSecond[part] = lastSecond[part].filter((earlier) => earlier > time - SECOND);
      user.reports = user.reports.filter((earlier) => earlier > time - REPORT_WINDOW);

      if (calls >= settings.callsPerDay) refuse("perDay", "quota_requests_by_uid", "the number of user requests");
      if (lastSecond[part].length >= settings.callsPerSecond)
        refuse("perSecond", "quota_requests_by_ip", "this IP address");
      if (user.open >= settings.parallelCalls)
        refuse("parallel", "quota_parallel_requests_by_uid", "parallel requests");
      if (part === "reports") {
        if (time >= user.blockedUntil && user.reports.length >= settings.reportsPerFiveMinutes) {
          user.blockedUntil = time + REPORT_WINDOW;
        }
        if (time < user.blockedUntil) refuse("perSecond", "quota_requests_by_uid", "report requests in 5 minutes");
        user.reports.push(time);
      }
      lastSecond[part].push(time);
      user.calls.set(today, calls + 1);
      user.open++;
      return () => {
        user.open--;
      };
    },
  };
}
