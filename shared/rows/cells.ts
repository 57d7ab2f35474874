// Cuts the lines of a file into cells without copying them.
import { wellFormed } from "./byte-text.ts";
import { LINE_FEED } from "./lines.ts";

/** Whole lines, each with its line feed. */
export interface Block {
  bytes: Uint8Array;
  view: DataView;
  /** The same as byte text. */
  text: string;
}

export function blockOf(lines: Buffer): Block {
  const bytes = wellFormed(lines);
  return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), text: bytes.toString("latin1") };
}

/** "tabs": `a<tab>b`, with nothing quoted or escaped. "quoted": `"a","b"`, where no cell holds a quote. */
export type Separation = "tabs" | "quoted";

/** The bits of a cell's marks. */
const [NOT_A_DIGIT, ESCAPED, END] = [1, 2, 4];

function byteMarksOf(end: string): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    if (character === end || character === "\n") return END;
    return (/\d/.test(character) ? 0 : NOT_A_DIGIT) | (JSON.stringify(character).length > 3 ? ESCAPED : 0);
  });
}

/** The cells of one line at a time. */
export class Cells {
  block: Block = blockOf(Buffer.alloc(0));
  /** Where each cell starts. One more entry says where a further cell would. */
  readonly starts: Int32Array;
  /** Whether the line has the right number of cells. If not, only its first cell means anything. */
  whole = false;
  /** How many first cells are as in the line that was read before. In a sorted file, most are. */
  repeated = 0;
  /** Counts the lines that were read. */
  lines = 0;
  readonly #marks: Uint8Array;
  readonly #byteMarks: Uint8Array;
  /** The lengths of what stands before the first cell, and between two. */
  readonly #opening: number;
  readonly #gap: number;
  #next = 0;

  constructor(width: number, separation: Separation) {
    this.starts = new Int32Array(width + 1);
    this.#marks = new Uint8Array(width);
    this.#byteMarks = byteMarksOf(separation === "tabs" ? "\t" : '"');
    [this.#opening, this.#gap] = separation === "tabs" ? [0, 1] : [1, 3];
  }

  /** Moves to the line that starts at `from`, and answers with the start of the next. */
  read(block: Block, from: number): number {
    const { bytes } = block;
    const { starts } = this;
    // The bundle makes variables of a module's constants, which the inner loop would load for every byte.
    const end = END;
    const byteMarks = this.#byteMarks;
    const quoted = this.#opening > 0;
    const width = this.#marks.length;
    let index = block === this.block && from === this.#next && this.whole ? this.#carryOver(from) : 0;
    let at = index > 0 ? (starts[index] as number) : from + this.#opening;
    this.repeated = index;
    this.block = block;
    this.lines++;
    let goesOn = !quoted || bytes[from] === 0x22;
    while (goesOn && index < width) {
      starts[index] = at;
      let marks = 0;
      while (marks < end) marks |= byteMarks[bytes[at++] as number] as number;
      this.#marks[index++] = marks;
      goesOn = bytes[at - 1] !== LINE_FEED && (!quoted || (bytes[at] === 0x2c && bytes[at + 1] === 0x22));
      if (goesOn && quoted) at += 2;
    }
    const pastLast = at - 1 + this.#gap;
    // After the last closing quote comes LF or CRLF.
    const closed = !quoted || bytes[at - 1] === 0x22;
    if (quoted && closed) at += bytes[at] === 0x0d ? 2 : 1;
    this.whole = index === width && !goesOn && closed && bytes[at - 1] === LINE_FEED;
    if (this.whole) starts[width] = pastLast;
    else starts.fill(pastLast, index);
    this.#next = this.whole ? at : block.text.indexOf("\n", from) + 1;
    return this.#next;
  }

  /** Takes over the first cells that this line shares with the one before, and counts them. */
  #carryOver(from: number): number {
    const { starts } = this;
    const { view, bytes } = this.block;
    const before = (starts[0] as number) - this.#opening;
    const shift = from - before;
    const last = Math.min(starts[starts.length - 2] as number, bytes.length - shift - 4);
    let same = before;
    while (same < last && view.getInt32(same, true) === view.getInt32(same + shift, true)) same += 4;
    while (same < last && bytes[same] === bytes[same + shift]) same++;
    let count = 0;
    while (count + 2 < starts.length && (starts[count + 1] as number) <= same) count++;
    for (let index = 0; index <= count; index++) starts[index] = (starts[index] as number) + shift;
    return count;
  }

  endOf(index: number): number {
    return (this.starts[index + 1] as number) - this.#gap;
  }

  /** As byte text. */
  cell(index: number): string {
    return this.cells(index, index);
  }

  /** With the separators between them. */
  cells(first: number, last: number): string {
    return this.block.text.slice(this.starts[first], this.endOf(last));
  }

  /** `ascii` is short, such as "--". */
  is(index: number, ascii: string): boolean {
    const start = this.starts[index] as number;
    if (this.endOf(index) - start !== ascii.length) return false;
    for (let n = 0; n < ascii.length; n++) if (this.block.bytes[start + n] !== ascii.charCodeAt(n)) return false;
    return true;
  }

  /** True for an empty cell too. */
  hasOnlyDigits(index: number): boolean {
    return ((this.#marks[index] as number) & NOT_A_DIGIT) === 0;
  }

  needsEscapes(index: number): boolean {
    return ((this.#marks[index] as number) & ESCAPED) !== 0;
  }
}
