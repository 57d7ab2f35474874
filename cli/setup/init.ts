import { writeFile } from "node:fs/promises";
import { relative } from "node:path";
import { redact } from "#shared/http/redaction";
import { ConfigError, messageOf } from "#shared/protocol/errors";
import { parseSettings, section, token as tokenSchema } from "#shared/protocol/settings";
import type { Account } from "#shared/source/source";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { listen } from "../listener.ts";
import { connectionsOf, loadsSameAccount } from "../project/connections.ts";
import { readVariables } from "../project/env-file.ts";
import { type Project, readProject } from "../project/project.ts";
import type { KnownSource } from "../sources.ts";
import { askLine, askWhich, canAsk } from "../terminal/questions.ts";
import { Screen } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import { withAdditions } from "./additions.ts";
import { chosenSources, saveToken, type TokenOptions } from "./token.ts";

export interface InitOptions extends TokenOptions {
  client?: string | undefined;
  apiUrl?: string | undefined;
  yes?: boolean | undefined;
}

interface Found {
  source: KnownSource;
  account: Account;
}

async function obtainToken(host: Host, project: Project, name: string): Promise<string> {
  const typed = project.variables[name] ?? (await askLine(host, "Your Yandex OAuth token", { secret: true }));
  if (typed) return parseSettings(section({ [name]: tokenSchema() }), { [name]: typed }, "The token")[name] as string;
  throw new ConfigError(`There is no token. Run "romi auth", set ${name}, or give the token on standard input.`);
}

/** A token often serves only some of the services, so one that refuses it stops nothing. */
async function findAccounts(host: Host, screen: Screen, token: string, options: InitOptions): Promise<Found[]> {
  const output = listen(host.clock, () => {});
  const lists = await Promise.all(
    chosenSources(options).map(async (source) => {
      const form = source.connector.spec().connectionSpecification.properties as { api_url: { default: string } };
      const access = { access_token: token, api_url: options.apiUrl ?? form.api_url.default };
      try {
        const accounts = await source.connector.accounts(access, { output, clock: host.clock });
        if (accounts.length === 0) screen.tell("item", `${source.title}: this token sees nothing there.`);
        return accounts.map((account) => ({ source, account }));
      } catch (error) {
        screen.tell("warning", `${source.title}: ${redact(messageOf(error), [token])}`);
        return [];
      }
    }),
  );
  return lists.flat();
}

const labelOf = ({ source, account }: Found): string => `${source.title}: ${account.label}`;

function onlyNamed(found: Found[], names: string[]): Found[] {
  const matches = ({ account }: Found, name: string): boolean =>
    [...Object.values(account.settings), account.site].some(
      (value) =>
        String(value)
          .toLowerCase()
          .replace(/^https?:\/\/|\/$/g, "") === name.toLowerCase().replace(/^https?:\/\/|\/$/g, ""),
    );
  const stray = names.find((name) => !found.some((one) => matches(one, name)));
  if (stray)
    throw new ConfigError(`This token sees no login, counter or site "${stray}". Leave it out to list them all.`);
  return found.filter((one) => names.length === 0 || names.some((name) => matches(one, name)));
}

export async function init(host: Host, names: string[], options: InitOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const { tokenName, apiUrl, client } = options;
  const project = await readProject(host, options);
  const token = await obtainToken(host, project, tokenName);
  const existing = connectionsOf({ ...project, variables: { ...project.variables, [tokenName]: token } });

  const found = await findAccounts(host, screen, token, options);
  if (found.length === 0) throw new Error("This token opens nothing to load, so no file was written.");
  const fresh = onlyNamed(found, names).filter((one) => {
    const settings = { access_token: token, ...one.account.settings };
    const known = existing.find((connection) => loadsSameAccount(connection, one.source, settings));
    if (known) screen.tell("item", `${labelOf(one)} is connection ${known.id} already.`);
    return !known;
  });
  const asks = fresh.length > 0 && names.length === 0 && !options.yes && canAsk(host);
  const chosen = asks ? await askWhich(host, "What shall romi load?", fresh, labelOf) : fresh;

  if (!(await readVariables(project.path, {}))[tokenName])
    await saveToken(host, screen, project.path, tokenName, token);
  const file = relative(host.cwd, project.path);
  if (chosen.length === 0) {
    screen.say(`Nothing to add to ${file}.`);
    return EXIT.ok;
  }

  const lastId = Math.max(0, ...existing.map(({ id }) => id));
  const additions = chosen.map((one, n) => ({ ...one, id: lastId + n + 1 }));
  const access = { access_token: `\${${tokenName}}`, ...(apiUrl && { api_url: apiUrl }) };
  await writeFile(project.path, withAdditions(project, additions, { client, access }));
  for (const addition of additions) screen.tell("good", `${labelOf(addition)} is now connection ${addition.id}.`);
  screen.say(`Added ${counted(additions.length, "connection")} to ${file}. For history, set start_date there.`);
  screen.say("Next: romi check, then romi sync");
  return EXIT.ok;
}
