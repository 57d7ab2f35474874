import Table from "cli-table3";
import type { Screen, Style } from "./screen.ts";
import { printable } from "./text.ts";

interface TableColumn {
  title: string;
  /** A number, which is aligned to the right and never cut. */
  figure: boolean;
}

export interface TableRow {
  cells: string[];
  style?: Style | undefined;
}

const GAP = "  ";
const NARROWEST_TEXT = 12;
const BORDERS = ["top", "bottom", "left", "right", "mid"].flatMap((side) =>
  ["", "-mid", "-left", "-right"].map((corner) => [side + corner, ""]),
);

function measure(
  screen: Screen,
  columns: TableColumn[],
  cells: string[][],
): { widths: number[]; room: number; fits: boolean } {
  const widths = columns.map((_, n) => cells.reduce((most, row) => Math.max(most, row[n]?.length ?? 0), 1));
  const fitsWith = (room: number): boolean =>
    widths.reduce(
      (sum, width, n) => sum + GAP.length + (columns[n]?.figure ? width : Math.min(width, room)),
      -GAP.length,
    ) <= screen.width;
  // `room` is the greatest width of a text column. It shrinks until the table fits, so only the widest columns are cut.
  let room = Math.min(screen.width, Math.max(...widths));
  while (room > NARROWEST_TEXT && !fitsWith(room)) room--;
  return { widths, room, fits: fitsWith(room) };
}

/** For rows that no cutting would fit on the screen: each becomes a list of its columns, with nothing cut. */
export function drawAsListsIfWide(screen: Screen, columns: TableColumn[], rows: string[][]): string | undefined {
  const titles = columns.map(({ title }) => printable(title));
  if (measure(screen, columns, [titles, ...rows]).fits) return undefined;
  const indent = Math.max(...titles.map(({ length }) => length));
  const line = (cell: string, n: number): string =>
    screen.paint("dim", (titles[n] ?? "").padEnd(indent)) + GAP + printable(cell);
  return rows.map((row) => row.map(line).join("\n")).join("\n\n");
}

export function drawTable(screen: Screen, columns: TableColumn[], rows: TableRow[]): string {
  const all: TableRow[] = [{ cells: columns.map(({ title }) => title), style: "dim" }, ...rows];
  const cells = all.map((row) => row.cells.map(printable));
  const { widths, room } = measure(screen, columns, cells);
  const table = new Table({
    chars: { ...Object.fromEntries(BORDERS), middle: GAP },
    style: { "padding-left": 0, "padding-right": 0, head: [], border: [] },
    colAligns: columns.map(({ figure }) => (figure ? "right" : "left")),
    colWidths: columns.map(({ figure }, n) => (!figure && (widths[n] ?? 0) > room ? room : null)),
  });
  table.push(...cells);
  return table
    .toString()
    .split("\n")
    .map((line, n) => screen.paint(all[n]?.style, line.trimEnd()))
    .join("\n");
}
