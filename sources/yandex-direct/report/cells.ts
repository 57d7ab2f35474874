// Reads a report's rows in place, with cells as byte text. Direct quotes and escapes nothing.
import { plainText, wellFormed } from "#shared/rows/byte-text";
import { FIELD_KINDS, type Field, type FieldKind } from "./fields.ts";

export const NO_VALUE = "--";

/** Whole lines, each with its line feed. */
export interface Block {
  bytes: Uint8Array;
  view: DataView;
  text: string;
}

const MONEY = /(?:-?\d{1,12}(?:\.\d{1,6})?|--)[\t\n]/y;
const PATTERNS: Partial<Record<FieldKind, RegExp>> = {
  date: /\d{4}-\d\d-\d\d[\t\n]/y,
  id: /(?:\d{1,19}|--)[\t\n]/y,
  count: /(?:[1-9]\d{0,14}|0|--)[\t\n]/y,
  decimal: /(?:-?(?:[1-9]\d{0,17}|0)(?:\.\d{1,18})?|--)[\t\n]/y,
  cost: MONEY,
  income: MONEY,
};
/** A whole number of up to this many digits needs no pattern. */
const PLAIN_DIGITS: Partial<Record<FieldKind, number>> = { id: 19, count: 15, decimal: 15 };

const [NOT_A_DIGIT, ESCAPED, END] = [1, 2, 4];
const BYTE_MARKS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  if (/[\t\n]/.test(character)) return END;
  return (/\d/.test(character) ? 0 : NOT_A_DIGIT) | (JSON.stringify(character).length > 3 ? ESCAPED : 0);
});
const [LINE_FEED, DASH, ZERO] = [10, 45, 48];

export function blockOf(lines: Buffer): Block {
  const bytes = wellFormed(lines);
  return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), text: bytes.toString("latin1") };
}

export function placeOf(headings: readonly string[], heading: string): number {
  const place = headings.indexOf(heading);
  if (place < 0) throw new Error(`Direct's report lacks the column ${heading}. Check "fields" and "goals".`);
  return place;
}

/** Finds the runs of lines that agree in their first `width` cells. A sorted report has far fewer runs than rows. */
export function runPattern(width: number): RegExp {
  return new RegExp(`((?:[^\\t\\n]*\\t){${width}})[^\\n]*\\n(?:\\1[^\\n]*\\n)*|[^\\n]*\\n`, "y");
}

/** One row of a report at a time. */
export class Row {
  block: Block = blockOf(Buffer.alloc(0));
  /** Cell n lies from `starts[n]` up to the tab or line feed before `starts[n + 1]`. */
  readonly starts: Int32Array;
  /** Why the row can't be stored, if so. */
  problem: string | undefined;
  /** How many first cells are as in the line before, if that was read last and was sound. */
  repeated = 0;
  readonly #headings: readonly string[];
  readonly #marks: Uint8Array;
  readonly #patterns: (RegExp | undefined)[];
  readonly #plainDigits: Uint8Array;

  constructor(headings: readonly string[]) {
    // A goal's column is named like `Conversions_20002_LC`.
    const kinds = headings.map((heading): FieldKind => FIELD_KINDS[heading.split("_")[0] as Field] ?? "text");
    this.#headings = headings;
    this.starts = new Int32Array(headings.length + 1);
    this.#marks = new Uint8Array(headings.length);
    this.#patterns = kinds.map((kind) => PATTERNS[kind]);
    this.#plainDigits = Uint8Array.from(kinds, (kind) => PLAIN_DIGITS[kind] ?? 0);
  }

  /** Moves to the line that starts at `from`, and answers with the start of the next. */
  read(block: Block, from: number): number {
    const { bytes, text } = block;
    const { starts } = this;
    // The bundle makes variables of a module's constants, which the inner loop would load for every byte.
    const byteMarks = BYTE_MARKS;
    const end = END;
    const width = this.#marks.length;
    let place = block === this.block && from === starts[width] && !this.problem ? this.#carryOver(from) : 0;
    let at = place > 0 ? (starts[place] as number) : from;
    this.repeated = place;
    this.block = block;
    this.problem = undefined;
    do {
      const start = at;
      let marks = 0;
      while (marks < end) marks |= byteMarks[bytes[at++] as number] as number;
      starts[place] = start;
      this.#marks[place] = marks;
      const pattern = this.#patterns[place];
      const length = at - 1 - start;
      const plain = marks === END && length > 0 && length <= (this.#plainDigits[place] as number);
      if (pattern && !(plain && (length === 1 || bytes[start] !== ZERO))) {
        pattern.lastIndex = start;
        if (!pattern.test(text)) this.problem ??= badCell(this.#headings[place], text.slice(start, at - 1));
      }
    } while (++place < width && bytes[at - 1] !== LINE_FEED);
    if (place === width && bytes[at - 1] === LINE_FEED) {
      starts[width] = at;
      return at;
    }
    starts.fill(at, place);
    this.problem = `A row of Direct's report does not have ${width} cells. A name in the account may hold a tab.`;
    return text.indexOf("\n", at - 1) + 1;
  }

  /** Takes over the first cells that this line shares with the one before, and counts them. In a sorted report, most. */
  #carryOver(from: number): number {
    const { starts } = this;
    const { view, bytes } = this.block;
    const before = starts[0] as number;
    const shift = from - before;
    const last = Math.min(starts[starts.length - 2] as number, bytes.length - shift - 4);
    let same = before;
    while (same < last && view.getInt32(same, true) === view.getInt32(same + shift, true)) same += 4;
    while (same < last && bytes[same] === bytes[same + shift]) same++;
    let count = 0;
    while (count + 2 < starts.length && (starts[count + 1] as number) <= same) count++;
    for (let place = 0; place <= count; place++) starts[place] = (starts[place] as number) + shift;
    return count;
  }

  cell(place: number): string {
    return this.cells(place, place);
  }

  /** With the tabs between them. */
  cells(first: number, last: number): string {
    return this.block.text.slice(this.starts[first], (this.starts[last + 1] as number) - 1);
  }

  hasNoValue(place: number): boolean {
    const start = this.starts[place] as number;
    const { bytes } = this.block;
    return this.starts[place + 1] === start + 3 && bytes[start] === DASH && bytes[start + 1] === DASH;
  }

  needsEscapes(place: number): boolean {
    return ((this.#marks[place] as number) & ESCAPED) !== 0;
  }
}

function badCell(heading: string | undefined, cell: string): string {
  return `Direct's report has "${plainText(cell.slice(0, 50))}" in ${heading}, which is no value of that field.`;
}
