import type { Day } from "#shared/days/calendar";
import { type CellColumn, CellWriter } from "#shared/rows/cell-writer";
import type { Block } from "#shared/rows/cells";
import type { RowSink } from "#shared/rows/sink";
import { ONE, type Ratio, scaled, times } from "../money/money.ts";
import { CONVERTED_COST_PREFIX, convertedColumn } from "../tables.ts";
import type { Tagger } from "../tags/tagger.ts";
import { TAG_COLUMNS, type Template } from "../tags/templates.ts";
import { columnIndex, NO_VALUE, Row } from "./cells.ts";
import type { ChosenColumn } from "./columns.ts";
import { FIELD_KINDS } from "./fields.ts";
import type { Blocks } from "./report-file.ts";

/** What a day's amounts are multiplied by. */
interface Factors {
  vat: Ratio;
  /** By the currency to convert to. */
  rates: ReadonlyMap<string, Ratio>;
}

/** Turns the rows of one report into records. A table without tags needs no `tagger`. */
export class ReportWriter {
  readonly #sink: RowSink;
  readonly #tagger: Tagger | undefined;
  readonly #row: Row;
  readonly #date: number;
  readonly #writer: CellWriter;
  /** `cost` and its conversions. */
  readonly #costColumns: string[];
  /** For each open day, the factor of each of those columns. The first is the day's VAT. */
  readonly #factorsByDay = new Map<Day, Ratio[]>();
  /** Those of the row that is being written. */
  #factors: Ratio[] | undefined;

  constructor(headings: readonly string[], chosen: readonly ChosenColumn[], sink: RowSink, tagger?: Tagger) {
    this.#sink = sink;
    this.#tagger = tagger;
    this.#row = new Row(headings);
    this.#date = columnIndex(headings, "Date");
    const converted = sink.columns.map(({ name }) => name).filter((name) => name.startsWith(CONVERTED_COST_PREFIX));
    this.#costColumns = ["cost", ...converted];
    const scaleBy =
      (factor: number): CellColumn["scale"] =>
      (micros) =>
        scaled(micros, this.#factors?.[factor] ?? ONE);
    const cost = columnIndex(headings, "Cost");
    this.#writer = new CellWriter(sink, {
      day: this.#date,
      none: NO_VALUE,
      templated: tagger && TAG_COLUMNS,
      cells: [
        ...this.#costColumns.map((name, n) => ({ name, index: cost, ifNone: "0.000000", scale: scaleBy(n) })),
        { name: "clicks", index: columnIndex(headings, "Clicks"), ifNone: 0 },
        { name: "impressions", index: columnIndex(headings, "Impressions"), ifNone: 0 },
        ...chosen.map(({ name, field, heading }) => ({
          name,
          index: columnIndex(headings, heading),
          scale: FIELD_KINDS[field] === "cost" ? scaleBy(0) : undefined,
        })),
      ],
    });
  }

  unopened(days: Iterable<Day>): Day[] {
    return [...days].filter((day) => this.#sink.accepts(day) && !this.#factorsByDay.has(day));
  }

  /** A day is opened or failed before its first row is written. */
  open(day: Day, { vat, rates }: Factors): void {
    const byColumn = new Map(Array.from(rates, ([code, rate]) => [convertedColumn(code), times(vat, rate)]));
    const factors = this.#costColumns.map((name, n) => (n === 0 ? vat : byColumn.get(name)));
    if (factors.every((factor) => factor !== undefined)) this.#factorsByDay.set(day, factors);
    else this.fail(day, new Error(`An exchange rate is missing for ${day}.`));
  }

  fail(day: Day, error: unknown): void {
    this.#writer.failDay(day, error);
  }

  /**
   * Most rows need only what earlier ones did. So `prepare` gets a window of rows only when one of them has a new day,
   * ad or keyword. It opens their days and has the tagger look them up, or answers false to stop the writing. Without a
   * tagger, it is enough to open `day`, which is that of the first row that could not be written.
   */
  async writeAll(blocks: Blocks, prepare: (window: Iterable<Block>, day: Day) => Promise<boolean>): Promise<void> {
    for (let index = 0; index < blocks.count; index++) {
      for (let at = this.#write(blocks.at(index), 0); at !== undefined; ) {
        if (!(await prepare(blocks.windowFrom(index), this.#row.cell(this.#date)))) return;
        const next = this.#write(blocks.at(index), at);
        if (next === at) throw new Error("A row of Direct's report still has no tags after they were looked up.");
        at = next;
      }
      await this.#writer.flush();
    }
  }

  /** Stops at a row whose day is not open or whose tags are not looked up, and answers with where that row starts. */
  #write(block: Block, from: number): number | undefined {
    const [row, tagger] = [this.#row, this.#tagger];
    let template: Template | undefined;
    for (let at = from, next = from; at < block.bytes.length; at = next) {
      next = row.read(block, at);
      if (row.repeated <= this.#date) this.#factors = this.#factorsByDay.get(row.cell(this.#date));
      if (row.repeated < (tagger?.width ?? 0)) template = tagger?.templateOf(row);
      if (row.problem) this.fail(row.cell(this.#date), new Error(row.problem));
      else if (this.#factors && (!tagger || (template && tagger.hasKeyword(template, row)))) {
        this.#writer.write(row, template);
      } else if (this.#sink.accepts(row.cell(this.#date))) return at;
    }
    return undefined;
  }
}
