import { daysFrom, type Row, shifted, type Watched } from "./subject.ts";

/** What is replaced as one: a day, a page of a day, or a whole snapshot. */
type Unit = string;
type Totals = ReturnType<NonNullable<Watched["totals"]>>;

export interface Reload {
  from: string;
  to: string;
  delete: string;
  /** The first run that saw it. */
  run: number;
}

/** Rows that Yandex had for a unit: until which run, and beside which totals (as JSON). */
interface Version {
  run: number;
  totals: Set<string>;
}

const NONE = "";
const dayOf = (unit: Unit): string => unit.slice(0, 10);

/** Each statement that starts with one of these names the part of the promise that is broken. */
export const BROKEN = {
  whole: "Doubled or mixed",
  kept: "Lost",
  owed: "Not mended",
  spoiled: "Made worse",
  history: "History replaced",
  tag: "Retagged",
  endless: "Read again and again",
  silent: "Not reported",
  alarm: "False alarm",
};

/** All that one table may hold, from the simulator's truth at each run. It knows nothing of cursors or journals. */
export class Oracle {
  readonly table: Watched;
  readonly #firstDay: string;
  /** For each unit, its versions by their digest. */
  readonly #versions = new Map<Unit, Map<string, Version>>();
  /** As of the last `observe`: each day's totals, and the units that have rows. */
  readonly #totals = new Map<string, string>();
  readonly #filled = new Set<Unit>();
  readonly #newestAt: string[] = [];
  /** For each day, the run at which its last finished reload began. */
  readonly #reloadedAt = new Map<string, number>();
  readonly #clearedAt = new Map<string, number>();
  /** For each day, the runs in which Yandex's answer was short. */
  readonly #shortAt = new Map<string, number[]>();
  /** Days that a clock which was ahead asked for before they had come. */
  readonly #askedEarly = new Set<string>();
  /** What a user has made of a unit by deleting or doubling rows. */
  readonly #damaged = new Map<Unit, string>();
  #settlesAfter = Number.POSITIVE_INFINITY;
  #stored = new Map<Unit, { digest: string; rows: Row[] }>();

  /** No history reaches back before `firstDay`. */
  constructor(table: Watched, firstDay: string) {
    this.table = table;
    this.#firstDay = firstDay;
  }

  get hasHistory(): boolean {
    return this.table.kind !== "summary" && this.table.kind !== "snapshot";
  }

