import { DIMENSIONS, NO_VALUE } from "./dimensions.ts";
import { type Fact, type Figures, saltOf } from "./facts.ts";
import { FRACTIONAL_CONVERSIONS, METRICS, type Metric, metricCell, PER_GOAL } from "./metrics.ts";
import { type Report, type Rows, selectRows } from "./report-rows.ts";

/** What the request's headers ask for. */
export interface Layout {
  micros: boolean;
  columnNames: boolean;
  summary: boolean;
  russian: boolean;
}

interface Column {
  name: string;
  cell(fact: Fact, figures: Figures, row: number): string;
}

const CHUNK_CHARACTERS = 64 * 1024;
const RETIRED_MODELS: Record<string, string> = { FC: "FCCD", LSC: "LSCCD", LYDC: "AUTO", LYDCCD: "AUTO" };

export function titleLine({ params, from, to, view }: Report): string {
  const period = from === to && view.settings.oneDayTitle === "date" ? from : `${from} - ${to}`;
  return `"${params.ReportName} (${period})"\n`;
}

/** Everything below the title. Cells are never quoted or escaped. */
export function* tableChunks(report: Report, layout: Layout): Generator<Buffer> {
  const { view } = report;
  const { corrupt, summaryTranslated, summaryEndsWithNewline } = view.settings;
  const rows = selectRows(report, layout.micros);
  const columns = report.params.FieldNames.flatMap((name) => columnsOf(name, report, rows, layout.micros));
  const names = columns.map(({ name }) => name);

  let text = layout.columnNames ? `${names.join("\t")}\n` : "";
  for (let index = 0; index < rows.page.length; index++) {
    const row = rows.page[index] as number;
    const fact = rows.firstFact(row);
    const figures = rows.figures(row);
    const cells = columns.map((column) => column.cell(fact, figures, row));
    const sent = corrupt ? corrupt(cells, { index, day: fact.block.day, columns: names }) : cells;
    if (sent) text += `${sent.join("\t")}\n`;
    if (text.length >= CHUNK_CHARACTERS) {
      yield Buffer.from(text);
      text = "";
    }
  }
  if (layout.summary) {
    const label = layout.russian && summaryTranslated ? "Всего строк" : "Total rows";
    text += `${label}: ${rows.page.length}${summaryEndsWithNewline ? "\n" : ""}`;
  }
  yield Buffer.from(text);
}

function columnsOf(name: string, { params, view }: Report, rows: Rows, micros: boolean): Column[] {
  const { settings, client } = view;
  const dimension = DIMENSIONS[name];
  if (dimension) return [{ name, cell: (fact) => dimension(fact, view) }];

  const fractional = name === "Conversions" && settings.fractionalConversions;
  const metric = fractional ? FRACTIONAL_CONVERSIONS : (METRICS[name] as Metric);
  if (!params.Goals || !PER_GOAL.includes(name)) {
    return [{ name, cell: (_, figures) => metricCell(metric, figures, micros) }];
  }

  const columns = new Map<string, Column>();
  for (const goal of params.Goals) {
    for (const asked of params.AttributionModels ?? ["LC"]) {
      const model = RETIRED_MODELS[asked] ?? asked;
      const column = `${name}_${goal}_${settings.retiredModelSuffix === "asked" ? asked : model}`;
      const salt = saltOf(goal, model);
      const foreign = client.goals?.includes(goal) === false;
      columns.set(column, {
        name: column,
        cell: (_fact, _figures, row) => (foreign ? NO_VALUE : metricCell(metric, rows.figures(row, salt), micros)),
      });
    }
  }
  // The order of these columns is undocumented, so it changes from report to report.
  const rank = (column: Column): number => saltOf(params.ReportName, column.name);
  return [...columns.values()].sort((a, b) => rank(a) - rank(b));
}
