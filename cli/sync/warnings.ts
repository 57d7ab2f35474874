import { DAY } from "#shared/days/clock";
import { fingerprint } from "../notices/news.ts";

/** A warning that has not come for this long is new again. */
const REMEMBERED_MS = 60 * DAY;

/** A connection's lasting warnings. Each is given once, whatever its counts and dates. */
export class LastingWarnings {
  readonly #earlier: ReadonlySet<string>;
  readonly #now: number;
  /** When each one last came, by its fingerprint. The run's record keeps this. */
  readonly seen: Record<string, number>;

  constructor(seen: Record<string, number> | undefined, now: number) {
    this.seen = Object.fromEntries(Object.entries(seen ?? {}).filter(([, at]) => now - at < REMEMBERED_MS));
    this.#earlier = new Set(Object.keys(this.seen));
    this.#now = now;
  }

  /** Notes a warning, and answers whether it is new. A long number is an id, and makes it another warning. */
  add(message: string): boolean {
    const key = fingerprint(message.replace(/(\d{4}-\d\d-\d\d(, | to | and )?)+|\b\d{1,4}\b/g, ""));
    this.seen[key] = this.#now;
    return !this.#earlier.has(key);
  }
}
