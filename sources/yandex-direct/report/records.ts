import type { Day } from "#shared/days/calendar";
import { type DayRange, describeDays, has } from "#shared/days/ranges";
import { RECORD_END } from "#shared/protocol/messages";
import type { RowSink } from "#shared/rows/sink";
import { microsOf, type Ratio, scaled, times } from "../money/money.ts";
import { type ChosenColumn, convertedColumn } from "../tables.ts";
import type { Tagger } from "../tags/tagger.ts";
import { type Template, writeTags } from "../tags/templates.ts";
import { type Block, NO_VALUE, placeOf, Row } from "./cells.ts";
import { FIELD_KINDS } from "./fields.ts";
import { JsonBytes } from "./json-bytes.ts";
import type { Blocks } from "./report-file.ts";

/** What a day's amounts are multiplied by. */
interface Factors {
  vat: Ratio;
  /** By the currency to convert to. */
  rates: ReadonlyMap<string, Ratio>;
}

interface OpenDay {
  start: Uint8Array;
  vat: Ratio;
  /** Cost and its conversions. Each key closes the string before it, and opens its own. */
  amounts: { key: Uint8Array; factor: Ratio }[];
}

/** The same JSON twice: for after a value that is closed, and for after a string that is still open. */
type Piece = readonly [Uint8Array, Uint8Array];

interface Member {
  place: number;
  /** It opens a string if `quoted`. */
  key: Piece;
  /** The key with the value for `--`. */
  none: Piece;
  quoted: 0 | 1;
  followsVat: boolean;
  /** In the last line: how far from the line's start it ends, and whether its string is still open there. */
  end: number;
  open: 0 | 1;
}

const pieceOf = (json: string): Piece => [Buffer.from(json), Buffer.from(`"${json}`)];
const CLOSE = pieceOf("");
const END_OF_LINE = Buffer.from(`"}${RECORD_END}`);

/** Turns the rows of one report into RECORD lines, with no object for a row. */
export class RecordWriter {
  readonly #range: DayRange;
  readonly #sink: RowSink;
  readonly #tagger: Tagger;
  readonly #row: Row;
  readonly #date: number;
  readonly #cost: number;
  readonly #out = new JsonBytes();
  readonly #members: Member[];
  /** `null` for a day that has failed. */
  readonly #days = new Map<Day, OpenDay | null>();

