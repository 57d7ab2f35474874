import { TransientError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import { wellFormed } from "#shared/rows/byte-text";
import { LINE_FEED, lineBlocks, MEBIBYTE } from "#shared/rows/lines";
import type { CounterApi, LogRequest } from "../api.ts";

/** Gets a part's header and its name for errors. Its result gets the other lines, in blocks of whole lines of valid UTF-8. */
type PartReader = (header: string, where: string) => (block: Buffer) => Promise<void> | void;

/** A download that grows past this is stopped, so that a broken one can't fill the disk. */
const sizeLimit = (announced: number): number => 4 * announced + 16 * MEBIBYTE;

/** Downloads the logs of one order, and checks the size of each part. One instance serves all retries of a batch. */
export class Downloader {
  readonly #api: CounterApi;
  readonly #log: Log;
  /** The received size of each part that did not match its announced size. */
  readonly #oddParts = new Map<string, number>();
  /** The kinds of mismatch that a second download has confirmed. Further parts with them are accepted at once. */
  readonly #confirmed = new Set<string>();

  constructor(api: CounterApi, log: Log) {
    this.#api = api;
    this.#log = log;
  }

  async read({ request_id: id, size, parts }: LogRequest, openPart: PartReader): Promise<void> {
    if (size && !parts?.length) throw new Error(`Metrica lists no parts for log ${id} of ${size} bytes.`);
    for (const part of parts ?? []) {
      const where = `part ${part.part_number} of log ${id}`;
      await this.#api.download(id, part.part_number, async (chunks) => {
        let readBlock: ReturnType<PartReader> | undefined;
        let headerBytes = 0;
        let received = 0;
        for await (let block of lineBlocks(chunks)) {
          if (block.at(-1) !== LINE_FEED) throw new TransientError(`The download of ${where} ends inside a line.`);
          if (!readBlock) {
            headerBytes = block.indexOf(LINE_FEED) + 1;
            readBlock = openPart(block.toString("utf8", 0, headerBytes - 1), where);
            block = block.subarray(headerBytes);
          }
          received += block.length;
          if (received > sizeLimit(part.size)) {
            throw new Error(`Metrica announced ${part.size} bytes for ${where}, and sent over four times as many.`);
          }
          await readBlock(wellFormed(block));
        }
        this.#checkSize(where, received, headerBytes, part.size);
      });
    }
  }

  /** An announced size should leave out the header. If it counts the header or is too low, two equal downloads are trusted. */
  #checkSize(where: string, received: number, headerBytes: number, announced: number): void {
    if (received === announced) return;
    const mismatch = `Metrica announced ${announced} bytes for ${where}, and sent ${received}.`;
    if (received < announced && received + headerBytes !== announced) throw new TransientError(mismatch);
    const kind = received > announced ? "are too low" : "count the header";
    if (this.#oddParts.get(where) === received) this.#confirmed.add(kind);
    this.#oddParts.set(where, received);
    if (!this.#confirmed.has(kind)) throw new TransientError(mismatch);
    this.#log.warn(`${mismatch} A second download showed that the announced sizes ${kind}, so it is accepted.`, {
      lasting: true,
    });
  }
}
