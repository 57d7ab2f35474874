// The report in a terminal.
import { addDays } from "#shared/days/calendar";
import { intersect } from "#shared/days/ranges";
import { monthEnd } from "../period.ts";
import type { Screen, Style } from "../terminal/screen.ts";
import { drawTable } from "../terminal/table.ts";
import type { Breakdown } from "../views/sql/breakdown.ts";
import { type Column, LIST_COLUMNS, type Unit, unitOf, type Values } from "./columns.ts";
import type { Part } from "./figures-sql.ts";
import { type BreakdownList, METRIC_NAMES, type Report, type Row } from "./model.ts";
import { type Dictionary, wordFor } from "./words/dictionary.ts";
import { campaignLabels } from "./words/labels.ts";

interface Line {
  labels: string[];
  currency: string;
  cell(column: Column, unit: Unit): string;
  style?: Style | undefined;
}

/** The room that a label is sure of, before the figures go on in a second table. */
const LABEL_ROOM = 20;

function drawLines(screen: Screen, words: Dictionary, heads: string[], columns: Column[], lines: Line[]): string {
  const currencies = [...new Set(lines.map(({ currency }) => currency).filter(Boolean))];
  const mixed = currencies.length > 1;
  const titleOf = (column: Column): string =>
    words.columns[column] +
    (!mixed && (column === "cost" || column === "revenue") ? `, ${words.currency(currencies[0] ?? "")}` : "");
  const cellOf = (line: Line, column: Column): string => line.cell(column, unitOf(column));
  const widthOf = (column: Column): number =>
    2 + lines.reduce((most, line) => Math.max(most, cellOf(line, column).length), titleOf(column).length);

  const room = screen.width - LABEL_ROOM * heads.length - (mixed ? 5 : 0);
  const tables: Column[][] = [[]];
  for (const column of columns) {
    const last = tables.at(-1) ?? [];
    const fits = [...last, column].reduce((sum, each) => sum + widthOf(each), 0) <= room;
    if (fits || last.length < 3) last.push(column);
    else tables.push([column]);
  }
  const labelHeads = [...heads, ...(mixed ? [""] : [])].map((title) => ({ title, figure: false }));
  const draw = (own: Column[]): string =>
    drawTable(
      screen,
      [...labelHeads, ...own.map((column) => ({ title: titleOf(column), figure: true }))],
      lines.map((line) => ({
        style: line.style,
        cells: [...line.labels, ...(mixed ? [line.currency] : []), ...own.map((column) => cellOf(line, column))],
      })),
    );
  return tables.map(draw).join("\n\n");
}

function linesOf(
  words: Dictionary,
  { currency, figures, previous, change }: Row,
  label: string,
  style?: Style,
): Line[] {
  const line = (text: string, values: Values, format: "figure" | "change", own: Style | undefined): Line => ({
    labels: [text],
    currency,
    cell: (column, unit) => words[format](values[column] ?? null, unit),
    style: own,
  });
  return [
    line(label, figures, "figure", style),
    ...(previous ? [line(`  ${words.labels.previous}`, previous, "figure", "dim")] : []),
    ...(change ? [line(`  ${words.labels.change}`, change, "change", "dim")] : []),
  ];
}

const shownMetrics = (reports: Report[]): Column[] =>
  METRIC_NAMES.filter((name) => name !== "impressions" && reports.some(({ metrics }) => metrics.includes(name)));

export function drawClients(
  screen: Screen,
  words: Dictionary,
  reports: Report[],
  isShown: (row: Row) => boolean,
): string {
  const lines = reports.flatMap(({ client, totals }) =>
    totals.filter(isShown).flatMap((row) => linesOf(words, row, client || words.labels.noClient)),
  );
  if (lines.length === 0) return words.labels.noRows;
  return drawLines(screen, words, [words.groupings.client], shownMetrics(reports), lines);
}

export function drawReport(
  screen: Screen,
  words: Dictionary,
  report: Report,
  by: Exclude<Part, "client">,
  isShown: (row: Row) => boolean,
): string {
  const { campaigns, channels, days, weeks, months, period } = report;
  const all = { campaign: campaigns, channel: channels, day: days, week: weeks, month: months }[by];
  const rows = all.filter(isShown);
  if (rows.length === 0) return words.labels.noRows;
  // Under some of the rows, a total of all would be read as theirs.
  const totals = rows.length < all.length ? [] : by === "channel" ? report.channelTotals : report.totals;
  const campaignLabel = campaignLabels(
    words,
    campaigns.map(({ key, name }) => [key, name]),
  );
  const labelOf = ({ key, name }: Row): string => {
    if (by === "campaign") return campaignLabel(key, name);
    if (by === "channel") return wordFor(words.channels, key);
    if (by === "day") return words.day(key);
    // The period may have only a part of a week or a month, so the label names the days.
    const last = by === "week" ? addDays(key, 6) : monthEnd(key);
    const isWholeMonth = by === "month" && key >= period[0] && last <= period[1];
    return isWholeMonth ? words.month(key) : words.days(intersect([[key, last]], [period]));
  };
  return drawLines(screen, words, [words.groupings[by]], shownMetrics([report]), [
    ...rows.flatMap((row) => linesOf(words, row, labelOf(row))),
    ...totals.flatMap((row) => linesOf(words, row, words.labels.total, "bold")),
  ]);
}

export function drawList(screen: Screen, words: Dictionary, { rows, totals }: BreakdownList, by: Breakdown): string {
  if (rows.length === 0) return words.labels.noRows;
  const campaignLabel = campaignLabels(
    words,
    rows.map((row) => [row.campaign_id, row.campaign_name]),
  );
  const line = (labels: string[], values: Values & { currency: string }, style?: Style): Line => ({
    labels,
    currency: values.currency,
    cell: (column, unit) => words.figure(values[column] ?? null, unit),
    style,
  });
  const table = drawLines(screen, words, [words.groupings[by], words.groupings.campaign], LIST_COLUMNS, [
    ...rows.map((row) =>
      line([row.text ?? words.labels.noText, campaignLabel(row.campaign_id, row.campaign_name)], row),
    ),
    ...totals.map((total) => line([words.labels.total, ""], total, "bold")),
  ]);
  const more = totals.reduce((sum, { count }) => sum + count, 0) - rows.length;
  return more > 0 ? `${table}\n${screen.paragraph(words.moreRows(more), "dim")}` : table;
}
