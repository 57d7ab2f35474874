import { MEBIBYTE } from "#shared/rows/lines";
import type { Warehouse } from "../warehouse/warehouse.ts";

/** Larger blocks mean fewer inserts and parts, but two blocks are held in memory. */
const BLOCK_BYTES = 24 * MEBIBYTE;
const FIRST_BYTES = 256 * 1024;

/** Gathers rows into blocks for a staging table. One block is inserted while the next one fills. */
export class StagingWriter {
  readonly #insert: (rows: Uint8Array) => Promise<void>;
  /** Replaces each row's closing brace: the constants, the brace and a line feed. */
  readonly #rowEnd: Buffer;
  #block = Buffer.allocUnsafe(FIRST_BYTES);
  #spare = Buffer.allocUnsafe(0);
  #length = 0;
  #inserting: Promise<void> = Promise.resolve();

  /** Every row gets the `constants` as further columns. */
  constructor(warehouse: Warehouse, staging: string, columns: readonly string[], constants: Record<string, string>) {
    const names = Object.keys(constants);
    this.#insert = (rows) => warehouse.insert(staging, [...columns, ...names], rows);
    this.#rowEnd = Buffer.from(names.length > 0 ? `,${JSON.stringify(constants).slice(1)}\n` : "}\n");
  }

  /** Adds the JSON objects that `bounds` marks in `bytes`: for each, where its opening and its closing brace are. */
  async add(bytes: Buffer, bounds: readonly number[]): Promise<void> {
    const first = bounds[0] ?? 0;
    const size = (bounds.at(-1) ?? 0) - first;
    const rowEnd = this.#rowEnd;
    const slack = (bounds.length / 2) * rowEnd.length;
    if (this.#length + size + slack > BLOCK_BYTES) await this.#send();
    const block = this.#reserve(size + slack);

    // `copy` allocates an object at each call and `copyWithin` does not. So copy all at once, then move each row.
    const shift = this.#length + slack - first;
    bytes.copy(block, first + shift, first, first + size);
    let at = this.#length;
    for (let index = 0; index < bounds.length; index += 2) {
      const start = bounds[index] as number;
      const end = bounds[index + 1] as number;
      block.copyWithin(at, start + shift, end + shift);
      at += end - start;
      for (let n = 0; n < rowEnd.length; n++) block[at++] = rowEnd[n] as number;
    }
    this.#length = at;
  }

  /** Resolves once all rows are in the staging table. */
  async finish(): Promise<void> {
    await this.#send();
    await this.#inserting;
  }

  /** Resolves once nothing more is written. */
  async abandon(): Promise<void> {
    await this.#inserting.catch(() => {});
  }

  #reserve(bytes: number): Buffer {
    const needed = this.#length + bytes;
    if (needed > this.#block.length) {
      // The system gives memory only to the part of a buffer that is written.
      const larger = Buffer.allocUnsafe(Math.max(needed, needed > FIRST_BYTES ? BLOCK_BYTES : FIRST_BYTES));
      this.#block.copy(larger, 0, 0, this.#length);
      this.#block = larger;
    }
    return this.#block;
  }

  async #send(): Promise<void> {
    await this.#inserting;
    if (this.#length === 0) return;
    this.#inserting = this.#insert(this.#block.subarray(0, this.#length));
    // Avoids an unhandled rejection. The next `await` of this promise still throws.
    this.#inserting.catch(() => {});
    [this.#block, this.#spare, this.#length] = [this.#spare, this.#block, 0];
  }
}
