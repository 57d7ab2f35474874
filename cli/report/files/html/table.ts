import type { Element } from "hast";
import { h } from "hastscript";
import { type Column, unitOf } from "../../columns.ts";
import type { Dictionary } from "../../words/dictionary.ts";
import { currenciesOf, type Line, type Table } from "../contents.ts";

export interface Folding {
  /** The lines after these are shown on request. */
  shown?: number;
  /** Whether those are printed all the same. */
  printsAll?: boolean;
}

/** A longer name stands above its figures, where it has the table's whole width. */
const LONGEST_BESIDE = 56;

/** The totals come first, as in Yandex's own reports. On a phone each line is a card, whose cells `data-name` names. */
export function table(words: Dictionary, content: Table, { shown = Infinity, printsAll }: Folding = {}): Element {
  const { head, isByDay, columns, lines, totals, unlisted = 0, remarks = [] } = content;
  const currencies = currenciesOf(content).map(words.currency);
  const isMixed = currencies.length > 1;
  const hasCampaigns = lines.some(({ campaign }) => campaign);
  const titleOf = (column: Column): string =>
    words.columns[column] + (unitOf(column) === "money" && !isMixed ? `,\u00a0${currencies[0]}` : "");

  function cell({ figures, change }: Line, column: Column): Element {
    const [value, moved] = [figures[column] ?? null, change?.[column] ?? null];
    const unit = unitOf(column);
    return h("td", { dataName: titleOf(column), class: value !== null && value < 0 ? "loss" : undefined }, [
      words.figure(value, unit),
      moved === null ? undefined : h("small", words.change(moved, unit)),
    ]);
  }
  function rowsOf(line: Line, label: string): Element[] {
    const { campaign = "" } = line;
    const name = [label, isMixed ? h("small", words.currency(line.currency)) : undefined];
    const figures = columns.map((column) => cell(line, column));
    if (Math.max(label.length, campaign.length) <= LONGEST_BESIDE) {
      return [h("tr", h("th", { scope: "row" }, name), hasCampaigns ? h("td.text", campaign) : [], figures)];
    }
    const texts = hasCampaigns ? 2 : 1;
    return [
      h("tr.name", h("th", { colSpan: texts + columns.length }, name, campaign ? h("small", campaign) : [])),
      h("tr", h("td.text", { colSpan: texts }), figures),
    ];
  }
  const title = (text: string, kind?: string): Element => h("th", { scope: "col", class: kind }, text);
  const more = (kind: string, count: number): Element[] =>
    count > 0 ? [h(`p.remark.${kind}`, words.file.unlisted(count))] : [];

  const titles = [
    title(head),
    ...(hasCampaigns ? [title(words.groupings.campaign, "text")] : []),
    ...columns.map((column) => title(titleOf(column))),
  ];
  const totalRows = totals.flatMap((line) => rowsOf(line, line.label));
  const rows = lines.map((line) => rowsOf(line, isByDay ? words.day(line.label) : line.label));
  const folded = rows.slice(shown);
  return h("div.table", { class: [printsAll ? "prints-all" : [], `of-${columns.length}`].flat() }, [
    h("table", [
      h("thead", h("tr", titles)),
      totals.length > 0 ? h("tbody.totals", totalRows) : undefined,
      h("tbody", rows.slice(0, shown).flat()),
      folded.length > 0 ? h("tbody.folded", folded.flat()) : undefined,
    ]),
    folded.length > 0 ? h("details.more", h("summary", words.file.showMore(folded.length))) : undefined,
    ...more("on-screen", unlisted),
    ...more("on-paper", unlisted + (printsAll ? 0 : folded.length)),
    ...remarks.map((remark) => h("p.remark", remark)),
  ]);
}
