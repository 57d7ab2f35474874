import { ConfigError } from "#shared/errors";
import { address, parseSettings, section, token } from "#shared/settings/values";
import type { SourceConnector } from "#shared/source/connector";
import type { Access } from "#shared/source/source";
import type { Host } from "../host.ts";
import { type Connection, settingOf } from "../project/connections.ts";
import type { Project } from "../project/project.ts";
import { withVariables } from "../project/yaml-file.ts";
import { SOURCES } from "../sources.ts";
import { askLine } from "../terminal/questions.ts";
import { USUAL_TOKEN_NAME } from "./token.ts";

/** A token and, unless it is Yandex's own, the API's address, as romi.yaml writes them. */
export type WrittenAccess = Record<string, string>;

const accessSchema = section({ access_token: token(), api_url: address() });

export const variableNamed = (name: string): string => `\${${name}}`;

function defaultOf({ outline }: Project, { name }: SourceConnector, key: string): string | undefined {
  const value = settingOf(outline.defaults?.[name], key);
  return value ? String(value) : undefined;
}

/** The named variable, or else the token that the file's defaults have. */
export function writtenToken(project: Project, source: SourceConnector, tokenName: string | undefined): string {
  if (tokenName) return variableNamed(tokenName);
  const candidates = project.variables[USUAL_TOKEN_NAME] ? [source] : [source, ...SOURCES];
  return (
    candidates.map((one) => defaultOf(project, one, "access_token")).find(Boolean) ?? variableNamed(USUAL_TOKEN_NAME)
  );
}

/** The `api_url` that romi.yaml already has for a source. `init` must send the token there too, and not to Yandex. */
export function writtenAddress(project: Project, source: SourceConnector, existing: Connection[]): string | undefined {
  const inUse = settingOf(existing.find((one) => one.source === source)?.settings, "api_url");
  return defaultOf(project, source, "api_url") ?? (inUse ? String(inUse) : undefined);
}

export function resolveAccess({ path, variables }: Project, source: SourceConnector, written: WrittenAccess): Access {
  const where = `${path}, "defaults"`;
  const typed = withVariables({ api_url: source.apiUrl, ...written }, variables, where);
  return parseSettings(accessSchema, typed, `${where},`);
}

export async function obtainToken(host: Host, project: Project, name: string): Promise<string> {
  const typed = project.variables[name] ?? (await askLine(host, "Your Yandex OAuth token", { secret: true }));
  if (typed) return parseSettings(section({ [name]: token() }), { [name]: typed }, "The token")[name] as string;
  throw new ConfigError(`There is no token. Run "romi auth", set ${name}, or give the token on standard input.`);
}
