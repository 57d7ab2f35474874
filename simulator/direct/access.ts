import type { Call } from "../http.ts";
import type { Client } from "./account.ts";
import { Refusal } from "./errors.ts";

/** Whose a token is: an agency's, an advertiser's, a managing account's or a representative's. */
export interface TokenOwner {
  login: string;
  agency: boolean;
  /** The advertisers of a managing account. */
  manages?: string[];
  /** The advertiser of an ordinary representative, who may name no login but their own. */
  represents?: string;
  /** Every call fails with this code, such as 58 (the app is not approved), 513 (no Direct account) or 1000. */
  error?: number;
}

export interface Caller {
  owner: TokenOwner;
  /** Missing when an agency or a managing account names no client. */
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
  const own = login === owner.login;
  if (own && (owner.agency || owner.manages)) return { owner, client: undefined, payer: owner.login };

  const client = findClient(clients, (own && owner.represents) || login);
  if (!client) throw new Refusal(8800, "The Client-Login header holds a login that does not exist");
  const allowed = owner.agency ? client.agency === owner.login : own || client.login === owner.login;
  if (!allowed && !owner.manages?.includes(client.login)) {
    throw new Refusal(54, "No rights to the client in the Client-Login header");
  }
  return { owner, client, payer: operatorPays ? owner.login : client.login };
}
