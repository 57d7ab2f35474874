// The report as one page with no script and no request. It is built as a tree, so no text can become markup.
import type { Element } from "hast";
import { toHtml } from "hast-util-to-html";
import { type Child, h } from "hastscript";
import { type Column, foremost, isMetric, unitOf } from "../../columns.ts";
import type { Metric } from "../../model.ts";
import type { Dictionary } from "../../words/dictionary.ts";
import type { Contents, Table } from "../contents.ts";
import { chart } from "./chart.ts";
import { STYLE } from "./style.ts";
import { table } from "./table.ts";
import { tiles } from "./tiles.ts";

const OUTCOMES: Metric[] = ["cost", "leads", "cpl", "revenue", "romi_percent", "orders"];
const RATIOS: Metric[] = ["cost_per_order", "ad_spend_percent", "conversion_percent"];
const TRAFFIC: Metric[] = ["clicks", "visits", "cpc"];
const TILE_RANKING: Metric[] = [...OUTCOMES, ...RATIOS, ...TRAFFIC, "impressions"];
const COLUMN_RANKING: Metric[] = [...OUTCOMES, ...TRAFFIC, ...RATIOS, "impressions"];
/** What fits the width of an A4 sheet. */
const [MOST_TILES, MOST_COLUMNS] = [6, 9];
const [CAMPAIGNS_SHOWN, WASTED_SHOWN] = [25, 10];

/** The browser itself then refuses any script or request. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

const section = (title: string, intro: string | undefined, ...body: Child[]): Element =>
  h("section", h("header", h("h2", title), intro ? h("p", intro) : []), ...body);

function charts(words: Dictionary, { lines, totals: [total] }: Table, columns: Column[]): Element | undefined {
  const own = lines.filter(({ currency }) => currency === total?.currency);
  const drawn = columns.flatMap((column) => {
    const unit = unitOf(column);
    const title = words.columns[column] + (unit === "money" ? `, ${words.currency(total?.currency ?? "")}` : "");
    const points = own.map(({ label, figures }) => ({ day: label, value: figures[column] ?? null }));
    return chart(words, { title, unit, points }) ?? [];
  });
  return drawn.length > 0 ? h("div.charts", drawn) : undefined;
}

function summary(words: Dictionary, { totals, metrics, lackingDays }: Contents): Element[] {
  const columns = foremost(metrics, TILE_RANKING, MOST_TILES);
  const lacking = (column: Column): number => (isMetric(column) ? lackingDays(column) : 0);
  // A further currency has only the figures that occur in it.
  return totals.map((line, n) =>
    tiles(
      words,
      line,
      columns.filter((column) => n === 0 || line.figures[column]),
      lacking,
    ),
  );
}

function directParts(words: Dictionary, contents: Contents): Child[] {
  const { days, campaigns, metrics, previousPeriod } = contents;
  const { parts, labels, changeLegend } = words.file;
  const columns = foremost(metrics, COLUMN_RANKING, MOST_COLUMNS);
  const drawn = charts(words, days, foremost(metrics, ["cost", "leads", "revenue", "clicks", "visits"], 2));
  const dayTable = table(words, { ...days, columns });
  return [
    drawn && section(parts.days, undefined, drawn, h("details.days", h("summary", labels.dayTable), dayTable)),
    campaigns.lines.length === 0
      ? undefined
      : section(
          parts.campaigns,
          previousPeriod && changeLegend,
          table(words, { ...campaigns, columns }, { shown: CAMPAIGNS_SHOWN, printsAll: true }),
        ),
  ];
}

function otherParts(words: Dictionary, contents: Contents): Element[] {
  const { parts, intros } = words.file;
  const lists = (["queries", "placements", "channels"] as const)
    .filter((part) => contents[part].lines.length > 0)
    .map((part) => {
      const shown = part === "channels" ? Infinity : WASTED_SHOWN;
      return section(parts[part], intros[part], table(words, contents[part], { shown }));
    });
  const sites = contents.sites.map(({ host, lackingDays, days }) =>
    section(
      `${parts.search}: ${host}`,
      intros.search,
      days.totals.map((line) => tiles(words, line, days.columns, () => lackingDays)),
      charts(words, days, ["shows", "clicks"]),
    ),
  );
  return [...lists, ...sites];
}

function method({ file }: Dictionary, { basis, notes, sources }: Contents): Element {
  const facts = [
    ...basis.map((text) => ({ text, isWarning: false })),
    ...notes,
    { text: file.unknownLegend, isWarning: false },
  ];
  const states = sources.map(({ name, agrees, sentences }) =>
    h(
      "div",
      { class: agrees === undefined ? undefined : agrees ? "agrees" : "warning" },
      h("dt", name),
      h("dd", sentences.join(" ")),
    ),
  );
  return h("section#method", [
    h(
      "div",
      h("h2", file.parts.method),
      h(
        "ul",
        facts.map(({ text, isWarning }) => h("li", { class: isWarning ? "warning" : undefined }, text)),
      ),
    ),
    h("div", h("h2", file.labels.agreement), h("dl", states)),
  ]);
}

export function page(words: Dictionary, contents: Contents): string {
  const { client, period, previousPeriod, totals, needsCaution, madeOn } = contents;
  const { file } = words;
  const parts = [...directParts(words, contents), ...otherParts(words, contents)].filter(Boolean);
  const head = h("head", [
    h("meta", { charset: "utf-8" }),
    h("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
    h("meta", { httpEquiv: "Content-Security-Policy", content: POLICY }),
    h("title", [client, file.title, words.longPeriod(period)].filter(Boolean).join(" · ")),
    h("style", STYLE),
  ]);
  const main = h(
    "main",
    h("header.top", [
      h("div", client ? h("p.kind", file.title) : [], h("h1", client || file.title)),
      h(
        "p.period",
        words.longPeriod(period),
        previousPeriod ? h("small", file.against(words.longPeriod(previousPeriod))) : [],
      ),
    ]),
    needsCaution ? h("p.caution", `${file.caution} `, h("a", { href: "#method" }, file.labels.agreement)) : [],
    totals.length > 0 ? section(file.parts.summary, undefined, summary(words, contents)) : [],
    ...(parts.length + totals.length > 0 ? parts : [h("p.nothing", words.labels.noRows)]),
    method(words, contents),
    h("footer", madeOn),
  );
  return `<!doctype html>\n${toHtml(h("html", { lang: words.language }, head, h("body", main)))}\n`;
}
