// Which logins, counters and sites belong to one client.
import { domainToASCII } from "node:url";
import { bare } from "#shared/settings/values";
import type { Account } from "#shared/source/source";
import type { Found } from "./additions.ts";

const MAX_NAME = 100;

const siteOf = ({ site = "" }: Account): string => domainToASCII(site).replace(/^www\./, "");

/** Each list of accounts that Yandex ties: a counter with the logins that use it, and a site with its counters. */
function tiesOf(found: Found[]): Found[][] {
  const ownId = ({ account }: Found): number | undefined =>
    account.counterIds?.find((id) => Object.values(account.settings).includes(id));
  const users = found.flatMap((counter) => {
    const id = ownId(counter);
    const logins = found.filter((one) => id && one !== counter && one.account.counterIds?.includes(id));
    return id ? { counter, logins } : [];
  });
  // An agency may put a counter of its own into all campaigns. A counter that several logins use ties them only if
  // none of them has a counter to itself.
  const withOwnCounter = users.flatMap(({ logins }) => (logins.length === 1 ? logins : []));
  const byCounter = users
    .filter(({ logins }) => logins.length === 1 || !logins.some((login) => withOwnCounter.includes(login)))
    .map(({ counter, logins }) => [counter, ...logins]);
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