  /** `range` is what the report was ordered for. */
  constructor(
    headings: readonly string[],
    chosen: readonly ChosenColumn[],
    tagger: Tagger,
    sink: RowSink,
    range: DayRange,
  ) {
    this.#range = range;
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
        key: pieceOf(`,"${name}":${quoted ? '"' : ""}`),
        none: pieceOf(`,"${name}":${none}`),
        quoted,
        followsVat: kind === "cost",
        end: 0,
        open: 0,
      };
    };
    this.#members = [
      member({ name: "clicks", field: "Clicks", heading: "Clicks" }, "0"),
      member({ name: "impressions", field: "Impressions", heading: "Impressions" }, "0"),
      ...chosen.map((column) => member(column, "null")),
    ].sort((a, b) => a.place - b.place);
  }

  unopened(days: Iterable<Day>): Day[] {
    const fresh = [...days].filter((day) => !this.#days.has(day));
    for (const day of fresh) this.#checkOrdered(day);
    return fresh;
  }

  /** A day is opened or failed before its first row is written. */
  open(day: Day, { vat, rates }: Factors): void {
    this.#days.set(day, {
      start: Buffer.from(`${this.#sink.recordStart}{"stats_day":"${day}"`),
      vat,
      amounts: [
        { key: Buffer.from(',"cost":"'), factor: vat },
        ...Array.from(rates, ([code, rate]) => ({
          key: Buffer.from(`","${convertedColumn(code)}":"`),
          factor: times(vat, rate),
        })),
      ],
    });
  }

  fail(day: Day, error: unknown): void {
    if (this.#days.get(day) !== null) this.#sink.failDay(day, error);
    this.#days.set(day, null);
  }

  /**
   * Most rows need only what earlier ones did. So `prepare` gets a window of rows only when one of them has a new day,
   * ad or keyword. It opens their days and has the tagger look them up, or answers false to stop the writing.
   */
  async writeAll(blocks: Blocks, prepare: (window: Iterable<Block>) => Promise<boolean>): Promise<void> {
    for (let index = 0; index < blocks.count; index++) {
      let rowsByDay = this.#write(blocks.at(index));
      if (!rowsByDay) {
        if (!(await prepare(blocks.windowFrom(index)))) return;
        rowsByDay = this.#write(blocks.at(index));
        if (!rowsByDay) throw new Error("A row of Direct's report still has no tags after they were looked up.");
      }
      await this.#sink.lines(this.#out.take(), rowsByDay);
    }
  }

  /** Answers with nothing if a row is not prepared for. */
  #write(block: Block): Map<Day, number> | undefined {
    const [row, out] = [this.#row, this.#out];
    const rowsByDay = new Map<Day, number>();
    out.end = 0;
    let date = "";
    let day: OpenDay | null | undefined;
    let template: Template | undefined;
    for (let at = 0, lineBefore = 0; at < block.bytes.length; ) {
      at = row.read(block, at);
      if (row.repeated <= this.#date) {
        date = row.cell(this.#date);
        day = this.#days.get(date);
      }
      if (day === null) continue;
      if (row.repeated < this.#tagger.width) template = this.#tagger.templateOf(row);
      const line = out.end;
      try {
        if (row.problem) throw new Error(row.problem);
        if (!day || !template || !this.#tagger.hasKeyword(template, row)) return undefined;
        this.#cells(day, lineBefore);
        writeTags(template, row, out);
        this.#endLine(day, row.cell(this.#cost));
        rowsByDay.set(date, (rowsByDay.get(date) ?? 0) + 1);
        lineBefore = line;
      } catch (error) {
        // If nothing tells whose row it is, no day of the report is whole.
        if (!/^\d{4}-\d\d-\d\d$/.test(date)) throw error;
        this.#checkOrdered(date);
        out.end = line;
        this.fail(date, error);
        day = null;
      }
    }
    return rowsByDay;
  }

  #checkOrdered(day: Day): void {
    if (!has([this.#range], day))
      throw new Error(`Direct sent rows of ${day} when asked for ${describeDays([this.#range])}.`);
  }

  /** Writes the day and the stored cells in the report's order, so that what repeats is copied in one go. */
  #cells(day: OpenDay, lineBefore: number): void {
    const row = this.#row;
    const out = this.#out;
    const members = this.#members;
    const line = out.end;
    let n = 0;
    while (row.repeated > this.#date && n < members.length && (members[n] as Member).place < row.repeated) n++;
    const repeated = n > 0 ? members[n - 1] : undefined;
    if (repeated) out.repeat(lineBefore, lineBefore + repeated.end);
    else out.put(day.start);

    let open = repeated?.open ?? 0;
    for (; n < members.length; n++) {
      const member = members[n] as Member;
      const { place } = member;
      if (row.hasNoValue(place)) {
        out.put(member.none[open]);
        open = 0;
      } else {
        out.put(member.key[open]);
        open = member.quoted;
        if (member.followsVat) out.money(scaled(microsOf(row.cell(place)), day.vat));
        else if (row.needsEscapes(place)) out.escaped(row.cell(place));
        else out.copy(row.block.view, row.starts[place] as number, (row.starts[place + 1] as number) - 1);
      }
      member.end = out.end - line;
      member.open = open;
    }
    if (open) out.put(CLOSE[open]);
  }

  #endLine(day: OpenDay, cost: string): void {
    const out = this.#out;
    const micros = cost === NO_VALUE ? 0n : microsOf(cost);
    for (const { key, factor } of day.amounts) {
      out.put(key);
      out.money(scaled(micros, factor));
    }
    out.put(END_OF_LINE);
  }
}
