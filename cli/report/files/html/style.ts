// One accent colour, and one more for what is wrong. Fonts are the reader's own, as the page makes no request.
const SCREEN = `
:root { --ink: #16191f; --soft: #5d6472; --rule: #e3e6eb; --wash: #f4f6f9; --accent: #2457d6; --bad: #b4372a; }
* { box-sizing: border-box; margin: 0; padding: 0; }
html { font: 15px/1.45 Inter, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif; color: var(--ink);
  background: #fff; -webkit-text-size-adjust: 100%; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
main { max-width: 74rem; margin: 0 auto; padding: 3.2rem 2.4rem; overflow-wrap: anywhere; }
small { font-size: inherit; font-weight: 400; color: var(--soft); }
a, summary { color: var(--accent); }
summary { cursor: pointer; font-size: .87rem; padding: .7rem 0; width: fit-content; }

.top { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: end; gap: .6rem 2rem;
  padding-bottom: 1.3rem; border-bottom: 2px solid var(--ink); }
.kind { color: var(--accent); font-weight: 600; font-size: .93rem; }
h1 { font-size: 2.4rem; line-height: 1.15; font-weight: 650; letter-spacing: -.025em; }
.period { font-size: 1.13rem; font-weight: 550; text-align: right; margin-left: auto; }
.period small { display: block; font-size: .87rem; }
.caution { margin-top: 1.3rem; padding: .7rem 1rem; background: var(--wash); border-left: 3px solid var(--bad); font-size: .93rem; }
.nothing { padding: 4rem 0 1rem; font-size: 1.2rem; color: var(--soft); }
section { margin-top: 2.8rem; }
.top + section, .caution + section { margin-top: 1.8rem; }
section > header { margin-bottom: 1rem; }
section > header p, .remark, footer { color: var(--soft); font-size: .87rem; }
h2 { font-size: 1.2rem; font-weight: 620; letter-spacing: -.01em; }
.remark { margin-top: .3rem; }
footer { margin-top: 2.6rem; padding-top: .9rem; border-top: 1px solid var(--rule); }

.tiles { display: grid; grid-template-columns: repeat(6, auto); gap: 1.4rem 1.2rem; }
.tiles + * { margin-top: 1.6rem; }
.tiles > div { padding-left: .9rem; border-left: 1px solid var(--rule); }
.tiles dt, .tiles dd { font-size: .87rem; }
.tiles dt, .aside { color: var(--soft); }
.tiles .figure { font-size: 1.75rem; line-height: 1.35; font-weight: 620; letter-spacing: -.02em; overflow-wrap: normal; }
.figure small { font-size: .93rem; letter-spacing: 0; }
.change b { font-weight: 600; }
.better { color: var(--accent); }
.worse, .loss { color: var(--bad); }

.charts { display: grid; grid-template-columns: 1fr 1fr; gap: 1.4rem 3rem; }
figure { padding-left: 3.7rem; min-width: 0; }
figcaption { display: flex; justify-content: space-between; margin: 0 0 1rem -3.7rem; font-size: .87rem; font-weight: 550; }
.gap-key { font-weight: 400; color: var(--soft); }
.gap-key::before { content: ""; display: inline-block; width: .8em; height: .8em; margin-right: .4em; background: #eceef2; border: 1px dashed #9aa1ad; }
svg { display: block; overflow: visible; }
.chart { width: 100%; }
.chart text { font-size: .75rem; fill: var(--soft); }
.x { text-anchor: middle; }
.y { text-anchor: end; }
.grid { stroke: var(--rule); shape-rendering: crispEdges; }
.axis { stroke: #9aa1ad; shape-rendering: crispEdges; }
.bar { fill: var(--accent); }
.area { fill: var(--accent); opacity: .1; }
.line { fill: none; stroke: var(--accent); stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round; vector-effect: non-scaling-stroke; }
.gap { fill: #eceef2; stroke: #9aa1ad; stroke-dasharray: 2 3; }

.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .5rem .6rem; text-align: right; vertical-align: baseline; }
td { white-space: nowrap; font-variant-numeric: tabular-nums; }
tr { border-bottom: 1px solid var(--rule); }
tr.name { border: 0; break-after: avoid; }
.name th { padding-bottom: 0; }
.name + tr td { padding-top: .15rem; }
tr > :first-child { text-align: left; min-width: 9rem; }
thead th { color: var(--soft); font-size: .8rem; font-weight: 500; vertical-align: bottom; overflow-wrap: normal; }
tr > .text { text-align: left; white-space: normal; min-width: 6rem; }
td.text { color: var(--soft); }
:is(.of-1, .of-2, .of-3, .of-4, .of-5) thead th + th:not(.text) { width: 12%; }
tbody th { font-weight: 400; }
tbody small { display: block; font-size: .77rem; }
.totals { background: var(--wash); }
.totals th, .totals td { font-weight: 620; }

#method { display: grid; grid-template-columns: 1fr 1fr; gap: 2rem 3rem; padding-top: 1.8rem; border-top: 2px solid var(--ink); font-size: .87rem; }
#method h2 { margin-bottom: .8rem; }
#method li, #method dl > div { list-style: none; position: relative; padding-left: 1.3rem; margin-top: .5rem; }
#method li::before, #method dl > div::before { content: "·"; position: absolute; left: 0; width: .8rem; text-align: center; font-weight: 700; color: var(--soft); }
#method dl > .agrees::before { content: "✓"; color: var(--accent); }
#method li.warning::before, #method dl > .warning::before { content: "!"; color: var(--bad); }
#method dt { font-weight: 550; }
#method dd { color: var(--soft); }
#method .warning dd { color: inherit; }
`;

