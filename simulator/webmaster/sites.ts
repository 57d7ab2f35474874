import { domainToUnicode } from "node:url";
import { SHOP } from "../shop.ts";
import { apiError } from "./replies.ts";
import type { Site, SiteState, WebmasterSettings } from "./settings.ts";

function hostId(url: string): string {
  const { protocol, hostname, port } = new URL(url);
  return `${protocol}${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

export const originOf = (site: Site): string => new URL(site.url).origin;

export function siteAt(settings: WebmasterSettings, url: string): Site {
  return settings.sites.find((site) => hostId(site.url) === hostId(url)) ?? { url, state: "removed" };
}

function stateOf(settings: WebmasterSettings, site: Site): SiteState {
  const state = (originOf(site) === SHOP.site ? settings.siteState : undefined) ?? site.state ?? "ok";
  return state === "ok" && site.mainMirror && settings.mirrorStatistics === "error" ? "not-indexed" : state;
}

function names(settings: WebmasterSettings, site: Site): object {
  const { href, hostname } = new URL(site.url);
  return {
    host_id: hostId(site.url),
    verified: !["unverified", "removed"].includes(stateOf(settings, site)),
    ascii_host_url: href,
    unicode_host_url: href.replace(hostname, domainToUnicode(hostname)),
  };
}

function listEntry(settings: WebmasterSettings, site: Site): object {
  const main = site.mainMirror ? names(settings, siteAt(settings, site.mainMirror)) : null;
  return { ...names(settings, site), main_mirror: main };
}

export function siteList(settings: WebmasterSettings): object {
  const listed = settings.sites.filter((site) => stateOf(settings, site) !== "removed");
  return { hosts: listed.map((site) => listEntry(settings, site)) };
}

export function siteDetails(settings: WebmasterSettings, site: Site): object {
  const statuses = {
    ok: "OK",
    "not-loaded": "NOT_LOADED",
    "not-indexed": "NOT_INDEXED",
    unverified: null,
    removed: null,
  };
  return {
    ...listEntry(settings, site),
    host_data_status: statuses[stateOf(settings, site)],
    host_display_name: domainToUnicode(new URL(site.url).hostname),
  };
}

/** The site of a call, if it is in the account and as ready as the call needs. */
export function openSite(settings: WebmasterSettings, id: string, needs: "listed" | "verified" | "loaded"): Site {
  const site = settings.sites.find((candidate) => hostId(candidate.url) === id);
  const state = site && stateOf(settings, site);
  const extra = { host_id: id };
  if (!site || state === "removed") {
    const code = site ? settings.removedSiteCode : "HOST_NOT_FOUND";
    throw apiError(404, code, "The user has no such host", extra);
  }
  if (needs !== "listed" && state === "unverified") {
    throw apiError(settings.unverifiedStatus, "HOST_NOT_VERIFIED", "Rights to the host are not verified", extra);
  }
  if (needs === "loaded" && state !== "ok") {
    const code = state === "not-loaded" ? "HOST_NOT_LOADED" : "HOST_NOT_INDEXED";
    throw apiError(404, code, "There is no data on the host yet", extra);
  }
  return site;
}
