import { readdirSync, readlinkSync } from "node:fs";
import { expect, onTestFinished, vi } from "vitest";
import type { LoopbackServer } from "#simulator/http";
import { type SimulatedYandex, simulateYandex } from "#simulator/index";
import type { Random } from "#simulator/random";
import { scratchDirectory } from "../../support/executables.ts";
import { type Gate, httpFront } from "../../support/http-front.ts";
import { type TestWarehouse, testWarehouse } from "../../support/warehouse.ts";
import { watchChanges } from "./changes.ts";
import { BROKEN, Oracle, type Reload } from "./oracle.ts";
import { expectMissing, expectNoAlarm, expectWrongShown, runStatus, type Shown } from "./status.ts";
import { daysFrom, type MakeSubject, moscowToday, type Row, type Subject, shifted, type Watched } from "./subject.ts";

export const PASSWORD = "s3cret of the 'warehouse'";
/** How far back a history may reach from its first day. */
const DEPTH = 18;
/** The manual counts yesterday as missing from noon in Moscow. */
const GRACE_MS = 12 * 3_600_000;
/** One run to load and compare, two to mend 31 days each, and one that finds nothing to do. */
const MOST_MENDING_RUNS = 4;

export interface RunResult {
  ok: boolean;
  errors: string[];
  /** All that both connectors wrote, but for records. */
  output: string;
  /** The echoes that were saved, by stream. */
  saved: ReadonlyMap<string, unknown>;
}

export type Runner = (state: ReadonlyMap<string, unknown>) => Promise<RunResult>;

