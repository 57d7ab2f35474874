// The report as an Excel workbook. Each cell's type is given, so ids keep their digits and no text becomes a formula.
import writeExcelFile, { type Cell, type CellObject, type Sheet } from "write-excel-file/universal";
import { type Column, type Unit, unitOf } from "../columns.ts";
import { type Dictionary, UNKNOWN } from "../words/dictionary.ts";
import { fullName } from "../words/labels.ts";
import { type Contents, currenciesOf, type Line, type Table } from "./contents.ts";

type Style = Omit<CellObject, "value" | "type">;
type Page = Sheet<Blob>;

const BOLD: Style = { fontWeight: "bold" };
const SOFT: Style = { textColor: "#5D6472" };
const HEAD: Style = {
  ...BOLD,
  textColor: "#FFFFFF",
  backgroundColor: "#2457D6",
  wrap: true,
  alignVertical: "center",
  height: 34,
};
const TOTAL: Style = { ...BOLD, backgroundColor: "#F4F6F9", topBorderStyle: "thin" };
const FORMATS: Record<Unit, string> = { money: "#,##0.00", count: "#,##0", percent: "0.0%" };
const [FIGURE_WIDTH, WIDEST_TEXT, PROSE_WIDTH] = [16, 60, 100];

const CELL: Style = { height: 18, alignVertical: "center" };

/** Excel reads `_x000A_` in a text as the character of that code, unless the underscore is written so itself. */
const text = (value: string, style: Style = {}): Cell => ({
  type: String,
  value: value.replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_"),
  format: "@",
  ...CELL,
  ...style,
});

/** An empty cell would count as 0 in a formula, so what is not measured is a dash. */
function number(value: number | null | undefined, format: string, style: Style): Cell {
  if (value === null || value === undefined) return text(UNKNOWN, { align: "right", ...style });
  return {
    type: Number,
    value: format.includes("%") ? Number((value / 100).toFixed(6)) : value,
    format,
    ...CELL,
    ...style,
  };
}

const figure = (value: number | null | undefined, column: Column, style: Style = {}): Cell =>
  number(value, FORMATS[unitOf(column)], style);

function change(words: Dictionary, value: number | null | undefined, column: Column, style: Style = {}): Cell {
  const digits = unitOf(column) === "percent" ? `0.0" ${words.points}"` : "0.0%";
  return number(value, `+${digits};-${digits};${digits}`, style);
}

const day = (words: Dictionary, iso: string): Cell => ({
  type: Date,
  value: new Date(iso),
  format: words.file.dayFormat,
  align: "left",
  ...CELL,
});

const titled = (words: Dictionary, name: string, column: Column, currency: string | undefined): string =>
  unitOf(column) === "money" && currency ? `${name},\u00a0${words.currency(currency)}` : name;

/** Excel does not fit a row to wrapped text until it is edited. */
const wrapped = (value: string, width: number): Style =>
  value.length > width ? { wrap: true, height: Math.min(400, 4 + 14 * Math.ceil((1.1 * value.length) / width)) } : {};

/** One row of titles, a row for each line, and the totals after an empty row, which keeps them out of sorting. */
function tableSheet(words: Dictionary, sheet: string, table: Table): Page[] {
  const { head, isByDay, columns, lines, totals, unlisted = 0, remarks = [] } = table;
  if (lines.length === 0) return [];
  const currencies = currenciesOf(table);
  const isMixed = currencies.length > 1;
  const { labels } = words.file;
  const allTexts: [title: string, read: (line: Line) => string | undefined][] = [
    [head, ({ label }) => label],
    [words.groupings.campaign, ({ campaign }) => campaign],
    [labels.campaignId, ({ campaignId }) => campaignId],
    [labels.currency, ({ currency }) => (isMixed ? currency : undefined)],
  ];
  const texts = allTexts.filter(([, read]) => lines.some(read));
  const compared = lines.some(({ previous }) => previous) ? columns : [];
  const titleOf = (column: Column): string =>
    titled(words, words.columns[column], column, isMixed ? undefined : currencies[0]);
  const titles = [
    ...columns.map(titleOf),
    ...compared.map((column) => `${words.labels.previous}: ${titleOf(column)}`),
    ...compared.map((column) => `${words.labels.change}: ${words.columns[column]}`),
  ];
  const row = (line: Line, style: Style): Cell[] => [
    ...texts.map(([, read], n) => {
      const value = read(line) ?? "";
      return n === 0 && isByDay && style !== TOTAL
        ? day(words, value)
        : text(value, { ...style, ...wrapped(value, WIDEST_TEXT) });
    }),
    ...columns.map((column) => figure(line.figures[column], column, style)),
    ...compared.map((column) => figure(line.previous?.[column], column, { ...style, ...SOFT })),
    ...compared.map((column) => change(words, line.change?.[column], column, { ...style, ...SOFT })),
  ];
  const widths = texts.map(([title, read]) =>
    lines.reduce((most, line) => Math.max(most, read(line)?.length ?? 0), title.length),
  );
  const data = [
    [...texts.map(([title]) => text(title, HEAD)), ...titles.map((title) => text(title, { ...HEAD, align: "right" }))],
    ...lines.map((line) => row(line, {})),
    [],
    ...totals.map((line) => row(line, TOTAL)),
    ...[...(unlisted > 0 ? [words.file.unlisted(unlisted)] : []), ...remarks].map((remark) => [text(remark, SOFT)]),
  ];
  const sizes = [...widths.map((width) => Math.min(width, WIDEST_TEXT) + 4), ...titles.map(() => FIGURE_WIDTH)];
  return [
    {
      sheet,
      data,
      columns: sizes.map((width) => ({ width })),
      stickyRowsCount: 1,
      stickyColumnsCount: 1,
      orientation: "landscape",
    },
  ];
}

