import { SLACK } from "#shared/rows/growing-bytes";
import { viewOf } from "#shared/rows/json-bytes";
import { MEBIBYTE } from "#shared/rows/lines";
import { ScratchFile } from "#shared/rows/scratch-file";
import { HEAD, hashOf } from "./entries.ts";

const SMALLEST_BUCKET = 2 * MEBIBYTE;
const PAGE_BYTES = 32 * 1024;
/** The system takes half as long for a file that is written in pieces of this size as for one written in pages. */
const WRITE_BYTES = MEBIBYTE;

interface Bucket {
  page: Buffer;
  view: DataView;
  filled: number;
  /** Where each piece starts and ends in the file. */
  pieces: number[];
  size: number;
  count: number;
}

/** For lines of usual length this loop is faster than the overhead of one call to `Buffer.copy`. */
function fill(bucket: Bucket, from: DataView, start: number, end: number): void {
  const { view, filled } = bucket;
  for (let at = start, to = filled; at < end; at += 4, to += 4) view.setInt32(to, from.getInt32(at, true), true);
  bucket.filled = filled + end - start;
}

/** Sorts entries by id into buckets on disk, each small enough to be read back whole. */
export class Buckets {
  readonly #buckets: Bucket[];
  readonly #file = new ScratchFile();
  /** The end of the file, which has not been written yet. */
  readonly #tail = Buffer.allocUnsafeSlow(WRITE_BYTES);
  #tailBytes = 0;

  constructor(expectedBytes: number) {
    // Memory holds one page of each bucket, and later one whole bucket. This size makes the two equal: 18 MB for 10 GB.
    const bucketBytes = Math.max(SMALLEST_BUCKET, Math.sqrt(expectedBytes * PAGE_BYTES));
    this.#buckets = Array.from({ length: Math.ceil((expectedBytes + 1) / bucketBytes) }, () => {
      const page = Buffer.allocUnsafeSlow(PAGE_BYTES + SLACK);
      return { page, view: new DataView(page.buffer), filled: 0, pieces: [], size: 0, count: 0 };
    });
  }

  /** Adds an entry: `head`, then the bytes of `body` from `start` to `end`. Up to 3 bytes past `end` are read too. */
  add(head: DataView, body: DataView, start: number, end: number): void {
    const bucket = this.#buckets[(hashOf(head, 0) >>> 1) % this.#buckets.length] as Bucket;
    const length = HEAD.end + end - start;
    if (bucket.filled + length > PAGE_BYTES) this.#flush(bucket);
    fill(bucket, head, 0, HEAD.end);
    bucket.size += length;
    bucket.count++;
    if (length <= PAGE_BYTES) fill(bucket, body, start, end);
    else {
      this.#flush(bucket);
      this.#write(bucket, new Uint8Array(body.buffer, body.byteOffset + start, end - start));
    }
  }

  /** Yields the entries of each bucket in the order in which they were added. All buckets use the same memory. */
  *read(): Generator<{ view: DataView; size: number; count: number }> {
    if (this.#tailBytes > 0) this.#writeTail();
    const bytes = Buffer.allocUnsafeSlow(this.#buckets.reduce((most, { size }) => Math.max(most, size), 0) + SLACK);
    for (const { page, filled, pieces, size, count } of this.#buckets) {
      let end = 0;
      for (let at = 0; at < pieces.length; at += 2) {
        end += this.#file.read(pieces[at] as number, pieces[at + 1] as number, bytes.subarray(end)).length;
      }
      page.copy(bytes, end, 0, filled);
      yield { view: viewOf(bytes.subarray(0, size)), size, count };
    }
  }

  close(): void {
    this.#file.close();
  }

  #flush(bucket: Bucket): void {
    this.#write(bucket, bucket.page.subarray(0, bucket.filled));
    bucket.filled = 0;
  }

  #write(bucket: Bucket, bytes: Uint8Array): void {
    const start = this.#file.size + this.#tailBytes;
    bucket.pieces.push(start, start + bytes.length);
    for (let at = 0; at < bytes.length; ) {
      const piece = bytes.subarray(at, at + WRITE_BYTES - this.#tailBytes);
      this.#tail.set(piece, this.#tailBytes);
      this.#tailBytes += piece.length;
      at += piece.length;
      if (this.#tailBytes === WRITE_BYTES) this.#writeTail();
    }
  }

  #writeTail(): void {
    this.#file.append(this.#tail.subarray(0, this.#tailBytes));
    this.#tailBytes = 0;
  }
}
