// The checked writer's form for large files. A cell that plainly fits its column is copied as bytes; any other goes
// through `jsonOf`, as each value of a row object does.
import type { Day } from "../days/calendar.ts";
import { RECORD_END } from "../protocol/messages.ts";
import { COLUMN_TYPES, type ColumnType } from "../tables/column-types.ts";
import type { Column } from "../tables/layout.ts";
import { detached, plainText } from "./byte-text.ts";
import type { Cells } from "./cells.ts";
import { type Literal, literal } from "./json-bytes.ts";
import { RecordWriter } from "./record-writer.ts";
import type { RowSink } from "./sink.ts";
import { type TextTemplate, writeTexts } from "./text-template.ts";
import { amountOf, badValue, jsonOf, MONEY_DECIMALS, microsOf } from "./values.ts";

/** Which cell of a line a column's value comes from. */
export interface CellColumn {
  name: string;
  index: number;
  /** The value for a cell that has none. Default: NULL, where the column takes it. */
  ifNone?: unknown;
  /** Makes the value from the cell's text, and throws to fail the day. Its results are cached. */
  convert?: ((text: string) => unknown) | undefined;
  /** For a money column: restates the cell's amount, in millionths. It must depend on nothing else but the day. */
  scale?: ((micros: bigint) => bigint) | undefined;
}

export interface FileColumns {
  /** The index of the cell with the row's day. */
  day: number;
  /** How the file spells "no value". */
  none: string;
  /** Deselected columns may be listed, and are left out. */
  cells: CellColumn[];
  /** The text columns that each row's template gives. */
  templated?: readonly string[] | undefined;
}

interface Member extends Pick<CellColumn, "index" | "convert" | "scale"> {
  column: Column;
  key: Literal;
  /** The key with the value for a cell that has none. */
  none: Uint8Array | undefined;
  quoted: boolean;
  isText: boolean;
  /** Any number with at most this many digits before and after its point fits the column. */
  digits: number;
  decimals: number;
  converted: Map<string, Uint8Array>;
  /** How far from the start of the last record it ends. */
  end: number;
}

interface OpenDay {
  /** What each of its records starts with. */
  start: Uint8Array;
  rows: number;
}

const CONVERSIONS_KEPT = 5000;
const QUOTE = 0x22;
const ROW_END = literal(`}${RECORD_END}`);

function memberOf(column: Column, { index, ifNone, convert, scale }: CellColumn): Member {
  const { wire, range, clickhouse }: ColumnType = COLUMN_TYPES[column.type];
  const isMoney = !column.array && clickhouse.startsWith("Decimal");
  if (scale && !isMoney) throw new Error(`${column.name} is scaled, but is no money column.`);
  const key = `,"${column.name}":`;
  let [digits, decimals] = [0, 0];
  if (isMoney) [digits, decimals] = [12, MONEY_DECIMALS];
  else if (column.array) digits = 0;
  else if (range) digits = String(range[1]).length - 1;
  else if (clickhouse === "Float64") [digits, decimals] = [15, 15];
  return {
    ...{ column, index, convert, scale, digits, decimals },
    key: literal(key),
    none: column.nullable || ifNone !== undefined ? Buffer.from(key + jsonOf(column, ifNone)) : undefined,
    quoted: wire.type === "string",
    isText: holdsText(column),
    converted: new Map(),
    end: 0,
  };
}

function holdsText({ type, array }: Column): boolean {
  return !array && (type === "String" || type === "Label");
}

/** Whether a cell is a number as JSON spells it, with no sign, and short enough to fit whatever its digits are. */
function isShortNumber(cells: Cells, { index, digits, decimals }: Member): boolean {
  const { bytes } = cells.block;
  const start = cells.starts[index] as number;
  const end = cells.endOf(index);
  let point = end;
  if (!cells.hasOnlyDigits(index)) {
    for (let at = start; at < end; at++) {
      const byte = bytes[at] as number;
      if (byte === 0x2e && point === end) point = at;
      else if (byte < 0x30 || byte > 0x39) return false;
    }
    if (point === end - 1 || end - point - 1 > decimals) return false;
  }
  return point > start && point - start <= digits && (point === start + 1 || bytes[start] !== 0x30);
}

function microsIn(cells: Cells, member: Member): bigint {
  const { index, column } = member;
  const start = cells.starts[index] as number;
  const end = cells.endOf(index);
  // Nine digits and six decimals are exact in a number.
  if (end - start <= 9 && isShortNumber(cells, member)) {
    let digits = 0;
    let unit = 1e6;
    for (let at = start, afterPoint = false; at < end; at++) {
      const byte = cells.block.bytes[at] as number;
      if (afterPoint) unit /= 10;
      if (byte === 0x2e) afterPoint = true;
      else digits = digits * 10 + byte - 0x30;
    }
    return BigInt(digits * unit);
  }
  const micros = microsOf(cells.cell(index));
  if (micros === undefined) throw badValue(column, plainText(cells.cell(index)));
  return micros;
}

