import { writeFile } from "node:fs/promises";
import { relative } from "node:path";
import { ConfigError, messageOf } from "#shared/errors";
import { redact } from "#shared/http/redaction";
import type { SourceConnector } from "#shared/source/connector";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { listen } from "../listener.ts";
import { connectionsOf, loadsSameAccount } from "../project/connections.ts";
import { readVariables } from "../project/env-file.ts";
import { type Project, readProject } from "../project/project.ts";
import { askWhich, canAsk } from "../terminal/questions.ts";
import { Screen } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import {
  obtainToken,
  resolveAccess,
  variableNamed,
  type WrittenAccess,
  writtenAddress,
  writtenToken,
} from "./access.ts";
import { type Found, withAdditions } from "./additions.ts";
import { chosenSources, saveToken, type TokenOptions, USUAL_TOKEN_NAME } from "./token.ts";

interface InitOptions extends TokenOptions {
  client?: string | undefined;
  apiUrl?: string | undefined;
  yes?: boolean | undefined;
}

/** A token often serves only some of the services, so one that refuses it stops nothing. */
async function findAccounts(
  host: Host,
  screen: Screen,
  project: Project,
  source: SourceConnector,
  written: WrittenAccess,
): Promise<Found[]> {
  const access = resolveAccess(project, source, written);
  try {
    const accounts = await source.accounts(access, {
      output: listen(host.clock, () => {}),
      clock: host.clock,
    });
    if (accounts.length === 0) screen.tell("item", `${source.title}: this token sees nothing there.`);
    return accounts.map((account) => ({ source, account, access: written }));
  } catch (error) {
    screen.tell("warning", `${source.title}: ${redact(messageOf(error), [access.access_token])}`);
    return [];
  }
}

const labelOf = ({ source, account }: Found): string => `${source.title}: ${account.label}`;

function onlyNamed(found: Found[], names: string[]): Found[] {
  const plain = (value: unknown): string =>
    String(value)
      .toLowerCase()
      .replace(/^https?:\/\/|\/$/g, "");
  const matches = ({ account }: Found, name: string): boolean =>
    [...Object.values(account.settings), account.site].some((value) => plain(value) === plain(name));
  const stray = names.find((name) => !found.some((one) => matches(one, name)));
  if (stray)
    throw new ConfigError(`This token sees no login, counter or site "${stray}". Leave it out to list them all.`);
  return found.filter((one) => names.length === 0 || names.some((name) => matches(one, name)));
}

export async function init(host: Host, names: string[], options: InitOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const { tokenName = USUAL_TOKEN_NAME } = options;
  const project = await readProject(host, options);
  const sources = chosenSources(options).map((source) => ({
    source,
    token: writtenToken(project, source, options.tokenName),
  }));
  const needsVariable = sources.some(({ token }) => token === variableNamed(tokenName));
  const ownToken = needsVariable ? await obtainToken(host, project, tokenName) : undefined;
  if (ownToken) project.variables[tokenName] = ownToken;
  const existing = connectionsOf(project);

  const lists = sources.map(({ source, token }) => {
    const url = options.apiUrl ?? writtenAddress(project, source, existing);
    return findAccounts(host, screen, project, source, { access_token: token, ...(url && { api_url: url }) });
  });
  const found = (await Promise.all(lists)).flat();
  if (found.length === 0) throw new Error("This token opens nothing to load, so no file was written.");
  const fresh = onlyNamed(found, names).filter((one) => {
    const known = existing.find((connection) => loadsSameAccount(connection, one.source, one.account.settings));
    if (known) screen.tell("item", `${labelOf(one)} is connection ${known.id} already.`);
    return !known;
  });
  const asks = fresh.length > 0 && names.length === 0 && !options.yes && canAsk(host);
  const chosen = asks ? await askWhich(host, "What shall romi load?", fresh, labelOf) : fresh;

  if (ownToken && !(await readVariables(project.path, {}))[tokenName]) {
    await saveToken(host, screen, project.path, tokenName, ownToken);
  }
  const file = relative(host.cwd, project.path);
  if (chosen.length === 0) {
    screen.say(`Nothing to add to ${file}.`);
    return EXIT.ok;
  }

  const lastId = Math.max(0, ...existing.map(({ id }) => id));
  const additions = chosen.map((one, n) => ({ ...one, id: lastId + n + 1 }));
  await writeFile(project.path, withAdditions(project, additions, options.client));
  for (const addition of additions) screen.tell("good", `${labelOf(addition)} is now connection ${addition.id}.`);
  screen.say(`Added ${counted(additions.length, "connection")} to ${file}. For history, set start_date there.`);
  if (!options.client && new Set(additions.map(({ source }) => source)).size < additions.length) {
    screen.say('For a report by client, give the connections of each one the same "client" there.');
  }
  screen.say("Next: romi check, then romi sync");
  return EXIT.ok;
}
