import { checkTable, daysWhere, type Finding, notedTotals, type Warehouse } from "#destination/index";
import type { Day } from "#shared/days/calendar";
import { type DayRange, daysOf, has, intersect, union } from "#shared/days/ranges";
import type { Check } from "#shared/tables/markers";
import type { Table } from "#shared/tables/table";
import { type Figures, type Measure, totalsOn } from "#shared/tables/totals";
import { DAY_STATES, dayStates, type TableFacts } from "../status/day-states.ts";

/** "own_gap" is a gap between Yandex's own rows and its totals. Only "differs" and "missing" count as differing. */
export type Verdict = "agrees" | "own_gap" | "differs" | "missing" | "waiting" | "not_checked";

export interface ComparedDay {
  day: Day;
  result: Verdict;
  finding: Finding | undefined;
  /** The journal has the totals from when the day was stored. Without them, nobody knows if Yandex has changed it. */
  hasOldTotals: boolean;
  /** `undefined` if the table lacks the day. */
  ours: Figures | undefined;
  /** With money on the table's basis: Yandex's own figure times `moneyFactor`. */
  yandex: Figures | undefined;
  moneyFactor: number;
}

export interface ComparedTable {
  table: Table;
  /** Under the names that the days' figures have. */
  measures: Measure[];
  /** Oldest first. */
  days: ComparedDay[];
}

export function isDiffering({ result }: ComparedDay): boolean {
  return result === "differs" || result === "missing";
}

/** Money is shown on the table's basis, so it goes by its column's name, whatever VAT Yandex's total has. */
const shownName = ({ name, column = name, tolerance }: Measure): string => (tolerance === "rounding" ? column : name);

/** Does the check of a sync on the `asked` days, and gives those of the `period`. It writes nothing. */
export async function compareTable(
  warehouse: Warehouse,
  table: Table,
  facts: TableFacts,
  check: Check,
  { period, asked }: Record<"period" | "asked", DayRange>,
  now: number,
): Promise<ComparedTable> {
  const checked = new Map(
    (await checkTable(warehouse, facts.stored, check, [asked], now)).map((each) => [each.stored.day, each]),
  );
  const stored = {
    ...facts.stored,
    days: new Map([...facts.stored.days, ...Array.from(checked, ([day, each]) => [day, each.stored] as const)]),
  };
  // Days before the first day are compared too, if the table has them.
  const alsoExpected = union(
    facts.alsoExpected,
    intersect(
      [period],
      daysWhere(stored, ({ rows }) => rows > 0),
    ),
  );
  const states = dayStates({ ...facts, stored, alsoExpected, isChecked: true }, now);

  const days = daysOf(intersect([period], union(...DAY_STATES.map((state) => states[state])))).map(
    (day): ComparedDay => {
      const totals = totalsOn(check.totals, day, check.measures);
      const found = checked.get(day);
      const moneyFactor = found?.moneyFactor ?? check.money_factors.find((entry) => has(entry.days, day))?.factor ?? 1;
      const results: [boolean, Verdict][] = [
        [has(states.missing, day), "missing"],
        [has(states.waiting, day), "waiting"],
        [!totals || !found, "not_checked"],
        [has(states.differing, day), "differs"],
        [has(states.ownGaps, day), "own_gap"],
      ];
      const figuresOf = (all: Figures | undefined, factor: number): Figures | undefined =>
        all &&
        Object.fromEntries(
          check.measures.flatMap((measure) => {
            const value = all[measure.name];
            return value === undefined
              ? []
              : [[shownName(measure), Number((measure.tolerance === "rounding" ? value * factor : value).toFixed(2))]];
          }),
        );
      return {
        day,
        result: results.find(([applies]) => applies)?.[1] ?? "agrees",
        finding: found?.stored.finding,
        hasOldTotals: Boolean(found && notedTotals(found.stored)),
        ours: figuresOf(found?.sums, 1),
        yandex: figuresOf(totals, moneyFactor),
        moneyFactor,
      };
    },
  );
  return { table, measures: check.measures.map((measure) => ({ ...measure, name: shownName(measure) })), days };
}
