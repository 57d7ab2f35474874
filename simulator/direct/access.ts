import type { Call } from "../http.ts";
import type { Client } from "./account.ts";
import { Refusal } from "./errors.ts";

/** Whose a token is: an agency's or an advertiser's. */
export interface TokenOwner {
  login: string;
  agency: boolean;
  /** Every call fails with this code, such as 58 (the app is not approved), 513 (no Direct account) or 1000. */
  error?: number;
}

export interface Caller {
  owner: TokenOwner;
  /** Missing when an agency names no client. */
  client: Client | undefined;
  /** The login whose points are charged. */
  payer: string;
}

/** Yandex logins ignore case, and take a dot and a hyphen as the same sign. */
export function findClient(clients: Client[], login: string): Client | undefined {
  const plain = (text: string): string => text.toLowerCase().replaceAll(".", "-");
  return clients.find((client) => plain(client.login) === plain(login));
}

export function identify({ headers }: Call, tokens: Map<string, TokenOwner>, clients: Client[]): Caller {
  const token = /^Bearer (\S+)$/.exec(headers.authorization ?? "")?.[1];
  if (!token) throw new Refusal(8000, "OAuth token is missing");
  const owner = tokens.get(token);
  if (!owner) throw new Refusal(53, "Invalid OAuth token");
  if (owner.error) throw new Refusal(owner.error, "");

  const operatorPays = headers["use-operator-units"] === "true";
  if (operatorPays && !owner.agency) throw new Refusal(8000, "Use-Operator-Units is for agencies only");
  const login = headers["client-login"]?.toString() ?? owner.login;
  if (owner.agency && login === owner.login) return { owner, client: undefined, payer: owner.login };

  const client = findClient(clients, login);
  if (!client) throw new Refusal(8800, "The Client-Login header holds a login that does not exist");
  if ((owner.agency ? client.agency : client.login) !== owner.login) {
    throw new Refusal(54, "No rights to the client in the Client-Login header");
  }
  return { owner, client, payer: operatorPays ? owner.login : client.login };
}
