import { readdirSync, readlinkSync } from "node:fs";
import { expect, onTestFinished, vi } from "vitest";
import type { LoopbackServer } from "#simulator/http";
import { type SimulatedYandex, simulateYandex } from "#simulator/index";
import type { Random } from "#simulator/random";
import { scratchDirectory } from "../../support/executables.ts";
import { type Gate, httpFront } from "../../support/http-front.ts";
import { type TestWarehouse, testWarehouse } from "../../support/warehouse.ts";
import { Oracle, type Reload } from "./oracle.ts";
import { daysFrom, type MakeSubject, moscowToday, type Row, type Subject, shifted } from "./subject.ts";

export const PASSWORD = "s3cret of the 'warehouse'";
/** How far back a history may reach from its first day. */
const DEPTH = 14;

interface RunResult {
  ok: boolean;
  errors: string[];
  /** All that both connectors wrote, but for records. */
  output: string;
  /** The echoes that were saved, by stream. */
  saved: ReadonlyMap<string, unknown>;
}

export type Runner = (state: ReadonlyMap<string, unknown>) => Promise<RunResult>;

/** A saved state, beside what it ought to remember. */
interface Memory {
  state: ReadonlyMap<string, unknown>;
  /** By table: the last day of the first run's window. */
  windowEnds: Map<string, string>;
  /** The last reload that it has seen through. */
  reload?: Reload | undefined;
}

/** One connection, its Yandex and its warehouse. Every run is checked against the promise. */
export class World {
  readonly story: string[] = [];
  /** Stands in front of each statement. */
  gate: Gate = (_, run) => run();
  readonly #oracles: Oracle[];
  readonly #memories: Memory[] = [{ state: new Map(), windowEnds: new Map() }];
  /** A table with rows remembers its first run's window, whatever becomes of the state. */
  readonly #windowEnds = new Map<string, string>();
  readonly #reloads: Reload[] = [];
  /** The last reload that this warehouse has seen through. */
  #finished: Reload | undefined;
  #runs = 0;

  private constructor(
    readonly subject: Subject,
    readonly yandex: SimulatedYandex,
    readonly front: LoopbackServer,
    readonly warehouse: TestWarehouse,
    readonly now: () => number,
    readonly temporary: string,
  ) {
    this.#oracles = subject.tables.map((table) => new Oracle(table, shifted(moscowToday(now()), -DEPTH)));
    subject.calm();
  }

  static async open(makeSubject: MakeSubject, random: Random, now: () => number): Promise<World> {
    const yandex = await simulateYandex(now);
    const warehouse = await testWarehouse("http");
    const front = await httpFront(warehouse.config, (call, run) => world.gate(call, run));
    const world: World = new World(makeSubject(yandex, random, now), yandex, front, warehouse, now, scratchDirectory());
    vi.stubEnv("TMPDIR", world.temporary);
    onTestFinished(async () => {
      vi.unstubAllEnvs();
      await Promise.all([yandex.close(), front.close()]);
    });
    return world;
  }

  get destination(): { config: Row } {
    return { config: { url: this.front.url, database: this.warehouse.config.database, password: PASSWORD } };
  }

  /** Whether a reload has yet to empty the table. */
  get isEmptying(): boolean {
    return this.#unfinished().some((reload) => reload.delete === "table");
  }

