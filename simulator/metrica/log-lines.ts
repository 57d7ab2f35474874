import { cellWriter } from "./cells.ts";
import type { GivenRow } from "./day.ts";
import { knownField, withModel } from "./field-names.ts";
import { type LoggedDay, ROWS } from "./rows.ts";
import type { LogSource, MetricaSettings, Order } from "./settings.ts";

/** A log's content, fixed at the moment it is prepared. */
export interface LogContent {
  order: Order;
  days: LoggedDay[];
  settings: MetricaSettings;
  /** Picks the order of rows. */
  shuffle: number;
}

export function headerLine({ fields, attribution }: Order, { header }: MetricaSettings): string {
  return `${fields.map((name) => (header === "resolved" ? withModel(name, attribution) : name)).join("\t")}\n`;
}

/** A given cell serves its field under any name: retired, short, or with any attribution model. */
export function givenCells(source: LogSource, row: GivenRow | undefined): Map<string, string> {
  const cells = typeof row === "object" ? Object.entries(row) : [];
  return new Map(cells.map(([name, cell]) => [knownField(source, name).name, cell]));
}

function* dayLines<Source extends LogSource>(
  source: Source,
  content: LogContent,
  logged: LoggedDay,
): Generator<string> {
  const { order, settings, shuffle } = content;
  const fields = order.fields.map((name) => knownField(source, name, order.attribution));
  const writers = fields.map((field) => cellWriter(field, settings.arrayQuotes));
  const givenRows = logged.day.given[source];
  const rowLimit = settings.rowLimit?.(logged.day.date, source);
  let row = 0;
  for (const made of ROWS[source](logged, shuffle)) {
    if (row === rowLimit) return;
    let cells: string[] | null = writers.map((write) => write(made));
    const given = givenRows?.[row];
    if (typeof given === "string") cells = given.split("\t");
    else if (given) {
      const raw = givenCells(source, given);
      cells = cells.map((cell, place) => raw.get(fields[place]?.name ?? "") ?? cell);
    }
    if (settings.corrupt) cells = settings.corrupt(cells, { source, day: logged.day.date, row, fields: order.fields });
    if (cells) yield `${cells.join("\t")}\n`;
    row++;
  }
}

/** The days take turns, as real rows are not sorted by time. */
export function* logLines(content: LogContent): Generator<string> {
  const open = new Set(content.days.map((logged) => dayLines(content.order.source, content, logged)));
  while (open.size > 0) {
    for (const lines of open) {
      const line = lines.next();
      if (line.done) open.delete(lines);
      else yield line.value;
    }
  }
}

/** Rough, like Yandex's own figure, and never 0. */
export function expectedBytes({ source, fields }: Order, days: LoggedDay[]): number {
  const visits = days.reduce((sum, { day }) => sum + Math.max(1, day.visits), 0);
  return visits * fields.length * (source === "hits" ? 80 : 15);
}
