// The manual's rules for `romi_daily`, as plain loops over the simulator's truth.
import type { SimulatedDirect } from "#simulator/direct/index";
import { DAYS, type RandomClient, type Sale, type Visit } from "./random-agency.ts";

const COSTS = ["cost", "cost_with_vat", "impressions", "clicks"] as const;
const OUTCOMES = ["visits", "leads", "orders", "revenue"] as const;
export const FIGURES = [...COSTS, ...OUTCOMES];

export type DailyRow = Record<(typeof FIGURES)[number], number | null> & {
  day: string;
  channel: string;
  campaign_id: string | null;
  campaign_name: string | null;
  currency: string;
};

/** A day that the first account's cost, or the first counter's visits, have lost in part. */
export interface Damage {
  cost?: string;
  visits?: string;
}

const VAT = { RUB: [1.2, 1.22], KZT: [1.12, 1.16] };
const monthOf = (day: string): number => 12 * Number(day.slice(0, 4)) + Number(day.slice(5, 7));

/** The sales that are first sendings of their order, and how many are not. */
function ordersOf({ visits, settings }: RandomClient): { orders: [Visit, Sale][]; repeats: [Visit, Sale][] } {
  const sent = visits
    .toSorted((a, b) => a.day.localeCompare(b.day) || a.second - b.second || a.id - b.id)
    .flatMap((visit) =>
      (settings.revenue_goal ? visit.paid : visit.purchases).map((sale): [Visit, Sale] => [visit, sale]),
    );
  const who = (visit: Visit): string => (visit.visitor ? `visitor ${visit.visitor}` : `visit ${visit.id}`);
  const isRepeat = ([visit, { id, amount }]: [Visit, Sale], n: number): boolean => {
    const isPlaceholder = new Set(sent.filter(([, sale]) => sale.id === id).map(([each]) => who(each))).size > 3;
    const isSame = ([other, sale]: [Visit, Sale]): boolean =>
      sale.id === id && sale.amount === amount && (!isPlaceholder || who(other) === who(visit));
    return id !== "" && sent.slice(0, n).some(isSame);
  };
  return { orders: sent.filter((each, n) => !isRepeat(each, n)), repeats: sent.filter(isRepeat) };
}

export function expectedDaily(client: RandomClient, direct: SimulatedDirect, damage: Damage) {
  const { leads = [], lead_value: leadValue } = client.settings;
  const campaigns = client.accounts.flatMap(({ login, currency, campaigns: own }, account) =>
    own.map((campaign) => {
      const days = DAYS.filter((day) => direct.totals(login, day, campaign.id).clicks > 0);
      const name = days.some((day) => day > "2026") ? campaign.name : "An earlier name";
      return { ...campaign, name, login, currency, account, days };
    }),
  );
  type Campaign = (typeof campaigns)[number];

  function credit({ order, group, tags, day, traffic, engine }: Visit): Campaign | string {
    const isRecent = (paid: string): boolean => [0, 1, 2, 3].includes(monthOf(day) - monthOf(paid));
    const tagged = campaigns.filter(({ tag, days }) => String(tags) === `yandex,cpc,${tag}` && days.some(isRecent));
    const found =
      campaigns.find(({ id }) => id === order) ??
      campaigns.find(({ id }) => `5${id}0` === group) ??
      (tagged.length === 1 ? tagged[0] : undefined);
    return found ?? (traffic === "ad" && engine.startsWith("ya_") ? "yandex_direct_unmatched" : traffic);
  }

  const { orders, repeats } = ordersOf(client);
  const rows = new Map<string, DailyRow>();
  function add(day: string, to: Campaign | string, figures: Partial<DailyRow>, inCurrency?: string): void {
    const campaign = typeof to === "string" ? undefined : to;
    const currency = inCurrency ?? campaign?.currency ?? "RUB";
    const hasCost = campaign && !(campaign.account === 0 && day === damage.cost);
    const hasVisits = day !== damage.visits;
    const hasOrders = hasVisits && orders.length > 0;
    const zero = (isMeasured: unknown): number | null => (isMeasured ? 0 : null);
    const key = JSON.stringify([day, campaign?.id ?? to, currency]);
    const row = rows.get(key) ?? {
      day,
      channel: typeof to === "string" ? to : "yandex_direct",
      campaign_id: campaign?.id ?? null,
      campaign_name: campaign?.name ?? null,
      currency,
      ...(Object.fromEntries(COSTS.map((name) => [name, zero(hasCost)])) as Record<
        (typeof COSTS)[number],
        number | null
      >),
      visits: zero(hasVisits),
      leads: zero(hasVisits),
      orders: zero(hasOrders),
      revenue: zero(leadValue ? hasVisits : hasOrders),
    };
    for (const name of FIGURES) if (row[name] !== null) row[name] += figures[name] ?? 0;
    rows.set(key, row);
  }

  for (const campaign of campaigns) {
    for (const day of campaign.days) {
      const { cost, clicks, impressions } = direct.totals(campaign.login, day, campaign.id);
      const net = Number(cost) / 1e6;
      add(day, campaign, {
        cost: net,
        cost_with_vat: net * VAT[campaign.currency][Number(day > "2026")],
        clicks,
        impressions,
      });
    }
  }
  for (const visit of client.visits) {
    const isLead = Number(visit.goals.some((goal) => leads.includes(goal)));
    add(visit.day, credit(visit), { visits: 1, leads: isLead });
    if (isLead && leadValue) add(visit.day, credit(visit), { revenue: leadValue }, "RUB");
  }
  for (const [visit, { amount, currency }] of orders) {
    add(visit.day, credit(visit), { orders: 1, revenue: amount }, currency === "USD" ? "USD" : "RUB");
  }
  return { rows: [...rows.values()], repeats: repeats.map(([{ day }]) => day) };
}
