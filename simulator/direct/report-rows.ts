import { vatPercent } from "./calendar.ts";
import { DIMENSIONS, type Dimension, FILTER_ONLY, NO_VALUE, SEGMENTS, type View } from "./dimensions.ts";
import { addFigures, type Block, type Fact, type Figures, hash, noFigures, numberFacts, saltOf } from "./facts.ts";
import { METRICS, metricCell } from "./metrics.ts";
import type { Filter, ReportRequest } from "./report-request.ts";

/** A report as it was ordered. Its blocks keep the figures of that moment. */
export interface Report extends ReportRequest {
  view: View;
  blocks: Block[];
  today: string;
}

/** Rows are only numbers in typed arrays until they are printed, so a million of them take a few megabytes. */
export interface Rows {
  /** The rows of the page, in order. */
  page: Uint32Array;
  firstFact(row: number): Fact;
  figures(row: number, goal?: number): Figures;
}

const WHOLE_LINE = ["Date", "CampaignId", "AdId", "CriterionId"];
const OF_BLOCK = ["Date", "CampaignId"];
/** A search query report has only the traffic of the search. */
const SEARCH_ONLY: Filter = { Field: "AdNetworkType", Operator: "EQUALS", Values: ["SEARCH"] };

export function selectRows(report: Report, micros: boolean): Rows {
  const { params, view, groupedBy, offset, limit } = report;
  const byQuery = groupedBy.includes("Query");
  const filters = [...(params.SelectionCriteria.Filter ?? []), ...(byQuery ? [SEARCH_ONLY] : [])];
  const used = [...groupedBy, ...filters.map(({ Field }) => Field)];
  const halved = used.some((name) => name in SEGMENTS);
  const whole = used.every((name) => OF_BLOCK.includes(name)) ? "block" : "line";
  const facts = numberFacts(report.blocks, halved ? "half" : whole);

  let members = sequence(facts.count);
  for (const filter of filters) {
    const dimension = DIMENSIONS[filter.Field] ?? FILTER_ONLY[filter.Field];
    const passes = matcher(filter);
    if (dimension) members = keep(members, (fact) => passes(dimension(facts.at(fact), view)));
  }

  // Row r is made of the members from starts[r] up to starts[r + 1].
  let starts = sequence(members.length + 1);
  const alreadyApart =
    (byQuery ? OF_BLOCK : WHOLE_LINE).every((name) => groupedBy.includes(name)) &&
    (byQuery || !halved || groupedBy.some((name) => name in SEGMENTS));
  if (!alreadyApart) {
    const keys = groupedBy.map((name) => (fact: number) => (DIMENSIONS[name] as Dimension)(facts.at(fact), view));
    for (const key of keys) members = sortBy(members, key);
    const differs = (at: number): boolean =>
      keys.some((key) => key(members[at] as number) !== key(members[at - 1] as number));
    starts = keep(starts, (at) => at === 0 || at === members.length || differs(at));
  }

  const vatOn = vatByDay(report);
  const firstFact = (row: number): Fact => facts.at(members[starts[row] as number] as number);
  function figures(row: number, goal?: number): Figures {
    const sum = noFigures();
    let gross = 0;
    for (let at = starts[row] as number; at < (starts[row + 1] as number); at++) {
      const fact = facts.at(members[at] as number);
      const before = sum.cost + sum.costRemainder;
      addFigures(sum, fact, goal);
      gross += (sum.cost + sum.costRemainder - before) * (100 + vatOn(fact.block.day));
    }
    sum.cost = Math.round(gross / 100);
    return sum;
  }
  function cell(name: string, row: number): string {
    const metric = METRICS[name];
    return metric ? metricCell(metric, figures(row), micros) : (DIMENSIONS[name] as Dimension)(firstFact(row), view);
  }

  let rows = sequence(starts.length - 1);
  for (const filter of filters) {
    const passes = matcher(filter);
    const metric = METRICS[filter.Field];
    // Amounts in a filter are in micros, whatever the report prints.
    if (metric) rows = keep(rows, (row) => passes(metricCell(metric, figures(row), true)));
  }
  shuffle(rows, view.settings.tiedRows === "shuffled" ? saltOf(params.ReportName, offset) : 0);
  for (const { Field, SortOrder } of (params.OrderBy ?? []).toReversed()) {
    rows = sortBy(rows, (row) => cell(Field, row), SortOrder === "DESCENDING" ? -1 : 1);
  }
  return { page: rows.subarray(offset, offset + limit), firstFact, figures };
}

function vatByDay({ params, view: { client, settings }, today }: Report): (day: string) => number {
  if (params.IncludeVAT === "NO" || (settings.vatOnlyForRoubles && client.currency !== "RUB")) return () => 0;
  return (day) => vatPercent(client.currency, settings.vatRate === "current" ? today : day);
}

function matcher({ Operator, Values }: Filter): (cell: string) => boolean {
  const bound = Values[0] as string;
  if (Operator === "LESS_THAN") return (cell) => cell !== NO_VALUE && compareCells(cell, bound) < 0;
  if (Operator === "GREATER_THAN") return (cell) => cell !== NO_VALUE && compareCells(cell, bound) > 0;
  const negated = Operator.includes("NOT_");
  if (Operator.includes("_WITH_")) {
    return (cell) => Values.some((start) => cell.toLowerCase().startsWith(start.toLowerCase())) !== negated;
  }
  const values = new Set(Values);
  return (cell) => values.has(cell) !== negated;
}

/** Dashes, then numbers by value, then text. Ids too long for a float are told apart as text. */
function compareCells(a: string, b: string): number {
  const weight = (cell: string): number => {
    if (cell === NO_VALUE) return -Number.MAX_VALUE;
    return Number.isNaN(Number(cell)) ? Number.MAX_VALUE : Number(cell);
  };
  return weight(a) - weight(b) || Number(a > b) - Number(a < b);
}

function sequence(length: number): Uint32Array {
  const numbers = new Uint32Array(length);
  for (let index = 0; index < length; index++) numbers[index] = index;
  return numbers;
}

/** Filters in place; `TypedArray.filter` would first collect everything in an ordinary array. */
function keep(items: Uint32Array, test: (item: number) => boolean): Uint32Array {
  let kept = 0;
  for (const item of items) if (test(item)) items[kept++] = item;
  return items.subarray(0, kept);
}

function shuffle(items: Uint32Array, salt: number): void {
  for (let index = items.length - 1; index > 0; index--) {
    const other = hash(salt, index) % (index + 1);
    const item = items[index] as number;
    items[index] = items[other] as number;
    items[other] = item;
  }
}

/** A stable counting sort, as a field has far fewer values than a large report has rows. */
function sortBy(items: Uint32Array, key: (item: number) => string, direction = 1): Uint32Array {
  const buckets = new Map<string, { size: number; next: number }>();
  for (const item of items) {
    const value = key(item);
    const bucket = buckets.get(value);
    if (bucket) bucket.size++;
    else buckets.set(value, { size: 1, next: 0 });
  }
  if (buckets.size < 2) return items;
  let start = 0;
  for (const [, bucket] of [...buckets].sort(([a], [b]) => direction * compareCells(a, b))) {
    bucket.next = start;
    start += bucket.size;
  }
  const sorted = new Uint32Array(items.length);
  for (const item of items) sorted[(buckets.get(key(item)) as { next: number }).next++] = item;
  return sorted;
}
