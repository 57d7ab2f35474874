import { DAY, MINUTE, SECOND } from "#shared/days/clock";
import { Refusal } from "./refusal.ts";
import type { MetricaSettings } from "./settings.ts";

export type ApiPart = "logs" | "management" | "reports";

export interface RateLimits {
  /** How many calls each limit has turned away. The limit of reports in five minutes counts under `perSecond`. */
  throttled: { perSecond: number; parallel: number; perDay: number };
  /** Refuses the call, or returns what to call once it has been answered. */
  admit(login: string, part: ApiPart): () => void;
}

const REPORT_WINDOW = 5 * MINUTE;
const CALLS_PER_SECOND = 30;

/** A day's reports are counted apart from other calls. The limit of calls at once is shared, which is the stricter guess. */
export function rateLimits(now: () => number, settings: MetricaSettings): RateLimits {
  const throttled = { perSecond: 0, parallel: 0, perDay: 0 };
  const users = new Map<
    string,
    { open: number; calls: Map<string, number>; reports: number[]; blockedUntil: number }
  >();
  let lastSecond: { time: number; part: ApiPart }[] = [];

  function refuse(limit: keyof typeof throttled, type: string, message: string): never {
    throttled[limit]++;
    throw new Refusal(settings.throttleStatus, type, `Quota exceeded for ${message}`);
  }

  return {
    throttled,
    admit(login, part) {
      if (!settings.rateLimits) return () => {};
      const time = now();
      const today = `${part === "reports"} ${Math.floor(time / DAY)}`;
      const user = users.get(login) ?? { open: 0, calls: new Map<string, number>(), reports: [], blockedUntil: 0 };
      users.set(login, user);
      const calls = user.calls.get(today) ?? 0;
      lastSecond = lastSecond.filter((earlier) => earlier.time > time - SECOND);
      const logCalls = part === "logs" ? lastSecond.filter((earlier) => earlier.part === part).length : 0;
      user.reports = user.reports.filter((earlier) => earlier > time - REPORT_WINDOW);

      if (calls >= settings.callsPerDay) refuse("perDay", "quota_requests_by_uid", "the number of user requests");
      if (logCalls >= settings.callsPerSecond || lastSecond.length >= CALLS_PER_SECOND)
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
      lastSecond.push({ time, part });
      user.calls.set(today, calls + 1);
      user.open++;
      return () => {
        user.open--;
      };
    },
  };
}
