import { isUtf8 } from "node:buffer";
import { TransientError } from "#shared/protocol/errors";
import { LINE_FEED, lineBlocks, MEBIBYTE } from "#shared/protocol/lines";
import type { Log } from "#shared/protocol/output";
import type { LogRequest, LogsApi } from "./api.ts";

/** Takes the lines below a part's header, in blocks of whole lines of valid UTF-8. */
export type BlockReader = (block: Buffer) => Promise<void> | void;
/** `where` names the part for errors. */
export type PartReader = (header: string, where: string) => BlockReader;

/** Far above any honest slip in the size that Metrica announces. */
const sizeLimit = (announced: number): number => 4 * announced + 16 * MEBIBYTE;

/** Downloads the logs of one order, and proves each part complete. It lives through the retries of a batch. */
export class Downloader {
  readonly #api: LogsApi;
  readonly #log: Log;
  readonly #longParts = new Map<string, number>();
  #sizesRunLow = false;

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
        let received = 0;
        for await (let block of lineBlocks(chunks)) {
          if (block.at(-1) !== LINE_FEED) throw new TransientError(`The download of ${where} ends inside a line.`);
          if (!readBlock) {
            const headerEnd = block.indexOf(LINE_FEED);
            readBlock = openPart(block.toString("utf8", 0, headerEnd), where);
            block = block.subarray(headerEnd + 1);
          }
          received += block.length;
          if (received > sizeLimit(part.size)) {
            throw new Error(`Metrica announced ${part.size} bytes for ${where}, and sent over four times as many.`);
          }
          // Decoding puts U+FFFD in place of broken bytes, which JSON can't carry.
          await readBlock(isUtf8(block) ? block : Buffer.from(block.toString()));
        }
        this.#checkSize(where, received, part.size);
      });
    }
  }

  /** A short part is never accepted. A long one is, once a second download has shown that the size was wrong. */
  #checkSize(where: string, received: number, announced: number): void {
    if (received === announced) return;
    const mismatch = `Metrica announced ${announced} bytes for ${where}, and sent ${received}.`;
    if (received < announced) throw new TransientError(mismatch);
    this.#sizesRunLow ||= this.#longParts.get(where) === received;
    this.#longParts.set(where, received);
    if (!this.#sizesRunLow) throw new TransientError(mismatch);
    this.#log.warn(`${mismatch} A second download showed that the announced sizes are too low, so it is accepted.`);
  }
}
