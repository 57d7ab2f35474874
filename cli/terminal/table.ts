import Table from "cli-table3";
import type { Screen, Style } from "./screen.ts";
import { printable } from "./text.ts";

export interface TableColumn {
  title: string;
  /** A figure stands to the right and is never cut. */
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

/** The room for each text column, such that the table fits. Only the widest ones lose. */
function textRoom(columns: TableColumn[], widths: number[], screenWidth: number): number {
  const widthWith = (room: number): number =>
    widths.reduce((sum, width, n) => sum + GAP.length + (columns[n]?.figure ? width : Math.min(width, room)), 0);
  let room = Math.min(screenWidth, Math.max(...widths));
  while (room > NARROWEST_TEXT && widthWith(room) - GAP.length > screenWidth) room--;
  return room;
}

export function drawTable(screen: Screen, columns: TableColumn[], rows: TableRow[]): string {
  const all: TableRow[] = [{ cells: columns.map(({ title }) => title), style: "dim" }, ...rows];
  const cells = all.map((row) => row.cells.map(printable));
  const widths = columns.map((_, n) => Math.max(1, ...cells.map((row) => row[n]?.length ?? 0)));
  const room = textRoom(columns, widths, screen.width);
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
