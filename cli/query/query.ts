import { text } from "node:stream/consumers";
import { ConfigError } from "#shared/errors";
import { EXIT, type ExitCode } from "../exit-codes.ts";
import type { Host } from "../host.ts";
import { openProjectOrDemo, type ProjectOptions } from "../project/project.ts";
import { withWarehouse } from "../project/warehouse.ts";
import { Screen } from "../terminal/screen.ts";
import { FORMATTERS, type Format, type Formatter } from "./formats.ts";

export interface QueryOptions extends ProjectOptions {
  format: Format;
  bom?: boolean | undefined;
}

/** A table sizes its columns block by block. */
const BLOCK_ROWS = 500;

/** `answer` is in blocks of rows, of which the first two are the columns' names and types. */
export async function printAnswer(
  screen: Screen,
  answer: AsyncIterable<unknown[][]> | Iterable<unknown[][]>,
  options: QueryOptions,
): Promise<void> {
  let formatter: Formatter | undefined;
  let rows: unknown[][] = [];
  let total = 0;

  async function begin([names = [], types = []]: unknown[][]): Promise<Formatter> {
    const columns = names.map((name, n) => ({ name: String(name), type: String(types[n]) }));
    const begun = FORMATTERS[options.format](columns, screen);
    await screen.write((options.bom ? "\uFEFF" : "") + begun.start);
    return begun;
  }

  async function flush(atLeast: number): Promise<void> {
    let start = 0;
    for (; formatter && rows.length - start >= atLeast; start += BLOCK_ROWS) {
      const block = rows.slice(start, start + BLOCK_ROWS);
      await screen.write(formatter.block(block, total));
      total += block.length;
    }
    rows = rows.slice(start);
  }

  for await (const more of answer) {
    rows = rows.concat(more);
    if (!formatter && rows.length >= 2) formatter = await begin(rows.splice(0, 2));
    await flush(BLOCK_ROWS);
  }
  formatter ??= await begin([]);
  await flush(1);
  await screen.write(formatter.end(total));
}

export async function query(host: Host, typed: string, options: QueryOptions): Promise<ExitCode> {
  const sql = (typed === "-" ? await text(host.stdin) : typed).trim().replace(/;+$/, "");
  if (!sql) throw new ConfigError('There is no statement to run. Try: romi query "SHOW TABLES"');
  if (/\sFORMAT\s+(JSON|CSV|TSV|TabSeparated|Pretty|Vertical|Markdown|Parquet|Values)\w*$/i.test(sql)) {
    throw new ConfigError("Leave FORMAT out of the statement, and choose one with --format.");
  }
  const project = await openProjectOrDemo(host, options);
  await withWarehouse(project, (warehouse) =>
    printAnswer(new Screen(host.stdout, host.env), warehouse.rows(sql), options),
  );
  return EXIT.ok;
}
