// Which logins, counters and sites belong to one client.
import { domainToASCII } from "node:url";
import { bare } from "#shared/settings/values";
import type { Account } from "#shared/source/source";
import type { Found } from "./additions.ts";

const MAX_NAME = 100;

const siteOf = ({ site = "" }: Account): string => domainToASCII(site).replace(/^www\./, "");

const counterIdOf = ({ account }: Found): number | undefined =>
  account.counterIds?.find((id) => Object.values(account.settings).includes(id));

/** An account that uses counters, and is not one itself. */
export const isLogin = (one: Found): boolean => one.account.counterIds !== undefined && !counterIdOf(one);

/** Each list of accounts that Yandex ties: a counter with the logins that use it, and a site with its counters. */
function tiesOf(found: Found[]): Found[][] {
  const usersOf = (id: number): Found[] => found.filter((one) => isLogin(one) && one.account.counterIds?.includes(id));
  // An agency may put a counter of its own into all campaigns. A counter that several logins use ties them only if
  // none of them has a counter to itself, whether the token sees that one or not.
  const hasOwnCounter = ({ account }: Found): boolean =>
    (account.counterIds ?? []).some((id) => usersOf(id).length === 1);
  const byCounter = found.flatMap((counter) => {
    const id = counterIdOf(counter);
    const logins = id ? usersOf(id) : [];
    return logins.length === 1 || !logins.some(hasOwnCounter) ? [[counter, ...logins]] : [];
  });
  // Only a site in Webmaster ties, as the counters of unrelated clients may all name a marketplace or a map.
  const bySite = found
    .filter(({ account }) => !account.counterIds && siteOf(account))
    .map((site) => found.filter(({ account }) => siteOf(account) === siteOf(site.account)));
  return [...byCounter, ...bySite];
}

/** Sorts accounts into clients. A token that sees one account in each service is taken to be one shop's. */
export function groupIntoClients(found: Found[]): Found[][] {
  if (new Set(found.map(({ source }) => source)).size === found.length) return [found];
  let groups = found.map((one) => [one]);
  for (const tie of tiesOf(found)) {
    const tied = groups.filter((group) => group.some((one) => tie.includes(one)));
    groups = [...groups.filter((group) => !tied.includes(group)), tied.flat()];
  }
  const position = (group: Found[]): number => found.findIndex((one) => group.includes(one));
  return groups.sort((a, b) => position(a) - position(b)).map((group) => found.filter((one) => group.includes(one)));
}

/** A name from Yandex that no other client has. It loses `$`, with which it could read a variable. */
export function clientName(group: Found[], taken: string[]): string {
  const accounts = group.map(({ account }) => account);
  const id = String(accounts[0]?.site ?? Object.values(accounts[0]?.settings ?? {})[0]);
  const given = accounts.map(({ name = "" }) => name.replace(/[$\p{C}\s]+/gu, " ").trim()).find(Boolean);
  const base = [...(given ?? id)].slice(0, MAX_NAME).join("").trim();
  for (let n = 1; ; n++) {
    const name = n === 1 ? base : `${base} ${n}`;
    if (!taken.some((other) => bare(other) === bare(name))) return name;
  }
}
