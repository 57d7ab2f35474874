import { type DayRange, type DaySet, describeDays, subtract } from "#shared/days/ranges";
import { counted } from "../terminal/text.ts";
import { type ClientTables, convertedColumn } from "./plan.ts";

/** How many purchases of the period name each currency, most first. "" stands for those that name none. */
export type Currencies = ReadonlyMap<string, number>;

const distinct = (values: string[]): string[] => [...new Set(values)];

/** The currency in which a client's cost and revenue can best be compared. */
export function mainCurrency({ costs }: ClientTables, currencies: Currencies): string {
  const [commonest] = currencies.keys();
  return commonest || costs[0]?.currency || [...currencies.keys()].find(Boolean) || "RUB";
}

/** What the figures mean. */
export function basisOf(clients: ClientTables[]): string {
  const named = (pick: (client: ClientTables) => string[]): string => {
    const values = distinct(clients.flatMap(pick));
    const users = (value: string): string =>
      clients.flatMap((one) => (pick(one).includes(value) ? one.client || "no client" : [])).join(", ");
    return values
      .map((value) => (values.length > 1 && clients.length > 1 ? `${value} (${users(value)})` : value))
      .join(" and ");
  };
  const basis = named(({ costs }) => costs.map((table) => table.basis));
  const attribution = named(({ visits }) => visits.map((table) => table.attribution));
  return [basis && `Cost is ${basis}.`, attribution && `Attribution: ${attribution}.`].filter(Boolean).join(" ");
}

/** All that could make a client's figures mislead. `whole` has the days that each table holds, or holds empty. */
export function warningsOf(
  client: ClientTables & { currency: string },
  currencies: Currencies,
  period: DayRange,
  whole: ReadonlyMap<string, DaySet>,
): string[] {
  const { costs, visits, currency } = client;
  const spentIn = distinct(costs.map((table) => (convertedColumn(table, currency) ? currency : table.currency)));
  const apart = [...currencies.keys()].filter((code) => code && costs.length > 0 && !spentIn.includes(code));
  const unnamed = currencies.get("");
  const gaps = [...costs, ...visits].map(({ table }) => ({ table, days: subtract([period], whole.get(table) ?? []) }));
  return [
    ...client.notes,
    ...gaps.map(
      ({ table, days }) => days.length > 0 && `${table} lacks ${describeDays(days)}, so the figures are not whole.`,
    ),
    visits.length === 0 && 'No Metrica connection has the same "client", so there is no revenue and no ROMI.',
    costs.length === 0 && 'No Direct connection has the same "client", so there is no cost and no ROMI.',
    !client.client &&
      costs.length > 1 &&
      visits.length > 0 &&
      `The cost of ${costs.length} Direct logins is added up, also of any that these counters don't measure. ` +
        'If they are different clients, give each connection its "client".',
    distinct(costs.map(({ basis }) => basis)).length > 1 &&
      'Costs with and without VAT are added up here. Give these Direct connections the same "vat".',
    distinct(visits.map(({ attribution }) => attribution)).length > 1 &&
      'The counters use different attribution models. Give them the same "attribution".',
    apart.length > 0 &&
      `Revenue in ${apart.join(", ")} stands apart, and no ROMI is made from it.` +
        (apart.includes(currency)
          ? ` To compare, add ${currency} to "convert_to" of Direct and reload the period.`
          : ""),
    unnamed && `${counted(unnamed, "purchase")} with no currency, taken as ${costs[0]?.currency ?? currency}.`,
  ].filter((text) => typeof text === "string");
}
