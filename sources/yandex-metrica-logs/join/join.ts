import { daysBetween } from "#shared/days/calendar";
import { literal, viewOf } from "#shared/rows/json-bytes";
import { LINE_FEED } from "#shared/rows/lines";
import type { Column } from "#shared/tables/layout";
import { FIRST_PAGES_DAY, PAGE_URLS } from "../fields/fields.ts";
import { CLOSE, COMMA } from "../file/cells.ts";
import { type BlockReader, type LogPart, RowReader } from "../file/log-file.ts";
import type { Records } from "../file/records.ts";
import { BAD } from "../file/scalar-cells.ts";
import { Buckets } from "./buckets.ts";
import { groupsOf, HEAD } from "./entries.ts";
import { KeyReader, NO_PAGE } from "./keys.ts";

const PAGES_OPENING = literal(`"${PAGE_URLS}":[`);
const URL: Column = { name: "URL", type: "String" };

/** One of the logs that are joined. */
interface JoinedLog {
  columns: readonly Column[];
  /** It holds the hits behind `PageURLs`, and comes last. */
  pages?: boolean;
}

/** Joins the logs of a set by id and day: their columns side by side, and each visit's page views as `PageURLs`. */
export class Join {
  /** By day, how many ids are not in all logs equally often. They give no row. */
  readonly uneven = new Map<number, number>();
  readonly #records: Records;
  readonly #buckets: Buckets;
  readonly #readers: RowReader[] = [];
  /** The number of logs with columns, which is also the index of the log with pages. */
  readonly #width: number;
  readonly #withPages: boolean;
  readonly #firstPagesDay: number;

  constructor(logs: readonly JoinedLog[], bytes: number, withPages: boolean, records: Records) {
    this.#records = records;
    this.#width = logs.filter(({ pages }) => !pages).length;
    this.#withPages = withPages;
    this.#firstPagesDay = this.#indexOf(FIRST_PAGES_DAY);
    this.#buckets = new Buckets(bytes);
  }

  /** Writes the lines of a part of log number `index` to the buckets on disk. Only their keys are read now. */
  spill({ columns, pages = false }: JoinedLog, index: number, part: LogPart): BlockReader {
    const reader = pages ? new RowReader(part, [URL], "tail") : new RowReader(part, columns);
    const keys = new KeyReader(part, pages, reader.firstCell);
    const firstDay = this.#indexOf(part.days[0]);
    const head = new DataView(new ArrayBuffer(HEAD.end));
    head.setUint8(HEAD.log, index);
    head.setUint16(HEAD.part, this.#readers.push(reader) - 1);
    let line = 1;

    return (block) => {
      const view = viewOf(block);
      for (let at = 0, next = 0; at < block.length; at = next) {
        next = block.indexOf(LINE_FEED, at) + 1;
        const day = firstDay + reader.dayOf(view, at, ++line);
        const kept = keys.read(view, at, next, head);
        if (kept === BAD) {
          this.#records.failDay(day, keys.lines, view, line);
          // The hit's visit may have begun the day before.
          if (pages && day > this.#firstPagesDay) this.#records.failDay(day - 1, keys.lines, view, line);
        } else if (kept !== NO_PAGE) {
          head.setInt32(HEAD.length, HEAD.end + next - kept, true);
          head.setInt32(HEAD.line, line, true);
          head.setUint8(HEAD.day, day);
          this.#buckets.add(head, view, kept, next);
        }
      }
    };
  }

  async write(): Promise<void> {
    for (const { view, size, count } of this.#buckets.read()) {
      for (const group of groupsOf(view, size, count)) {
        this.#writeGroup(view, group);
        if (this.#records.isFull) await this.#records.send();
      }
    }
  }

  close(): void {
    this.#buckets.close();
  }

  /** The entries of one id. Ids start again each year, so the same id on another day is another visit. */
  #writeGroup(view: DataView, group: number[]): void {
    const width = this.#width;
    for (let first = 0; first < group.length; ) {
      const day = view.getUint8((group[first] as number) + HEAD.day);
      const copies = runEnd(view, group, first, day, 0) - first;
      let pagesStart = first + copies;
      let even = true;
      for (let log = 1; log < width; log++) {
        const end = runEnd(view, group, pagesStart, day, log);
        even &&= end - pagesStart === copies;
        pagesStart = end;
      }
      const dayEnd = runEnd(view, group, pagesStart, day, width);
      if (!even) this.uneven.set(day, (this.uneven.get(day) ?? 0) + 1);
      else {
        // Its pages after midnight are the next entries, unless the next day has a visit of its own with this id.
        const pagesEnd = day < this.#firstPagesDay ? pagesStart : runEnd(view, group, dayEnd, day + 1, width);
        for (let copy = first; copy < first + copies; copy++) {
          this.#records.startRow();
          let whole = true;
          for (let at = copy; at < pagesStart; at += copies) whole &&= this.#copy(view, group[at] as number, day);
          if (whole && this.#copyPages(view, group, pagesStart, pagesEnd, day)) this.#records.endRow(day);
          else this.#records.dropRow();
        }
      }
      first = dayEnd;
    }
  }

  #copyPages(view: DataView, group: number[], start: number, end: number, day: number): boolean {
    if (!this.#withPages) return true;
    const { out } = this.#records;
    out.reserve(PAGES_OPENING.length);
    out.write(PAGES_OPENING);
    for (let at = start; at < end; at++) if (!this.#copy(view, group[at] as number, day)) return false;
    if (end > start) out.end--;
    out.byte(CLOSE);
    out.byte(COMMA);
    return true;
  }

  #copy(view: DataView, entry: number, day: number): boolean {
    const reader = this.#readers[view.getUint16(entry + HEAD.part)] as RowReader;
    const end = entry + view.getInt32(entry + HEAD.length, true);
    if (reader.read(view, entry + HEAD.end, end, this.#records.out) !== BAD) return true;
    this.#records.failDay(day, reader, view, view.getInt32(entry + HEAD.line, true));
    return false;
  }

  #indexOf(day: string): number {
    return daysBetween(this.#records.days[0] ?? day, day);
  }
}

/** Where the entries of this day and log end, from `at` on. */
function runEnd(view: DataView, group: number[], at: number, day: number, log: number): number {
  while (at < group.length && view.getUint16((group[at] as number) + HEAD.day) === ((day << 8) | log)) at++;
  return at;
}
