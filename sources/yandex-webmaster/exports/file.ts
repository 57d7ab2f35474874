// Turns an export into RECORD lines. The file is not RFC 4180: every value is quoted, a quote inside is written \",
// and a backslash is not doubled, so a value may end in one. Cells are byte text.

import type { Day } from "#shared/days/calendar";
import { daysOf } from "#shared/days/ranges";
import { RECORD_END } from "#shared/protocol/messages";
import { byteText, plainText, wellFormed } from "#shared/rows/byte-text";
import { lineBlocks, MAX_LINE_BYTES } from "#shared/rows/lines";
import type { RowSink } from "#shared/rows/sink";
import type { Column } from "#shared/tables/layout";
import { pathFinder } from "./paths.ts";
import type { Order } from "./plan.ts";

const HEADER = '"date","host","path","query","regionId","regionName","clicks","impressions","position"';
const BOM = /^\xef\xbb\xbf/;
const ROW_START = /^"(\d{4}-\d\d-\d\d)","/;
const BLANK = /^[ \t\r]*$/;
/** A query may hold line breaks. */
const MAX_LINES_IN_ROW = 100;
/** More than the largest order has. */
const PAGES_KEPT = 5000;
/** The text of a larger piece outlives the young heap, and collecting it then takes longer than reading it. */
const PIECE_BYTES = 48 * 1024;
const ROW_END = `}${RECORD_END}`;

/** The row; its day, host and path as one piece; then its query, region id, region name, clicks, shows and position. */
type Cells = [string, string, string, string, string, string, string, string];

/** The numbers are captured as JSON spells them. */
function rowPattern(text: string): string {
  const whole = String.raw`0*?(0|[1-9]\d{0,14})(?:\.0+)?`;
  const region = String.raw`0*?(0|-?[1-9]\d{0,8}|)`;
  const position = String.raw`0*?((?:0|[1-9]\d{0,14})(?:\.\d+)?|)`;
  const page = String.raw`(\d{4}-\d\d-\d\d","${text}","${text})`;
  return `"${[page, `(${text})`, region, `(${text})`, whole, whole, position].join('","')}"\r?`;
}

