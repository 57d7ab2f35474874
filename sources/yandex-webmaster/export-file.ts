// Turns an export into RECORD lines. The file is not RFC 4180: every value is quoted, a quote inside is written \",
// and a backslash is not doubled, so a value may end in one.
//
// Text here is UTF-8 held one byte to a character ("latin1"). JSON's own signs are all ASCII, so the bytes pass through
// unchanged, and nothing is decoded only to be encoded again.
import { isUtf8 } from "node:buffer";
import type { Day } from "#shared/days/calendar";
import { daysOf } from "#shared/days/ranges";
import { lineBlocks, MAX_LINE_BYTES } from "#shared/protocol/lines";
import { RECORD_END } from "#shared/protocol/messages";
import type { RowSink } from "#shared/source/source";
import type { Column } from "#shared/tables/layout";
import type { Order } from "./export-plan.ts";
import { pathFinder } from "./paths.ts";

const HEADER = '"date","host","path","query","regionId","regionName","clicks","impressions","position"';
const BOM = /^\xef\xbb\xbf/;
const PLAIN = '"([^"]*)"';
const TEXT = String.raw`"([^"]*(?:(?<=\\)"[^"]*)*)"`;
const ROW = new RegExp(`^${[PLAIN, PLAIN, TEXT, TEXT, PLAIN, TEXT, PLAIN, PLAIN, PLAIN].join(",")}\r?$`);
const ROW_START = /^"(\d{4}-\d\d-\d\d)","/;
const BLANK = /^[ \t\r]*$/;
const NEEDS_ESCAPES = /[^ -[\]-\xff]|"/;
const REGION = /^(-?\d{1,9})?$/;
const COUNT = /^\d{1,15}(\.0+)?$/;
const POSITION = /^(\d{1,15}(\.\d+)?)?$/;
/** A query may hold line breaks. */
const MAX_LINES_IN_ROW = 100;

type Cells = [string, Day, string, string, string, string, string, string, string, string];

const unescaped = (cell: string): string => cell.replaceAll('\\"', '"');
const json = (cell: string): string => (NEEDS_ESCAPES.test(cell) ? JSON.stringify(unescaped(cell)) : `"${cell}"`);
const decoded = (bytes: string): string => Buffer.from(bytes, "latin1").toString();
const excerpt = (bytes: string): string => decoded(bytes.slice(0, 300)).trimEnd();

/** A row that can't be used fails its day. If its day is not one of the order's, the whole file fails. */
export async function writeExport(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  order: Order,
  columns: readonly Column[],
  sink: RowSink,
): Promise<void> {
  const reader = new ExportReader(order, columns, sink);
  for await (const block of lineBlocks(chunks)) {
    const valid = isUtf8(block) ? block : Buffer.from(block.toString());
    const { records, rowsByDay } = reader.read(valid.toString("latin1"));
    await sink.lines(Buffer.from(records, "latin1"), rowsByDay);
  }
  reader.closeRow();
}

class ExportReader {
  readonly #sink: RowSink;
  readonly #days: Set<Day>;
  readonly #failedDays = new Set<Day>();
  readonly #findPath: (spelled: string) => string | undefined;
  /** From the file's spelling to the JSON of the ordered one. */
  readonly #paths = new Map<string, string>();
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
    const lines = block.split("\n");
    if (block.endsWith("\n")) lines.pop();
    const rowsByDay = new Map<Day, number>();
    let records = "";
    for (const line of lines) {
      const cells = this.#cellsEndingIn(line);
      const record = cells && this.#recordOf(cells);
      if (!record) continue;
      records += record;
      rowsByDay.set(cells[1], (rowsByDay.get(cells[1]) ?? 0) + 1);
    }
    return { records, rowsByDay };
  }

  /** Reports a row that has begun and will not end. Lines after its first may be what is left of any day's rows. */
  closeRow(): void {
    const [first, ...others] = this.#open.splice(0);
    if (first === undefined) return;
    const day = others.every((line) => BLANK.test(line)) ? ROW_START.exec(first)?.[1] : undefined;
    this.#reject(day, "a row that is not nine quoted values", first);
  }

  #cellsEndingIn(line: string): Cells | undefined {
    if (!this.#headerSeen) return this.#checkHeader(line.replace(BOM, ""));
    if (this.#open.length > 0 && ROW_START.test(line)) this.closeRow();
    const row = this.#open.length > 0 ? [...this.#open, line].join("\n") : line;
    const cells = ROW.exec(row) as Cells | null;
    if (cells && row !== line) this.#open = [];
    if (cells || BLANK.test(row)) return cells ?? undefined;
    if (this.#open.push(line) >= MAX_LINES_IN_ROW || row.length > MAX_LINE_BYTES) this.closeRow();
    return undefined;
  }

  /** An export without rows has no header either. */
  #checkHeader(line: string): undefined {
    this.#headerSeen = line.replace(/\r$/, "") === HEADER;
    if (this.#headerSeen || BLANK.test(line)) return undefined;
    throw new Error(`The export has an unknown header. If this lasts, update the connector. It is: ${excerpt(line)}`);
  }

  #recordOf([row, day, host, spelled, query, region, regionName, clicks, shows, position]: Cells): string | undefined {
    if (!this.#days.has(day)) return this.#reject(day, "a row of a day that was not ordered", row);
    if (this.#failedDays.has(day)) return undefined;
    const path = this.#paths.get(spelled) ?? this.#learnPath(spelled);
    if (!path) return this.#reject(day, "a row of a page that was not ordered", row);
    if (!(REGION.test(region) && COUNT.test(clicks) && COUNT.test(shows) && POSITION.test(position))) {
      return this.#reject(day, "a row with a bad number", row);
    }
    const selected = this.#selected;
    let record = `${this.#sink.recordStart}{"date":"${day}","host":${json(host)},"path":${path},"query":${json(query)}`;
    record += `,"region_id":${region ? Number(region) : null}`;
    if (selected.region_name) record += `,"region_name":${json(regionName)}`;
    if (selected.clicks) record += `,"clicks":${Number(clicks)}`;
    if (selected.impressions) record += `,"impressions":${Number(shows)}`;
    if (selected.position) record += `,"position":${position ? Number(position) : null}`;
    return `${record}}${RECORD_END}`;
  }

  #learnPath(spelled: string): string | undefined {
    const path = this.#findPath(decoded(unescaped(spelled)));
    if (path) this.#paths.set(spelled, Buffer.from(JSON.stringify(path)).toString("latin1"));
    return this.#paths.get(spelled);
  }

  #reject(day: Day | undefined, problem: string, row: string): undefined {
    const error = new Error(`The export has ${problem}: ${excerpt(row)}`);
    if (day === undefined || !this.#days.has(day)) throw error;
    this.#failedDays.add(day);
    this.#sink.failDay(day, error);
    return undefined;
  }
}
