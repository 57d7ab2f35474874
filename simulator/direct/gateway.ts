import { setTimeout } from "node:timers/promises";
import { isInteger, parse, stringify } from "lossless-json";
import { z } from "zod";
import { moscowDay } from "../calendar.ts";
import { type Api, type Call, json, type Reply } from "../http.ts";
import { type Caller, identify, type TokenOwner } from "./access.ts";
import type { Client } from "./account.ts";
import type { View } from "./dimensions.ts";
import { Refusal } from "./errors.ts";
import { type GetRequest, readGetRequest } from "./get-request.ts";
import type { Limits } from "./limits.ts";
import { CLIENT_FIELDS, clientItem, type Item, OBJECT_SERVICES, type ObjectService, pageOf } from "./objects.ts";
import type { ReportService } from "./reports.ts";
import type { DirectSettings } from "./settings.ts";

/** Calls turned down for passing a limit. */
export interface Refusals {
  rate: number;
  queue: number;
  simultaneous: number;
  points: number;
}

export interface DirectState {
  now(): number;
  settings: DirectSettings;
  clients: Client[];
  tokens: Map<string, TokenOwner>;
  limits: Limits;
  reports: ReportService;
  refusals: Refusals;
  lookups: { service: string; login: string; ids: string[] }[];
}

const ROUTE = /^(\/json)?\/(v5|v501)\/(reports|clients|agencyclients|campaigns|adgroups|ads|keywords)\/?$/;
const LIMIT_CODES: Record<number, keyof Refusals> = { 56: "rate", 9000: "queue", 506: "simultaneous", 152: "points" };
const FAILED_CALL_POINTS = 20;
const agencyCriteria = z.strictObject({
  Logins: z.array(z.string()).max(10_000).optional(),
  Archived: z.enum(["YES", "NO"]).optional(),
});

export function gateway(state: DirectState): Api {
  const { settings, limits } = state;
  let calls = 0n;

  function units({ payer }: Caller, cost: number): Record<string, string> {
    return { Units: limits.charge(payer, cost), "Units-Used-Login": payer };
  }

  function listing(
    caller: Caller,
    { list, points, omitsEmptyList }: Pick<ObjectService, "list" | "points" | "omitsEmptyList">,
    request: GetRequest,
    items: Item[],
  ): Reply {
    const { found, LimitedBy } = pageOf(items, request, settings.maxObjects);
    limits.requirePoints(caller.payer, points(found.length));
    const result = found.length === 0 && omitsEmptyList ? {} : { [list]: found, LimitedBy };
    return json(200, stringify({ result }), units(caller, points(found.length)));
  }

  function listClients(service: string, version: string, body: unknown, caller: Caller): Reply {
    const { owner, client } = caller;
    const today = moscowDay(state.now());
    const shape = { list: "Clients", points: () => 10 };
    if (service === "clients") {
      // ManagedLogins is undocumented, and has been seen to work only on v5.
      const names = version === "v5" ? `${CLIENT_FIELDS} ManagedLogins` : CLIENT_FIELDS;
      const request = readGetRequest(body, { criteria: z.never().optional().transform(Object), fields: names });
      const Type = owner.agency ? "AGENCY" : "CLIENT";
      const fields = client
        ? { ...clientItem(client, today).fields, ...(owner.represents && { Login: owner.login }) }
        : { ClientId: 100500, Login: owner.login, Type, Currency: undefined, ManagedLogins: owner.manages };
      return listing(caller, shape, request, [{ fields }]);
    }
    if (!owner.agency) throw new Refusal(54, "This service is for agencies only");
    if (client) throw new Refusal(8000, "This service takes no Client-Login header");
    const request = readGetRequest(body, { criteria: agencyCriteria, fields: CLIENT_FIELDS });
    const { Logins, Archived } = request.criteria;
    const items = state.clients
      .filter(({ agency, login }) => agency === owner.login && Logins?.includes(login) !== false)
      .map((each) => clientItem(each, today))
      .filter(({ fields }) => !Archived || fields.Archived === Archived);
    return listing(caller, shape, request, items);
  }

  async function answer(call: Call, version: string, service: string, caller: Caller): Promise<Reply> {
    const { client, owner, payer } = caller;
    if (client?.blocked) throw new Refusal(settings.blockedCode, "The account is blocked");
    const body = readBody(call);
    if (service.endsWith("clients")) return listClients(service, version, body, caller);
    if (!client) throw new Refusal(8000, "An agency must send the Client-Login header");
    const view: View = { client, version, settings };

    const objects = OBJECT_SERVICES[service];
    if (objects) {
      const request = readGetRequest(body, objects.schema(view));
      const withdrawn = settings.withdrawnTypes.find((type) => request.parts[type]);
      if (withdrawn && version === "v501")
        throw new Refusal(settings.withdrawnCode, "The object type is not supported");
      const reply = listing(caller, objects, request, objects.find(request.criteria, view));
      if (request.offset === 0) state.lookups.push({ service, login: client.login, ids: request.criteria.Ids ?? [] });
      return reply;
    }
    limits.countReportCall(client.login);
    limits.requirePoints(payer, settings.reportPoints);
    const reply = await state.reports.answer(call, body, view, owner.login);
    limits.charge(payer, settings.reportPoints);
    return reply;
  }

  function refuse(refusal: Refusal, call: Call, service: string, requestId: string, caller?: Caller): Reply {
    const limit = LIMIT_CODES[refusal.code];
    if (limit) state.refusals[limit] += 1;
    const body = refusal.body(requestId, service === "reports", call.headers["accept-language"] === "ru");
    if (service === "reports") return json(refusal.code === 8800 ? settings.unknownLoginStatus : 400, body);
    return json(refusal.code === 55 ? 202 : 200, body, caller && units(caller, limit ? 0 : FAILED_CALL_POINTS));
  }

  return async (call) => {
    const [, asJson, version, service] = ROUTE.exec(call.url.pathname) ?? [];
    if (!version || !service) return undefined;
    const RequestId = String(8695244274068608439n + 2n * calls++);
    if (!asJson) return xmlError(RequestId);

    let caller: Caller | undefined;
    let done: (() => void) | undefined;
    let reply: Reply;
    try {
      caller = identify(call, state.tokens, state.clients);
      done = limits.enter(caller.client?.login ?? caller.owner.login);
      if (settings.latencyMs > 0) await setTimeout(settings.latencyMs);
      reply = await answer(call, version, service, caller);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reply = refuse(error, call, service, RequestId, caller);
    }
    return { ...reply, headers: { ...reply.headers, RequestId }, done };
  };
}

function readBody({ method, body }: Call): unknown {
  if (method !== "POST") throw new Refusal(8000, "Only POST is accepted");
  try {
    return parse(body, null, (text) =>
      isInteger(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text),
    );
  } catch {
    throw new Refusal(8000, "The body is not valid JSON");
  }
}

/** A path that lacks `/json` expects XML. All that is simulated of it is how it refuses a JSON body. */
function xmlError(requestId: string): Reply {
  const body =
    '<?xml version="1.0" encoding="UTF-8"?>\n' +
    '<reports:reportDownloadError xmlns:reports="http://api.direct.yandex.com/v5/reports"><reports:ApiError>' +
    `<reports:requestId>${requestId}</reports:requestId><reports:errorCode>8000</reports:errorCode>` +
    "<reports:errorMessage>Invalid request</reports:errorMessage></reports:ApiError></reports:reportDownloadError>";
  return { status: 400, headers: { "content-type": "text/xml", RequestId: requestId }, body };
}
