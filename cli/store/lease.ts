import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { MINUTE, SECOND } from "#shared/days/clock";
import type { RecordOf } from "./records.ts";
import type { StateStore } from "./state-store.ts";

type Holder = RecordOf<"lease">;

/**
 * How often a lease is renewed, and how long one lasts that a killed run on another machine left. Each renewal opens
 * an embedded warehouse, which is closed while a sync waits.
 */
const timesOf = (embedded: boolean): { renewMs: number; lifeSeconds: number } =>
  embedded ? { renewMs: 5 * MINUTE, lifeSeconds: 15 * 60 } : { renewMs: 15 * SECOND, lifeSeconds: 60 };
const CLAIMS = 4;
const ME = { host: hostname(), pid: process.pid, process: randomUUID() };

function isAlive(holder: Holder): boolean {
  if (holder.process === ME.process || holder.host !== ME.host) return true;
  try {
    return holder.pid !== ME.pid && process.kill(holder.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Who runs each connection now, by its key. */
export async function holdersOf(store: StateStore, embedded: boolean, except?: string): Promise<Map<string, Holder>> {
  const leases = [...(await store.read("lease", timesOf(embedded).lifeSeconds))];
  const live = leases.filter(([id, holder]) => id !== except && isAlive(holder));
  return new Map(live.flatMap(([, holder]) => holder.keys.map((key) => [key, holder])));
}

/** Keeps other runs off a run's connections. It is a record in the warehouse, which the run renews until it ends. */
export class Lease {
  readonly #store: StateStore;
  readonly #embedded: boolean;
  readonly #id = randomUUID();
  readonly #inTurn = pLimit(1);
  #keys: string[] = [];
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(store: StateStore, embedded: boolean) {
    this.#store = store;
    this.#embedded = embedded;
  }

  /**
   * Takes the connections that are free, and answers with who holds the others. ClickHouse has no lock, so a run writes
   * its claim and then looks for rivals. Two runs that see each other both withdraw, and try again after a random pause.
   */
  async take(keys: string[]): Promise<Map<string, Holder>> {
    for (let claim = 1; ; claim++) {
      const before = await holdersOf(this.#store, this.#embedded, this.#id);
      await this.#hold(keys.filter((key) => !before.has(key)));
      const rivals = await holdersOf(this.#store, this.#embedded, this.#id);
      const uncontested = this.#keys.filter((key) => !rivals.has(key));
      const contested = uncontested.length < this.#keys.length;
      if (!contested || claim === CLAIMS) {
        if (contested) await this.#hold(uncontested);
        this.#heartbeat = setInterval(() => this.release(), timesOf(this.#embedded).renewMs).unref();
        return new Map([...before, ...rivals].filter(([key]) => keys.includes(key) && !this.#keys.includes(key)));
      }
      await this.#hold([]);
      await setTimeout(Math.random() * SECOND);
    }
  }

  /** Frees these connections, and renews the lease on the rest. If the warehouse can't be reached, the lease runs out by itself. */
  async release(...keys: string[]): Promise<void> {
    await this.#hold(this.#keys.filter((key) => !keys.includes(key))).catch(() => {});
  }

  async end(): Promise<void> {
    clearInterval(this.#heartbeat);
    await (this.#keys.length > 0 ? this.release(...this.#keys) : this.#inTurn(() => {}));
  }

  #hold(keys: string[]): Promise<void> {
    this.#keys = keys;
    return this.#inTurn(() => this.#store.save("lease", [this.#id, { ...ME, keys }]));
  }
}
