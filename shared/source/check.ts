// The source's side of the check against Yandex: it asks for the daily totals and hands them to the destination.
import { type DaySet, daysOf, intersect, setOf } from "../days/ranges.ts";
import type { Column } from "../tables/layout.ts";
import type { Check } from "../tables/markers.ts";
import type { Table } from "../tables/table.ts";
import { type DailyTotals, type Measure, totalsOn } from "../tables/totals.ts";
import type { Stream } from "./source.ts";

/** A table's measures. One whose column the user has deselected is only watched for changes. */
export function measuresOf({ totals }: Table, columns: readonly Column[]): Measure[] | undefined {
  const isSelected = ({ column }: Measure): boolean => !column || columns.some(({ name }) => name === column);
  return totals?.measures.map((measure) => (isSelected(measure) ? measure : { name: measure.name }));
}

/** The part of a connection's totals that concerns these days of one table. */
export function totalsFor(table: Table, all: DailyTotals | undefined, wanted: DaySet): DailyTotals | undefined {
  const { measures } = table.totals ?? {};
  const days = intersect(all?.days ?? [], wanted);
  if (!all || !measures || days.length === 0) return undefined;
  const listed = daysOf(days).filter((day) => all.by_day[day]);
  return { days, by_day: Object.fromEntries(listed.map((day) => [day, totalsOn(all, day, measures) ?? {}])) };
}

/** What the destination needs to check `days` of a stream's table. `totals` may cover fewer. */
export function checkOf(
  stream: Stream,
  columns: readonly Column[],
  days: DaySet,
  totals: DailyTotals | undefined,
): Check {
  const daysByFactor = new Map<number, string[]>();
  for (const day of stream.moneyFactor ? daysOf(days) : []) {
    const factor = stream.moneyFactor?.(day) ?? 1;
    if (factor !== 1) daysByFactor.set(factor, [...(daysByFactor.get(factor) ?? []), day]);
  }
  return {
    measures: measuresOf(stream.table, columns) ?? [],
    totals,
    columns: columns.map(({ name }) => name),
    money_factors: Array.from(daysByFactor, ([factor, its]) => ({ factor, days: setOf(its) })),
    wait_days: stream.table.totals?.waitDays ?? 0,
  };
}
