import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Document } from "yaml";
import { z } from "zod";
import { ConfigError } from "#shared/errors";
import { readUserFile } from "#shared/settings/files";
import { isObject, parseSettings, section } from "#shared/settings/values";
import type { Host } from "../host.ts";
import { SOURCES, sourceNamed } from "../sources.ts";
import { Screen } from "../terminal/screen.ts";
import { settingOf } from "./connections.ts";
import { lineEndOf, readVariables, type Variables } from "./env-file.ts";
import { dataOf, parseYaml } from "./yaml-file.ts";

export const DEMO_CONFIG = "romi-demo/romi.yaml";

const group = (): z.ZodType<Record<string, unknown>> =>
  z.record(z.string(), z.unknown(), 'must be a group of settings, each written as "key: value".');

/** Lets `defaults` say `metrica` for `yandex-metrica-logs`. If it has both, nothing is renamed, and the schema refuses one. */
function byFullNames(defaults: unknown): unknown {
  if (!isObject(defaults)) return defaults;
  const entries = Object.entries(defaults).map(([typed, value]) => [sourceNamed(typed)?.name ?? typed, value]);
  const renamed = Object.fromEntries(entries);
  return Object.keys(renamed).length === entries.length ? renamed : defaults;
}

const outlineSchema = section({
  warehouse: group().optional(),
  defaults: z
    .preprocess(byFullNames, section(Object.fromEntries(SOURCES.map(({ name }) => [name, group().optional()]))))
    .optional(),
  connections: z.array(group(), 'must be a list. Start each connection with "- source:".').optional(),
  clients: group().optional(),
  notify: group().optional(),
});

/** romi.yaml, with only its top-level keys checked. Each command checks the parts that it needs, so `query` works without a token. */
export interface Project {
  path: string;
  exists: boolean;
  lineEnd: string;
  document: Document;
  outline: z.infer<typeof outlineSchema>;
  variables: Variables;
}

export interface ProjectOptions {
  config?: string | undefined;
}

export function configPathOf(host: Host, { config = "romi.yaml" }: ProjectOptions): string {
  return resolve(host.cwd, config);
}

/** A file that does not exist reads as an empty one. With `onlyKey`, the other keys are not read, and may be wrong. */
export async function readProject(host: Host, options: ProjectOptions, onlyKey?: string): Promise<Project> {
  const path = configPathOf(host, options);
  const exists = existsSync(path);
  const text = exists ? await readUserFile(path, "config") : "";
  const document = parseYaml(text, path);
  const data = dataOf(document, path) || {};
  const wanted = onlyKey && isObject(data) ? { [onlyKey]: settingOf(data, onlyKey) } : data;
  const outline = parseSettings(outlineSchema, wanted, path);
  return { path, exists, lineEnd: lineEndOf(text), document, outline, variables: await readVariables(path, host.env) };
}

export async function openProject(host: Host, options: ProjectOptions): Promise<Project> {
  const project = await readProject(host, options);
  if (project.exists) return project;
  throw new ConfigError(`There is no ${project.path}. Run "romi init" to write it, or name one with --config.`);
}

/** For the commands that look at a warehouse: where the user has no romi.yaml yet, they show the demo's. */
export function openProjectOrDemo(host: Host, options: ProjectOptions): Promise<Project> {
  const demo = { config: DEMO_CONFIG };
  if (options.config || existsSync(configPathOf(host, options)) || !existsSync(configPathOf(host, demo))) {
    return openProject(host, options);
  }
  new Screen(host.stderr, host.env).say(`There is no romi.yaml here, so this is the demo's simulated data.`, "dim");
  return openProject(host, demo);
}
