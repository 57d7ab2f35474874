import { TransientError } from "#shared/errors";
import type { Log } from "#shared/protocol/output";
import { wellFormed } from "#shared/rows/byte-text";
import { LINE_FEED, lineBlocks, MEBIBYTE } from "#shared/rows/lines";
import type { LogRequest, LogsApi } from "../api.ts";

/** Takes the lines below a part's header, in blocks of whole lines of valid UTF-8. */
export type BlockReader = (block: Buffer) => Promise<void> | void;
/** `where` names the part for errors. */
type PartReader = (header: string, where: string) => BlockReader;

/** Far above any honest slip in the size that Metrica announces. */
const sizeLimit = (announced: number): number => 4 * announced + 16 * MEBIBYTE;

/** Downloads the logs of one order, and proves each part complete. It lives through the retries of a batch. */
export class Downloader {
  readonly #api: LogsApi;
  readonly #log: Log;
  /** The bytes that came for each part whose size was off. */
  readonly #oddParts = new Map<string, number>();
  readonly #provenSlips = new Set<string>();

  constructor(api: LogsApi, log: Log) {
    this.#api = api;
    this.#log = log;
  }

  async read({ request_id: id, size, parts }: LogRequest, openPart: PartReader): Promise<void> {
    if (size && !parts?.length) throw new Error(`Metrica lists no parts for log ${id} of ${size} bytes.`);
    for (const part of parts ?? []) {
      const where = `part ${part.part_number} of log ${id}`;
      await this.#api.download(id, part.part_number, async (chunks) => {
        let readBlock: BlockReader | undefined;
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

  /** A size leaves out the header. One that counts it, or is too low, is accepted once a second download agrees. */
  #checkSize(where: string, received: number, headerBytes: number, announced: number): void {
    if (received === announced) return;
    const mismatch = `Metrica announced ${announced} bytes for ${where}, and sent ${received}.`;
    if (received < announced && received + headerBytes !== announced) throw new TransientError(mismatch);
    const slip = received > announced ? "are too low" : "count the header";
    if (this.#oddParts.get(where) === received) this.#provenSlips.add(slip);
    this.#oddParts.set(where, received);
    if (!this.#provenSlips.has(slip)) throw new TransientError(mismatch);
    this.#log.warn(`${mismatch} A second download showed that the announced sizes ${slip}, so it is accepted.`);
  }
}
