import { daysFrom, moscowDay } from "../calendar.ts";
import type { Api } from "../http.ts";
import { SHOP } from "../shop.ts";
import { findClient, type TokenOwner } from "./access.ts";
import { AGENCY_LOGIN, type Client, type ClientOptions, makeClient } from "./account.ts";
import { historyStart } from "./calendar.ts";
import { type Block, blockFigures, planner } from "./facts.ts";
import { type DirectState, gateway, type Refusals } from "./gateway.ts";
import { accountLimits, type Points } from "./limits.ts";
import { type OrderedReport, reportService } from "./reports.ts";
import { type DirectSettings, defaultSettings } from "./settings.ts";

export interface DirectOptions extends Partial<DirectSettings> {
  now: () => number;
  /** Default 1. */
  seed?: number;
  /** How many ads the shop has; 12 at least. */
  ads?: number;
  /** Clients beside the shop. */
  clients?: ClientOptions[];
}

interface Totals {
  /** In micros of the account's currency, without VAT. */
  cost: bigint;
  clicks: number;
  impressions: number;
}

export interface SimulatedDirect {
  api: Api;
  settings: DirectSettings;
  /** Delete a token to revoke it. */
  tokens: Map<string, TokenOwner>;
  /** A client with its campaigns, groups, ads and keywords, all open to change. The shop by default. */
  client(login?: string): Client;
  addClient(options: ClientOptions): Client;
  points(login: string): Points;
  /** A day's true figures, of the account or of one campaign. */
  totals(login: string, day: string, campaignId?: string): Totals;
  /** Changes a day's figures, as Yandex does after the fact. Reports that are already built keep the old ones. */
  revise(login: string, day: string): void;
  /** The reports that were built, oldest first. */
  reports: OrderedReport[];
  /** Every id asked for through `Ids`, repeats included. */
  lookedUp(service: "campaigns" | "adgroups" | "ads" | "keywords", login?: string): string[];
  refusals: Refusals;
}

export function simulateDirect({ now, seed = 1, ads, clients = [], ...overrides }: DirectOptions): SimulatedDirect {
  const settings = { ...defaultSettings(), ...overrides };
  const revisions = new Map<string, number>();
  const state: DirectState = {
    now,
    settings,
    clients: [],
    tokens: new Map([[SHOP.token, { login: AGENCY_LOGIN, agency: true }]]),
    limits: accountLimits(now, settings),
    reports: reportService(now, servedBlocks),
    refusals: { rate: 0, queue: 0, simultaneous: 0, points: 0 },
    lookups: [],
  };

  function blocksOf(owner: Client, days: string[]): Block[] {
    const { rowsPerDay } = settings;
    const plan = planner(seed, owner);
    return days.flatMap((day) => {
      const rows = typeof rowsPerDay === "number" ? rowsPerDay : rowsPerDay(day, owner.login);
      return plan(day, rows, revisions.get(`${owner.id} ${day}`) ?? 0);
    });
  }

  function servedBlocks(owner: Client, from: string, to: string): Block[] {
    const today = moscowDay(now());
    const first = historyStart(today);
    return blocksOf(owner, daysFrom(from < first ? first : from, to > today ? today : to));
  }

  function client(login: string = SHOP.login): Client {
    const found = findClient(state.clients, login);
    if (!found) throw new Error(`The simulated Direct has no client ${login}. Add it with addClient.`);
    return found;
  }

  function addClient(options: ClientOptions): Client {
    if (findClient(state.clients, options.login)) {
      throw new Error(`The simulated Direct already has the client ${options.login}. Change it through client().`);
    }
    const added = makeClient(state.clients.length, options);
    state.clients.push(added);
    if (options.token !== undefined) state.tokens.set(options.token, { login: added.login, agency: false });
    return added;
  }

  for (const options of [{ login: SHOP.login, ads }, ...clients]) addClient(options);

  return {
    api: gateway(state),
    settings,
    tokens: state.tokens,
    client,
    addClient,
    points: state.limits.points,
    totals(login, day, campaignId) {
      const totals = { cost: 0n, clicks: 0, impressions: 0 };
      for (const block of blocksOf(client(login), [day])) {
        if (campaignId !== undefined && block.campaign.id !== campaignId) continue;
        const { cost, clicks, impressions } = blockFigures(block);
        totals.cost += BigInt(cost) * 10_000n;
        totals.clicks += clicks;
        totals.impressions += impressions;
      }
      return totals;
    },
    revise(login, day) {
      const key = `${client(login).id} ${day}`;
      revisions.set(key, (revisions.get(key) ?? 0) + 1);
    },
    reports: state.reports.ordered,
    lookedUp: (service, login) =>
      state.lookups
        .filter((lookup) => lookup.service === service && (login === undefined || lookup.login === login))
        .flatMap(({ ids }) => ids),
    refusals: state.refusals,
  };
}
