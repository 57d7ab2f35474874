import { createReadStream, createWriteStream, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip, gzipSync } from "node:zlib";
import { expectedBytes, headerLine, type LogContent, logLines } from "./log-lines.ts";

export interface Part {
  /** Uncompressed and without the header line, as Yandex counts it. */
  size: number;
  read(gzip: boolean): Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  discard(): void;
}

interface LogFiles {
  /** A small log is ready at once and stays in memory. A big one is written to disk in the background. */
  render(content: LogContent): Part[] | Promise<Part[]>;
  close(): Promise<void>;
}

const MEMORY_BYTES = 8 * 2 ** 20;
const CHUNK_BYTES = 256 * 2 ** 10;
const FAST = { level: 1, chunkSize: CHUNK_BYTES };

export function memoryPart(chunks: Buffer[], size: number): Part {
  return {
    size,
    read: (gzip) => (gzip ? [gzipSync(Buffer.concat(chunks), FAST)] : chunks),
    discard: () => chunks.splice(0),
  };
}

function filePart(path: string, size: number, storedGzip: boolean): Part {
  return {
    size,
    async *read(gzip) {
      const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
      yield* gzip === storedGzip ? file : file.compose(gzip ? createGzip(FAST) : createGunzip(FAST));
    },
    discard: () => rmSync(path, { force: true }),
  };
}

/** Each part must be read to its end before the next is asked for; only then is its `size` final. */
function* split(content: LogContent): Generator<{ chunks: Iterable<Buffer>; size: number }> {
  const lines = logLines(content);
  let line = lines.next();

  function* chunksOf(part: { size: number }): Generator<Buffer> {
    yield Buffer.from(headerLine(content.order, content.settings));
    const hasRoom = (): boolean => part.size < content.settings.partBytes;
    while (!line.done && hasRoom()) {
      // A character takes at most three bytes.
      const chunk = Buffer.allocUnsafe(Math.max(CHUNK_BYTES, 3 * line.value.length));
      let filled = 0;
      for (; !line.done && hasRoom() && filled + 3 * line.value.length <= chunk.length; line = lines.next()) {
        const bytes = chunk.write(line.value, filled);
        filled += bytes;
        part.size += bytes;
      }
      yield Buffer.from(chunk.subarray(0, filled));
    }
  }

  while (!line.done) {
    const part = { size: 0 };
    yield Object.assign(part, { chunks: chunksOf(part) });
  }
}

export function logFiles(): LogFiles {
  const closing = new AbortController();
  const writing: Promise<Part[]>[] = [];
  let folder: string | undefined;

  async function write(content: LogContent, prefix: string): Promise<Part[]> {
    const { gzip } = content.settings;
    const parts: Part[] = [];
    for (const part of split(content)) {
      const path = `${prefix}-${parts.length}`;
      const file = createWriteStream(path);
      if (gzip) await pipeline(part.chunks, createGzip(FAST), file, { signal: closing.signal });
      else await pipeline(part.chunks, file, { signal: closing.signal });
      parts.push(filePart(path, part.size, gzip));
    }
    return parts;
  }

  return {
    render(content) {
      if (expectedBytes(content.order, content.days) <= MEMORY_BYTES) {
        return Array.from(split(content), (part) => memoryPart([...part.chunks], part.size));
      }
      folder ??= mkdtempSync(join(tmpdir(), "simulated-metrica-"));
      const parts = write(content, join(folder, String(writing.length)));
      writing.push(parts);
      return parts;
    },
    async close() {
      closing.abort();
      await Promise.allSettled(writing);
      if (folder) rmSync(folder, { recursive: true, force: true });
    },
  };
}
