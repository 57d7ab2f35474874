import { writeFile } from "node:fs/promises";
import { relative } from "node:path";
import type { Day } from "#shared/days/calendar";
import { ConfigError, messageOf } from "#shared/errors";
import { redact } from "#shared/http/redaction";
import type { SourceConnector } from "#shared/source/connector";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { listen } from "../listener.ts";
import { typedPeriod } from "../period.ts";
import { type Connection, connectionsOf, loadsSameAccount, type Settings } from "../project/connections.ts";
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
import { type Addition, type Found, withAdditions } from "./additions.ts";
import { clientName, groupIntoClients, isLogin } from "./clients.ts";
import { tablesByNumber } from "./numbers.ts";
import { chosenSources, saveToken, type TokenOptions, USUAL_TOKEN_NAME } from "./token.ts";

interface InitOptions extends TokenOptions {
  client?: string | undefined;
  from?: string | undefined;
  vat?: "with" | "without" | undefined;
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

const connectionTo = ({ source, account }: Found, existing: Connection[]): Connection | undefined =>
  existing.find((connection) => loadsSameAccount(connection, source, account.settings));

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

/** What a new connection starts with, besides its account. A source gets those of these settings that it has. */
function firstSettings(source: SourceConnector, from: Day | undefined, vat: InitOptions["vat"]): Settings {
  const form = source.spec().connectionSpecification.properties as Record<string, { items?: { enum?: string[] } }>;
  const all = {
    start_date: from,
    vat: vat && { mode: vat === "with" ? "add" : "none" },
    extra_tables: form.extra_tables?.items?.enum,
  };
  return Object.fromEntries(Object.entries(all).filter(([key, value]) => value && key in form));
}

/** The chosen accounts by client. One that is tied to a connection of the file takes that connection's client. */
function withClients(
  chosen: Found[],
  found: Found[],
  existing: Connection[],
  given: string | undefined,
): (Found & { client: string | undefined })[] {
  if (given) return chosen.map((one) => ({ ...one, client: given }));
  const taken = existing.flatMap(({ client }) => client ?? []);
  return groupIntoClients(found).flatMap((group) => {
    const fresh = group.filter((one) => chosen.includes(one));
    if (fresh.length === 0) return [];
    const known = group.map((one) => connectionTo(one, existing)).find(Boolean);
    const client = known ? known.client : clientName(group, taken);
    if (client) taken.push(client);
    return fresh.map((one) => ({ ...one, client }));
  });
}

export async function init(host: Host, names: string[], options: InitOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const { tokenName = USUAL_TOKEN_NAME } = options;
  const [from] = typedPeriod(options);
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
  const named = onlyNamed(found, names);
  const fresh = named.filter((one) => {
    const known = connectionTo(one, existing);
    if (known) screen.tell("item", `${labelOf(one)} is connection ${known.id} already.`);
    return !known;
  });
  if (fresh.length < named.length && (from || options.vat)) {
    screen.tell(
      "warning",
      '--from and --vat apply only to new connections. For the others, set "start_date" or "vat" by hand.',
    );
  }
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

  const tables = await tablesByNumber(project);
  let id = Math.max(0, ...existing.map((connection) => connection.id));
  const additions = withClients(chosen, found, existing, options.client).map((one): Addition => {
    do id++;
    while (tables.has(id));
    return { ...one, id, settings: firstSettings(one.source, from, options.vat) };
  });
  await writeFile(project.path, withAdditions(project, additions));

  for (const addition of additions) {
    const { source, account, client } = addition;
    screen.tell("good", `${labelOf(addition)} is now connection ${addition.id}${client ? `, of ${client}` : ""}.`);
    for (const [number, names] of tables) {
      const name = source.prepare({ ...account.settings, connection_id: number, access_token: "unused" }).tables[0]
        ?.name;
      if (names.includes(name ?? ""))
        screen.tell("warning", `To go on with ${name} instead, make that number ${number}.`);
    }
  }
  screen.say(
    `Added ${counted(additions.length, "connection")} to ${file}.${from ? "" : " For history, set start_date there."}`,
  );
  const alone = additions.filter((one) => !additions.some((other) => other !== one && other.client === one.client));
  const untied = alone.filter(({ client }) => !options.client && !existing.some((one) => one.client === client));
  if (untied.length > 0 && found.length > 1) {
    const labels = untied.map(labelOf).join("; ");
    screen.tell("warning", `Yandex ties these to no other account, so check their "client": ${labels}.`);
  }
  const newLogins = options.client ? [] : additions.filter(isLogin);
  for (const [client, source] of new Map(newLogins.map((one) => [one.client, one.source]))) {
    const logins = [...existing, ...additions].filter((one) => one.client === client && one.source === source);
    if (logins.length < 2) continue;
    const ids = logins.map((one) => one.id).join(", ");
    screen.tell(
      "warning",
      `The logins of connections ${ids} are taken for one client, so their cost is added up. If they are not, change their "client".`,
    );
  }
  if (additions.some(({ account }) => account.goals?.length)) {
    screen.say('For the cost of a lead, put the goals that count as one into "leads". Comments there list them.');
  }
  screen.say("Next: romi check, then romi sync");
  return EXIT.ok;
}
