import { TransientError } from "#shared/errors";
import type { ReportFile } from "./report-file.ts";

/** The most rows that Direct puts in one report. */
export const PAGE_ROWS = 1_000_000;

interface Line {
  /** The cells that the report is sorted by. */
  key: string;
  start: number;
}

/**
 * The pages of a report, which together hold each row once.
 *
 * Direct can't sort by criterion, so rows with equal sort keys may come in another order in the next page. The last group
 * of such rows is therefore dropped from a full page, and the next page starts one row before that group. If its first
 * two rows then have other keys than in the earlier page, Yandex has revised the days in between and the offset is wrong.
 */
export async function* pagesOf(
  download: (offset: number) => Promise<ReportFile>,
  sortKeys: readonly string[],
  pageRows: number = PAGE_ROWS,
): AsyncGenerator<ReportFile> {
  let offset = 0;
  let boundary: [kept: Line, dropped: Line] | undefined;
  do {
    const page = await download(offset);
    try {
      let from = 0;
      if (boundary) {
        const [repeated, first] = page.blocks.slice(0, 2).flatMap((block) => linesOf(page, block, sortKeys));
        if (repeated?.key !== boundary[0].key || first?.key !== boundary[1].key) {
          throw new TransientError("Direct's figures changed between two pages of a report.");
        }
        from = first.start;
      }
      boundary = undefined;
      // With more rows than were asked for, the limit was not applied, and the report is whole.
      if (page.rows === pageRows) {
        const { kept, dropped, count } = lastGroup(page, sortKeys);
        if (!kept || !dropped || kept.start < from) {
          throw new Error(`One ad has about ${pageRows} rows in a day, which Direct can't page. Choose fewer fields.`);
        }
        boundary = [kept, dropped];
        offset += page.rows - count - 1;
      }
      const to = boundary?.[1].start ?? page.file.size;
      const blocks = page.blocks.map(([start, end]): [number, number] => [Math.max(start, from), Math.min(end, to)]);
      yield { ...page, blocks: blocks.filter(([start, end]) => start < end) };
    } finally {
      page.file.close();
    }
  } while (boundary);
}

/** The first row of the page's last group, the row before it, and the size of the group. */
function lastGroup(page: ReportFile, sortKeys: readonly string[]): { kept?: Line; dropped?: Line; count: number } {
  let dropped: Line | undefined;
  let count = 0;
  for (const block of page.blocks.toReversed()) {
    for (const line of linesOf(page, block, sortKeys).reverse()) {
      if (dropped && line.key !== dropped.key) return { kept: line, dropped, count };
      dropped = line;
      count++;
    }
  }
  return { count };
}

function linesOf({ file, headings }: ReportFile, block: [number, number], sortKeys: readonly string[]): Line[] {
  const indexes = sortKeys.map((key) => headings.indexOf(key));
  let end = block[0];
  const lines = file
    .read(...block)
    .toString("latin1")
    .split("\n");
  return lines.slice(0, -1).map((line) => {
    const cells = line.split("\t");
    const start = end;
    end += line.length + 1;
    return { key: indexes.map((index) => cells[index]).join("\t"), start };
  });
}
