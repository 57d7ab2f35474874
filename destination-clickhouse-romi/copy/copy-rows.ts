import { randomBytes } from "node:crypto";
import { TransientError } from "#shared/errors";
import { MEBIBYTE } from "#shared/rows/lines";
import { partitionsOf } from "../publish/slices.ts";
import { createStaging, dropTable, stagingName } from "../publish/staging.ts";
import { alterTable } from "../tables/prepare.ts";
import type { StoredTable } from "../tables/stored-table.ts";
import { refusalIn } from "../warehouse/errors.ts";
import { literal, qualified } from "../warehouse/sql.ts";
import type { Warehouse } from "../warehouse/warehouse.ts";
import { type Checksums, type DayKey, isSame, onDays, readChecksums, type Shape, valueAs } from "./checksums.ts";

/** One table on both sides. */
export interface Route {
  source: Warehouse;
  target: Warehouse;
  original: StoredTable;
  table: StoredTable;
  shape: Shape;
}

/** A killed copy repeats at most one batch. A server's profile may allow an insert no more than 100 partitions. */
const BATCH = { rows: 2_000_000, days: 100 };
const INSERT_BYTES = 16 * MEBIBYTE;
/** A column of staging that stores nothing. It takes the random number that ends each row. */
const ROW_END = "_romi_row_end";

function batchesOf(days: Checksums): Checksums[] {
  const batches: Checksums[] = [];
  let rows = 0;
  for (const [day, checksum] of days) {
    const last = batches.at(-1);
    rows += checksum.rows;
    if (last && last.size < BATCH.days && rows <= BATCH.rows) last.set(day, checksum);
    else {
      batches.push(new Map([[day, checksum]]));
      rows = checksum.rows;
    }
  }
  return batches;
}

/** Regroups an answer into pieces of whole rows. A server that fails in mid-answer appends the text of its error. */
async function* wholeRows(chunks: AsyncIterable<Uint8Array>, rowEnd: Buffer): AsyncGenerator<Buffer> {
  let held: Uint8Array[] = [];
  let size = 0;
  function takeRows(): Buffer {
    const bytes = Buffer.concat(held);
    const last = bytes.lastIndexOf(rowEnd);
    const end = last < 0 ? 0 : last + rowEnd.length;
    held = [bytes.subarray(end)];
    size = 0;
    return bytes.subarray(0, end);
  }
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size >= INSERT_BYTES) yield takeRows();
  }
  yield takeRows();
  const error = /Code: \d+\. DB::Exception.*/.exec(Buffer.concat(held).toString());
  if (error) throw refusalIn(error[0]);
}

/**
 * Rows travel as RowBinary, since text would round floats and shift times between zones. That format does not show
 * where a row ends, so each row gets a random number as its last column. The next piece is read during each insert.
 */
async function fillStaging(
  { source, target, original, table, shape }: Route,
  staging: string,
  where: string,
): Promise<void> {
  const rowEnd = randomBytes(8);
  const columns = table.columns.filter(({ name }) => shape.columns.some((column) => column.name === name));
  const values = [...columns.map((column) => valueAs(original, column)), `toUInt64('${rowEnd.readBigUInt64LE()}')`];
  const names = [...columns.map(({ name }) => name), ROW_END];
  const select = `SELECT ${values.join(", ")} FROM ${qualified(source, original.name)} WHERE ${where}`;
  let inserting = Promise.resolve();
  for await (const rows of wholeRows(source.stream(select, "RowBinary"), rowEnd)) {
    await inserting;
    if (rows.length > 0) inserting = target.insert(staging, names, rows, rowEnd);
    // Its error is thrown where it is awaited.
    inserting.catch(() => {});
  }
  await inserting;
}

function describe(days: readonly DayKey[]): string {
  return days.length === 1 ? (days[0] ?? "the table") : `${days.length} days from ${days.at(-1)} to ${days[0]}`;
}

async function copyBatch(route: Route, batch: Checksums): Promise<void> {
  const { target, table, shape } = route;
  const where = onDays(shape, [...batch.keys()]);
  const staging = stagingName(table.name);
  const name = qualified(target, table.name);
  try {
    await createStaging(target, staging, table, [`ADD COLUMN ${ROW_END} UInt64 EPHEMERAL 0`]);
    await fillStaging(route, staging, where);
    const staged = await readChecksums(target, { ...table, name: staging }, shape);
    const wrong = [...new Set([...batch.keys(), ...staged.keys()])].filter(
      (day) => !isSame(batch.get(day), staged.get(day)),
    );
    if (wrong.length > 0) {
      throw new TransientError(
        `The count or checksum of ${describe(wrong)} is not the source's, so those rows were not stored. If the source ` +
          "was being loaded, copy again. Otherwise give the target's columns the source's types.",
      );
    }
    if ((await target.query(`SELECT 1 FROM ${name} WHERE ${where} LIMIT 1`)).length > 0) {
      throw new TransientError("Something else is writing the target's table. Copy again once it has ended.");
    }
    const partitions = [...(await partitionsOf(target, staging)).keys()];
    const moves = partitions.map((id) => `MOVE PARTITION ID ${literal(id)} TO TABLE ${name}`);
    // Parts move one by one, so a crash can leave a part of a day. The repair deletes it, and the next copy brings the day.
    await target.run(alterTable(target, staging, moves), alterTable(target, table.name, [`DELETE WHERE ${where}`]));
  } finally {
    // If this fails, the next copy or load drops it.
    await dropTable(target, staging).catch(() => {});
  }
}

/** Adds days that the target lacks. A day enters the table only once its rows in staging have the source's checksum. */
export async function copyRows(route: Route, days: Checksums): Promise<void> {
  for (const batch of batchesOf(days)) await copyBatch(route, batch);
}
