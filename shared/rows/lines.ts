export const MEBIBYTE = 1024 * 1024;
/** For a line of a file from Yandex. The longest real ones have some tens of kilobytes. */
export const MAX_LINE_BYTES = 8 * MEBIBYTE;
export const LINE_FEED = 10;

/**
 * Regroups bytes into blocks of whole lines, copying only the lines that straddle two chunks.
 * The last block lacks its line feed if the input did.
 */
export async function* lineBlocks(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
  maxLineBytes: number = MAX_LINE_BYTES,
): AsyncGenerator<Buffer> {
  let open: Buffer[] = [];
  let openBytes = 0;
  const extend = (piece: Buffer): void => {
    open.push(piece);
    openBytes += piece.length;
    if (openBytes > maxLineBytes) {
      throw new Error(
        `A line is longer than the limit of ${maxLineBytes / MEBIBYTE} MiB. The input is not what we read.`,
      );
    }
  };

  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(LINE_FEED) + 1;
    let start = 0;
    if (end > 0 && openBytes > 0) {
      start = chunk.indexOf(LINE_FEED) + 1;
      extend(chunk.subarray(0, start));
      yield Buffer.concat(open);
      open = [];
      openBytes = 0;
    }
    if (start < end) yield chunk.subarray(start, end);
    if (end < chunk.length) extend(chunk.subarray(end));
  }
  if (openBytes > 0) yield Buffer.concat(open);
}
