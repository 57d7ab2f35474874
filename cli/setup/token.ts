import { relative } from "node:path";
import { ConfigError } from "#shared/errors";
import { nearest } from "#shared/settings/values";
import type { SourceConnector } from "#shared/source/connector";
import type { Host } from "../host.ts";
import { envPathOf, saveVariable } from "../project/env-file.ts";
import type { ProjectOptions } from "../project/project.ts";
import { SOURCES, sourceNamed } from "../sources.ts";
import type { Screen } from "../terminal/screen.ts";

export const USUAL_TOKEN_NAME = "YANDEX_TOKEN";

/** What `auth` and `init` have in common. */
export interface TokenOptions extends ProjectOptions {
  tokenName?: string | undefined;
  source?: string[] | undefined;
}

export function chosenSources({ source = [] }: TokenOptions): readonly SourceConnector[] {
  const names = SOURCES.map(({ name }) => name);
  const chosen = source.map((typed) => {
    const known = sourceNamed(typed);
    if (known) return known;
    throw new ConfigError(`--source can't be "${typed}". Did you mean "${nearest(typed, names)}"?`);
  });
  return chosen.length > 0 ? [...new Set(chosen)] : SOURCES;
}

export async function saveToken(
  host: Host,
  screen: Screen,
  configPath: string,
  name: string,
  token: string,
): Promise<void> {
  await saveVariable(configPath, name, token);
  screen.tell(
    "good",
    `The token is in ${relative(host.cwd, envPathOf(configPath))} as ${name}. Keep that file private.`,
  );
  if (host.env[name] && host.env[name] !== token) {
    screen.tell("warning", `${name} is also set in your environment, which wins over the file. Unset it there.`);
  }
}
