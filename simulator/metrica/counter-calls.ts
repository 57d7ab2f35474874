import { json, type Reply } from "../http.ts";
import { invalid, Refusal } from "./refusal.ts";
import type { Counter, MetricaSettings } from "./settings.ts";
import { zoneOffset } from "./time.ts";

export function authorize(header: string | undefined, settings: MetricaSettings): { token: string; login: string } {
  const token = /^OAuth (\S+)$/.exec(header ?? "")?.[1];
  if (!token) throw new Refusal(401, "unauthorized", "Unauthorized");
  const login = settings.tokens[token];
  if (typeof login !== "string") throw new Refusal(settings.badTokenStatus, "invalid_token", "Invalid oauth_token");
  return { token, login };
}

export function openCounter(id: number, token: string, { counters }: MetricaSettings): Counter {
  const counter = counters.find((candidate) => candidate.id === id);
  if (!counter) throw new Refusal(404, "not_found", "Entity not found");
  if (!counter.tokens.includes(token)) throw new Refusal(403, "access_denied", "Access is denied");
  return counter;
}

export function describeCounter(counter: Counter, { tokens }: MetricaSettings, now: number): object {
  return {
    id: counter.id,
    status: counter.status,
    owner_login: tokens[counter.tokens[0] ?? ""],
    name: counter.name,
    site: counter.site,
    site2: { site: counter.site },
    type: "simple",
    favorite: 0,
    permission: counter.permission,
    create_time: counter.createTime,
    time_zone_name: counter.timeZone,
    time_zone_offset: zoneOffset(counter.timeZone, now) / 60,
    visit_threshold: 1800,
  };
}

export function listCounters(query: URLSearchParams, token: string, settings: MetricaSettings, now: number): Reply {
  const offset = Number(query.get("offset") ?? 1);
  const perPage = Number(query.get("per_page") ?? 1000);
  if (!(offset >= 1 && perPage >= 1)) throw invalid("offset and per_page must be 1 or more");
  const status = query.get("status") ?? "Active";
  const visible = settings.counters.filter((counter) => counter.tokens.includes(token) && counter.status === status);
  const page = visible.slice(offset - 1, offset - 1 + Math.min(perPage, settings.countersPerPage));
  return json(200, { rows: visible.length, counters: page.map((counter) => describeCounter(counter, settings, now)) });
}