/** A browser that lacks `:has` shows every line. */
const FOLDING = `
@media screen { .table:has(> .more:not([open])) :is(.folded, .on-screen), .on-paper { display: none; } }
.more[open] { display: none; }
`;

const NARROW = `
@media (max-width: 1160px) { .tiles { grid-template-columns: repeat(3, 1fr); } }
@media screen and (min-width: 761px) and (max-width: 1060px) {
  main { padding: 2.4rem 1.4rem; }
  table { font-size: .8rem; }
  th, td { padding: .45rem .35rem; }
}
@media screen and (max-width: 760px) {
  main { padding: 1.6rem 1.1rem; }
  h1 { font-size: 1.9rem; }
  .period { text-align: left; margin-left: 0; width: 100%; }
  .tiles { grid-template-columns: 1fr 1fr; gap: 1.2rem .5rem; }
  .tiles > div { padding-left: .7rem; }
  .tiles .figure { font-size: 1.4rem; }
  .charts, #method { grid-template-columns: 1fr; }
  .chart .x { font-size: .67rem; }
  table, tbody { display: block; }
  thead { display: none; }
  tr { display: flex; flex-wrap: wrap; gap: .4rem 0; padding: .8rem .6rem; }
  tr.name { padding-bottom: 0; }
  .name + tr { padding-top: .25rem; }
  td { flex: 0 0 33.3%; }
  .of-4 td[data-name] { flex: 1 0 20%; }
  tr > .text { flex: 0 0 100%; margin-top: -.4rem; }
  td.text::before, .text:empty { display: none; }
  th, td { padding: 0 .5rem 0 0; text-align: left; }
  tbody th { flex: 0 0 100%; font-weight: 600; font-size: .97rem; }
  td::before { content: attr(data-name); display: block; font-size: .72rem; font-weight: 400; color: var(--soft); white-space: normal; }
}
`;

const PRINT = `
@page { size: A4; margin: 14mm 12mm; @bottom-right { content: counter(page) " / " counter(pages); font: 8pt sans-serif; color: #5d6472; } }
@media print {
  html { font-size: 11.5px; text-rendering: geometricPrecision; }
  main { padding: 0; }
  section { margin-top: 2.2rem; }
  .days:not([open]), summary, .on-screen, .table:not(.prints-all) .folded { display: none; }
  .table { overflow: visible; }
  th, td { padding: .4rem .45rem; }
  tr, figure, .tiles, #method, section:not(:has(.prints-all)) { break-inside: avoid; }
  section > header { break-after: avoid; }
  footer { break-before: avoid; }
}
`;

export const STYLE = SCREEN + FOLDING + NARROW + PRINT;
