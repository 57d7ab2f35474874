import { randomUUID } from "node:crypto";
import { Ajv } from "ajv";
import { SOURCES } from "#cli/sources";
import { clickhouseRomi } from "#destination/destination";
import { type Api, json, type Reply } from "#simulator/http";

type Item = Record<string, unknown>;

const BASE = "/api/public/v1";
const PAGE = 2;
/** So few that a token runs out in the course of one command. */
const CALLS_PER_TOKEN = 7;

/** Airbyte's public API. Like the real one, it checks each configuration against the connector's own form. */
export function mockAirbyte(secret: string) {
  const store: Record<string, Item[]> = { definitions: [], sources: [], destinations: [], connections: [] };
  const workspaces = [{ workspaceId: randomUUID(), name: "Default" }];
  const tokens = new Map<string, number>();

  function page(items: Item[], url: URL): Reply {
    const offset = Number(url.searchParams.get("offset") ?? 0);
    const data = items.slice(offset, offset + PAGE).map(({ configuration: _, ...item }) => item);
    return json(200, { data, next: offset + PAGE < items.length ? "more" : "" });
  }

  function refusal({ definitionId, configuration }: Item): Reply | undefined {
    const repository = String(store.definitions?.find(({ id }) => id === definitionId)?.dockerRepository);
    const connector = SOURCES.find(({ name }) => repository.endsWith(name)) ?? clickhouseRomi;
    const ajv = new Ajv({ strict: false, validateFormats: false });
    if (ajv.validate(connector.spec().connectionSpecification, configuration)) return undefined;
    return json(422, { detail: ajv.errorsText() });
  }

  const api: Api = ({ method, url, headers, body }) => {
    if (!url.pathname.startsWith(BASE)) return undefined;
    const path = url.pathname.slice(BASE.length);
    const sent: Item = body ? JSON.parse(body) : {};
    if (path === "/applications/token") {
      if (sent.client_secret !== secret) return json(401, {});
      const token = randomUUID();
      tokens.set(`Bearer ${token}`, CALLS_PER_TOKEN);
      return json(200, { access_token: token, token_type: "Bearer", expires_in: 900 });
    }
    const callsLeft = tokens.get(headers.authorization ?? "");
    if (!callsLeft) return json(401, {});
    tokens.set(headers.authorization ?? "", callsLeft - 1);
    if (path === "/workspaces") return page(workspaces, url);
    if (path === "/streams") return json(200, []);

    const [, side, kind = "", id] = /^(\/workspaces\/[^/]+\/definitions)?\/(\w+)(?:\/(.+))?$/.exec(path) ?? [];
    const items = store[side ? "definitions" : kind];
    if (!items) return json(404, {});
    if (method === "GET")
      return side ? json(200, { data: items.filter((item) => item.kind === kind) }) : page(items, url);
    const idKey = side ? "id" : `${kind.slice(0, -1)}Id`;
    const old = items.find((item) => item[idKey] === id);
    if (method !== (id ? (kind === "connections" ? "PATCH" : "PUT") : "POST") || (id && !old)) return json(405, {});
    const item = { [idKey]: randomUUID(), kind, ...old, ...sent };
    const refused = sent.configuration ? refusal(item) : undefined;
    if (refused) return refused;
    if (old) Object.assign(old, item);
    else items.push(item);
    return json(200, item);
  };

  return { api, store, workspaces };
}
