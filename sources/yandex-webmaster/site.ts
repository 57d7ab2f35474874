import { domainToUnicode } from "node:url";
import { ConfigError } from "#shared/errors";
import type { Site } from "./answers.ts";

interface Host {
  /** Unknown for a bare domain. */
  scheme: string | undefined;
  /** In Unicode, with the port unless it is the scheme's default. All spellings of a site give the same name. */
  name: string;
}

const SCHEME_OF_PORT: Record<string, string> = { 80: "http", 443: "https" };
const SITES_NAMED = 30;

/** Reads a domain, an address, or a host id such as `https:example.ru:443`. */
export function parseHost(typed: string): Host | undefined {
  const [, given, domain, port] = /^(?:(https?):)?\/*([^\s/?#:@]+)(?::(\d+))?(?:[/?#]\S*)?$/i.exec(typed) ?? [];
  const scheme = given?.toLowerCase() ?? SCHEME_OF_PORT[port ?? ""];
  const address = `${scheme ?? "https"}://${domain}:${port ?? ""}`;
  if (!domain || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const ascii = url.hostname.replace(/\.$/, "");
  if (!/^[\w-]+(\.[\w-]+)+$/.test(ascii)) return undefined;
  return { scheme, name: domainToUnicode(ascii) + (url.port && `:${url.port}`) };
}

export function addressOf({ host_id }: Pick<Site, "host_id">): string {
  const host = parseHost(host_id);
  return host ? `${host.scheme}://${host.name}` : host_id;
}

export function isLoadable(site: Site): boolean {
  return site.verified && !site.main_mirror;
}

/** The account's site of exactly this name. For a bare domain, the verified main mirror comes first, then https. */
export function findSite(typed: string, sites: Site[]): Site {
  const host = parseHost(typed);
  const rank = (site: Site): number =>
    4 * Number(isLoadable(site)) + 2 * Number(site.verified) + Number(site.host_id.startsWith("https:"));
  const [site] = sites
    .filter(({ host_id }) => {
      const listed = parseHost(host_id);
      return listed && listed.name === host?.name && (host.scheme ?? listed.scheme) === listed.scheme;
    })
    .sort((a, b) => rank(b) - rank(a));

  if (!site) {
    throw new ConfigError(
      `The site ${typed} is not in this Webmaster account. ` +
        `Add it there, or correct "host". The account has ${describeSites(sites)}.`,
    );
  }
  if (!site.verified) throw unverifiedSite(addressOf(site));
  if (site.main_mirror) {
    const main = addressOf(site.main_mirror);
    throw new ConfigError(
      `The site ${addressOf(site)} is a mirror of ${main}, and Yandex counts searches for the main mirror. ` +
        `Set "host" to ${main}, and verify that site in Webmaster if you have not.`,
    );
  }
  return site;
}

export function unverifiedSite(address: string): ConfigError {
  return new ConfigError(
    `The rights to ${address} are not verified. Verify them in Webmaster under the token's login.`,
  );
}

function describeSites(sites: Site[]): string {
  const more = sites.length > SITES_NAMED ? ` and ${sites.length - SITES_NAMED} more` : "";
  return (sites.slice(0, SITES_NAMED).map(addressOf).join(", ") || "no sites") + more;
}