const ANY_ROW = new RegExp(`^${rowPattern(String.raw`[^"]*(?:(?<=\\)"[^"]*)*`)}$`);
/** Nearly every row: one line, with nothing that JSON has to escape. */
const PLAIN_ROW = new RegExp(`${rowPattern(String.raw`[^"\\\x00-\x1f]*`)}\n`, "y");

const unescaped = (cell: string): string => cell.replaceAll('\\"', '"');
const escapedForJson = (cell: string): string => JSON.stringify(unescaped(cell)).slice(1, -1);
const excerpt = (bytes: string): string => plainText(bytes.slice(0, 300)).trimEnd();

async function* inPieces(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES);
  }
}

/** A row that can't be used fails its day. If its day is not one of the order's, the whole file fails. */
export async function writeExport(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  order: Order,
  columns: readonly Column[],
  sink: RowSink,
): Promise<void> {
  const reader = new ExportReader(order, columns, sink);
  for await (const block of lineBlocks(inPieces(chunks))) {
    const { records, rowsByDay } = reader.read(wellFormed(block).toString("latin1"));
    await sink.lines(Buffer.from(records, "latin1"), rowsByDay);
  }
  reader.closeRow();
}

/** What the rows of one page on one day share. */
interface Page {
  day: Day;
  /** A RECORD line up to the query's text. */
  recordStart: string;
}

class ExportReader {
  readonly #sink: RowSink;
  readonly #days: Set<Day>;
  readonly #failedDays = new Set<Day>();
  readonly #findPath: (spelled: string) => string | undefined;
  readonly #pages = new Map<string, Page>();
  readonly #selected: Record<string, boolean>;
  #headerSeen = false;
  /** The lines of a row that has not ended. */
  #open: string[] = [];

  constructor({ paths, days }: Order, columns: readonly Column[], sink: RowSink) {
    this.#sink = sink;
    this.#days = new Set(daysOf(days));
    this.#findPath = pathFinder(paths);
    this.#selected = Object.fromEntries(columns.map(({ name }) => [name, true]));
  }

  read(block: string): { records: string; rowsByDay: Map<Day, number> } {
    const rowsByDay = new Map<Day, number>();
    let records = "";
    for (let at = 0; at < block.length; ) {
      PLAIN_ROW.lastIndex = at;
      let cells = this.#headerSeen && this.#open.length === 0 ? (PLAIN_ROW.exec(block) as Cells | null) : null;
      if (cells) at = PLAIN_ROW.lastIndex;
      else {
        const end = block.includes("\n", at) ? block.indexOf("\n", at) : block.length;
        cells = this.#rowEndingIn(block.slice(at, end));
        at = end + 1;
      }
      const page = cells && (this.#pages.get(cells[1]) ?? this.#learnPage(cells));
      if (!cells || !page) continue;
      records += this.#recordOf(page, cells);
      rowsByDay.set(page.day, (rowsByDay.get(page.day) ?? 0) + 1);
    }
    return { records, rowsByDay };
  }

  /** Reports a row that has begun and will not end. Lines after its first may be what is left of any day's rows. */
  closeRow(): void {
    const [first, ...others] = this.#open.splice(0);
    if (first === undefined) return;
    const day = others.every((line) => BLANK.test(line)) ? ROW_START.exec(first)?.[1] : undefined;
    this.#reject(day, "a row with a missing value or a bad number", first);
  }

  /** Its query and region name come escaped for JSON. */
  #rowEndingIn(line: string): Cells | null {
    if (!this.#headerSeen) return this.#checkHeader(line.replace(BOM, ""));
    if (ROW_START.test(line)) this.closeRow();
    const row = [...this.#open, line].join("\n");
    const cells = ANY_ROW.exec(row) as Cells | null;
    if (cells) {
      this.#open = [];
      cells[2] = escapedForJson(cells[2]);
      cells[4] = escapedForJson(cells[4]);
    } else if (this.#open.length > 0 || !BLANK.test(line)) {
      if (this.#open.push(line) >= MAX_LINES_IN_ROW || row.length > MAX_LINE_BYTES) this.closeRow();
    }
    return cells;
  }

  /** An export without rows has no header either. */
  #checkHeader(line: string): null {
    this.#headerSeen = line.replace(/\r$/, "") === HEADER;
    if (this.#headerSeen || BLANK.test(line)) return null;
    throw new Error(`The export has an unknown header. If this lasts, update the connector. It is: ${excerpt(line)}`);
  }

  #recordOf({ recordStart }: Page, cells: Cells): string {
    const selected = this.#selected;
    let record = `${recordStart}${cells[2]}","region_id":${cells[3] || "null"}`;
    if (selected.region_name) record += `,"region_name":"${cells[4]}"`;
    if (selected.clicks) record += `,"clicks":${cells[5]}`;
    if (selected.impressions) record += `,"impressions":${cells[6]}`;
    if (selected.position) record += `,"position":${cells[7] || "null"}`;
    return record + ROW_END;
  }

  #learnPage([row, spelling]: Cells): Page | undefined {
    const [day = "", host = "", ...path] = plainText(spelling).split('","');
    if (this.#failedDays.has(day)) return undefined;
    if (!this.#days.has(day)) return this.#reject(day, "a row of a day that was not ordered", row);
    const ordered = this.#findPath(unescaped(path.join('","')));
    if (!ordered) return this.#reject(day, "a row of a page that was not ordered", row);

    const start = JSON.stringify({ date: day, host: unescaped(host), path: ordered, query: "" }).slice(0, -2);
    const page = { day, recordStart: byteText(this.#sink.recordStart + start) };
    if (this.#pages.size >= PAGES_KEPT) this.#pages.clear();
    // A copy of the key, as a piece of the block would keep the whole block in memory.
    this.#pages.set(Buffer.from(spelling, "latin1").toString("latin1"), page);
    return page;
  }

  #reject(day: Day | undefined, problem: string, row: string): undefined {
    const error = new Error(`The export has ${problem}: ${excerpt(row)}`);
    if (day === undefined || !this.#days.has(day)) throw error;
    this.#failedDays.add(day);
    this.#sink.failDay(day, error);
    return undefined;
  }
}
