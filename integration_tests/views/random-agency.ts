// Seeded random clients in the simulator. Each visit is plain data here before it becomes a line of Metrica's log.
import type { SimulatedYandex } from "#simulator/index";
import { shopCounter } from "#simulator/metrica/index";
import { type Random, seeded } from "#simulator/random";
import { CAMPAIGNS, type ShopCampaign } from "#simulator/shop";

/** The only days with traffic. They cross a change of VAT, and lie far enough apart for a campaign's tags to expire. */
export const DAYS = ["2025-11-30", "2025-12-31", "2026-01-01", "2026-03-08", "2026-03-09"];
export const GOALS = { form: 11, call: 12, paid: 13, scroll: 14 };

export interface Sale {
  id: string;
  amount: number;
  currency: string;
}

export interface Visit {
  counterId: number;
  id: number;
  day: string;
  second: number;
  visitor: number;
  traffic: string;
  engine: string;
  order: string;
  group: string;
  tags: [source: string, medium: string, campaign: string];
  goals: number[];
  /** Reaches of the CRM's goal. */
  paid: Sale[];
  purchases: Sale[];
}

export interface RandomClient {
  name: string;
  vat: "none" | "add" | "subtract";
  settings: { leads?: number[]; lead_value?: number; revenue_goal?: number };
  accounts: { login: string; currency: string; campaigns: ShopCampaign[] }[];
  counters: number[];
  visits: Visit[];
}

function sales(random: Random, chance: number): Sale[] {
  const sale = (): Sale => ({
    id: random.pick(["", "TRX987", "TRX987", `A-${random.int(1, 12)}`, `A-${random.int(1, 12)}`]),
    amount: random.pick([990.5, 990.5, 12_000]),
    currency: random.pick(["RUB", "RUB", "RUB", "rur", "643", "", "USD"]),
  });
  return random.chance(chance) ? Array.from({ length: random.int(1, 2) }, sale) : [];
}

function originOf(
  random: Random,
  campaigns: ShopCampaign[],
): Pick<Visit, "traffic" | "engine" | "order" | "group" | "tags"> {
  const { id, tag, kind } = random.pick(campaigns);
  const untagged: Visit["tags"] = ["", "", ""];
  const ad = {
    traffic: "ad",
    engine: "ya_direct",
    order: "",
    group: "0",
    tags: ["yandex", "cpc", tag] as Visit["tags"],
  };
  return random.pick([
    { ...ad, order: id },
    { ...ad, order: id, tags: ["yandex", "cpc", random.pick(campaigns).tag] },
    // Metrica's own number for the campaign.
    { ...ad, order: `3${id.slice(2)}`, group: kind === "wizard" ? "0" : `5${id}0`, tags: untagged },
    { ...ad, order: `3${id.slice(2)}` },
    { ...ad, engine: "ya_undefined" },
    { ...ad, engine: "ya_undefined", tags: untagged },
    { ...ad, order: "799999999", group: "599", tags: ["yandex", "cpc", "another account"] },
    { ...ad, engine: "google_adwords", tags: ["google", "cpc", tag] },
    { ...ad, traffic: random.pick(["organic", "direct", "referral"]), engine: "ya_undefined", tags: untagged },
  ]);
}

const SETTINGS: RandomClient["settings"][] = [
  { leads: [GOALS.form] },
  { leads: [GOALS.form, GOALS.call], revenue_goal: GOALS.paid },
  { leads: [GOALS.call], lead_value: 1500.5 },
];