/** What the judge must know about a troubled run. */
export interface Known {
  paused?: boolean | undefined;
  /** By how many days the connectors' clock is off. */
  clockOffDays?: number | undefined;
  /** Nothing fails, though answers may be short. With `totalsAreRight` the check can tell. */
  endsWell?: boolean | undefined;
  totalsAreRight?: boolean | undefined;
}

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
  /** Set once a setting has changed so that no load works until a reload has emptied the table. */
  mustBeEmptied = false;
  /** What `romi status` showed of a table after the last run. */
  shown: (table: string) => Shown = () => {
    throw new Error("Nothing has run yet.");
  };
  readonly #oracles: Oracle[];
  readonly #memories: Memory[] = [{ state: new Map(), windowEnds: new Map() }];
  /** A table with rows remembers its first run's window, whatever becomes of the state. */
  readonly #windowEnds = new Map<string, string>();
  readonly #reloads: Reload[] = [];
  /** The last reload that this warehouse has seen through. */
  #finished: Reload | undefined;
  /** The period of the reload that was seen to empty the table, until the state that knows of it is gone. */
  #refill: string[] = [];
  /** Of the last run, if it was sound and neither the state nor a table has been tampered with since. */
  #lastSound: { config: string; newest: string[] } | undefined;
  /** By table: the last day in Moscow on which a run left fewer days lacking than it had found. */
  readonly #shrankOn = new Map<string, string>();
  #clockWasOff = false;
  /** Until a sound run has given it back, a state may lack the first day, and earlier days are not compared. */
  #stateMayBeNew = false;
  #runs = 0;
  readonly #folder = scratchDirectory();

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
    if (this.#reloads.at(-1)?.delete === "table") this.#refill = [];
    this.story.push(`reload ${from} to ${to}, delete ${deletes}`);
  }

  loseState(): void {
    this.#replaceMemory({ state: new Map(), windowEnds: new Map() }, "the state is lost");
  }

  useOldState(stepsBack: number): void {
    const memory = this.#memories.at(-1 - stepsBack) ?? (this.#memories[0] as Memory);
    this.#replaceMemory(memory, `the state goes ${stepsBack} back`);
  }

  /** Drops one table, or else the whole database. */
  async drop(name?: string): Promise<void> {
    for (const table of name ? [name] : await this.warehouse.tables()) {
      await this.warehouse.query(`DROP TABLE IF EXISTS ${table} SYNC`);
    }
    for (const oracle of this.#oracles) if (!name || oracle.table.name === name) oracle.changedByUser([]);
    if (!name) {
      this.#windowEnds.clear();
      this.#finished = undefined;
    }
    this.#lastSound = undefined;
    this.story.push(`${name ?? "everything"} is dropped`);
  }

  /** A user deletes a stored day or some of its rows, or doubles them. Answers with the day. */
  async damage(random: Random, how = random.pick(["deleted", "cut", "doubled"])): Promise<string | undefined> {
    const oracle = random.pick(this.#oracles);
    const { name, dayColumn, columns } = oracle.table;
    if (!oracle.hasHistory || oracle.intactDays.length === 0) return undefined;
    const day = random.pick(oracle.intactDays);
    const [key = ""] = columns;
    const row = oracle.rows.find((each) => each[dayColumn] === day) as Row;
    const rows = `${dayColumn} = '${day}'${how === "cut" ? ` AND toString(${key}) = unhex('${Buffer.from(String(row[key])).toString("hex")}')` : ""}`;
    await this.warehouse.query(
      how === "doubled"
        ? `INSERT INTO ${name} SELECT * FROM ${name} WHERE ${rows}`
        : `DELETE FROM ${name} WHERE ${rows}`,
    );
    oracle.changedByUser(await this.#rowsOf(name));
    this.story.push(`${day} of ${name} is ${how}`);
    return day;
  }

  /** In the next run, Yandex's answers for these days are short. */
  answerShort(days: string[]): ReturnType<Subject["answerShort"]> {
    for (const oracle of this.#oracles) oracle.answersShort(days, this.#runs);
    return this.subject.answerShort(days);
  }

  /** Without `trouble` the run is sound: it must end well. */
  async run(runner: Runner, trouble?: string, known: Known = {}): Promise<RunResult> {
    const run = this.#runs++;
    const sound = trouble === undefined;
    const before = this.#memories.at(-1) as Memory;
    const newest = this.#oracles.map(({ table }) => table.newest());
    const daysAhead = Math.max(0, known.clockOffDays ?? 0);
    this.#clockWasOff ||= Boolean(known.clockOffDays);
    this.story.push(`run ${run} at ${new Date(this.now()).toISOString()}${trouble ? `: ${trouble}` : ""}`);
    for (const oracle of this.#oracles) oracle.observe(run, daysAhead);
    const checks = this.#oracles.map((_, index) => this.#watchChanges(index, sound || Boolean(known.endsWell), known));
    const backlogs = this.#oracles.map((oracle) => this.#backlogOf(oracle));
    const hadDays = this.#oracles[0]?.intactDays ?? [];

    const result = await runner(before.state);

    for (const oracle of this.#oracles) oracle.observe(run, daysAhead);
    if (process.env.ROMI_FAULTS_LOG) console.log(this.story.at(-1), "\n", result.output);
    await this.checkTables(!sound);
    for (const check of checks) check();
    await this.#checkSecrets(result.output, !sound);
    if (sound && !result.ok) throw new Error(`A sound run failed: ${result.errors.join("\n")}`);

    const reload = this.#reloads.at(-1);
    const hasDays = this.#oracles[0]?.intactDays ?? [];
    const isEmptied = hadDays.filter((day) => !hasDays.includes(day)).length > 0 && this.isEmptying;
    if (reload?.delete === "table" && isEmptied && this.#oracles[0]?.table.kind === "partitioned") {
      this.#refill = daysFrom(reload.from, reload.to);
    }
    const memory = { ...before, state: new Map([...before.state, ...result.saved]) };
    this.#memories.push(memory);
    this.#remember(memory, newest, sound, daysAhead);
    this.#lastSound =
      sound && !this.#stateMayBeNew ? { config: JSON.stringify(this.subject.config), newest } : undefined;
    for (const [index, oracle] of this.#oracles.entries()) {
      if (this.#backlogOf(oracle) < (backlogs[index] as number))
        this.#shrankOn.set(oracle.table.name, moscowToday(this.now()));
    }
    await this.#checkStatus(newest, sound, known);
    if (sound) this.#stateMayBeNew = false;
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

  /**
   * Sound runs must come to order no settled day. Then the tables must equal Yandex's present figures, but for the days
   * that the design leaves alone, and nothing may be left behind. Where the design lets a day or a log wait, `wait` is
   * called to let a week pass. Without it, such a day only has to be shown.
   */
  async mend(
    runner: Runner,
    { first = runner, between, wait }: { first?: Runner; between?(first: RunResult): void; wait?(): void } = {},
  ): Promise<void> {
    if (this.#stateMayBeNew) await this.run(runner);
    const result = await this.run(first);
    between?.(result);
    const mayWait = (oracle: Oracle, day: string): boolean =>
      oracle.shortAnswers(day) > 0 ||
      this.#clockWasOff ||
      Boolean(this.subject.rereadsWeekly && oracle.intactDays.includes(day));
    const waiting = await this.#settle(runner, mayWait);
    if (wait && (waiting > 0 || this.subject.leftAtYandex().length > 0)) {
      wait();
      await this.run(runner);
      await this.#settle(runner, () => false);
    }
    expect({
      staging: (await this.warehouse.tables()).filter((name) => /^_romi_(?!loads|checks)/.test(name)),
      files: readdirSync(this.temporary).filter((name) => !name.startsWith("romi-test-")),
      open: openFiles().filter((path) => path.startsWith(this.temporary)),
      yandex: wait ? this.subject.leftAtYandex() : [],
    }).toEqual({ staging: [], files: [], open: [], yandex: [] });
  }

  /** Runs until no settled day is read, and judges the tables. Answers with the number of wrong days that may wait. */
  async #settle(runner: Runner, mayWait: (oracle: Oracle, day: string) => boolean): Promise<number> {
    let newest: string[] = [];
    for (let runs = 2, settled = ["some"]; settled.length > 0; runs++) {
      if (runs > MOST_MENDING_RUNS) throw new Error(`${BROKEN.endless}: ${settled.join(", ")}`);
      newest = this.#oracles.map(({ table }) => table.newest());
      const { output } = await this.run(runner);
      settled = this.#oracles.flatMap(({ table }, index) =>
        daysRead(output, table.name).filter((day) => day <= lastSettled(table, newest[index] as string)),
      );
    }
    let waiting = 0;
    for (const [index, oracle] of this.#oracles.entries()) {
      const owed = this.#owedDays(oracle, newest[index] as string, true);
      const shown = this.shown(oracle.table.name);
      const wrong = oracle.hasHistory ? owed.filter((day) => !oracle.isRight(day)) : [];
      const unmended = wrong.filter((day) => oracle.isHistory(day) === "no" && !shown.ownGaps.includes(day));
      const overdue = unmended.find((day) => !mayWait(oracle, day));
      if (overdue) throw oracle.errorAbout(BROKEN.owed, overdue);
      oracle.checkFresh(owed.filter((day) => !wrong.includes(day)));
      if (oracle.hasHistory) expectNoAlarm(oracle, owed, shown);
      waiting += unmended.length;
    }
    return waiting;
  }

  #replaceMemory(memory: Memory, what: string): void {
    this.#memories.push(memory);
    this.#lastSound = undefined;
    this.#stateMayBeNew = true;
    this.#refill = [];
    this.story.push(what);
  }

  #watchChanges(index: number, hasTotals: boolean, { clockOffDays }: Known): () => void {
    const oracle = this.#oracles[index] as Oracle;
    const { reload: seen } = this.#memories.at(-1) as Memory;
    const reload = this.#reloads.at(-1);
    const { isEmptying } = this;
    const covers = (day: string): boolean =>
      reload !== undefined && reload !== seen && reload.from <= day && day <= reload.to;
    const isSame = !clockOffDays && this.#lastSound?.config === JSON.stringify(this.subject.config);
    return watchChanges(oracle, {
      reloads: (day) => isEmptying || covers(day),
      clears: (day) => isEmptying || (covers(day) && reload?.delete !== "nothing"),
      hasTotals,
      settledUntil: isSame ? lastSettled(oracle.table, this.#lastSound?.newest[index] as string) : "",
    });
  }

  #backlogOf(oracle: Oracle): number {
    const newest = oracle.table.newest();
    return oracle.hasHistory ? oracle.lacking(daysFrom(shifted(newest, -99), newest), () => true).length : 0;
  }

  /** Only after a sound run has the warehouse been told all that the state knows. */
  #owedDays({ table }: Oracle, newest: string, sound: boolean): string[] {
    const { windowEnds } = this.#memories.at(-1) as Memory;
    const known = sound ? [windowEnds, this.#windowEnds] : [this.#windowEnds];
    const [end = shifted(newest, this.#clockWasOff ? 2 : 0)] = known
      .flatMap((ends) => ends.get(table.name) ?? [])
      .sort();
    const first = (this.subject.config.start_date as string) ?? shifted(end, 1 - this.subject.windowDays);
    const refill = sound && table === this.subject.tables[0] ? this.#refill : [];
    return [...new Set([...refill, ...daysFrom(first, newest)])];
  }

  async #checkStatus(
    newest: string[],
    sound: boolean,
    { paused = false, endsWell, totalsAreRight }: Known,
  ): Promise<void> {
    const { subject, now } = this;
    this.shown = await runStatus(subject, { warehouse: this.warehouse.config, folder: this.#folder, now, paused });
    const isChecked = sound || Boolean(endsWell && totalsAreRight);
    const overdue = shifted(moscowToday(now() - GRACE_MS), -1 - subject.lagDays);
    for (const [index, oracle] of this.#oracles.entries()) {
      if (!oracle.hasHistory) continue;
      const shown = this.shown(oracle.table.name);
      const owed = this.#owedDays(oracle, newest[index] as string, sound);
      const isNew = this.#stateMayBeNew && !subject.config.start_date;
      const compared = owed.filter(
        (day) => isChecked && !(isNew && day <= shifted(newest[index] as string, -subject.windowDays)),
      );
      const shrank = this.#shrankOn.get(oracle.table.name) === moscowToday(now());
      const mayWait = (day: string): boolean =>
        day > overdue || paused || shrank || (!sound && Boolean(subject.hasOrder?.(day)));
      const missing = oracle
        .lacking(owed, (day) => compared.includes(day))
        .filter(({ day, isDamaged }) => isDamaged || !mayWait(day));
      expectMissing(
        oracle,
        missing.map(({ day }) => day),
        shown,
      );
      expectWrongShown(
        oracle,
        compared.filter((day) => oracle.intactDays.includes(day)),
        shown,
      );
    }
  }

  #unfinished(): Reload[] {
    return this.#reloads.slice(this.#finished ? this.#reloads.indexOf(this.#finished) + 1 : 0);
  }

  /** Follows the documented rules for the first day and for reloads. Where a cut run leaves doubt, less is owed. */
  #remember(memory: Memory, newest: string[], sound: boolean, daysAhead: number): void {
    const reload = this.#reloads.at(-1);
    const unseen = this.#reloads.slice(memory.reload ? this.#reloads.indexOf(memory.reload) + 1 : 0);
    const restarts = unseen.some((each) => each.delete === "table");
    memory.windowEnds = new Map(restarts ? [] : memory.windowEnds);
    if (this.isEmptying) this.#windowEnds.clear();
    if (!sound && (restarts || this.isEmptying)) return;

    for (const [index, oracle] of this.#oracles.entries()) {
      const { name, kind } = oracle.table;
      const day = newest[index] as string;
      const started = shifted(moscowToday(this.now()), daysAhead - 1);
      if (!memory.state.has(name)) continue;
      // A window that a wrong clock put in the future starts afresh. One that has begun by now stays.
      const known = memory.windowEnds.get(name);
      const hasBegun = known !== undefined && shifted(known, 1 - this.subject.windowDays) <= day;
      const isAhead = hasBegun && this.#clockWasOff;
      const end = [hasBegun ? known : started, ...(sound && !isAhead ? [day] : [])].sort()[0] as string;
      memory.windowEnds.set(name, end);
      if (sound && oracle.rows.length > 0 && !this.#windowEnds.has(name)) this.#windowEnds.set(name, end);
      if (!sound || !reload || reload === this.#finished || kind === "summary" || kind === "snapshot") continue;
      oracle.reloaded(reload);
      // A reload's days are owed at once, unless the state had them down as done before their rows went.
      if (!this.story.some((line) => /is (dropped|deleted|cut)$/.test(line)))
        oracle.checkFresh(daysFrom(reload.from, reload.to), true);
    }
    if (!sound) return;
    this.#finished = memory.reload = reload;
    this.mustBeEmptied = false;
  }

  async #rowsOf(table: string): Promise<Row[]> {
    return this.warehouse.query(`SELECT * FROM ${table}`).catch((error: Error) => {
      if (/UNKNOWN_TABLE/.test(error.message)) return [];
      throw error;
    });
  }

  /** Only a server that fails quotes a secret, so the journal is read only after a troubled run. */
  async #checkSecrets(output: string, inJournal: boolean): Promise<void> {
    const journal = inJournal ? [await this.#rowsOf("_romi_loads"), await this.#rowsOf("_romi_checks")] : [];
    const written = output + JSON.stringify(journal);
    const leaked = [PASSWORD, ...this.subject.secrets].find((secret) => written.includes(secret));
    if (leaked) throw new Error(`The secret ${leaked} is in the output, the state or the journal.`);
  }
}

/** Direct keeps a day unsettled until its exchange rate is final, which may take until the day after. */
function lastSettled(table: Watched, newest: string): string {
  return shifted(newest, -Math.max(2, table.settlesAfter()));
}

/** The days of a table that a run's commits name. */
function daysRead(output: string, table: string): string[] {
  return output
    .split("\n")
    .filter((line) => line.includes('"kind":"commit"'))
    .map((line) => JSON.parse(line).state.stream)
    .filter(({ stream_descriptor }) => stream_descriptor.name === table)
    .flatMap(({ stream_state }) => stream_state.marker.days.map(({ day }: Row) => day));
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
