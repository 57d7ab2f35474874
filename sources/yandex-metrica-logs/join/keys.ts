import { JsonBytes } from "#shared/rows/json-bytes";
import type { Column } from "#shared/tables/layout";
import { ID_COLUMN } from "../fields/fields.ts";
import { type LogPart, RowReader } from "../file/log-file.ts";
import { BAD, dateAt, isDigit, numberIn, timeAt, timeEnd } from "../file/scalar-cells.ts";
import { cellEnd } from "../file/text-cells.ts";
import { HEAD, hasId, setId } from "./entries.ts";

/** For a hit that is no page of any visit. */
export const NO_PAGE = -2;

const PAGE_KEYS: Column[] = [
  { name: "VisitID", type: "UInt64", nullable: true, required: true },
  { name: "WatchID", type: "UInt64", required: true },
  { name: "DateTime", type: "DateTime", required: true },
  { name: "IsPageView", type: "UInt8", required: true },
];

const discarded = new JsonBytes();

/** Puts the keys of a part's lines into an entry's head. A join reads the rest only when it writes a row. */
export class KeyReader {
  /** After `read` has given BAD, `lines.problem` says why. */
  readonly lines: RowReader;
  readonly #pages: boolean;
  readonly #cells: { id: number; watchId: number; time: number; isPageView: number; kept: number };
  readonly #starts: Int32Array;

  /** The join stores each line from its cell number `kept` on, and drops the cells before it. */
  constructor(part: LogPart, pages: boolean, kept: number) {
    const columns: Column[] = pages ? PAGE_KEYS : [{ name: ID_COLUMN[part.source], type: "UInt64", required: true }];
    this.lines = new RowReader(part, columns);
    const cells = columns.map(({ name }) => this.lines.cellOf(name));
    const [id = 0, watchId = 0, time = 0, isPageView = 0] = cells;
    this.#pages = pages;
    this.#cells = { id, watchId, time, isPageView, kept };
    this.#starts = new Int32Array(Math.max(Math.max(...cells) + 1, kept) + 1);
  }

  /** Answers with where the part to keep starts, or with NO_PAGE or BAD. */
  read(view: DataView, start: number, next: number, head: DataView): number {
    const starts = this.#starts;
    const { isPageView, kept } = this.#cells;
    if (!(this.#locate(view, start, next) && this.#readUsual(view, head))) {
      // A key is in an unusual form. The full reader decides whether it is valid, and can say what is wrong.
      discarded.end = 0;
      if (this.lines.read(view, start, next, discarded) === BAD) return BAD;
    }
    if (!this.#pages) return starts[kept] as number;
    const flag = numberIn(view, starts[isPageView] as number, (starts[isPageView + 1] as number) - 1);
    return flag === 1 && hasId(head) ? (starts[kept] as number) : NO_PAGE;
  }

  #locate(view: DataView, start: number, next: number): boolean {
    const starts = this.#starts;
    const last = starts.length - 1;
    let at = start;
    for (let cell = 0; cell < last; cell++) {
      if (at === next) return false;
      starts[cell] = at;
      at = cellEnd(view, at) + 1;
    }
    starts[last] = at;
    return (starts[this.#cells.kept] as number) < next;
  }

  /** Fills the head, and answers whether all keys are sound and of their usual form. */
  #readUsual(view: DataView, head: DataView): boolean {
    const starts = this.#starts;
    const { id, watchId, time, isPageView } = this.#cells;
    const isId = setId(head, HEAD.id, view, starts[id] as number, (starts[id + 1] as number) - 1);
    if (!this.#pages) return isId;
    const isWatchId = setId(head, HEAD.watchId, view, starts[watchId] as number, (starts[watchId + 1] as number) - 1);
    const timeStart = starts[time] as number;
    const clock = timeAt(view, timeStart);
    head.setInt32(HEAD.time, clock, true);
    const isTime =
      clock !== BAD && dateAt(view, timeStart) !== BAD && timeEnd(view, timeStart) + 1 === starts[time + 1];
    const flagStart = starts[isPageView] as number;
    const hasNoVisit = (starts[id] as number) + 1 === starts[id + 1];
    return (
      (isId || hasNoVisit) &&
      isWatchId &&
      isTime &&
      isDigit(view.getUint8(flagStart)) &&
      flagStart + 2 === starts[isPageView + 1]
    );
  }
}
