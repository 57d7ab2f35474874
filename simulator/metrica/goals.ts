import { seeded } from "../random.ts";
import { revenue } from "./commerce-fields.ts";
import { DAY_SECONDS } from "./time.ts";
import type { Visit } from "./visit.ts";

/** Which visits reach a goal. */
export type ReachRule =
  /** Those with three page views or more. */
  | { on: "pages" }
  /** Once for each purchase, with its revenue as the price. */
  | { on: "purchase" }
  /** `rate` times as many as the `orderRate` of the visit's campaign or channel. A form may be sent up to 3 times. */
  | { on: "chance"; rate: number }
  /** This share of the visits that reached any of these goals, which must stand earlier in the list. */
  | { on: "goals"; goalIds: number[]; share: number };

export interface Goal {
  id: number;
  name: string;
  /** Such as "action", "form", "step" or "cdp_order_paid". */
  type: string;
  /** Without it, only `addConversion` reaches the goal. */
  reach?: ReachRule;
  /** The lowest and the highest price of a reach, in roubles. */
  price?: [number, number];
  /** What `goalsCurrency` holds beside a price. Yandex's spelling is unknown. Default: "RUB". */
  currency?: "RUB" | "643" | "";
  /** The reaches appear when their day is this many days old, as those that a CRM uploads do. */
  afterDays?: number;
  /** It is listed only with `useDeleted=true`. Visits still carry its id. */
  deleted?: boolean;
  steps?: Goal[];
}

/** An offline conversion or a CRM order that has joined a visit. */
export interface LateReach {
  /** The visit's index in its day. */
  visit: number;
  goalId: number;
  price: number;
}

export interface Reach {
  id: number;
  /** Counts the reaches of this goal in the visit, from 1. */
  serial: number;
  /** On the counter's wall clock. */
  time: number;
  price: number;
  order: string;
  currency: string;
}

export const GOAL_IDS = { cart: 20001, order: 20002, offline: 20003, crmPaid: 20004 };

export const SHOP_GOALS: Goal[] = [
  { id: GOAL_IDS.cart, name: "Корзина", type: "action", reach: { on: "pages" } },
  { id: GOAL_IDS.order, name: "Заказ", type: "action", reach: { on: "purchase" } },
  { id: GOAL_IDS.offline, name: "Покупка в магазине", type: "action" },
  { id: GOAL_IDS.crmPaid, name: "CRM: Заказ оплачен", type: "cdp_order_paid" },
];

export function withSteps(goals: Goal[]): Goal[] {
  return goals.flatMap((goal) => [...(goal.steps ?? []), goal]);
}

export function reachesOf(visit: Visit): Reach[] {
  const reaches: Reach[] = [];
  const end = visit.start + visit.duration;

  function add({ id, currency = "RUB", afterDays = 0 }: Omit<Goal, "name" | "type">, price = 0, order = ""): void {
    const serial = reaches.filter((earlier) => earlier.id === id).length + 1;
    reaches.push({ id, serial, time: end + afterDays * DAY_SECONDS, price, order, currency: price ? currency : "" });
  }

  for (const goal of visit.day.goals) {
    const { reach, price } = goal;
    if (reach?.on === "pages") {
      if (visit.pageViews >= 3) add(goal);
    } else if (reach?.on === "purchase") {
      for (const purchase of visit.purchases) add(goal, revenue(purchase), purchase.id);
    } else if (reach && (reach.on === "chance" || reaches.some(({ id }) => reach.goalIds.includes(id)))) {
      const random = seeded(visit.trait, goal.id);
      if (!random.chance(reach.on === "chance" ? reach.rate * visit.origin.orderRate : reach.share)) continue;
      if (price) add(goal, random.int(...price), `${visit.day.date}-${visit.index + 1}`);
      else for (let left = reach.on === "chance" ? random.int(1, 3) : 1; left > 0; left--) add(goal);
    }
  }
  for (const { visit: index, goalId, price } of visit.day.lateReaches) {
    if (index === visit.index) add({ id: goalId }, price);
  }
  return reaches;
}
