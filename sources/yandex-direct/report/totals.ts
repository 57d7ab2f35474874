// Direct's daily totals, with which the destination compares the stored days.
import { type Day, daySchema } from "#shared/days/calendar";
import { type DayRange, has } from "#shared/days/ranges";
import { excerpt } from "#shared/http/redaction";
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
  // Search queries hold only a part of the account's traffic, so their sums can't be compared.
  const isWhole = id !== "search_queries";
  const isSummed = (column = ""): boolean => isWhole && (stored.has(column) || !column.startsWith("conversions"));
  return {
    measures: measuresOf(vat, conversions).map(({ heading, ...measure }) =>
      isSummed(measure.column) ? measure : { name: measure.name },
    ),
    basis: isWhole
      ? `Cost is ${vat.included ? "with" : "without"} VAT, in the account's currency. Direct rounds each row to 0.01, ` +
        "so the rows' sum may differ from its total by half of that for each row."
      : "Direct has no totals of search queries. A day is read again when the account's totals move.",
  };
}

export async function dailyTotals({ config, advertiser, reports }: Session, days: DayRange): Promise<DailyTotals> {
  const order = reportOrder(config, advertiser.vat, days, [...REQUIRED_FIELDS, "Conversions"]);
  const { headings, blocks, file } = await reports.collectTotals(order);
  try {
    const date = columnIndex(headings, "Date");
    const measures = measuresOf(advertiser.vat, conversionColumns(config));
    const lines = blocks.flatMap((block) =>
      file
        .read(...block)
        .toString()
        .split("\n")
        .slice(0, -1),
    );
    const byDay: Record<Day, Figures> = {};
    for (const cells of lines.map((line) => line.split("\t"))) {
      const day = cells[date] ?? "";
      const figures = measures.map(({ name, heading }): [string, number] => {
        const cell = cells[columnIndex(headings, heading)];
        return [name, cell === NO_VALUE ? 0 : Number(cell || Number.NaN)];
      });
      if (
        !daySchema.safeParse(day).success ||
        !has([days], day) ||
        day in byDay ||
        !figures.every(([, figure]) => Number.isFinite(figure))
      ) {
        throw new Error(`Direct's report of totals has a row that can't be read: ${excerpt(cells.join(" "), 200)}`);
      }
      byDay[day] = Object.fromEntries(figures);
    }
    return { days: [days], by_day: byDay };
  } finally {
    file.close();
  }
}
