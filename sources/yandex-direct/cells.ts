// Rows are read and written as "wire text": the inside of a JSON string, with one character for each byte of its
// UTF-8. A cell so goes from the report into a RECORD without being decoded, escaped or encoded on its own.
import { isUtf8 } from "node:buffer";
import { FIELD_KINDS, type Field, type FieldKind } from "./fields.ts";

/** A row in wire text. `placeOf` says where a heading's cell is. */
export type Cells = readonly string[];

export const NO_VALUE = "--";

const ANY_TEXT = "[^\\t\\n]*";
const MONEY = "-?\\d{1,12}(?:\\.\\d{1,6})?|--";
const PATTERNS: Record<FieldKind, string> = {
  date: "\\d{4}-\\d\\d-\\d\\d",
  id: "\\d{1,19}|--",
  enum: ANY_TEXT,
  text: ANY_TEXT,
  count: "[1-9]\\d{0,14}|0|--",
  decimal: "-?(?:[1-9]\\d{0,17}|0)(?:\\.\\d{1,18})?|--",
  cost: MONEY,
  income: MONEY,
};

export function wireText(text: string): string {
  const json = JSON.stringify(text).slice(1, -1);
  return /[^ -~]/.test(json) ? Buffer.from(json).toString("latin1") : json;
}

/** The result is a copy, which does not keep the cell's block in memory. */
export function plainText(wire: string): string {
  return JSON.parse(`"${Buffer.from(wire, "latin1")}"`);
}

/** Whole lines of a report in wire text, with their tabs and line feeds as they are. Direct quotes nothing. */
export function wireLines(block: Buffer): string {
  const text = (isUtf8(block) ? block : Buffer.from(block.toString())).toString("latin1");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them
  return text.replace(/["\\\x00-\x08\x0b-\x1f]/g, wireText);
}

export function placeOf(headings: readonly string[], heading: string): number {
  const index = headings.indexOf(heading);
  if (index < 0) throw new Error(`Direct's report lacks the column ${heading}. Check "fields" and "goals".`);
  return index + 1;
}

function patternOf(heading: string): string {
  const [field = ""] = heading.split("_");
  return Object.hasOwn(FIELD_KINDS, field) ? PATTERNS[FIELD_KINDS[field as Field]] : ANY_TEXT;
}

function cellsPattern(headings: readonly string[]): string {
  return headings.map((heading) => `(${patternOf(heading)})`).join("\\t");
}

/**
 * Finds the runs of rows that agree in their first `width` cells, and gives those cells. Entry 0 is the whole run.
 * A sorted report has far fewer runs than rows.
 */
export function runFinder(headings: readonly string[], width: number): (lines: string) => Cells[] {
  const first = headings.slice(0, width);
  const rest = width < headings.length ? "\\t[^\\n]*\\n" : "\\n";
  const again = first.map((_, n) => `\\${n + 1}`).join("\\t");
  const run = new RegExp(`(?<![^\\n])${cellsPattern(first)}${rest}(?:${again}${rest})*`, "g");
  return (lines) => [...lines.matchAll(run)];
}

/** Splits and checks rows with one regular expression, which is faster than any loop over cells. */
export class RowReader {
  readonly #headings: readonly string[];
  readonly #row: RegExp;

  constructor(headings: readonly string[]) {
    this.#headings = headings;
    this.#row = new RegExp(`${cellsPattern(headings)}\\n`, "y");
  }

  /** `lines` is from `wireLines`. The first entry of a row's cells is its whole line. */
  read(lines: string, onRow: (cells: Cells) => void, onBadRow?: (cells: Cells, problem: string) => void): void {
    const row = this.#row;
    for (let at = 0; at < lines.length; ) {
      row.lastIndex = at;
      const cells = row.exec(lines);
      const end = cells ? row.lastIndex : lines.indexOf("\n", at) + 1 || lines.length;
      if (cells) onRow(cells);
      else if (onBadRow) {
        const bad = cellsOf(lines.slice(at, end));
        onBadRow(bad, this.#problemOf(bad.slice(1)));
      }
      at = end;
    }
  }

  #problemOf(cells: Cells): string {
    const headings = this.#headings;
    if (cells.length !== headings.length) {
      return `A row of Direct's report has ${cells.length} cells instead of ${headings.length}. A name in the account may hold a tab.`;
    }
    const bad = headings.findIndex((heading, n) => !new RegExp(`^(?:${patternOf(heading)})$`).test(cells[n] ?? ""));
    return `Direct's report has "${plainText(cells[bad] ?? "").slice(0, 50)}" in ${headings[bad]}, which is no value of that field.`;
  }
}

/** All cells of the first line, unchecked. */
export function cellsOf(lines: string): Cells {
  const [line = ""] = lines.split("\n", 1);
  return [line, ...line.split("\t")];
}
