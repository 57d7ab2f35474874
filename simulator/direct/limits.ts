import { HOUR, SECOND } from "#shared/days/clock";
import { Refusal } from "./errors.ts";
import type { DirectSettings } from "./settings.ts";

export interface Points {
  left: number;
  dailyLimit: number;
}

export interface Limits {
  /** A login's points. Lower `left` to run it dry; a 24th of the limit comes back every hour. */
  points(login: string): Points;
  requirePoints(login: string, cost: number): void;
  /** Gives the `Units` header. */
  charge(login: string, cost: number): string;
  countReportCall(login: string): void;
  /** Gives the function that ends the call. */
  enter(login: string): () => void;
}

export function accountLimits(now: () => number, settings: DirectSettings): Limits {
  const balances = new Map<string, Points & { hour: number }>();
  const reportCalls = new Map<string, number[]>();
  const running = new Map<string, number>();

  function points(login: string): Points {
    const hour = Math.floor(now() / HOUR);
    const balance = balances.get(login) ?? { left: 160_000, dailyLimit: 160_000, hour };
    const refill = Math.floor((Math.max(0, hour - balance.hour) * balance.dailyLimit) / 24);
    balances.set(login, Object.assign(balance, { hour, left: Math.min(balance.dailyLimit, balance.left + refill) }));
    return balance;
  }

  return {
    points,
    requirePoints(login, cost) {
      if (settings.limits && points(login).left < cost) throw new Refusal(152, "The points are used up");
    },
    charge(login, cost) {
      const balance = points(login);
      if (settings.limits) balance.left = Math.max(0, balance.left - cost);
      return `${cost}/${balance.left}/${balance.dailyLimit}`;
    },
    countReportCall(login) {
      if (!settings.limits) return;
      const recent = (reportCalls.get(login) ?? []).filter((time) => now() - time < 10 * SECOND);
      if (recent.length >= 20) throw new Refusal(56, "At most 20 report requests in 10 seconds");
      reportCalls.set(login, [...recent, now()]);
    },
    enter(login) {
      const count = running.get(login) ?? 0;
      if (settings.limits && count >= 5) throw new Refusal(506, "At most 5 simultaneous requests");
      running.set(login, count + 1);
      return () => running.set(login, (running.get(login) ?? 1) - 1);
    },
  };
}
