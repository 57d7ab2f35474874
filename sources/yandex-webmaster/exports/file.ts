// Turns an export into records. The file is not RFC 4180: every value is quoted, a quote inside is written \",
// and a backslash is not doubled, so a value may end in one.

import { excerpt } from "#shared/http/redaction";
import { plainText } from "#shared/rows/byte-text";
import { CellWriter } from "#shared/rows/cell-writer";
import { type Block, blockOf, Cells } from "#shared/rows/cells";
import { LINE_FEED, lineBlocks, MAX_LINE_BYTES } from "#shared/rows/lines";
import type { RowSink } from "#shared/rows/sink";
import { pathFinder } from "./paths.ts";

const HEADER = '"date","host","path","query","regionId","regionName","clicks","impressions","position"';
const COLUMNS = ["date", "host", "path", "query", "region_id", "region_name", "clicks", "impressions", "position"];
const BOM = /^\xef\xbb\xbf/;
const ROW_START = /^"(\d{4}-\d\d-\d\d)","/;
const BLANK = /^[ \t\r]*$/;
/** A query may hold line breaks. */
const MAX_LINES_IN_ROW = 100;
/** The text of a larger piece outlives the young heap, and collecting it then takes longer than reading it. */
const PIECE_BYTES = 48 * 1024;

const TEXT = String.raw`([^"]*(?:(?<=\\)"[^"]*)*)`;
const NUMBER = String.raw`([-\d.]*)`;
/** For the rare row with a quote or a line break in a value. The numbers tell where a text that ends in `\` stops. */
const ANY_ROW = new RegExp(`^"${[NUMBER, TEXT, TEXT, TEXT, NUMBER, TEXT, NUMBER, NUMBER, NUMBER].join('","')}"\r?$`);

const quoted = (bytes: string): string => excerpt(plainText(bytes).trimEnd(), 300);

async function* inPieces(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield chunk.subarray(at, at + PIECE_BYTES);
  }
}

/** A row that can't be used fails its day. If its day is not one of the order's, the whole file fails. */
export async function writeExport(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  orderedPaths: readonly string[],
  sink: RowSink,
): Promise<void> {
  const reader = new ExportReader(orderedPaths, sink);
  for await (const lines of lineBlocks(inPieces(chunks))) {
    reader.read(blockOf(lines.at(-1) === LINE_FEED ? lines : Buffer.concat([lines, Buffer.of(LINE_FEED)])));
    await reader.writer.flush();
  }
  reader.closeRow();
}

class ExportReader {
  readonly writer: CellWriter;
  readonly #cells = new Cells(COLUMNS.length, "quoted");
  readonly #orderedPath: (spelled: string) => string;
  #headerSeen = false;
  /** The lines of a row that has not ended, as byte text. */
  #open: string[] = [];

  constructor(paths: readonly string[], sink: RowSink) {
    const findPath = pathFinder(paths);
    this.#orderedPath = (spelled) => {
      const path = findPath(spelled);
      if (path) return path;
      throw new Error(`The export has a row of a page that was not ordered: ${excerpt(spelled, 300)}`);
    };
    const cells = COLUMNS.map((name, index) => ({
      name,
      index,
      convert: name === "path" ? this.#orderedPath : undefined,
    }));
    this.writer = new CellWriter(sink, { day: 0, none: "", cells: cells.slice(1) });
  }

  read(block: Block): void {
    const cells = this.#cells;
    for (let at = 0, next = 0; at < block.bytes.length; at = next) {
      next = cells.read(block, at);
      if (!this.#headerSeen) this.#checkHeader(block.text.slice(at, next - 1).replace(BOM, ""));
      else if (cells.whole && this.#open.length === 0) this.writer.write(cells);
      else this.#readLine(block.text.slice(at, next - 1));
    }
  }

  /** Reports a row that has begun and will not end. Lines after its first may be what is left of any day's rows. */
  closeRow(): void {
    const [first, ...others] = this.#open.splice(0);
    if (first === undefined) return;
    const day = others.every((line) => BLANK.test(line)) ? ROW_START.exec(first)?.[1] : undefined;
    const error = new Error(`The export has a row with a missing value or a bad number: ${quoted(first)}`);
    if (day === undefined) throw error;
    this.writer.failDay(day, error);
  }

  #readLine(line: string): void {
    if (ROW_START.test(line)) this.closeRow();
    const row = [...this.#open, line].join("\n");
    const values = ANY_ROW.exec(row)?.slice(1);
    if (values) {
      this.#open = [];
      this.#writeRow(values.map((value) => plainText(value).replaceAll('\\"', '"')));
    } else if (this.#open.length > 0 || !BLANK.test(line)) {
      if (this.#open.push(line) >= MAX_LINES_IN_ROW || row.length > MAX_LINE_BYTES) this.closeRow();
    }
  }

  #writeRow([
    date = "",
    host,
    spelled = "",
    query,
    region,
    region_name,
    clicks,
    impressions,
    position,
  ]: string[]): void {
    const row = {
      date,
      host,
      query,
      region_id: region || null,
      region_name,
      clicks,
      impressions,
      position: position || null,
    };
    try {
      this.writer.row({ ...row, path: this.#orderedPath(spelled) });
    } catch (error) {
      this.writer.failDay(date, error);
    }
  }

  /** An export without rows has no header either. */
  #checkHeader(line: string): void {
    this.#headerSeen = line.replace(/\r$/, "") === HEADER;
    if (this.#headerSeen || BLANK.test(line)) return;
    throw new Error(`The export has an unknown header. If this lasts, update the connector. It is: ${quoted(line)}`);
  }
}
