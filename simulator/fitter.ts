import type { SimulatedYandex } from "./index.ts";
import { shopCounter } from "./metrica/index.ts";
import type { ShopCampaign } from "./shop.ts";

/** A second invented client, which fits windows. It sells through leads, and its CRM tells Metrica what was paid. */
export const FITTER = {
  name: "Okna",
  login: "okna-pro",
  counterId: 55201730,
  goals: {
    form: { id: 30001, name: "Заявка" },
    call: { id: 30002, name: "Звонок" },
    paid: { id: 30007, name: "CRM: Заказ оплачен" },
  },
} as const;

// biome-ignore format: a table
const CAMPAIGNS: ShopCampaign[] = [
  { id: "700020001", name: "Пластиковые окна", kind: "unified", tag: "okna", share: 0.16, clickPrice: 140, orderRate: 0.016 },
  { id: "700020002", name: "Остекление балконов", kind: "unified", tag: "balkony", share: 0.1, clickPrice: 165, orderRate: 0.012 },
  { id: "700020003", name: "Ремонт окон", kind: "text", tag: "remont", share: 0.06, clickPrice: 70, orderRate: 0.01 },
  { id: "700020004", name: "Окна, мастер кампаний", kind: "wizard", tag: "okna-master", share: 0.12, clickPrice: 95, orderRate: 0.002 },
];

const PHRASES = ["пластиковые окна -бу", "---autotargeting", "остекление балкона цена", "замер окон"];

export function addFitter({ direct, metrica }: SimulatedYandex): void {
  const { name, login, counterId, goals } = FITTER;
  direct.addClient({ login, name, counterId, campaigns: CAMPAIGNS, phrases: PHRASES });
  metrica.settings.counters.push(
    shopCounter({
      id: counterId,
      name,
      site: "okna-pro.example",
      ecommerce: false,
      campaigns: CAMPAIGNS,
      goals: [
        { ...goals.form, type: "form", reach: { on: "chance", rate: 4 } },
        { ...goals.call, type: "phone", reach: { on: "chance", rate: 2 } },
        {
          ...goals.paid,
          type: "cdp_order_paid",
          reach: { on: "goals", goalIds: [goals.form.id, goals.call.id], share: 0.25 },
          price: [6000, 24_000],
        },
      ],
    }),
  );
}
