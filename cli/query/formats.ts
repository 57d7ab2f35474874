import type { Screen } from "../terminal/screen.ts";
import { drawAsListsIfWide, drawTable } from "../terminal/table.ts";
import { counted, printable } from "../terminal/text.ts";

interface ResultColumn {
  name: string;
  /** ClickHouse's name for it. */
  type: string;
}

/** Turns a result into text piece by piece, so that no more than a block of rows is ever held. */
export interface Formatter {
  start: string;
  /** `before` counts the rows of earlier blocks. */
  block(rows: unknown[][], before: number): string;
  end(total: number): string;
}

function isFigure({ type }: ResultColumn): boolean {
  return /^(LowCardinality\(|Nullable\()*(U?Int\d|Float|Decimal)/.test(type);
}

function cellText(value: unknown): string {
  if (value === null) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Search queries and tags are typed by strangers, and a spreadsheet runs a cell that starts like a formula. */
function inert(text: string): string {
  return /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(text) ? `'${text}` : text;
}

function delimited(separator: string): (columns: ResultColumn[], screen: Screen) => Formatter {
  return (columns, screen) => {
    const figures = columns.map(isFigure);
    const field = (text: string): string => {
      const safe = screen.isTerminal ? printable(inert(text)) : inert(text);
      const quoted = /["\t\r\n]/.test(safe) || (separator === "," && /[,;]/.test(safe));
      return quoted ? `"${safe.replaceAll('"', '""')}"` : safe;
    };
    const line = (row: unknown[]): string =>
      `${row.map((value, n) => (figures[n] ? cellText(value) : field(cellText(value)))).join(separator)}\n`;
    return {
      start: columns.length > 0 ? `${columns.map(({ name }) => field(name)).join(separator)}\n` : "",
      block: (rows) => rows.map(line).join(""),
      end: () => "",
    };
  };
}

function json(columns: ResultColumn[]): Formatter {
  // What `printable` spells out is valid inside a JSON string too.
  const object = (row: unknown[]): string =>
    printable(JSON.stringify(Object.fromEntries(columns.map(({ name }, n) => [name, row[n]]))));
  return {
    start: "[",
    block: (rows, before) => rows.map((row, n) => `${before + n > 0 ? "," : ""}\n${object(row)}`).join(""),
    end: (total) => (total > 0 ? "\n]\n" : "]\n"),
  };
}

function table(columns: ResultColumn[], screen: Screen): Formatter {
  const heads = columns.map((column) => ({ title: column.name, figure: isFigure(column) }));
  const cellsOf = (row: unknown[]): string[] => row.map((value) => (value === null ? "NULL" : cellText(value)));
  return {
    start: "",
    block(rows) {
      const texts = rows.map(cellsOf);
      const drawn =
        drawAsListsIfWide(screen, heads, texts) ??
        drawTable(
          screen,
          heads,
          texts.map((cells) => ({ cells })),
        );
      return `${drawn}\n\n`;
    },
    end: (total) => `${screen.paint("dim", counted(total, "row"))}\n`,
  };
}

export const FORMATTERS = { table, csv: delimited(","), tsv: delimited("\t"), json };
export type Format = keyof typeof FORMATTERS;
