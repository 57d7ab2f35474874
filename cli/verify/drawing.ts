import { describeDays, setOf } from "#shared/days/ranges";
import type { Measure } from "#shared/tables/totals";
import { HELD } from "../status/remarks.ts";
import type { Screen } from "../terminal/screen.ts";
import { drawTable, type TableRow } from "../terminal/table.ts";
import { counted, grouped, printable } from "../terminal/text.ts";
import { type ComparedDay, type ComparedTable, isDiffering, type Verdict } from "./compare.ts";

/** Without a period, the days that agree are listed only this far back. */
const RECENT_DAYS = 14;

const RESULTS: Record<Verdict, string> = {
  agrees: "✓",
  own_gap: "Yandex's own gap",
  differs: "≠ differs",
  missing: "✗ missing",
  waiting: "waiting",
  not_checked: "not checked",
};

function resultOf(day: ComparedDay): string {
  const cause = isDiffering(day) && day.finding?.kind;
  if (cause === "changed") return day.hasOldTotals ? "≠ changed at Yandex" : "≠ stored without totals";
  return cause === "miscounted" ? "✗ rows lost or added" : RESULTS[day.result];
}

function figure(value: number | undefined, decimals: number): string {
  return value === undefined ? "–" : grouped(value.toFixed(decimals));
}

function drawDays(screen: Screen, measures: Measure[], days: ComparedDay[], shown: ComparedDay[]): string {
  const all = days.flatMap(({ ours, yandex }) => [ours, yandex]);
  const decimalsOf = ({ name, tolerance }: Measure): number =>
    tolerance === "rounding" || all.some((figures) => !Number.isInteger(figures?.[name] ?? 0)) ? 2 : 0;
  const columns = measures.map((measure) => ({ name: measure.name, decimals: decimalsOf(measure) }));
  type Side = (name: string) => number | undefined;
  const cellsOf = (ours: Side, yandex: Side): string[] =>
    columns.flatMap(({ name, decimals }) => [figure(ours(name), decimals), figure(yandex(name), decimals)]);
  const rows = shown.map((each): TableRow => {
    const cells = [
      each.day,
      ...cellsOf(
        (name) => each.ours?.[name],
        (name) => each.yandex?.[name],
      ),
      resultOf(each),
    ];
    return { cells, style: isDiffering(each) ? "yellow" : undefined };
  });
  // Both sides are summed over the same days, and a sum with an unknown part is unknown.
  const compared = days.filter(({ ours, yandex }) => ours && yandex);
  const sum = (side: "ours" | "yandex") => (name: string) => {
    const total = compared.reduce((sum, each) => sum + (each[side]?.[name] ?? Number.NaN), 0);
    return Number.isNaN(total) ? undefined : Number(total.toFixed(2));
  };
  if (compared.length > 1)
    rows.push({ cells: [counted(compared.length, "day"), ...cellsOf(sum("ours"), sum("yandex")), ""], style: "bold" });
  const titles = measures.flatMap(({ name }) => [name, "Yandex"]).map((title) => ({ title, figure: true }));
  return drawTable(screen, [{ title: "Day", figure: false }, ...titles, { title: "", figure: false }], rows);
}

/** Our sums beside Yandex's totals, by day, and what was compared. `all` lists every day. */
export function drawComparison(screen: Screen, { table, measures, days }: ComparedTable, all: boolean): void {
  const summed = measures.filter(({ aggregate }) => aggregate);
  const shown = days.filter(
    ({ result }, n) => all || n >= days.length - RECENT_DAYS || (result !== "agrees" && result !== "not_checked"),
  );
  const say = (text: string, style?: "dim" | "yellow"): void => screen.print(screen.paragraph(text, style));
  const named = (test: (day: ComparedDay) => boolean): string =>
    describeDays(setOf(days.filter(test).map(({ day }) => day)));

  screen.print(screen.paint("bold", printable(table.name)));
  if (days.length === 0) say("It has no day in this period.");
  else if (summed.length > 0) screen.print(drawDays(screen, summed, days, shown));
  say(table.totals?.basis ?? "", "dim");
  const factors = [...new Set(days.map(({ moneyFactor }) => Number(moneyFactor.toFixed(4))))].filter(
    (factor) => factor !== 1,
  );
  if (summed.length > 0 && factors.length > 0) {
    say(`To match the table's VAT, Yandex's column is its own total times ${factors.join(" or ")}.`, "dim");
  }
  if (summed.length > 0 && shown.length < days.length)
    say("Earlier days that agree are listed with --from and --to.", "dim");
  const remarks = [
    ["Differing", named(isDiffering)],
    ...Object.entries(HELD).map(([held, why]) => [
      `${why}, so only "romi reload" replaces`,
      named(({ finding }) => finding?.held === held),
    ]),
    ["Not checked, as Yandex gave no exact totals", named(({ result }) => result === "not_checked")],
  ];
  for (const [label, list] of remarks) if (list) say(`${label}: ${list}`, "yellow");
  screen.print();
}