function summarySheet(words: Dictionary, contents: Contents): Page {
  const { client, period, previousPeriod, totals, metrics, sites, needsCaution, lackingDays } = contents;
  const { file, labels } = words;
  const across = (value: string, style: Style): Cell[] => [
    text(value, { ...style, wrap: true, columnSpan: 4 }),
    null,
    null,
    null,
  ];
  function block(title: string, line: Line, columns: Column[], lacking: (n: number) => number): Cell[][] {
    const heads = [file.labels.figure, ...(previousPeriod ? [labels.previous, labels.change] : [])];
    return [
      [],
      [
        text(title, { ...HEAD, height: 22, wrap: false }),
        ...heads.map((head) => text(head, { ...HEAD, height: 22, align: "right" })),
      ],
      ...columns.map((column, n) => [
        text(titled(words, fullName(words, column), column, line.currency)),
        figure(line.figures[column], column, BOLD),
        ...(previousPeriod
          ? [figure(line.previous?.[column], column), change(words, line.change?.[column], column)]
          : []),
        ...(lacking(n) > 0 ? [text(file.lacksDays(lacking(n)), { ...SOFT, align: "left", indent: 1 })] : []),
      ]),
    ];
  }
  const data = [
    across(client || file.title, { ...BOLD, fontSize: 18, height: 28 * Math.ceil((client.length || 1) / 45) }),
    [text(client ? `${file.title}, ${words.longPeriod(period)}` : words.longPeriod(period))],
    ...(previousPeriod ? [[text(file.against(words.longPeriod(previousPeriod)), SOFT)]] : []),
    ...(needsCaution ? [across(`! ${file.caution}`, { ...BOLD, height: 32 })] : []),
    ...totals.flatMap((line) => block(file.parts.summary, line, metrics, (n) => lackingDays(metrics[n] ?? "cost"))),
    ...sites.flatMap((site) =>
      site.days.totals.flatMap((line) =>
        block(`${file.parts.search}: ${site.host}`, line, site.days.columns, () => site.lackingDays),
      ),
    ),
    ...(totals.length + sites.length + contents.channels.lines.length === 0 ? [[], [text(labels.noRows)]] : []),
  ];
  return {
    sheet: file.sheets.summary,
    data,
    columns: [44, 18, 18, 18, 24].map((width) => ({ width })),
    showGridLines: false,
    orientation: "landscape",
  };
}

function methodSheet({ file }: Dictionary, { basis, notes, sources, madeOn }: Contents): Page {
  const sentences = (all: string[]): Cell[][] => all.map((one) => [text(one, wrapped(one, PROSE_WIDTH))]);
  const heading = (title: string): Cell[] => [text(title, { ...HEAD, height: 22 })];
  const data = [
    heading(file.parts.method),
    ...sentences([
      ...basis,
      ...notes.map((note) => (note.isWarning ? `! ${note.text}` : note.text)),
      file.unknownLegend,
    ]),
    [],
    heading(file.labels.agreement),
    ...sources.flatMap((source) => [[text(source.name, BOLD)], ...sentences(source.sentences)]),
    [],
    [text(madeOn, SOFT)],
  ];
  return {
    sheet: file.sheets.method,
    data,
    columns: [{ width: PROSE_WIDTH + 10 }],
    showGridLines: false,
    orientation: "landscape",
  };
}

export async function workbook(words: Dictionary, contents: Contents): Promise<Uint8Array> {
  const { parts, sheets } = words.file;
  const { days, campaigns, queries, placements, channels, sites } = contents;
  const all = [
    summarySheet(words, contents),
    ...tableSheet(words, parts.days, days),
    ...tableSheet(words, parts.campaigns, campaigns),
    ...tableSheet(words, sheets.queries, queries),
    ...tableSheet(words, sheets.placements, placements),
    ...tableSheet(words, parts.channels, channels),
    // A sheet's name has no room for the site's, so that is said under its table.
    ...sites.flatMap(({ host, days: table }, n) =>
      tableSheet(words, parts.search + (n > 0 ? ` ${n + 1}` : ""), {
        ...table,
        columns: ["shows", "clicks"],
        remarks: [host],
      }),
    ),
    methodSheet(words, contents),
  ];
  const blob = await writeExcelFile(all, { fontFamily: "Arial", fontSize: 10 }).toBlob();
  return new Uint8Array(await blob.arrayBuffer());
}
