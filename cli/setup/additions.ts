import { type Document, isMap, isSeq, type Pair, Scalar, type YAMLMap } from "yaml";
import { ConfigError } from "#shared/errors";
import { bare } from "#shared/settings/values";
import type { SourceConnector } from "#shared/source/connector";
import type { Account } from "#shared/source/source";
import { type Settings, settingOf } from "../project/connections.ts";
import type { Project } from "../project/project.ts";
import { DEFAULT_WAREHOUSE } from "../project/warehouse.ts";

import { printable } from "../terminal/text.ts";
import type { WrittenAccess } from "./access.ts";

export interface Found {
  source: SourceConnector;
  account: Account;
  access: WrittenAccess;
}

export interface Addition extends Found {
  id: number;
  client: string | undefined;
  /** Besides those that name the account. */
  settings: Settings;
}

const HEADING = ` \${NAME} is taken from the environment, or from .env beside this file.`;

function pairOf(map: YAMLMap, key: string): Pair | undefined {
  return map.items.find((pair) => bare(String(pair.key)) === key);
}

/** The text of romi.yaml with these connections added. What is there already keeps its values, order and comments. */
export function withAdditions(project: Project, additions: Addition[]): string {
  const document: Document = project.document.clone();
  if (!isMap(document.contents)) {
    document.contents = document.createNode({ warehouse: DEFAULT_WAREHOUSE });
    document.commentBefore ??= HEADING;
  }
  const root = document.contents as YAMLMap;

  function part(key: string, empty: unknown): unknown {
    const pair = pairOf(root, key) ?? document.createPair(key, null);
    if (!root.items.includes(pair)) root.add(pair);
    if (project.outline[key as keyof Project["outline"]] === undefined && !isMap(pair.value) && !isSeq(pair.value)) {
      const { comment, commentBefore } = (pair.value ?? {}) as { comment?: string; commentBefore?: string };
      pair.value = Object.assign(document.createNode(empty), { commentBefore: commentBefore ?? comment });
    }
    return pair.value;
  }

  /** In quotes, a variable stays valid if the user moves it into { }. A list or a group takes one line. */
  function written(settings: Settings): YAMLMap {
    const entries = Object.entries(settings).map(([key, value]) => [
      key,
      String(value).startsWith("$")
        ? Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE })
        : document.createNode(value, { flow: true }),
    ]);
    return document.createNode(Object.fromEntries(entries)) as YAMLMap;
  }

  // A new default would change the connections that are there, so defaults are written only into a new file.
  const defaults = { ...project.outline.defaults };
  if (!project.outline.connections?.length && !project.outline.defaults) {
    const map = part("defaults", {}) as YAMLMap;
    for (const [name, shared] of new Map(
      additions.map((one) => [one.source.name, { ...one.access, ...one.settings }]),
    )) {
      defaults[name] = shared;
      map.add(document.createPair(name, written(shared)));
    }
  }

  const list = part("connections", []);
  if (!isSeq(list)) throw new ConfigError(`${project.path}: "connections" is an alias. Write the list out.`);
  if (list.items.length === 0) list.flow = false;
  for (const { id, source, account, access, settings, client } of additions) {
    const inherited = defaults[source.name];
    const differing = Object.entries({ ...access, ...settings }).filter(
      // If the file's defaults have `extra_tables`, ours are not written.
      ([key, value]) => settingOf(inherited, key) !== value && !(Array.isArray(value) && settingOf(inherited, key)),
    );
    const entry = written({
      source: source.name,
      connection_id: String(id),
      ...Object.fromEntries(Object.entries(account.settings).map(([key, value]) => [key, String(value)])),
      ...(client && { client }),
      ...Object.fromEntries(differing),
    });
    entry.commentBefore = ` ${printable(account.label)}`;
    list.add(entry);
  }

  // Only the user knows which goals are leads, and a wrong guess would give a believable, wrong cost per lead.
  for (const client of new Set(additions.flatMap((one) => one.client ?? []))) {
    const goals = additions.flatMap((one) => (one.client === client && one.account.goals) || []);
    if (goals.length === 0 || settingOf(project.outline.clients, client) !== undefined) continue;
    const clients = part("clients", {});
    if (!isMap(clients)) continue;
    if (clients.items.length === 0) clients.flow = false;
    const entry = written({ leads: [] });
    entry.commentBefore = goals.map(({ id, name }) => ` ${id} ${printable(name)}`).join("\n");
    clients.add(document.createPair(client, entry));
  }
  return document.toString({ lineWidth: 0 }).replaceAll("\n", project.lineEnd);
}
