import { ConfigError } from "#shared/errors";
import { bare, choice, isObject, nearest, parseSettings, section, text } from "#shared/settings/values";
import type { SourceConnector } from "#shared/source/connector";
import type { SourceConfig } from "#shared/source/settings";
import type { Table } from "#shared/tables/table";
import { SOURCES, sourceNamed } from "../sources.ts";
import { viewFieldsSetting } from "../views/fields.ts";
import type { Project } from "./project.ts";
import { withVariables } from "./yaml-file.ts";

export interface Connection {
  id: number;
  source: SourceConnector;
  client: string | undefined;
  /** Such as "Direct 276 (acme)". */
  title: string;
  /** Its first table's name. Unlike `id`, that is unique among all the files that share a warehouse. */
  key: string;
  /** As typed, with defaults and variables filled in. This is what the source takes. */
  settings: Settings;
  config: SourceConfig;
  tables: Table[];
}

export type Settings = Record<string, unknown>;

const OWN_KEYS = ["source", "client"];
const ownSchema = section({
  source: choice(
    SOURCES.map(({ name }) => name),
    (typed) => sourceNamed(typed)?.name,
  ),
  client: text(200).optional(),
});

/** Letter case and spacing don't tell clients or goals apart. */
export const nameKey = (name = ""): string => name.normalize("NFKC").trim().toLowerCase().replace(/\s+/g, " ");

/** A setting's value, however its key is spelled. */
export function settingOf(settings: Settings | undefined, key: string): unknown {
  return Object.entries(settings ?? {}).find(([name]) => bare(name) === bare(key))?.[1];
}

/** A connection's key wins over the default in any spelling. Groups such as `vat` are merged key by key. */
export function overlay(defaults: Settings, own: Settings): Settings {
  const ownKeys = Object.keys(own).map(bare);
  return Object.fromEntries([
    ...Object.entries(defaults).filter(([key]) => !ownKeys.includes(bare(key))),
    ...Object.entries(own).map(([key, value]) => {
      const base = settingOf(defaults, key);
      return [key, isObject(base) && isObject(value) ? overlay(base, value) : value];
    }),
  ]);
}

function split(entry: Settings): { own: Settings; settings: Settings } {
  const entries = Object.entries(entry);
  return {
    own: Object.fromEntries(entries.filter(([key]) => OWN_KEYS.includes(bare(key)))),
    settings: Object.fromEntries(entries.filter(([key]) => !OWN_KEYS.includes(bare(key)))),
  };
}

function connectionOf(entry: Settings, index: number, { path, outline, variables }: Project): Connection {
  const where = `${path}, entry ${index + 1} of "connections"`;
  const ownOf = (typed: Settings): { source: string; client?: string | undefined } =>
    parseSettings(ownSchema, withVariables(split(typed).own, variables, where), `${where},`);
  const name = ownOf(entry).source;
  const source = sourceNamed(name) as SourceConnector;
  const whole = overlay(outline.defaults?.[name] ?? {}, entry);
  const typed = withVariables(split(whole).settings, variables, where) as Settings;
  const settings = overlay(typed, viewFieldsSetting(source, source.prepare(typed, `${where},`).config));
  const { config, tables } = source.prepare(settings, `${where},`);
  const subject = settingOf(settings, source.accountKey);
  return {
    id: config.connection_id,
    source,
    client: ownOf(whole).client,
    title: `${source.title} ${config.connection_id} (${String(subject).trim()})`,
    key: tables[0]?.name ?? "",
    settings,
    config,
    tables,
  };
}

export function connectionsOf(project: Project): Connection[] {
  const connections = (project.outline.connections ?? []).map((entry, index) => connectionOf(entry, index, project));
  for (const [index, { id }] of connections.entries()) {
    const first = connections.findIndex((other) => other.id === id);
    if (first === index) continue;
    throw new ConfigError(
      `${project.path}: entries ${first + 1} and ${index + 1} of "connections" both have connection_id ${id}. ` +
        "Give the newer one a number of its own.",
    );
  }
  // "Acme" and "acme" are one client, under the spelling that comes first.
  for (const one of connections) {
    one.client &&= connections.find(({ client }) => nameKey(client) === nameKey(one.client))?.client;
  }
  return connections;
}

/** What `--client` gives a command. */
export interface ClientOption {
  client?: string | undefined;
}

function ofClient(path: string, connections: Connection[], typed: string): Connection[] {
  const names = [...new Set(connections.flatMap(({ client }) => client ?? []))];
  const name = names.find((one) => one === typed) ?? names.find((one) => bare(one) === bare(typed));
  if (name) return connections.filter(({ client }) => client === name);
  const cure = names.length > 0 ? `Did you mean "${nearest(typed, names)}"?` : 'Give connections a "client" there.';
  throw new ConfigError(`${path} has no client "${typed}". ${cure}`);
}

/** The connections that a command line names by their ids and by `--client`. With neither, all. */
export function chooseConnections(project: Project, ids: string[], { client }: ClientOption = {}): Connection[] {
  const all = connectionsOf(project);
  if (all.length === 0) throw new ConfigError(`${project.path} has no connections. Run "romi init" to add them.`);
  const offered = client === undefined ? all : ofClient(project.path, all, client);
  const wanted = ids.flatMap((id) => id.split(",")).filter(Boolean);
  const stray = wanted.find((typed) => !offered.some(({ id }) => id === Number(typed)));
  if (stray !== undefined) {
    const known = offered.map(({ id }) => id).join(", ");
    throw new ConfigError(`${client ?? project.path} has no connection with connection_id ${stray}. It has ${known}.`);
  }
  return wanted.length > 0 ? offered.filter(({ id }) => wanted.map(Number).includes(id)) : offered;
}

/** Whether a connection loads the account that these settings name, in whatever spelling. */
export function loadsSameAccount(connection: Connection, source: SourceConnector, account: Settings): boolean {
  if (connection.source !== source) return false;
  return source.prepare(overlay(connection.settings, account)).tables[0]?.name === connection.key;
}
