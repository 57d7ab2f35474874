import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf, TransientError } from "#shared/errors";
import { type HttpResponse, request, UNPACKING } from "#shared/http/client";
import { isPassing, passingError } from "#shared/http/passing";
import { MEBIBYTE } from "#shared/rows/lines";

const SERVICE = "Webmaster's file storage";
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
/** About 30 million rows. */
const MAX_UNPACKED_BYTES = 4096 * MEBIBYTE;

/**
 * Hands an export's unpacked bytes to `use`, or answers false if the link is dead. The bytes end without an error only
 * if the file is whole. The link is signed: it needs no token, and no message may show it.
 */
export function download(
  link: string,
  silenceMs: number | undefined,
  use: (chunks: AsyncIterable<Buffer>) => Promise<void>,
  maxBytes: number = MAX_UNPACKED_BYTES,
): Promise<boolean> {
  return request({ service: SERVICE, url: link, silenceMs }, async (response) => {
    const { status } = response;
    // It is not known which refusal an expired link gets.
    if (status >= 400 && !isPassing(status)) return false;
    if (status !== 200) throw passingError(response, `${SERVICE} answered HTTP ${status}.`);
    await use(limited(unpacked(response), maxBytes));
    return true;
  });
}

async function* unpacked(response: HttpResponse): AsyncGenerator<Buffer> {
  const chunks = response.chunks();
  let head = Buffer.alloc(0);
  while (head.length < GZIP_MAGIC.length) {
    const next = await chunks.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* body(): AsyncGenerator<Buffer> {
    yield head;
    yield* chunks;
  }

  if (head.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) {
    try {
      yield* pipeline(body, createGunzip(UNPACKING), () => {});
    } catch (error) {
      throw error instanceof TransientError
        ? error
        : new TransientError(`The export's file is cut or damaged: ${messageOf(error)}.`);
    }
  } else if (response.header("content-encoding") === "gzip" || Number(response.header("content-length")) > 0) {
    // The HTTP client has unpacked it, or checks its length.
    yield* body();
  } else throw new TransientError(`${SERVICE} sent no gzip file.`);
}

async function* limited(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`The export unpacks to over the limit of ${maxBytes / MEBIBYTE} MiB.`);
    yield chunk;
  }
}
