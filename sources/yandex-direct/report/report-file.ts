import { TransientError } from "#shared/errors";
import { type Block, blockOf } from "#shared/rows/cells";
import { LINE_FEED, lineBlocks, MEBIBYTE } from "#shared/rows/lines";
import { ScratchFile } from "#shared/rows/scratch-file";

/** A million rows with every field and 200 goal columns stay below this. */
const MAX_REPORT_BYTES = 4096 * MEBIBYTE;
const BLOCK_BYTES = 32 * 1024;
/** The ads of this many blocks, some 5,000 rows, are looked up in one call. */
const BLOCKS_IN_A_WINDOW = 32;

/** A whole report on disk, so that the download never waits for look-ups or for ClickHouse. */
export interface ReportFile {
  headings: string[];
  rows: number;
  file: ScratchFile;
  /** Where each block of whole rows starts and ends in the file. */
  blocks: [start: number, end: number][];
}

/** Resolves only if the summary line has come and agrees with the rows. The caller closes the file. */
export async function saveReport(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  maxBytes: number = MAX_REPORT_BYTES,
): Promise<ReportFile> {
  const file = new ScratchFile();
  try {
    const starts = [0];
    let [lines, lastStart] = [0, 0];
    let headings: string[] | undefined;
    for await (let block of lineBlocks(chunks)) {
      while (!headings && block.length > 0) {
        const end = block.indexOf(LINE_FEED) + 1 || block.length;
        const line = block.toString("utf8", 0, end).trim();
        // A title stands in quotes.
        if (!line.startsWith('"')) headings = line.split("\t");
        block = block.subarray(end);
      }
      for (let at = 0; at < block.length; at = block.indexOf(LINE_FEED, at) + 1 || block.length) {
        lines++;
        lastStart = file.size + at;
        if (lastStart - (starts.at(-1) ?? 0) >= BLOCK_BYTES) starts.push(lastStart);
      }
      if (file.size + block.length > maxBytes) {
        throw new Error(`A report is larger than the limit of ${maxBytes / MEBIBYTE} MiB. Choose fewer fields.`);
      }
      file.append(block);
    }

    // "Total rows: 2", in whatever language.
    const total = /^[^\t\d]+:\s*(\d+)\s*$/.exec(file.read(lastStart, file.size).toString())?.[1];
    if (!headings || total === undefined)
      throw new TransientError(`Direct's report broke off before its last line, "Total rows".`);
    const rows = lines - 1;
    if (Number(total) !== rows) throw new TransientError(`Direct's report has ${rows} rows, but says ${total}.`);
    const blocks = starts.map((start, n): [number, number] => [start, starts[n + 1] ?? lastStart]);
    return { headings, rows, file, blocks: blocks.filter(([start, end]) => start < end) };
  } catch (error) {
    file.close();
    throw error;
  }
}

/** Reads a report's blocks from the disk, into one buffer that each read overwrites. */
export class Blocks {
  readonly count: number;
  readonly #report: ReportFile;
  readonly #memory: Buffer;

  constructor(report: ReportFile) {
    const { blocks } = report;
    this.count = blocks.length;
    this.#report = report;
    this.#memory = Buffer.allocUnsafe(blocks.reduce((longest, [start, end]) => Math.max(longest, end - start), 0));
  }

  at(index: number): Block {
    const [start = 0, end = 0] = this.#report.blocks[index] ?? [];
    return blockOf(this.#report.file.read(start, end, this.#memory));
  }

  /** The rows from a block on that are looked up together. They can be walked through more than once. */
  windowFrom(first: number): Iterable<Block> {
    return { [Symbol.iterator]: () => this.#walk(first, Math.min(first + BLOCKS_IN_A_WINDOW, this.count)) };
  }

  *#walk(first: number, end: number): Generator<Block> {
    for (let index = first; index < end; index++) yield this.at(index);
  }
}