/** Turns the lines of a file into RECORD lines, with no object for a row. */
export class CellWriter extends RecordWriter {
  readonly #file: FileColumns;
  /** In the file's order, so that the cells which a line shares with the one before are copied in one go. */
  readonly #members: Member[];
  /** The days met since the last flush, and that of the last line. `null` for one that has failed. */
  readonly #days = new Map<Day, OpenDay | null>();
  #day: OpenDay | null = null;
  /** The number of the last line that was written, and where its record starts and ends. */
  #lastLine = -1;
  #lastStart = 0;
  #lastEnd = 0;
  /** The last amount that was scaled, and its cell. Cost and its conversions share one. */
  #amount = 0n;
  #amountLine = -1;
  #amountIndex = -1;

  constructor(sink: RowSink, file: FileColumns) {
    super(sink);
    this.#file = file;
    const { cells, templated = [] } = file;
    const selected = sink.columns.map(({ name }) => name);
    this.#members = cells
      .filter(({ name }) => selected.includes(this.columnNamed(name).name))
      .map((cell) => memberOf(this.columnNamed(cell.name), cell))
      .sort((a, b) => a.index - b.index);
    const given = [
      sink.layout.day_column,
      ...this.#members.map(({ column }) => column.name),
      ...templated.filter((name) => holdsText(this.columnNamed(name))),
    ];
    const wrong = [...selected, ...templated].filter((name) => given.filter((one) => one === name).length !== 1);
    if (wrong.length > 0) throw new Error(`Exactly one value of the right type is needed for ${wrong.join(", ")}.`);
  }

  /** Writes the whole line that `cells` has just read. Throws for a day that was not ordered. */
  write(cells: Cells, template?: TextTemplate): void {
    const { out } = this;
    const file = this.#file;
    const follows = cells.lines === this.#lastLine + 1 && out.end === this.#lastEnd && cells.repeated > file.day;
    const day = follows ? this.#day : this.#open(cells.cell(file.day));
    if (!day) return;
    if (template?.columns !== file.templated) throw new Error("A row's template is not for the templated columns.");
    const start = out.end;
    try {
      this.#writeMembers(cells, follows ? cells.repeated : 0, day.start);
      if (template) writeTexts(template, cells, out);
    } catch (error) {
      out.end = start;
      this.failDay(cells.cell(file.day), error);
      return;
    }
    out.reserve(ROW_END.length);
    out.write(ROW_END);
    day.rows++;
    this.#day = day;
    this.#lastLine = cells.lines;
    this.#lastStart = start;
    this.#lastEnd = out.end;
  }

  override failDay(day: Day, error: unknown): void {
    this.#closeDays();
    super.failDay(day, error);
  }

  override flush(): Promise<void> {
    this.#closeDays();
    return super.flush();
  }

  #open(day: Day): OpenDay | null {
    let open = this.#days.get(day);
    if (open === undefined) {
      const { recordStart, layout } = this.sink;
      open = this.sink.accepts(day)
        ? { start: Buffer.from(`${recordStart}{"${layout.day_column}":"${day}"`), rows: 0 }
        : null;
      this.#days.set(day, open);
    }
    return open;
  }

  #closeDays(): void {
    for (const [day, open] of this.#days) this.count(day, open?.rows ?? 0);
    this.#days.clear();
    this.#lastLine = -1;
  }

  #writeMembers(cells: Cells, repeated: number, recordStart: Uint8Array): void {
    const { out } = this;
    const members = this.#members;
    const start = out.end;
    let n = 0;
    while (n < members.length && (members[n] as Member).index < repeated) n++;
    if (n > 0) out.repeat(this.#lastStart, this.#lastStart + (members[n - 1] as Member).end);
    else out.put(recordStart);
    for (; n < members.length; n++) {
      const member = members[n] as Member;
      if (member.none && cells.is(member.index, this.#file.none)) out.put(member.none);
      else this.#writeMember(cells, member);
      member.end = out.end - start;
    }
  }

  #writeMember(cells: Cells, member: Member): void {
    const { out } = this;
    const { index, column, quoted, convert, scale } = member;
    out.reserve(member.key.length + 1);
    out.write(member.key);
    if (convert) out.put(this.#converted(member, convert, cells.cell(index)));
    else if (scale) this.#writeScaled(cells, member, scale);
    else if (member.isText || isShortNumber(cells, member)) {
      if (quoted) out.byte(QUOTE);
      if (cells.needsEscapes(index)) out.escaped(cells.cell(index));
      else out.copy(cells.block.view, cells.starts[index] as number, cells.endOf(index));
      if (quoted) out.byte(QUOTE);
    } else out.put(Buffer.from(jsonOf(column, plainText(cells.cell(index)))));
  }

  #converted({ column, converted }: Member, convert: (text: string) => unknown, cell: string): Uint8Array {
    let json = converted.get(cell);
    if (!json) {
      json = Buffer.from(jsonOf(column, convert(plainText(cell))));
      if (converted.size >= CONVERSIONS_KEPT) converted.clear();
      converted.set(detached(cell), json);
    }
    return json;
  }

  #writeScaled(cells: Cells, member: Member, scale: (micros: bigint) => bigint): void {
    const { out } = this;
    if (cells.lines !== this.#amountLine || member.index !== this.#amountIndex) {
      this.#amount = microsIn(cells, member);
      this.#amountLine = cells.lines;
      this.#amountIndex = member.index;
    }
    const micros = scale(this.#amount);
    const number = Number(micros);
    if (number >= 0 && number < 1e15) {
      out.byte(QUOTE);
      out.money(number);
      out.byte(QUOTE);
    } else out.put(Buffer.from(jsonOf(member.column, amountOf(micros))));
  }
}
