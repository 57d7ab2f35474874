import type { Column } from "#shared/tables/layout";
import { type CellType, cellType } from "./cells.ts";
import { HEAD, hasId, setId } from "./entries.ts";
import { JsonBytes } from "./json-bytes.ts";
import { type LogPart, RowReader } from "./log-file.ts";
import { BAD, copyDateTime, copyInteger, numberIn, timeAt } from "./scalar-cells.ts";
import { ID_COLUMN } from "./tables.ts";
import { cellEnd } from "./text-cells.ts";

/** For a hit that is no page of any visit. */
export const NO_PAGE = -2;

const IS_PAGE_VIEW: Column = { name: "IsPageView", type: "UInt8", required: true };
const PAGE_KEYS: Column[] = [
  { name: "VisitID", type: "UInt64", nullable: true, required: true },
  { name: "WatchID", type: "UInt64", required: true },
  { name: "DateTime", type: "DateTime", required: true },
  IS_PAGE_VIEW,
];

const DATE_TIME_BYTES = 21;
const NO_GAPS = [] as const;
const discarded = new JsonBytes();

/** Puts the keys of a part's lines into an entry's head. A join reads the rest only when it writes a row. */
export class KeyReader {
  /** After BAD, it knows the line's problem. */
  readonly lines: RowReader;
  readonly #pages: boolean;
  readonly #cells: { id: number; watchId: number; time: number; isPageView: number; kept: number };
  readonly #flagType: CellType;
  readonly #starts: Int32Array;

  /** A line is kept from the cell `kept` on. */
  constructor(part: LogPart, pages: boolean, kept: number) {
    const columns: Column[] = pages ? PAGE_KEYS : [{ name: ID_COLUMN[part.source], type: "UInt64", required: true }];
    this.lines = new RowReader(part, columns);
    const cells = columns.map(({ name }) => this.lines.cellOf(name));
    const [id = 0, watchId = 0, time = 0, isPageView = 0] = cells;
    this.#pages = pages;
    this.#flagType = cellType(IS_PAGE_VIEW, part.days);
    this.#cells = { id, watchId, time, isPageView, kept };
    this.#starts = new Int32Array(Math.max(Math.max(...cells) + 1, kept) + 1);
  }

  /** Answers with where the part to keep starts, or with NO_PAGE or BAD. */
  read(view: DataView, start: number, next: number, head: DataView): number {
    const kept = this.#locate(view, start, next) ? this.#readKeys(view, head) : BAD;
    if (kept !== BAD) return kept;
    // The full reader refuses all that this one does, and can say why.
    discarded.end = 0;
    this.lines.read(view, start, next, discarded);
    return BAD;
  }

  #locate(view: DataView, start: number, next: number): boolean {
    const starts = this.#starts;
    let at = start;
    for (let cell = 0; cell < starts.length - 1; cell++) {
      if (at === next) return false;
      starts[cell] = at;
      at = cellEnd(view, at) + 1;
    }
    starts[starts.length - 1] = at;
    return this.#start(this.#cells.kept) < next;
  }

  #readKeys(view: DataView, head: DataView): number {
    const { id, watchId, time, isPageView, kept } = this.#cells;
    if (!setId(head, HEAD.id, view, this.#start(id), this.#end(id))) return BAD;
    if (!this.#pages) return this.#isEmpty(id) ? BAD : this.#start(kept);

    if (this.#isEmpty(watchId) || !setId(head, HEAD.watchId, view, this.#start(watchId), this.#end(watchId)))
      return BAD;
    const flagAt = this.#start(isPageView);
    const flagEnd = this.#end(isPageView);
    const timeStart = this.#start(time);
    discarded.end = 0;
    discarded.reserve(flagEnd - flagAt + DATE_TIME_BYTES);
    if (copyInteger(view, flagAt, discarded, this.#flagType) !== flagEnd) return BAD;
    if (copyDateTime(view, timeStart, discarded, NO_GAPS) !== this.#end(time)) return BAD;
    head.setInt32(HEAD.time, timeAt(view, timeStart), true);
    return hasId(head) && numberIn(view, flagAt, flagEnd) === 1 ? this.#start(kept) : NO_PAGE;
  }

  #start(cell: number): number {
    return this.#starts[cell] as number;
  }

  #end(cell: number): number {
    return this.#start(cell + 1) - 1;
  }

  #isEmpty(cell: number): boolean {
    return this.#end(cell) === this.#start(cell);
  }
}
