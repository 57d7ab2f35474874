import { DAY } from "#shared/days/clock";
import { fingerprint } from "../notices/news.ts";

/** A warning that has not come for this long is new again. */
const REMEMBERED_MS = 60 * DAY;

/** Warnings of a lasting fact about an account, which every run finds again and which the user need not act on. */
const LASTING = [
  /no longer returns \d+ of the ads/,
  / Campaigns: \d/,
  /and any other such day\.$/,
  /names no time zone/,
  /gave no number for some values/,
  /A second download showed/,
  /has no recent queries|has no shows or clicks|offers no days to export/,
  /external_links_count stays NULL/,
];

/** A connection's warnings. A lasting one is given once, whatever its counts and dates. Any other is given each time. */
export class Warnings {
  readonly #earlier: ReadonlySet<string>;
  readonly #now: number;
  /** When each lasting one last came, by its fingerprint. The run's record keeps this. */
  readonly seen: Record<string, number>;

  constructor(seen: Record<string, number> | undefined, now: number) {
    this.seen = Object.fromEntries(Object.entries(seen ?? {}).filter(([, at]) => now - at < REMEMBERED_MS));
    this.#earlier = new Set(Object.keys(this.seen));
    this.#now = now;
  }

  /** Notes a warning, and answers whether it is new. A long number is an id, and makes it another warning. */
  add(message: string): boolean {
    if (!LASTING.some((pattern) => pattern.test(message))) return true;
    const key = fingerprint(message.replace(/(\d{4}-\d\d-\d\d(, | to | and )?)+|\b\d{1,4}\b/g, ""));
    this.seen[key] = this.#now;
    return !this.#earlier.has(key);
  }
}