  reload(from: string, to: string, deletes: string): void {
    this.subject.config.reload = { from, to, delete: deletes, label: `number ${this.#reloads.length}` };
    this.#reloads.push({
      from,
      to,
      delete: this.subject.source.prepare(this.subject.config).tables[0].reloadDeletes ? deletes : "nothing",
      run: this.#runs,
    });
    this.story.push(`reload ${from} to ${to}, delete ${deletes}`);
  }

  loseState(): void {
    this.#memories.push({ state: new Map(), windowEnds: new Map() });
    this.story.push("the state is lost");
  }

  useOldState(stepsBack: number): void {
    this.#memories.push(this.#memories.at(-1 - stepsBack) ?? (this.#memories[0] as Memory));
    this.story.push(`the state goes ${stepsBack} back`);
  }

  /** Drops one table, or else the whole database. */
  async drop(name?: string): Promise<void> {
    for (const table of name ? [name] : await this.warehouse.tables()) {
      await this.warehouse.query(`DROP TABLE IF EXISTS ${table} SYNC`);
    }
    for (const oracle of this.#oracles) if (!name || oracle.table.name === name) oracle.dropped();
    if (!name) {
      this.#windowEnds.clear();
      this.#finished = undefined;
    }
    this.story.push(`${name ?? "everything"} is dropped`);
  }

  /** Without `trouble` the run is sound: it must end well. */
  async run(runner: Runner, trouble?: string): Promise<RunResult> {
    const run = this.#runs++;
    const before = this.#memories.at(-1) as Memory;
    const newest = this.#oracles.map(({ table }) => table.newest());
    this.story.push(`run ${run} at ${new Date(this.now()).toISOString()}${trouble ? `: ${trouble}` : ""}`);
    for (const oracle of this.#oracles) oracle.observe(run);
    const result = await runner(before.state);
    for (const oracle of this.#oracles) oracle.observe(run);
    if (process.env.ROMI_FAULTS_LOG) console.log(this.story.at(-1), "\n", result.output);

    await this.checkTables(trouble !== undefined);
    await this.#checkSecrets(result.output);
    if (!trouble && !result.ok) throw new Error(`A sound run failed: ${result.errors.join("\n")}`);

    const memory = { ...before, state: new Map([...before.state, ...result.saved]) };
    this.#memories.push(memory);
    this.#remember(memory, newest, !trouble);
    return result;
  }

  /** May be called at any moment. Only in a `midway` run may a table without day partitions lack a day. */
  async checkTables(midway: boolean): Promise<void> {
    for (const oracle of this.#oracles) {
      const { name, kind } = oracle.table;
      const clears = (day: string): boolean =>
        this.#reloads.some((reload) => reload.delete !== "nothing" && reload.from <= day && day <= reload.to);
      oracle.check(
        await this.#rowsOf(name),
        (day, wasEmpty) => this.isEmptying || (midway && kind === "unpartitioned") || (wasEmpty && clears(day)),
      );
    }
  }

  /** Two sound runs must bring back all that is owed, and leave nothing behind. */
  async mend(runner: Runner, between: (first: RunResult) => void = () => {}): Promise<void> {
    between(await this.run(runner));
    const newest = this.#oracles.map(({ table }) => table.newest());
    await this.run(runner);
    const { windowEnds } = this.#memories.at(-1) as Memory;
    for (const [index, oracle] of this.#oracles.entries()) {
      const [end] = [windowEnds, this.#windowEnds].flatMap((ends) => ends.get(oracle.table.name) ?? []).sort();
      const first = this.subject.config.start_date ?? shifted(end as string, 1 - this.subject.windowDays);
      oracle.checkOwed(daysFrom(first as string, newest[index] as string));
    }
    expect({
      staging: (await this.warehouse.tables()).filter((name) => /^_romi_(?!loads)/.test(name)),
      files: readdirSync(this.temporary).filter((name) => !name.startsWith("romi-test-")),
      open: openFiles().filter((path) => path.startsWith(this.temporary)),
      yandex: this.subject.leftAtYandex(),
    }).toEqual({ staging: [], files: [], open: [], yandex: [] });
  }

  #unfinished(): Reload[] {
    return this.#reloads.slice(this.#finished ? this.#reloads.indexOf(this.#finished) + 1 : 0);
  }

  /** Follows the documented rules for the first day and for reloads. Where a cut run leaves doubt, less is owed. */
  #remember(memory: Memory, newest: string[], sound: boolean): void {
    const reload = this.#reloads.at(-1);
    const unseen = this.#reloads.slice(memory.reload ? this.#reloads.indexOf(memory.reload) + 1 : 0);
    const restarts = unseen.some((each) => each.delete === "table");
    memory.windowEnds = new Map(restarts ? [] : memory.windowEnds);
    if (this.isEmptying) this.#windowEnds.clear();
    if (!sound && (restarts || this.isEmptying)) return;

    for (const [index, oracle] of this.#oracles.entries()) {
      const { name, kind } = oracle.table;
      const day = newest[index] as string;
      const started = shifted(moscowToday(this.now()), -1);
      if (!memory.state.has(name)) continue;
      const end = [memory.windowEnds.get(name) ?? started, ...(sound ? [day] : [])].sort()[0] as string;
      memory.windowEnds.set(name, end);
      if (sound && oracle.hasRows && !this.#windowEnds.has(name)) this.#windowEnds.set(name, end);
      if (!sound || !reload || reload === this.#finished || kind === "summary" || kind === "snapshot") continue;
      oracle.reloaded(reload);
      // A reload's days are owed at once, unless the state had them down as done before the table went.
      if (!this.story.some((line) => line.endsWith("is dropped"))) oracle.checkOwed(daysFrom(reload.from, reload.to));
    }
    if (sound) this.#finished = memory.reload = reload;
  }

  async #rowsOf(table: string): Promise<Row[]> {
    return this.warehouse.query(`SELECT * FROM ${table}`).catch((error: Error) => {
      if (/UNKNOWN_TABLE/.test(error.message)) return [];
      throw error;
    });
  }

  async #checkSecrets(output: string): Promise<void> {
    const written = output + JSON.stringify(await this.#rowsOf("_romi_loads"));
    const leaked = [PASSWORD, ...this.subject.secrets].find((secret) => written.includes(secret));
    if (leaked) throw new Error(`The secret ${leaked} is in the output, the state or the journal.`);
  }
}

/** Temporary files have no name, so only their descriptors show them. */
function openFiles(): string[] {
  return readdirSync("/dev/fd").flatMap((descriptor) => {
    try {
      return readlinkSync(`/dev/fd/${descriptor}`);
    } catch {
      return [];
    }
  });
}
