import { seeded } from "../random.ts";
import type { Page } from "./scenery.ts";
import { anyPage, type Visit, watchId } from "./visit.ts";

export interface Hit {
  visit: Visit;
  /** Its place in the visit, from 0. */
  step: number;
  /** On the counter's wall clock. */
  time: number;
  /** A `stray` is a page view that Metrica ties to no visit. */
  kind: "view" | "stray" | "link" | "download" | "notBounce" | "params" | "purchase";
  page: Page;
  referer: string;
}

const SIDE_HITS = ["link", "download", "notBounce", "params"] as const;

export function hitId({ visit, time, step }: Hit): string {
  return watchId(visit.day, visit.index, time, step);
}

/** In their true order. The first one has the visit's id. */
export function hitsOf(visit: Visit): Hit[] {
  const { start, duration, pageViews } = visit;
  const random = seeded(visit.trait, "hits");
  const hits: Hit[] = [];
  let page = visit.firstPage;
  let referer = visit.origin.referer;
  let time = start;
  const add = (kind: Hit["kind"]): number => hits.push({ visit, step: hits.length, time, kind, page, referer });

  for (let view = 0; view < pageViews; view++) {
    if (view > 0) {
      const isLast = view === pageViews - 1;
      referer = page.url;
      page = isLast ? visit.lastPage : anyPage(random, visit.day);
      // A redirect gives two page views in one second.
      if (isLast || random.chance(0.8)) time = start + Math.floor((duration * view) / (pageViews - 1));
    }
    add("view");
    if (random.chance(0.4)) add(random.pick(SIDE_HITS));
  }
  if (visit.purchases.length > 0) add("purchase");
  if (time < start + duration) {
    time = start + duration;
    add("notBounce");
  }
  if (visit.index % 50 === 7) add("stray");
  return hits;
}

export function pageUrls(visit: Visit): string[] {
  return hitsOf(visit).flatMap((hit) => (hit.kind === "view" ? [hit.page.url] : []));
}

/** As in real logs, the list starts with the visit's id, is out of order, lacks some hits and names unknown ones. */
export function watchIds(visit: Visit): string[] {
  const later = hitsOf(visit).filter((hit) => hit.step % 6 !== 0);
  const unknown = visit.trait % 2 ? [watchId(visit.day, visit.index, visit.start, 60)] : [];
  return [visit.id, ...later.reverse().map(hitId), ...unknown];
}
