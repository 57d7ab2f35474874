import { DAY, SECOND } from "#shared/days/clock";
import { Refusal } from "./refusal.ts";
import type { MetricaSettings } from "./settings.ts";

export interface RateLimits {
  /** How many calls each limit has turned away. */
  throttled: { perSecond: number; parallel: number; perDay: number };
  /** Refuses the call, or returns what to call once it has been answered. */
  admit(login: string): () => void;
}

export function rateLimits(now: () => number, settings: MetricaSettings): RateLimits {
  const throttled = { perSecond: 0, parallel: 0, perDay: 0 };
  const users = new Map<string, { open: number; day: number; calls: number }>();
  let lastSecond: number[] = [];

  function refuse(limit: keyof typeof throttled, type: string, message: string): never {
    throttled[limit]++;
    throw new Refusal(settings.throttleStatus, type, `Quota exceeded for ${message}`);
  }

  return {
    throttled,
    admit(login) {
      if (!settings.rateLimits) return () => {};
      const time = now();
      const day = Math.floor(time / DAY);
      const user = users.get(login) ?? { open: 0, day, calls: 0 };
      users.set(login, user);
      if (user.day !== day) Object.assign(user, { day, calls: 0 });
      lastSecond = lastSecond.filter((earlier) => earlier > time - SECOND);

      if (user.calls >= settings.callsPerDay) refuse("perDay", "quota_requests_by_uid", "the number of user requests");
      if (lastSecond.length >= settings.callsPerSecond) refuse("perSecond", "quota_requests_by_ip", "this IP address");
      if (user.open >= settings.parallelCalls)
        refuse("parallel", "quota_parallel_requests_by_uid", "parallel requests");
      lastSecond.push(time);
      user.calls++;
      user.open++;
      return () => {
        user.open--;
      };
    },
  };
}