/** Three clients, among which are each VAT mode and each source of revenue, two counters and two currencies. */
export function randomClients(seed: number): RandomClient[] {
  let visitId = 0;
  return ["Velo", "O'Hara \\ `окна`", "Third"].map((name, n) => {
    const random = seeded(seed, n);
    const accounts = ["RUB", "KZT"].slice(0, n === seed % 3 ? 2 : 1).map((currency, k) => ({
      login: `client-${n}-${k}`,
      currency,
      campaigns: CAMPAIGNS.map((campaign, place) => ({
        ...campaign,
        id: String(710_000_000 + 1000 * n + 10 * k + place),
        tag: place < 3 && random.chance(0.4) ? "shared" : `${campaign.tag}-${k}`,
      })),
    }));
    const counters = n === (seed + 2) % 3 ? [100 + n, 200 + n] : [100 + n];
    const campaigns = accounts.flatMap((account) => account.campaigns);
    const visit = (counterId: number, day: string): Visit => ({
      counterId,
      id: ++visitId,
      day,
      second: random.int(0, 59),
      visitor: random.int(0, 6),
      ...originOf(random, campaigns),
      goals: Array.from({ length: random.int(0, 3) }, () =>
        random.pick([GOALS.form, GOALS.call, GOALS.scroll, GOALS.scroll]),
      ),
      paid: sales(random, 0.2),
      purchases: sales(random, n === 2 ? 0 : 0.3),
    });
    const visits = counters.flatMap((id) =>
      DAYS.flatMap((day) => Array.from({ length: random.int(20, 40) }, () => visit(id, day))),
    );
    const vat = (["none", "add", "subtract"] as const)[(n + seed) % 3] ?? "none";
    return { name, vat, settings: SETTINGS[n] ?? {}, accounts, counters, visits };
  });
}

function logRow(visit: Visit): Record<string, string> {
  const { goals, paid, purchases, tags } = visit;
  const texts = (items: string[]): string => `[${items.map((item) => `'${item}'`)}]`;
  const unpaid = <T>(value: T): T[] => goals.map(() => value);
  const cells = {
    visitID: visit.id,
    dateTime: `${visit.day} 10:00:${String(visit.second).padStart(2, "0")}`,
    clientID: visit.visitor && 1_700_000_000 + visit.visitor,
    lastTrafficSource: visit.traffic,
    lastAdvEngine: visit.engine,
    lastDirectClickOrder: visit.order,
    lastDirectBannerGroup: visit.group,
    lastUTMSource: tags[0],
    lastUTMMedium: tags[1],
    lastUTMCampaign: tags[2],
    goalsID: `[${[...goals, ...paid.map(() => GOALS.paid)]}]`,
    goalsPrice: `[${[...unpaid(777_000), ...paid.map(({ amount }) => amount * 1000)]}]`,
    goalsOrder: texts([...unpaid(""), ...paid.map(({ id }) => id)]),
    goalsCurrency: texts([...unpaid(""), ...paid.map(({ currency }) => currency)]),
    purchaseID: texts(purchases.map(({ id }) => id)),
    purchaseRevenue: `[${purchases.map(({ amount }) => amount)}]`,
    purchaseCurrency: texts(purchases.map(({ currency }) => currency)),
  };
  return Object.fromEntries(Object.entries(cells).map(([name, cell]) => [`ym:s:${name}`, String(cell)]));
}

/** Puts the clients into the simulator, and gives their connections. */
export function serveClients({ direct, metrica }: SimulatedYandex, seed: number, clients: RandomClient[]): object[] {
  // With three rows a day, the Wizard campaign has no cost.
  direct.settings.rowsPerDay = (day, login) =>
    DAYS.includes(day) ? (day === DAYS[0] ? 8 : seeded(seed, day.slice(0, 4), login).pick([3, 8])) : 0;
  direct.settings.corrupt = (cells, { day, columns }) =>
    cells.map((cell, n) => (columns[n] === "CampaignName" && day < "2026" ? "An earlier name" : cell));
  metrica.settings.visitsPerDay = 0;
  const goals = Object.entries(GOALS).map(([name, id]) => ({ id, name, type: "action" }));

  const connections = clients.flatMap(({ name: client, vat, accounts, counters, visits }) => [
    ...accounts.map((account) => {
      direct.addClient(account);
      const tables = client === "Velo" ? ["placements", "search_queries"] : ["placements"];
      return { source: "direct", client, login: account.login, vat: { mode: vat }, extra_tables: tables };
    }),
    ...counters.map((id) => {
      metrica.settings.counters.push(shopCounter({ id, goals }));
      for (const day of DAYS) {
        metrica.serveRows(
          "visits",
          day,
          visits.filter((visit) => visit.day === day && visit.counterId === id).map(logRow),
          id,
        );
      }
      // The fields that the views need come all the same.
      return { source: "metrica", client, counter_id: id, fields: ["Referer"] };
    }),
  ]);
  return connections.map((connection, n) => ({
    ...connection,
    connection_id: n + 1,
    start_date: DAYS[0],
    check_days: 0,
  }));
}
