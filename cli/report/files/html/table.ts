import type { Element } from "hast";
import { h } from "hastscript";
import { type Column, unitOf } from "../../columns.ts";
import type { Dictionary } from "../../words/dictionary.ts";
import { currenciesOf, type Line, type Table } from "../contents.ts";

export interface Folding {
  /** The lines after these are shown on request. */
  shown: number;
  /** Whether those are printed all the same. */
  printsAll: boolean;
}

/** The totals come first, as in Yandex's own reports. On a phone each line is a card, whose cells `data-name` names. */
export function table(words: Dictionary, content: Table, { shown, printsAll }: Folding): Element {
  const { head, isByDay, columns, lines, totals, remarks } = content;
  const currencies = currenciesOf(content).map(words.currency);
  const isMixed = currencies.length > 1;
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
  function row(line: Line, label = line.label): Element {
    const details = [line.campaign, isMixed && words.currency(line.currency)].filter(Boolean).join(" · ");
    return h(
      "tr",
      h("th", { scope: "row" }, label, details ? h("small", details) : []),
      columns.map((column) => cell(line, column)),
    );
  }

  const rows = lines.map((line) => row(line, isByDay ? words.day(line.label) : line.label));
  const folded = rows.slice(shown);
  return h("div.table", { class: [printsAll ? "prints-all" : [], columns.length > 6 ? "wide" : []].flat() }, [
    h("table", [
      h(
        "thead",
        h(
          "tr",
          [head, ...columns.map(titleOf)].map((title) => h("th", { scope: "col" }, title)),
        ),
      ),
      totals.length > 0
        ? h(
            "tbody.totals",
            totals.map((line) => row(line)),
          )
        : undefined,
      h("tbody", rows.slice(0, shown)),
      folded.length > 0 ? h("tbody.folded", folded) : undefined,
    ]),
    folded.length > 0 ? h("details.more", h("summary", words.file.showMore(folded.length))) : undefined,
    ...remarks.map((remark) => h("p.remark", remark)),
  ]);
}