  get rows(): Row[] {
    return Array.from(this.#stored.values()).flatMap(({ rows }) => rows);
  }

  /** The stored days that no user has damaged. */
  get intactDays(): string[] {
    const damaged = Array.from(this.#damaged.keys(), dayOf);
    return [...new Set(Array.from(this.#stored.keys(), dayOf))].filter((day) => !damaged.includes(day)).sort();
  }

  /** Notes what Yandex has, at the start and at the end of a run. A clock that is ahead also asks for today. */
  observe(run: number, daysAhead = 0): void {
    const { table } = this;
    const newest = table.newest();
    const last = shifted(newest, Math.min(1, daysAhead));
    this.#newestAt[run] = shifted(newest, daysAhead);
    this.#settlesAfter = Math.min(this.#settlesAfter, table.settlesAfter());
    for (const day of daysFrom(shifted(newest, 2), shifted(newest, daysAhead))) this.#askedEarly.add(day);
    this.#filled.clear();
    for (const { unit, day, path } of this.#units(daysFrom(this.hasHistory ? this.#firstDay : newest, last))) {
      const versions = this.#versions.get(unit) ?? new Map<string, Version>();
      const totals = JSON.stringify(table.totals?.(day) ?? { main: [] });
      for (const rows of table.forms(day, path)) {
        const digest = this.#digest(rows);
        versions.set(digest, { run, totals: (versions.get(digest)?.totals ?? new Set<string>()).add(totals) });
        if (rows.length > 0) this.#filled.add(unit);
      }
      this.#totals.set(day, totals);
      this.#versions.set(unit, versions);
    }
  }

  answersShort(days: string[], run: number): void {
    for (const day of this.table.totals ? days : []) this.#shortAt.set(day, [...(this.#shortAt.get(day) ?? []), run]);
  }

  shortAnswers(day: string): number {
    return this.#shortAt.get(day)?.length ?? 0;
  }

  /** Takes the table's rows. Each day must be one that Yandex gave, and only those for which `mayLack` says so may go. */
  check(rows: Row[], mayLack: (day: string, wasEmpty: boolean) => boolean): void {
    const stored = this.#group(rows);
    const lastRun = this.#newestAt.length - 1;
    for (const [unit, digest] of this.#damaged) {
      const isMended = stored.get(unit)?.digest !== digest || this.#versions.get(unit)?.get(digest)?.run === lastRun;
      if (isMended) this.#damaged.delete(unit);
    }
    for (const [unit, { digest, rows }] of stored) {
      if (this.#versions.get(unit)?.has(digest) || this.#damaged.has(unit) || this.#isShort(unit, digest, rows))
        continue;
      throw this.#error(BROKEN.whole, unit, digest, 0);
    }
    for (const unit of this.#stored.keys()) {
      if (stored.has(unit) || mayLack(dayOf(unit), this.#wasEmpty(unit))) continue;
      throw new Error(`${BROKEN.kept}: ${this.table.name} had ${unit}, and has it no more.`);
    }
    this.#stored = stored;
  }

  /** Takes the table's rows after a user has changed them, or has dropped it. */
  changedByUser(rows: Row[]): void {
    const stored = this.#group(rows);
    for (const unit of this.#stored.keys()) {
      const digest = stored.get(unit)?.digest;
      if (digest === undefined) this.#damaged.delete(unit);
      else if (digest !== this.#stored.get(unit)?.digest) this.#damaged.set(unit, digest);
    }
    this.#stored = stored;
  }

  /** A sound run has seen this reload through. */
  reloaded({ from, to, run, delete: deletes }: Reload): void {
    for (const day of daysFrom(from, to)) {
      this.#reloadedAt.set(day, run);
      if (deletes !== "nothing") this.#clearedAt.set(day, run);
    }
  }

  /** Whether the table has all of the day, and from a time when Yandex's totals were what they are now. */
  isRight(day: string): boolean {
    return this.#units([day]).every(({ unit }) => {
      const version = this.#versions.get(unit)?.get(this.#stored.get(unit)?.digest ?? NONE);
      return !this.#damaged.has(unit) && version?.totals.has(this.#totals.get(day) ?? "");
    });
  }

  /**
   * The units of these days that Yandex has and the table lacks, or has with rows deleted or doubled. Unless
   * `isChecked`, one that Yandex once gave empty does not count: only its totals can tell that it is not empty.
   */
  lacking(days: string[], isChecked: (day: string) => boolean): { day: string; isDamaged: boolean }[] {
    return this.#units(days).flatMap(({ unit, day }) => {
      const isKnown = !this.#wasEmpty(unit) || (isChecked(day) && !this.table.mayBeEmpty);
      const isDamaged = this.#damaged.has(unit);
      return isDamaged || (this.#filled.has(unit) && !this.#stored.has(unit) && isKnown) ? { day, isDamaged } : [];
    });
  }

  /**
   * Whether the design keeps a check from replacing the stored day: its totals have fallen by over half, or other
   * settings shaped it. It is "maybe" where that depends on which totals count, or on when the day was read.
   */
  isHistory(day: string): "yes" | "maybe" | "no" {
    const unit = `${day} `;
    const stored = this.#stored.get(unit);
    if (!stored || !this.table.totals) return "no";
    if (this.table.hasOtherColumns?.(stored.rows)) return "yes";
    const versions = this.#versions.get(unit) ?? new Map<string, Version>();
    const own = this.#damaged.has(unit) || this.shortAnswers(day) > 0 ? undefined : versions.get(stored.digest);
    const now: Totals = JSON.parse(this.#totals.get(day) as string);
    const fallen = (own ? [own] : [...versions.values()])
      .flatMap(({ totals }) => [...totals])
      .flatMap((then) => (JSON.parse(then) as Totals).main.map((total, n) => 2 * (now.main[n] as number) < total));
    if (own && fallen.every(Boolean)) return "yes";
    return fallen.some(Boolean) ? "maybe" : "no";
  }

  /** All of the day's stored values, to see whether a run has replaced it. */
  contentOf(day: string): string {
    return JSON.stringify(
      this.#stored
        .get(`${day} `)
        ?.rows.map((row) => JSON.stringify(row))
        .sort(),
    );
  }

  /**
   * Each of these days must be there, and no older than the first run that could have settled it or its last reload.
   * That holds for changes which no total shows, too. A reload may reach before the first day, where no other run reads.
   */
  checkFresh(days: string[], onlyReloaded = false): void {
    const lastRun = this.#newestAt.length - 1;
    for (const { unit, day } of this.#units(this.hasHistory ? days : days.slice(-1))) {
      if (this.#damaged.has(unit) || this.shortAnswers(day) > 0) continue;
      const settling = this.#newestAt.findIndex((newest) => newest >= shifted(day, this.#settlesAfter));
      // A day that still changes may come from an order that an earlier run of the same day left open.
      const ordered = settling < 0 ? this.#newestAt.indexOf(this.#newestAt[lastRun] as string) : settling;
      const since = this.hasHistory ? Math.max(onlyReloaded ? 0 : ordered, this.#reloadedAt.get(day) ?? 0) : lastRun;
      const versions = this.#versions.get(unit);
      const digest = this.#stored.get(unit)?.digest ?? NONE;
      const isHalved = ([text, { run }]: [string, Version]): boolean =>
        run >= since && 2 * text.split("\n").length < digest.split("\n").length;
      if (this.table.isUncounted && [...(versions ?? [])].some(isHalved)) continue;
      // A day that comes back empty keeps its rows, unless a reload clears it.
      const oldest = (versions?.get(NONE)?.run ?? -1) >= since ? (this.#clearedAt.get(day) ?? 0) : since;
      const lastHad = versions?.get(digest)?.run ?? -1;
      if (lastHad < (digest === NONE ? since : oldest)) throw this.#error(BROKEN.owed, unit, digest, since);
    }
  }

  /** An error that sets a stored day beside what Yandex has now. */
  errorAbout(broken: string, day: string): Error {
    const units = this.#units([day]).map(({ unit }) => unit);
    const lastRun = this.#newestAt.length - 1;
    const errors = units.map((unit) => this.#error(broken, unit, this.#stored.get(unit)?.digest ?? NONE, lastRun));
    return new Error(errors.map(({ message }) => message).join("\n"));
  }

  #wasEmpty(unit: Unit): boolean {
    return (
      this.#versions.get(unit)?.has(NONE) || this.shortAnswers(dayOf(unit)) > 0 || this.#askedEarly.has(dayOf(unit))
    );
  }

  /** Whether a short answer can have given these rows. */
  #isShort(unit: Unit, digest: string, rows: Row[]): boolean {
    if (this.shortAnswers(dayOf(unit)) === 0) return false;
    const lines = digest.split("\n");
    const holdsAll = (whole: string): boolean => lines.every((line) => whole.includes(line));
    const isPart = new Set(lines).size === lines.length && [...(this.#versions.get(unit)?.keys() ?? [])].some(holdsAll);
    return isPart || Boolean(this.table.areZeros?.(rows));
  }

  #group(rows: Row[]): Map<Unit, { digest: string; rows: Row[] }> {
    const { kind, dayColumn, pathColumn } = this.table;
    const byUnit = new Map<Unit, Row[]>();
    for (const row of rows) {
      const unit = kind === "snapshot" ? kind : `${row[dayColumn]} ${pathColumn ? row[pathColumn] : ""}`;
      byUnit.set(unit, [...(byUnit.get(unit) ?? []), row]);
    }
    return new Map(Array.from(byUnit, ([unit, some]) => [unit, { digest: this.#digest(some), rows: some }]));
  }

  #units(days: string[]): { unit: Unit; day: string; path: string }[] {
    const { kind, paths } = this.table;
    return days.flatMap((day) =>
      (paths?.() ?? [""]).map((path) => ({ unit: kind === "snapshot" ? kind : `${day} ${path}`, day, path })),
    );
  }

  /** ClickHouse gives 64-bit numbers as text, so all values are compared as text. */
  #digest(rows: Row[]): string {
    const line = (row: Row): string => JSON.stringify(this.table.columns.map((column) => String(row[column] ?? null)));
    return rows.map(line).sort().join("\n");
  }

  #error(broken: string, unit: Unit, digest: string, since: number): Error {
    const shown = (text: string): string =>
      text
        ? `${text.split("\n").length} rows:\n${text
            .split("\n")
            .slice(0, 3)
            .map((line) => line.slice(0, 120))
            .join("\n")}`
        : "no rows";
    const right = Array.from(this.#versions.get(unit) ?? [])
      .filter(([, { run }]) => run >= since)
      .map(([text, { run }]) => `Until run ${run}, Yandex had ${shown(text)}`);
    return new Error([`${broken}: ${this.table.name}, ${unit}. It has ${shown(digest)}`, ...right].join("\n"));
  }
}
