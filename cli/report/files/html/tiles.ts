// The few figures that matter, each against the previous period.
import type { Element } from "hast";
import { h } from "hastscript";
import { type Column, isMetric, unitOf } from "../../columns.ts";
import { METRICS } from "../../model.ts";
import type { Dictionary } from "../../words/dictionary.ts";
import { fullName } from "../../words/labels.ts";
import type { Line } from "../contents.ts";

/** Good and bad are said in a word, so that they read without colour. More cost is neither. */
function verdictOf(column: Column, change: number): "better" | "worse" | undefined {
  const facts = isMetric(column) ? METRICS[column] : { better: "more" };
  if (!("better" in facts) || change === 0) return undefined;
  return change > 0 === (facts.better === "more") ? "better" : "worse";
}

function changeLine(words: Dictionary, column: Column, change: number): Element {
  const verdict = verdictOf(column, change);
  const arrow = change === 0 ? "" : `${change > 0 ? "↑" : "↓"} `;
  return h(
    "dd.change",
    { class: verdict },
    arrow + words.change(change, unitOf(column)),
    verdict ? [" ", h("b", words.file.labels[verdict])] : [],
  );
}

export function tiles(
  words: Dictionary,
  line: Line,
  columns: Column[],
  lackingDays: (column: Column) => number,
): Element {
  function tile(column: Column): Element {
    const unit = unitOf(column);
    const [value, before, change] = [line.figures, line.previous, line.change].map(
      (values) => values?.[column] ?? null,
    ) as [number | null, number | null, number | null];
    const lacking = lackingDays(column);
    const text = words.figure(value, unit);
    const isMoney = unit === "money" && value !== null;
    return h("div", [
      h("dt", fullName(words, column)),
      h(
        "dd.figure",
        isMoney ? [text.slice(0, -3), h("small", `${text.slice(-3)} ${words.currency(line.currency)}`)] : text,
      ),
      change === null ? undefined : changeLine(words, column, change),
      change === null || before === null ? undefined : h("dd.aside", words.file.was(words.figure(before, unit))),
      lacking > 0 ? h("dd.aside", words.file.lacksDays(lacking)) : undefined,
    ]);
  }
  return h("dl.tiles", columns.map(tile));
}
