// Made-up input for the destination.
import { Readable } from "node:stream";
import { clickhouseRomi } from "#destination/destination";
import type { SelectedStream } from "#shared/protocol/catalog";
import { RECORD_END, recordStart } from "#shared/protocol/messages";
import { Output } from "#shared/protocol/output";
import type { Layout } from "#shared/tables/layout";
import type { Marker, WholeDay } from "#shared/tables/markers";
import { simulatedClock } from "#simulator/clock";
import { outcomeOf, recorder } from "../support/connection.ts";
import type { TestWarehouse } from "../support/warehouse.ts";

export const [D1, D2, D3, D4] = ["2026-03-01", "2026-03-02", "2026-03-03", "2026-03-04"] as const;
export const NOW = "2026-03-10T09:00:00Z";

export const BY_DAY: Layout = {
  columns: [
    { name: "day", type: "Date", required: true },
    { name: "label", type: "String", required: true },
  ],
  sort_key: ["day"],
  day_column: "day",
  partition: "day_number",
  technical: "import",
};
export const UNPARTITIONED: Layout = { ...BY_DAY, sort_key: ["label"], partition: "none", technical: "none" };
export const SNAPSHOT: Layout = { ...UNPARTITIONED, day_column: undefined, technical: "created" };
export const BY_PATH: Layout = {
  ...BY_DAY,
  columns: [...BY_DAY.columns, { name: "path", type: "String", required: true }],
  path_column: "path",
  partition: "day",
};

export function withColumns(layout: Layout, ...columns: Layout["columns"]): Layout {
  return { ...layout, columns: [...layout.columns, ...columns] };
}

export function state(cursor: object = {}, marker?: Marker, name = "t"): string {
  const stream_state = { format: 1, day_column: "day", started: D4, settled: [], ...cursor, marker };
  const stream = { stream_descriptor: { name }, stream_state };
  return `${JSON.stringify({ type: "STATE", state: { type: "STREAM", stream } })}\n`;
}

export function records(rows: object[], name = "t"): string {
  return rows.map((row) => recordStart(name, 1) + JSON.stringify(row) + RECORD_END).join("");
}

export function begin(layout: Layout, empties_table?: string, name = "t"): string {
  return state({}, { kind: "begin", layout, empties_table }, name);
}

interface BatchOptions extends Partial<Pick<WholeDay, "mode" | "settled">> {
  paths?: string[];
  cursor?: object;
  empties?: string;
  name?: string;
}

/** A whole batch. Each day has a list of rows, or of their labels. */
export function batch(layout: Layout, days: Record<string, (string | object)[]>, options: BatchOptions = {}): string {
  const { mode = "replace", settled = true, paths, cursor, empties, name } = options;
  const rows = Object.entries(days).flatMap(([day, list]) =>
    list.map((row) => (typeof row === "string" ? { day, label: row } : { day, label: "", ...row })),
  );
  const listed = Object.entries(days).map(([day, list]) => ({ day, rows: list.length, mode, settled }));
  return (
    begin(layout, empties, name) + records(rows, name) + state(cursor, { kind: "commit", days: listed, paths }, name)
  );
}

export async function write(
  warehouse: { config: unknown },
  input: string | AsyncIterable<Buffer>,
  { catalog, jobId }: { catalog?: SelectedStream[]; jobId?: string } = {},
) {
  const clock = simulatedClock(NOW);
  const { stream, messages } = recorder();
  const ok = await clickhouseRomi.write(
    { config: warehouse.config, catalog },
    { clock, jobId, output: new Output(stream, clock) },
    typeof input === "string" ? Readable.from([Buffer.from(input)]) : input,
  );
  const echoes = messages.flatMap((message) => (message.type === "STATE" ? [message.state] : []));
  return { ...outcomeOf(ok, messages), echoes, cursor: echoes.at(-1)?.stream?.stream_state };
}

/** Writes, and fails the test unless all went well. */
export async function load(...args: Parameters<typeof write>) {
  const outcome = await write(...args);
  if (!outcome.ok) throw new Error(outcome.errors.join("\n"));
  return outcome;
}

/** The table as "day of month:label", in order. */
export async function labels(warehouse: TestWarehouse, table = "t"): Promise<string[]> {
  const sql = `SELECT concat(toString(toDayOfMonth(day)), ':', label) AS row FROM ${table} ORDER BY row`;
  return (await warehouse.query<{ row: string }>(sql)).map(({ row }) => row);
}

/** The journal as "day of month outcome before>after", with a "?" for an entry that is not settled. */
export async function journal(warehouse: TestWarehouse): Promise<string[]> {
  const entries = await warehouse.query("SELECT *, toDayOfMonth(day) AS n FROM _romi_loads ORDER BY entry");
  return entries.map((e) => `${e.n ?? "all"} ${e.outcome} ${e.rows_before}>${e.rows_after}${e.settled ? "" : "?"}`);
}
