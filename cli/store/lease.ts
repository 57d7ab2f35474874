import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout } from "node:timers/promises";
import pLimit from "p-limit";
import { SECOND } from "#shared/days/clock";
import type { RecordOf } from "./records.ts";
import type { StateStore } from "./state-store.ts";

type Holder = RecordOf<"lease">;

const HEARTBEAT_MS = 15 * SECOND;
/** So long does a run that was killed on another machine block its connections. */
const LIFE_SECONDS = 60;
const CLAIMS = 4;
const ME = { host: hostname(), pid: process.pid, process: randomUUID() };

function isAlive(holder: Holder, embedded: boolean): boolean {
  if (holder.process === ME.process) return true;
  // The embedded engine admits one process, and that is this one.
  if (embedded) return false;
  if (holder.host !== ME.host) return true;
  try {
    return holder.pid !== ME.pid && process.kill(holder.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Who runs each connection now, by its key. */
export async function holdersOf(store: StateStore, embedded: boolean, except?: string): Promise<Map<string, Holder>> {
  const leases = [...(await store.read("lease", LIFE_SECONDS))];
  const live = leases.filter(([id, holder]) => id !== except && isAlive(holder, embedded));
  return new Map(live.flatMap(([, holder]) => holder.keys.map((key) => [key, holder])));
}

/** One run's hold on its connections: a record that it renews for as long as it lives. */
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
   * its claim and then looks for rivals. Two that see each other both step back, and try again at different times.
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
        this.#heartbeat = setInterval(() => this.release(), HEARTBEAT_MS).unref();
        return new Map([...before, ...rivals].filter(([key]) => keys.includes(key) && !this.#keys.includes(key)));
      }
      await this.#hold([]);
      await setTimeout(Math.random() * SECOND);
    }
  }

  /** Gives these up, and renews the rest. If the warehouse can't be reached, the lease runs out by itself. */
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
