// Direct's daily totals, with which the destination compares the stored days.
import { type Day, daySchema } from "#shared/days/calendar";
import { type DayRange, has } from "#shared/days/ranges";
import { excerpt } from "#shared/http/redaction";
import { WITH_VAT } from "#shared/tables/meanings";
import type { DailyTotals, Figures, Measure, TotalsRule } from "#shared/tables/totals";
import type { Config } from "../config.ts";
import type { Vat } from "../money/vat.ts";
import { columnIndex, NO_VALUE } from "./cells.ts";
import { type ChosenColumn, chosenColumns } from "./columns.ts";
import { REQUIRED_FIELDS, type TableId } from "./fields.ts";
import { reportOrder } from "./order.ts";
import type { Session } from "./stream.ts";

/** A measure with its column in the totals report. */
type ReportMeasure = Measure & { heading: string };

/** Direct folds away only queries that were never clicked, but does not promise a query for each click on the search. */
const SEARCH_CLICKS: Measure = { name: "search clicks", aggregate: "sum", column: "clicks", tolerance: "part" };

/** All conversions, or those of each chosen goal and model. */
function conversionColumns(config: Config): ChosenColumn[] {
  return chosenColumns(config, "placements").filter(({ field }) => field === "Conversions");
}

function measuresOf(vat: Vat, conversions: readonly ChosenColumn[]): ReportMeasure[] {
  const sum = (column: string): Measure => ({ name: column, aggregate: "sum", column });
  return [
    { ...sum("clicks"), tolerance: "exact", heading: "Clicks" },
    { ...sum("impressions"), tolerance: "exact", heading: "Impressions" },
    { ...sum("cost"), name: vat.included ? "cost with VAT" : "cost", tolerance: "rounding", heading: "Cost" },
    // Direct does not promise that the rows' conversions add up to the total, so a gap in them is only shown.
    ...conversions.map(({ name, heading }) => ({ ...sum(name), heading })),
  ];
}

export function totalsRule(config: Config, id: TableId, vat: Vat): TotalsRule {
  const stored = new Set(chosenColumns(config, id).map(({ name }) => name));
  const conversions = conversionColumns(config).filter(({ name }) => config.goals?.length || stored.has(name));
  const measures = measuresOf(vat, conversions).map(({ heading, ...measure }) => measure);
  if (id === "search_queries") {
    return {
      measures: [SEARCH_CLICKS, ...measures.map(({ name }) => ({ name }))],
      basis:
        "The queries' clicks are beside the account's clicks on the search, of which some may have no query. " +
        "A day is also read again when the account's other totals move.",
    };
  }
  const isStored = (column = ""): boolean => stored.has(column) || !column.startsWith("conversions");
  return {
    measures: measures.map((measure) => (isStored(measure.column) ? measure : { name: measure.name })),
    basis:
      `Cost is ${vat.label === WITH_VAT ? "with" : "without"} VAT, in the account's currency. Direct rounds each row to 0.01, ` +
      "so the rows' sum may differ from its total by half of that for each row.",
  };
}

/** The report is split by network whatever the tables, as adding one must not move the rounding of the totals. */
export async function dailyTotals({ config, advertiser, reports }: Session, days: DayRange): Promise<DailyTotals> {
  const order = reportOrder(config, advertiser.vat, days, [...REQUIRED_FIELDS, "AdNetworkType", "Conversions"]);
  const { headings, blocks, file } = await reports.collectTotals(order);
  try {
    const measures = measuresOf(advertiser.vat, conversionColumns(config));
    const lines = blocks.flatMap((block) =>
      file
        .read(...block)
        .toString()
        .split("\n")
        .slice(0, -1),
    );
    const byDay: Record<Day, Figures> = {};
    const seen = new Set<string>();
    for (const cells of lines.map((line) => line.split("\t"))) {
      const cell = (heading: string): string => cells[columnIndex(headings, heading)] ?? "";
      const figure = (heading: string): number =>
        cell(heading) === NO_VALUE ? 0 : Number(cell(heading) || Number.NaN);
      const [day, network] = [cell("Date"), cell("AdNetworkType")];
      const figures: [string, number][] = [
        [SEARCH_CLICKS.name, network === "SEARCH" ? figure("Clicks") : 0],
        ...measures.map(({ name, heading }): [string, number] => [name, figure(heading)]),
      ];
      if (
        !daySchema.safeParse(day).success ||
        !has([days], day) ||
        seen.has(`${day} ${network}`) ||
        !figures.every(([, value]) => Number.isFinite(value))
      ) {
        throw new Error(`Direct's report of totals has a row that can't be read: ${excerpt(cells.join(" "), 200)}`);
      }
      seen.add(`${day} ${network}`);
      const sum = (name: string, value: number): number => Number((value + (byDay[day]?.[name] ?? 0)).toFixed(6));
      byDay[day] = Object.fromEntries(figures.map(([name, value]) => [name, sum(name, value)]));
    }
    return { days: [days], by_day: byDay };
  } finally {
    file.close();
  }
}
