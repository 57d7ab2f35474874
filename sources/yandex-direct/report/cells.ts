// Reads a report's rows in place, with cells as byte text. Direct quotes and escapes nothing.
import { excerpt } from "#shared/http/redaction";
import { plainText } from "#shared/rows/byte-text";
import { type Block, Cells } from "#shared/rows/cells";
import { FIELD_KINDS, type Field } from "./fields.ts";

export const NO_VALUE = "--";
const MAX_ID_DIGITS = 19;

export function columnIndex(headings: readonly string[], heading: string): number {
  const index = headings.indexOf(heading);
  if (index < 0) throw new Error(`Direct's report lacks the column ${heading}. Check "fields" and "goals".`);
  return index;
}

/** Matches a line together with the lines after it that have the same first `width` cells, such as the rows of one ad on one day. */
export function sameStartPattern(width: number): RegExp {
  return new RegExp(`((?:[^\\t\\n]*\\t){${width}})[^\\n]*\\n(?:\\1[^\\n]*\\n)*|[^\\n]*\\n`, "y");
}

/** One row of a report at a time. Its ids are checked here, as objects are looked up by ids that may not be stored. */
export class Row extends Cells {
  /** Why the row can't be stored, if so. */
  problem: string | undefined;
  readonly #headings: readonly string[];
  readonly #ids: number[];

  constructor(headings: readonly string[]) {
    super(headings.length, "tabs");
    this.#headings = headings;
    this.#ids = headings.flatMap((heading, index) => (FIELD_KINDS[heading as Field] === "id" ? [index] : []));
  }

  override read(block: Block, from: number): number {
    const next = super.read(block, from);
    const checked = this.problem ? 0 : this.repeated;
    this.problem = this.whole
      ? this.#badId(checked)
      : `A row of Direct's report does not have ${this.#headings.length} cells. A name in the account may hold a tab.`;
    return next;
  }

  hasNoValue(index: number): boolean {
    return this.is(index, NO_VALUE);
  }

  #badId(from: number): string | undefined {
    for (const index of this.#ids) {
      if (index < from) continue;
      const length = this.endOf(index) - (this.starts[index] as number);
      if ((this.hasOnlyDigits(index) && length > 0 && length <= MAX_ID_DIGITS) || this.hasNoValue(index)) continue;
      return `Direct's report has "${excerpt(plainText(this.cell(index)), 50)}" in ${this.#headings[index]}, which is no id.`;
    }
    return undefined;
  }
}
