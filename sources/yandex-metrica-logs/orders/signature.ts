// Metrica's list of logs shows no owner. So each of our logs starts with the date and ten fields whose order encodes
// the connection's id and the stream. Logs left by older releases are recognised the same way, so none of this may change.
import { findField, type LogSource } from "../fields/fields.ts";

/** Whose log it is. `stream` differs from the log's source for the hits behind `PageURLs`. */
export interface Owner {
  connectionId: number;
  stream: LogSource;
}

// The ten of `visits` are required columns anyway. The other two lists are padded with fields that have short values.
// biome-ignore format: a table
const SIGNING = {
  visits: [
    "VisitID", "DateTime", "ClientID", "IsNewUser", "StartURL", "EndURL", "PageViews", "VisitDuration", "Bounce",
    "TrafficSource",
  ],
  moreVisits: [
    "VisitID", "IsNewUser", "PageViews", "VisitDuration", "Bounce", "CookieEnabled", "JavascriptEnabled",
    "DeviceCategory", "ScreenOrientation", "ScreenColors",
  ],
  hits: [
    "WatchID", "VisitID", "DateTime", "IsPageView", "Link", "Download", "NotBounce", "Artificial", "IFrame",
    "CookieEnabled",
  ],
};

const ORDERS_OF_TEN = 3_628_800;
/** Shares no factor with 10!, so connections 1 to 1,814,400 all get different field orders. */
const STRIDE = 1_299_709;

/** The first 11 columns of a log. The date is first, so a row's day is known even if a later cell has a stray tab. */
export function signature({ connectionId, stream }: Owner, source: LogSource, first: boolean): string[] {
  const left = [...SIGNING[source === "visits" && !first ? "moreVisits" : source]];
  let rank = ((connectionId * 2 + Number(stream === "hits")) * STRIDE) % ORDERS_OF_TEN;
  const columns = ["Date"];
  for (let count = left.length; count > 0; count--) {
    columns.push(...left.splice(rank % count, 1));
    rank = Math.floor(rank / count);
  }
  return columns;
}

export function isSignedBy(owner: Owner, { source, fields }: { source: string; fields: string[] }): boolean {
  if (source !== "hits" && source !== "visits") return false;
  return [true, false].some((first) =>
    signature(owner, source, first).every((column, at) => findField(source, fields[at] ?? "")?.column === column),
  );
}
