import { type Call, json, type Reply } from "../http.ts";
import type { Goal } from "./goals.ts";
import { invalid, Refusal } from "./refusal.ts";
import type { Counter, MetricaSettings } from "./settings.ts";
import { zoneOffset } from "./time.ts";

export interface User {
  token: string;
  login: string;
  /** The login that it acts for, as a representative. */
  ulogin: string | null;
}

const denied = (): Refusal => new Refusal(403, "access_denied", "Access is denied");

export function authorize({ headers, url }: Call, settings: MetricaSettings): User {
  const token = /^OAuth (\S+)$/.exec(headers.authorization ?? "")?.[1];
  if (!token) throw new Refusal(401, "unauthorized", "Unauthorized");
  const login = settings.tokens[token];
  if (typeof login !== "string") throw new Refusal(settings.badTokenStatus, "invalid_token", "Invalid oauth_token");
  const ulogin = url.searchParams.get("ulogin");
  if (ulogin !== null && !settings.represents[login]?.includes(ulogin)) throw denied();
  return { token, login, ulogin };
}

function isOpenTo(login: string, counter: Counter, { tokens }: MetricaSettings): boolean {
  return counter.tokens.some((token) => tokens[token] === login);
}

function isListedFor({ token, ulogin }: User, counter: Counter, settings: MetricaSettings): boolean {
  return ulogin === null ? counter.tokens.includes(token) : isOpenTo(ulogin, counter, settings);
}

export function openCounter(id: number, user: User, settings: MetricaSettings): Counter {
  const counter = settings.counters.find((candidate) => candidate.id === id);
  if (!counter) throw new Refusal(404, "not_found", "Entity not found");
  const implied = settings.uloginEverywhere ? [] : (settings.represents[user.login] ?? []);
  if (isListedFor(user, counter, settings) || implied.some((login) => isOpenTo(login, counter, settings)))
    return counter;
  throw denied();
}

export function listAccounts({ login }: User, { represents }: MetricaSettings): Reply {
  const accounts = (represents[login] ?? []).map((user_login) => ({ user_login, created_at: "2024-05-06T10:00:00Z" }));
  return json(200, { accounts });
}

function describeGoal({ id, name, type, steps }: Goal): object {
  const hasConditions = type === "action" || type === "url";
  return {
    id,
    name,
    type,
    default_price: 0,
    is_favorite: id % 2 ? 0 : false,
    goal_source: type.startsWith("cdp_") ? "auto" : "user",
    // What a deleted goal has here is unknown, so nothing may depend on it.
    status: "Active",
    conditions: hasConditions ? [{ type: "exact", url: `goal_${id}` }] : undefined,
    steps: steps?.map(describeGoal),
  };
}

export function listGoals(query: URLSearchParams, { goals }: Counter, { deletedGoals }: MetricaSettings): Reply {
  const withDeleted = query.get("useDeleted") === "true";
  const listed = goals.filter(({ deleted }) => (deleted ? withDeleted : !withDeleted || deletedGoals === "added"));
  return json(200, { goals: listed.map(describeGoal) });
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

export function listCounters(query: URLSearchParams, user: User, settings: MetricaSettings, now: number): Reply {
  const offset = Number(query.get("offset") ?? 1);
  const perPage = Number(query.get("per_page") ?? 1000);
  if (!(offset >= 1 && perPage >= 1)) throw invalid("offset and per_page must be 1 or more");
  const status = query.get("status") ?? "Active";
  const visible = settings.counters.filter(
    (counter) => isListedFor(user, counter, settings) && counter.status === status,
  );
  const page = visible.slice(offset - 1, offset - 1 + Math.min(perPage, settings.countersPerPage));
  return json(200, { rows: visible.length, counters: page.map((counter) => describeCounter(counter, settings, now)) });
}
