import { z } from "zod";
import { ConfigError } from "#shared/errors";
import type { Account } from "#shared/source/source";
import type { DirectApi } from "./api.ts";
import { directLogin } from "./login.ts";

const clientSchema = z.object({
  Login: z.string(),
  ClientInfo: z.string().nullish(),
  Currency: z.string().max(20).nullish(),
  Type: z.string().nullish(),
});
const clientsSchema = z.object({
  result: z.object({ Clients: z.array(clientSchema).default([]), LimitedBy: z.number().optional() }),
});

type Client = z.infer<typeof clientSchema>;

async function answeringClient(api: DirectApi): Promise<Client> {
  const { result } = await api.get("clients", { FieldNames: ["Login", "Currency", "Type"] }, clientsSchema);
  const [client] = result.Clients;
  if (!client) throw new ConfigError('Direct has no account for this token and login. Correct "login".');
  return client;
}

/** The account's currency. Direct may answer for the token's own account whatever login is asked for, so that is checked. */
export async function currencyOf(api: DirectApi, login: string): Promise<string> {
  const { Login, Currency, Type } = await answeringClient(api);
  if (directLogin(Login) !== login) {
    throw new ConfigError(
      `Direct answers for ${Login}, not for ${login}. Correct "login", or use a token of ${login} or of its agency.`,
    );
  }
  if (Type === "AGENCY")
    throw new ConfigError(`${login} is an agency. Put the login of one of its clients in "login".`);
  if (!Currency) throw new ConfigError(`${login} has no currency yet. Sign in to Direct and finish setting it up.`);
  return Currency;
}

/** The token's own account, or the active clients of its agency. */
export async function accountsOf(api: DirectApi): Promise<Account[]> {
  const own = await answeringClient(api);
  const clients = own.Type === "AGENCY" ? await agencyClients(api) : [own];
  return clients.map(({ Login, ClientInfo }) => ({
    label: ClientInfo ? `${Login} (${ClientInfo})` : Login,
    settings: { login: directLogin(Login) },
  }));
}

async function agencyClients(api: DirectApi, offset = 0): Promise<Client[]> {
  const params = {
    SelectionCriteria: { Archived: "NO" },
    FieldNames: ["Login", "ClientInfo"],
    Page: { Limit: 10_000, Offset: offset },
  };
  const { Clients, LimitedBy = 0 } = (await api.get("agencyclients", params, clientsSchema)).result;
  return LimitedBy > offset ? [...Clients, ...(await agencyClients(api, LimitedBy))] : Clients;
}
