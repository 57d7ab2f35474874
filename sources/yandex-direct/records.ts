import type { Day } from "#shared/days/calendar";
import { RECORD_END } from "#shared/protocol/messages";
import type { RowSink } from "#shared/source/source";
import { type Block, placeOf, Row } from "./cells.ts";
import { FIELD_KINDS } from "./fields.ts";
import { JsonBytes, type Piece } from "./json-bytes.ts";
import { microsOf, type Ratio, scaled, times } from "./money.ts";
import { type ChosenColumn, convertedColumn } from "./tables.ts";
import type { Tagger } from "./tagger.ts";
import type { Template } from "./templates.ts";

/** What a day's amounts are multiplied by. */
export interface Factors {
  vat: Ratio;
  /** By the currency to convert to. */
  rates: ReadonlyMap<string, Ratio>;
}

interface OpenDay {
  start: Piece;
  vat: Ratio;
  costs: { key: Piece; factor: Ratio }[];
  /** The same for a cost of zero, which most rows have. */
  noCosts: Piece;
}

interface Member {
  place: number;
  /** The key after a value with no open quote, and after one with it. It opens a quote if `quoted`. */
  keys: [Piece, Piece];
  /** The same with the value for `--`. */
  nones: [Piece, Piece];
  quoted: 0 | 1;
  followsVat: boolean;
}

/** Turns the rows of one report into RECORD lines, with no object for a row. */
export class RecordWriter {
  readonly #sink: RowSink;
  readonly #tagger: Tagger;
  readonly #row: Row;
  readonly #date: number;
  readonly #cost: number;
  readonly #pieces = new JsonBytes();
  readonly #out = new JsonBytes();
  readonly #members: Member[];
  readonly #ends = this.#bothWays(`}${RECORD_END}`);
  /** `null` for a day that has failed. */
  readonly #days = new Map<Day, OpenDay | null>();

  constructor(headings: readonly string[], chosen: readonly ChosenColumn[], tagger: Tagger, sink: RowSink) {
    this.#sink = sink;
    this.#tagger = tagger;
    this.#row = new Row(headings);
    this.#date = placeOf(headings, "Date");
    this.#cost = placeOf(headings, "Cost");
    const member = ({ name, field, heading }: ChosenColumn, none: string): Member => {
      const kind = FIELD_KINDS[field];
      const quoted = kind === "count" || kind === "decimal" ? 0 : 1;
      return {
        place: placeOf(headings, heading),
        keys: this.#bothWays(`,"${name}":${quoted ? '"' : ""}`),
        nones: this.#bothWays(`,"${name}":${none}`),
        quoted,
        followsVat: kind === "cost",
      };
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
    const costs = [
      { key: ',"cost":"', factor: vat },
      ...Array.from(rates, ([code, rate]) => ({ key: `","${convertedColumn(code)}":"`, factor: times(vat, rate) })),
    ];
    this.#days.set(day, {
      start: this.#pieces.piece(`${this.#sink.recordStart}{"stats_day":"${day}"`),
      vat,
      costs: costs.map(({ key, factor }) => ({ key: this.#pieces.piece(key), factor })),
      noCosts: this.#pieces.piece(costs.map(({ key }) => `${key}0.000000`).join("")),
    });
  }

  fail(day: Day, error: unknown): void {
    if (this.#days.get(day) !== null) this.#sink.failDay(day, error);
    this.#days.set(day, null);
  }

  write(block: Block): Promise<void> {
    const [row, out] = [this.#row, this.#out];
    const rowsByDay = new Map<Day, number>();
    let [origin, date] = ["\n", ""];
    let day: OpenDay | null | undefined;
    let template: Template | undefined;
    for (let at = 0; at < block.bytes.length; ) {
      const start = at;
      at = row.read(block, at);
      const first = block.text.slice(start, row.starts[this.#tagger.width]);
      if (first !== origin) {
        [origin, date] = [first, row.cell(this.#date)];
        day = this.#days.get(date);
        template = this.#tagger.templateOf(row);
      }
      if (day === null) continue;
      const whole = out.length;
      try {
        if (row.problem || !day || !template) throw new Error(row.problem);
        this.#line(day, template);
        rowsByDay.set(date, (rowsByDay.get(date) ?? 0) + 1);
      } catch (error) {
        // If nothing tells whose row it is, no day of the report is whole.
        if (!/^\d{4}-\d\d-\d\d$/.test(date)) throw error;
        out.length = whole;
        this.fail(date, error);
        day = null;
      }
    }
    return this.#sink.lines(out.take(), rowsByDay);
  }

  #line(day: OpenDay, template: Template): void {
    const [row, out] = [this.#row, this.#out];
    this.#put(day.start);
    this.#tagger.write(template, row, out);
    const cost = row.cell(this.#cost);
    if (cost === "0.00" || row.hasNoValue(this.#cost)) this.#put(day.noCosts);
    else {
      const micros = microsOf(cost);
      for (const { key, factor } of day.costs) {
        this.#put(key);
        out.money(scaled(micros, factor));
      }
    }
    let open: 0 | 1 = 1;
    for (const { place, keys, nones, quoted, followsVat } of this.#members) {
      if (row.hasNoValue(place)) {
        this.#put(nones[open]);
        open = 0;
        continue;
      }
      this.#put(keys[open]);
      open = quoted;
      if (followsVat) out.money(scaled(microsOf(row.cell(place)), day.vat));
      else if (row.needsEscapes(place)) out.escaped(row.cell(place));
      else out.copy(row.block.view, row.starts[place] as number, (row.starts[place + 1] as number) - 1);
    }
    this.#put(this.#ends[open]);
  }

  #put({ start, end }: Piece): void {
    this.#out.copy(this.#pieces.view, start, end);
  }

  #bothWays(json: string): [Piece, Piece] {
    return [this.#pieces.piece(json), this.#pieces.piece(`"${json}`)];
  }
}
