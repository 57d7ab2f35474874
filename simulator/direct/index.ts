import { daysFrom, moscowDay } from "../calendar.ts";
import type { Api } from "../http.ts";
import { SHOP } from "../shop.ts";
import { findClient, type TokenOwner } from "./access.ts";
import { AGENCY_LOGIN, type Client, type ClientOptions, makeClient, retag } from "./account.ts";
import { historyStart } from "./calendar.ts";
import {
  ALL_LINES,
  addFigures,
  type Block,
  type Figures,
  type LateChange,
  type LateChanges,
  noFigures,
  planner,
  saltOf,
} from "./facts.ts";
import { type DirectState, gateway, type Refusals } from "./gateway.ts";
import { accountLimits, type Points } from "./limits.ts";
import { type OrderedReport, reportService, type ShortAnswer } from "./reports.ts";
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
  /** In micros of the account's currency, without VAT: the sum of the rows by ad and criterion, each rounded. */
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
  /** A day's present figures, of the account or of one campaign. A totals report's cost differs by the rounding. */
  totals(login: string, day: string, campaignId?: string): Totals;
  /** A day's present conversions: of all goals, or of one under a model (default `LC`). */
  conversions(login: string, day: string, goal?: string | number, model?: string): number;
  /** Changes a day's figures, by default all of them. Reports that are already built keep the old ones. */
  revise(login: string, day: string, change?: LateChange): void;
  /** Raises the cost of every day by a tenth, as when Yandex redefines a metric and recomputes the past. */
  restate(login: string): void;
  /** From now on the token sees only the first `campaigns` of the account, in rows and totals alike. `Infinity` undoes it. */
  narrowRights(login: string, campaigns: number): void;
  /** Gives `utm_campaign` another value in the links of one campaign, or of all. Past clicks are not affected. */
  changeLink(login: string, tag: string, campaignId?: string): void;
  /** Push one to make a coming report empty or short. */
  shortAnswers: ShortAnswer[];
  /** The reports that were built, oldest first. */
  reports: OrderedReport[];
  /** Every id asked for through `Ids`, repeats included. */
  lookedUp(service: "campaigns" | "adgroups" | "ads" | "keywords", login?: string): string[];
  refusals: Refusals;
}

export function simulateDirect({ now, seed = 1, ads, clients = [], ...overrides }: DirectOptions): SimulatedDirect {
  const settings = { ...defaultSettings(), ...overrides };
  const lateChanges = new Map<string, LateChanges>();
  const restatements = new Map<Client, number>();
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
      const changes = lateChanges.get(`${owner.id} ${day}`);
      const charge = (changes?.charge ?? 0) + (restatements.get(owner) ?? 0);
      return plan(day, rows, { ...changes, charge }).filter(({ campaign }) => !campaign.hidden);
    });
  }

  function figures(login: string, day: string, campaignId?: string, goal?: number): Figures {
    const sum = noFigures();
    for (const block of blocksOf(client(login), [day])) {
      if ((campaignId ?? block.campaign.id) === block.campaign.id) {
        addFigures(sum, { block, line: ALL_LINES, half: undefined }, goal);
      }
    }
    return sum;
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
      const { cost, clicks, impressions } = figures(login, day, campaignId);
      return { cost: BigInt(cost) * 10_000n, clicks, impressions };
    },
    conversions: (login, day, goal, model = "LC") =>
      figures(login, day, undefined, goal === undefined ? 0 : saltOf(String(goal), model)).conversions,
    revise(login, day, change = "recount") {
      const key = `${client(login).id} ${day}`;
      const changes = lateChanges.get(key);
      lateChanges.set(key, { ...changes, [change]: (changes?.[change] ?? 0) + 1 });
    },
    restate(login) {
      restatements.set(client(login), (restatements.get(client(login)) ?? 0) + 1);
    },
    narrowRights(login, campaigns) {
      for (const [index, campaign] of client(login).campaigns.entries()) campaign.hidden = index >= campaigns;
    },
    changeLink(login, tag, campaignId) {
      for (const campaign of client(login).campaigns)
        if ((campaignId ?? campaign.id) === campaign.id) retag(campaign, tag);
    },
    shortAnswers: state.reports.shortAnswers,
    reports: state.reports.ordered,
    lookedUp: (service, login) =>
      state.lookups
        .filter((lookup) => lookup.service === service && (login === undefined || lookup.login === login))
        .flatMap(({ ids }) => ids),
    refusals: state.refusals,
  };
}
