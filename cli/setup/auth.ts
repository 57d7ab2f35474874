import { addDays, today } from "#shared/days/calendar";
import { ConfigError } from "#shared/errors";
import type { SourceConnector } from "#shared/source/connector";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { readVariables, saveVariable } from "../project/env-file.ts";
import { configPathOf } from "../project/project.ts";
import { expiryVariable } from "../project/token-expiry.ts";
import { askLine, canAsk } from "../terminal/questions.ts";
import { Screen } from "../terminal/screen.ts";
import { counted } from "../terminal/text.ts";
import { authorize, redirectAddress } from "./oauth.ts";
import { chosenSources, saveToken, type TokenOptions, USUAL_TOKEN_NAME } from "./token.ts";

interface AuthOptions extends TokenOptions {
  clientId?: string | undefined;
  oauthUrl: string;
}

const CLIENT_ID = "YANDEX_CLIENT_ID";

function explainApplication(screen: Screen, oauthUrl: string, sources: readonly SourceConnector[]): void {
  screen.say("Yandex gives tokens to applications, so register your own, once:", "bold");
  screen.tell("item", `Open ${oauthUrl}/client/new and choose an application for API access.`);
  screen.tell("item", `If it asks for a Redirect URI, give ${redirectAddress(oauthUrl)}`);
  screen.tell("item", "Add these permissions (use --source to leave a service out):");
  for (const { title, scopes } of sources) screen.print(`    ${title.padEnd(11)}${scopes.join(", ")}`);
  screen.tell("item", "For an organisation's login (porg-…), also add passport:business.");
  for (const step of sources.flatMap(({ accessSteps = [] }) => accessSteps)) screen.tell("item", step);
  screen.tell("item", "Copy the ClientID from the application's page.");
  screen.print();
}

export async function auth(host: Host, options: AuthOptions): Promise<ExitCode> {
  const screen = new Screen(host.stdout, host.env);
  const path = configPathOf(host, options);
  const sources = chosenSources(options);

  const variables = await readVariables(path, host.env);
  let clientId = (options.clientId ?? variables[CLIENT_ID])?.trim();
  if (!clientId) {
    explainApplication(screen, options.oauthUrl, sources);
    if (canAsk(host)) clientId = await askLine(host, "ClientID");
  }
  if (!clientId) throw new ConfigError('With the ClientID at hand, run "romi auth --client-id ID".');

  const { link, redeem } = authorize(options.oauthUrl, { clientId, secret: variables.YANDEX_CLIENT_SECRET });
  screen.say("Open this link, choose the login or organisation that sees your data, and allow access:", "bold");
  screen.print(`\n${screen.paint("cyan", link)}\n`);
  const code = (await askLine(host, "The code that Yandex shows")).replace(/\s/g, "");
  if (!code) {
    throw new ConfigError(
      'No code came. Type it on standard input while "romi auth" waits. If you have a token already, run "romi init".',
    );
  }

  const { token, days } = await redeem(code);
  await saveVariable(path, CLIENT_ID, clientId);
  const name = options.tokenName ?? USUAL_TOKEN_NAME;
  await saveToken(host, screen, path, name, token);
  if (days) {
    const day = addDays(today(host.clock.now()), days);
    await saveVariable(path, ...expiryVariable(name, token, day));
    screen.tell("item", `It lasts ${counted(days, "day")}, until ${day}. A sync reminds you three weeks before.`);
  }
  screen.say("Next: romi init");
  return EXIT.ok;
}
