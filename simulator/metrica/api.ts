import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { SECOND } from "#shared/days/clock";
import { type Api, type Call, json, type Reply } from "../http.ts";
import {
  authorize,
  describeCounter,
  listAccounts,
  listCounters,
  listGoals,
  openCounter,
  type User,
} from "./counter-calls.ts";
import type { LogCalls } from "./log-calls.ts";
import type { LogQueue } from "./log-queue.ts";
import type { RateLimits } from "./rate-limits.ts";
import { readOrder, required } from "./read-order.ts";
import { invalid, Refusal } from "./refusal.ts";
import { report, type TotalsOf } from "./report-call.ts";
import type { MetricaSettings } from "./settings.ts";

interface Service {
  now(): number;
  settings: MetricaSettings;
  queue: LogQueue;
  calls: LogCalls;
  limits: RateLimits;
  totalsOf: TotalsOf;
}

const ROOT = "/management/v1/";
const REPORTS = "/stat/v1/data";

/**
 * A call waits this long, in real time, for big logs to be written, and then sees them as still in progress.
 * Without the wait, a client on a simulated clock would use up hours of patience in a moment.
 */
const WRITING_WAIT = 5 * SECOND;

function expectMethod({ method }: Call, expected: string): void {
  if (method !== expected) throw invalid(`Request method '${method}' not supported`);
}

function route({ now, settings, queue, calls, totalsOf }: Service, call: Call, user: User, gzip: boolean): Reply {
  const path = call.url.pathname.slice(ROOT.length);
  const query = call.url.searchParams;
  expectMethod(
    call,
    /\/(clean|cancel)$/.test(path) || (/\/logrequests$/.test(path) && call.method === "POST") ? "POST" : "GET",
  );
  if (call.url.pathname === REPORTS) {
    return report(query, openCounter(Number(required(query, "ids")), user, settings), settings, totalsOf, now());
  }
  if (path === "accounts") return listAccounts(user, settings);
  if (path === "counters") return listCounters(query, user, settings, now());

  const [, counterId, rest] = /^counter\/(\d+)(.*)$/.exec(path) ?? [];
  const counter = openCounter(Number(counterId), user, settings);
  if (rest === "") return json(200, { counter: describeCounter(counter, settings, now()) });
  if (rest === "/goals") return listGoals(query, counter, settings);
  if (rest === "/logrequests/evaluate") return calls.evaluate(readOrder(query, counter, now()));
  if (rest === "/logrequests") {
    return call.method === "POST" ? calls.create(readOrder(query, counter, now())) : calls.list(counter.id);
  }

  const [, logId, action, part] =
    /^\/logrequest\/(\d+)(?:\/(clean|cancel)|\/part\/(\d+)\/download)?$/.exec(rest ?? "") ?? [];
  const log = queue.logs.find(({ id, counterId }) => id === Number(logId) && counterId === counter.id);
  if (!log) throw new Refusal(404, "not_found", "Entity not found");
  if (part) return calls.download(log, Number(part), gzip);
  return action === "clean" || action === "cancel" ? calls[action](log) : calls.get(log);
}

export function metricaApi(service: Service): Api {
  const { settings, queue, limits } = service;
  return async (call) => {
    const isReport = call.url.pathname === REPORTS;
    if (!isReport && !call.url.pathname.startsWith(ROOT)) return undefined;
    const gzip = settings.gzip && /\bgzip\b/.test(call.headers["accept-encoding"] ?? "");
    let done: (() => void) | undefined;
    let reply: Reply;
    try {
      const user = authorize(call, settings);
      done = limits.admit(
        user.login,
        isReport ? "reports" : call.url.pathname.includes("/logrequest") ? "logs" : "management",
      );
      const writing = queue.advance();
      if (writing && call.method === "GET" && /\/logrequest(s|\/\d+)$/.test(call.url.pathname)) {
        await Promise.race([writing, setTimeout(WRITING_WAIT, undefined, { ref: false })]);
      }
      reply = route(service, call, user, gzip);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reply = error.reply;
    }
    if (!gzip || typeof reply.body !== "string") return { ...reply, done };
    return { ...reply, headers: { ...reply.headers, "content-encoding": "gzip" }, body: gzipSync(reply.body), done };
  };
}
