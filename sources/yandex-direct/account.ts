import pLimit from "p-limit";
import { z } from "zod";
import { addDays, earlier, yesterday } from "#shared/days/calendar";
import { ConfigError } from "#shared/errors";
import type { Account } from "#shared/source/source";
import type { DirectApi } from "./api.ts";
import type { Config } from "./config.ts";
import { directLogin } from "./login.ts";
import { type Vat, vatOf } from "./money/vat.ts";

const clientSchema = z.object({
  Login: z.string(),
  ClientInfo: z.string().nullish(),
  Currency: z.string().max(20).nullish(),
  Type: z.string().nullish(),
  ManagedLogins: z.array(z.string()).nullish(),
});
const clientsSchema = z.object({
  result: z.object({ Clients: z.array(clientSchema).default([]), LimitedBy: z.number().optional() }),
});
const countersSchema = z.object({ CounterIds: z.object({ Items: z.array(z.number()) }).nullish() }).nullish();
const campaignsSchema = z.object({
  result: z.object({
    Campaigns: z.array(z.object({ UnifiedCampaign: countersSchema, TextCampaign: countersSchema })).default([]),
  }),
});

const ACCOUNTS_AT_ONCE = 4;

type Client = z.infer<typeof clientSchema>;

export interface Advertiser {
  currency: string;
  vat: Vat;
}

async function answeringClient(api: DirectApi): Promise<Client> {
  const FieldNames = ["Login", "ClientInfo", "Currency", "Type"];
  const [client] = (await api.get("clients", { FieldNames }, clientsSchema)).result.Clients;
  if (!client) throw new ConfigError('Direct has no account for this token and login. Correct "login".');
  return client;
}

/** The account's currency. Direct may answer for the token's own account whatever login is asked for, so that is checked. */
export async function currencyOf(api: DirectApi, login: string): Promise<string> {
  const { Login, Currency, Type } = await answeringClient(api);
  if (directLogin(Login) !== login) {
    throw new ConfigError(
      `Direct answers for ${Login}, not for ${login}. If ${Login} is a representative of that account, put ${Login} ` +
        `in "login". Otherwise use a token of ${login}, of its agency or of its managing account.`,
    );
  }
  if (Type === "AGENCY")
    throw new ConfigError(`${login} is an agency. Put the login of one of its clients in "login".`);
  if (!Currency) {
    throw new ConfigError(
      `${login} has no currency. If it is a managing account, put one of its advertisers in "login". ` +
        "Otherwise sign in to Direct and finish setting it up.",
    );
  }
  return Currency;
}

export async function advertiserOf(config: Config, api: DirectApi, now: number): Promise<Advertiser> {
  const currency = await currencyOf(api, config.login);
  if (config.convert_to?.length && !/^[A-Z]{3}$/.test(currency)) {
    throw new ConfigError(`${config.login} pays in ${currency}, which has no exchange rate. Remove "convert_to".`);
  }
  const last = yesterday(now);
  const first = earlier(config.start_date ?? addDays(last, -config.lookback_days), config.reload?.from ?? last);
  return { currency, vat: vatOf(config.vat, currency, [first, last]) };
}

/** The active clients of the token's agency, or its own account and those that it manages. */
export async function accountsOf(apiFor: (login?: string) => DirectApi): Promise<Account[]> {
  const api = apiFor();
  const own = await answeringClient(api);
  const others = own.Type === "AGENCY" ? await agencyClients(api) : await managedClients(api);
  const advertises = own.Type !== "AGENCY" && (own.Currency || others.length === 0);
  const clients = advertises ? [own, ...others.filter(({ Login }) => Login !== own.Login)] : others;
  return pLimit(ACCOUNTS_AT_ONCE).map(clients, async ({ Login, ClientInfo }) => {
    const login = directLogin(Login);
    return {
      label: ClientInfo ? `${Login} (${ClientInfo})` : Login,
      settings: { login },
      ...(ClientInfo && { name: ClientInfo }),
      // The counters only suggest how to pair accounts, so an account that refuses the call is still listed.
      counterIds: await countersOf(apiFor(login)).catch(() => []),
    };
  });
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

/** `ManagedLogins` is not in Direct's reference. It is known to work on v5, and may be withdrawn. */
async function managedClients(api: DirectApi): Promise<Client[]> {
  try {
    const { result } = await api.get("clients", { FieldNames: ["Login", "ManagedLogins"] }, clientsSchema, "v5");
    return result.Clients.flatMap(({ ManagedLogins }) => ManagedLogins ?? []).map((Login) => ({ Login }));
  } catch (error) {
    if (error instanceof ConfigError) return [];
    throw error;
  }
}

/** The Metrica counters of the campaigns that are not archived. */
async function countersOf(api: DirectApi): Promise<number[]> {
  const params = {
    SelectionCriteria: { States: ["ON", "OFF", "SUSPENDED", "ENDED"] },
    FieldNames: ["Id"],
    UnifiedCampaignFieldNames: ["CounterIds"],
    TextCampaignFieldNames: ["CounterIds"],
    // Each campaign costs a point.
    Page: { Limit: 100 },
  };
  const { Campaigns } = (await api.get("campaigns", params, campaignsSchema)).result;
  return [
    ...new Set(Campaigns.flatMap((each) => (each.UnifiedCampaign ?? each.TextCampaign)?.CounterIds?.Items ?? [])),
  ];
}
