import { daysFrom, type Row, shifted, type Watched } from "./subject.ts";

/** What is replaced as one: a day, a page of a day, or a whole snapshot. */
type Unit = string;

export interface Reload {
  from: string;
  to: string;
  delete: string;
  /** The first run that saw it. */
  run: number;
}

const NONE = "";

/** Each statement that starts with one of these names the part of the promise that is broken. */
export const BROKEN = { whole: "Doubled or mixed", kept: "Lost", owed: "Not mended" };

/** All that one table may hold, from the simulator's truth at each run. It knows nothing of cursors or journals. */
export class Oracle {
  readonly table: Watched;
  readonly #firstDay: string;
  /** For each unit, each version with the last run at which Yandex had it. */
  readonly #versions = new Map<Unit, Map<string, number>>();
  readonly #newestAt: string[] = [];
  /** For each day, the run at which its last finished reload began. */
  readonly #reloadedAt = new Map<string, number>();
  readonly #clearedAt = new Map<string, number>();
  #settlesAfter = Number.POSITIVE_INFINITY;
  #stored = new Map<Unit, string>();

  /** No history reaches back before `firstDay`. */
  constructor(table: Watched, firstDay: string) {
    this.table = table;
    this.#firstDay = firstDay;
  }

  get hasRows(): boolean {
    return this.#stored.size > 0;
  }

  /** Notes what Yandex has, at the start and at the end of a run. */
  observe(run: number): void {
    const { table } = this;
    const newest = table.newest();
    this.#newestAt[run] = newest;
    this.#settlesAfter = Math.min(this.#settlesAfter, table.settlesAfter());
    for (const { unit, day, path } of this.#units(daysFrom(this.#isOfToday() ? newest : this.#firstDay, newest))) {
      const versions = this.#versions.get(unit) ?? new Map();
      for (const rows of table.forms(day, path)) versions.set(this.#digest(rows), run);
      this.#versions.set(unit, versions);
    }
  }

  /** Takes the table's rows. Each day must be one that Yandex had, and only those for which `mayLack` says so may go. */
  check(rows: Row[], mayLack: (day: string, wasEmpty: boolean) => boolean): void {
    const { name, kind, dayColumn, pathColumn } = this.table;
    const byUnit = new Map<Unit, Row[]>();
    for (const row of rows) {
      const unit = kind === "snapshot" ? kind : `${row[dayColumn]} ${pathColumn ? row[pathColumn] : ""}`;
      byUnit.set(unit, [...(byUnit.get(unit) ?? []), row]);
    }
    const stored = new Map(Array.from(byUnit, ([unit, some]) => [unit, this.#digest(some)]));
    for (const [unit, version] of stored) {
      if (!this.#versions.get(unit)?.has(version)) throw this.#error(BROKEN.whole, unit, version, 0);
    }
    for (const unit of this.#stored.keys()) {
      if (stored.has(unit) || mayLack(unit.slice(0, 10), this.#versions.get(unit)?.has(NONE) ?? false)) continue;
      throw new Error(`${BROKEN.kept}: ${name} had ${unit}, and has it no more.`);
    }
    this.#stored = stored;
  }

  dropped(): void {
    this.#stored.clear();
  }

  /** A sound run has seen this reload through. */
  reloaded({ from, to, run, delete: deletes }: Reload): void {
    for (const day of daysFrom(from, to)) {
      this.#reloadedAt.set(day, run);
      if (deletes !== "nothing") this.#clearedAt.set(day, run);
    }
  }

  /** Each of these days must be there, and no older than the first run that could have settled it or its last reload. */
  checkOwed(days: string[]): void {
    const lastRun = this.#newestAt.length - 1;
    for (const { unit, day } of this.#units(this.#isOfToday() ? days.slice(-1) : days)) {
      const settling = this.#newestAt.findIndex((newest) => newest >= shifted(day, this.#settlesAfter));
      const since = settling < 0 || this.#isOfToday() ? lastRun : Math.max(settling, this.#reloadedAt.get(day) ?? 0);
      const versions = this.#versions.get(unit);
      const version = this.#stored.get(unit) ?? NONE;
      // A day that comes back empty keeps its rows, unless a reload clears it.
      const oldest = (versions?.get(NONE) ?? -1) >= since ? (this.#clearedAt.get(day) ?? 0) : since;
      const lastHad = versions?.get(version) ?? -1;
      if (lastHad < (version === NONE ? since : oldest)) throw this.#error(BROKEN.owed, unit, version, since);
    }
  }

  #isOfToday(): boolean {
    return this.table.kind === "summary" || this.table.kind === "snapshot";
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

  #error(broken: string, unit: Unit, version: string, since: number): Error {
    const right = Array.from(this.#versions.get(unit) ?? [])
      .filter(([, run]) => run >= since)
      .map(([text, run]) => `Until run ${run}, Yandex had:\n${text || "no rows"}`);
    return new Error([`${broken}: ${this.table.name}, ${unit}. It has:\n${version || "no rows"}`, ...right].join("\n"));
  }
}
