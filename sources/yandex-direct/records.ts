import type { Day } from "#shared/days/calendar";
import { RECORD_END } from "#shared/protocol/messages";
import type { RowSink } from "#shared/source/source";
import { type Cells, NO_VALUE, placeOf, RowReader } from "./cells.ts";
import { FIELD_KINDS } from "./fields.ts";
import { microsOf, type Ratio, scaled, times } from "./money.ts";
import { type ChosenColumn, convertedColumn } from "./tables.ts";

/** What a day's amounts are multiplied by. */
export interface Factors {
  vat: Ratio;
  /** By the currency to convert to. */
  rates: ReadonlyMap<string, Ratio>;
}

interface OpenDay {
  start: string;
  vat: Ratio;
  converted: { key: string; factor: Ratio }[];
  /** The members for a cost of zero, which most rows have. */
  noCost: string;
  /** Rows in the block at hand. */
  rows: number;
}

interface Member {
  place: number;
  /** With the opening quote, if the value travels as a string. */
  key: string;
  quote: string;
  none: string;
  followsVat: boolean;
}

/** Turns the rows of one report into RECORD lines, with no object for a row. */
export class RecordWriter {
  readonly #sink: RowSink;
  readonly #reader: RowReader;
  readonly #tagsOf: (cells: Cells) => string;
  readonly #date: number;
  readonly #cost: number;
  readonly #members: Member[];
  /** `null` for a day that has failed. */
  readonly #days = new Map<Day, OpenDay | null>();

  constructor(
    headings: readonly string[],
    chosen: readonly ChosenColumn[],
    tagsOf: (cells: Cells) => string,
    sink: RowSink,
  ) {
    this.#sink = sink;
    this.#reader = new RowReader(headings);
    this.#tagsOf = tagsOf;
    this.#date = placeOf(headings, "Date");
    this.#cost = placeOf(headings, "Cost");
    const member = ({ name, field, heading }: ChosenColumn, none: string): Member => {
      const kind = FIELD_KINDS[field];
      const quote = kind === "count" || kind === "decimal" ? "" : '"';
      const place = placeOf(headings, heading);
      return { place, key: `,"${name}":${quote}`, quote, none: `,"${name}":${none}`, followsVat: kind === "cost" };
    };
    this.#members = [
      member({ name: "clicks", field: "Clicks", heading: "Clicks" }, "0"),
      member({ name: "impressions", field: "Impressions", heading: "Impressions" }, "0"),
      ...chosen.map((column) => member(column, "null")),
    ];
  }

  knows(day: Day): boolean {
    return this.#days.has(day);
  }

  /** A day is opened or failed before its first row is written. */
  open(day: Day, { vat, rates }: Factors): void {
    const converted = Array.from(rates, ([currency, rate]) => ({
      key: `","${convertedColumn(currency)}":"`,
      factor: times(vat, rate),
    }));
    const start = [this.#sink.recordStart, '{"stats_day":"', day, '"'].join("");
    this.#days.set(day, { start, vat, converted, noCost: costMembers(0n, { vat, converted }), rows: 0 });
  }

  fail(day: Day, error: unknown): void {
    if (this.#days.get(day) !== null) this.#sink.failDay(day, error);
    this.#days.set(day, null);
  }

  /** `block` is from `wireLines`. */
  write(block: string): Promise<void> {
    let lines = "";
    const rowsByDay = new Map<Day, number>();
    const failures: [Day, unknown][] = [];
    this.#reader.read(
      block,
      (cells) => {
        const date = cells[this.#date] as string;
        const day = this.#days.get(date);
        if (!day) return;
        try {
          lines += this.#line(cells, day);
          day.rows++;
        } catch (error) {
          failures.push([date, error]);
        }
      },
      (cells, problem) => {
        const date = cells[this.#date] ?? "";
        // Nothing tells whose row it is, so no day of the report is whole.
        if (!this.knows(date) && !/^\d{4}-\d\d-\d\d$/.test(date)) throw new Error(problem);
        failures.push([date, new Error(problem)]);
      },
    );
    for (const [date, day] of this.#days) {
      if (!day?.rows) continue;
      rowsByDay.set(date, day.rows);
      day.rows = 0;
    }
    for (const [date, error] of failures) this.fail(date, error);
    return this.#sink.lines(Buffer.from(lines, "latin1"), rowsByDay);
  }

  #line(cells: Cells, day: OpenDay): string {
    const cost = cells[this.#cost] as string;
    let line = day.start + this.#tagsOf(cells);
    line += cost === "0.00" || cost === NO_VALUE ? day.noCost : costMembers(microsOf(cost), day);
    for (const { place, key, quote, none, followsVat } of this.#members) {
      const cell = cells[place] as string;
      if (cell === NO_VALUE) line += none;
      else line += key + (followsVat ? scaled(microsOf(cell), day.vat) : cell) + quote;
    }
    return line + LINE_END;
  }
}

const LINE_END = `}${RECORD_END}`;

function costMembers(micros: bigint, { vat, converted }: Pick<OpenDay, "vat" | "converted">): string {
  let members = `,"cost":"${scaled(micros, vat)}`;
  for (const { key, factor } of converted) members += key + scaled(micros, factor);
  return `${members}"`;
}
