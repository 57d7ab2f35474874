import type { Day } from "../days/calendar.ts";
import type { DaySet } from "../days/ranges.ts";
import { messageOf } from "../errors.ts";
import { recordStart } from "../protocol/messages.ts";
import { OpenBatch } from "../source/open-batch.ts";
import type { Column, Layout } from "../tables/layout.ts";
import type { Row, RowSink } from "./sink.ts";

/** For the tests of a file reader: runs `read` on a real batch, and gives its records and its failed days. */
export async function recordsOf(
  layout: Layout,
  days: DaySet,
  read: (sink: RowSink) => Promise<void>,
  columns: readonly Column[] = layout.columns,
): Promise<{ rows: Row[]; failed: Map<Day, string> }> {
  const rows: Row[] = [];
  const batch = new OpenBatch(days, {
    layout,
    columns,
    recordStart: recordStart("table", 0),
    begin: async () => {},
    async records(bytes, count) {
      const lines = Buffer.from(bytes).toString().split("\n").slice(0, -1);
      if (lines.length !== count) throw new Error(`${lines.length} records were counted as ${count}.`);
      rows.push(...lines.map((line) => JSON.parse(line).record.data));
    },
  });
  await batch.restart();
  await read(batch);
  await batch.finish();
  return { rows, failed: new Map(Array.from(batch.failures, ([day, error]) => [day, messageOf(error)])) };
}
