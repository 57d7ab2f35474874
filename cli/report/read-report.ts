import type { Warehouse } from "#destination/index";
import { breakdownTables } from "../views/sql/breakdown.ts";
import { COST_COLUMNS, visitColumns } from "../views/sql/days.ts";
import { readAgreement } from "./agreement.ts";
import { narrowed, readBreakdownAgreement, readList } from "./breakdowns.ts";
import { type AnyPart, CHECKS, figuresSql, isSpan, PART_NAMES } from "./figures-sql.ts";
import {
  type Basis,
  type BreakdownList,
  changeOf,
  type Figures,
  type FullReport,
  METRIC_NAMES,
  METRICS,
  type Metric,
  type Report,
  type Row,
} from "./model.ts";
import { type Checks, notesOf } from "./notes.ts";
import { isWhole, type Scope } from "./scope.ts";
import { readSearch } from "./search.ts";

type Answer = Pick<Row, "key" | "name" | "currency"> & { part: AnyPart } & Record<string, unknown>;

/** How many wasted queries, and how many placements, a full report lists. */
const WASTED_ROWS = 100;

const figuresBy = (value: (metric: Metric) => number | null): Figures =>
  Object.fromEntries(METRIC_NAMES.map((metric) => [metric, value(metric)])) as Figures;

function rowOf(scope: Scope, answer: Answer): Row {
  const { period, previousPeriod } = scope;
  const read = (prefix: string): Figures =>
    figuresBy((metric) => (answer[prefix + metric] === null ? null : Number(answer[prefix + metric])));
  const row = { key: answer.key, name: answer.name, currency: answer.currency, figures: read("") };
  if (!previousPeriod || isSpan(answer.part)) return row;
  const previous = read("previous_");
  const change = figuresBy((metric) =>
    isWhole(scope, metric, period) && isWhole(scope, metric, previousPeriod)
      ? changeOf(row.figures[metric], previous[metric], METRICS[metric].unit === "percent")
      : null,
  );
  return { ...row, previous, change };
}

export function basisOf({ client, vat, measures }: Scope): Basis {
  const { costs, visits, leads, leadValue, orders, ownCurrency } = client;
  const models = visits.map(
    ({ columns }) => (columns.get("DirectClickOrder") ?? columns.get("TrafficSource"))?.meaning?.split(" ")[1] ?? [],
  );
  let revenue: Basis["revenue"] = { kind: measures.includes("revenue") ? "purchases" : "none" };
  if (typeof orders === "object") revenue = { kind: "goal", goal: orders.name };
  if (leadValue) revenue = { kind: "lead_value", value: { currency: ownCurrency, amount: leadValue } };
  return {
    vat: costs.length > 0 ? vat : undefined,
    attribution: [...new Set(models.flat())],
    leadGoals: leads.map(({ name }) => name),
    revenue,
  };
}

export async function readReport(warehouse: Warehouse, scope: Scope, now: number): Promise<Report> {
  const { client, measures } = scope;
  const answers = await warehouse.query<Answer>(
    `SELECT * EXCEPT (row_order) FROM (${figuresSql(scope, PART_NAMES)}) ORDER BY row_order`,
  );
  const rows = (part: AnyPart): Row[] => answers.filter((each) => each.part === part).map((each) => rowOf(scope, each));
  const checksOf = (prefix: string): Checks[] =>
    answers
      .filter(({ part }) => part === "all_channels")
      .map(
        (all) =>
          ({
            currency: all.currency,
            ...Object.fromEntries(CHECKS.map((name) => [name, Number(all[prefix + name] ?? 0)])),
          }) as Checks,
      );
  const evidence = { checks: checksOf(""), previousChecks: checksOf("previous_"), anyDays: rows("any_day") };

  const needed = Object.entries(visitColumns(client)).filter(([measure]) => measures.some((one) => one === measure));
  const columns = [...new Set(needed.flatMap(([, names]) => names))];
  const wanted = [
    ...client.costs.map((table) => ({ table, columns: COST_COLUMNS })),
    ...client.visits.map((table) => ({ table, columns })),
  ];
  const { agreement, notes } = await readAgreement(warehouse, scope, wanted, now);
  const facts = {
    metrics: METRIC_NAMES.filter((metric) => METRICS[metric].needs.every((measure) => measures.includes(measure))),
    totals: rows("client"),
    days: rows("day"),
    weeks: rows("week"),
    months: rows("month"),
    campaigns: rows("campaign"),
    channels: rows("channel"),
    channelTotals: rows("all_channels"),
    basis: basisOf(scope),
  };
  const { period, previousPeriod, unmeasured } = scope;
  return {
    client: client.name,
    period,
    previousPeriod,
    ...facts,
    unmeasured,
    notes: notesOf(scope, facts, evidence, notes),
    agreement,
  };
}

export async function readFullReport(warehouse: Warehouse, scope: Scope, now: number): Promise<FullReport> {
  const report = await readReport(warehouse, scope, now);
  const agreement = [...report.agreement];
  async function wasted(by: "query" | "placement"): Promise<BreakdownList | undefined> {
    if (breakdownTables(scope.client, by).length === 0) return undefined;
    const { notes, converting, ...read } = await readBreakdownAgreement(warehouse, scope, by, now);
    agreement.push(...read.agreement);
    const list = await readList(warehouse, narrowed(scope, by, converting), by, { noConversions: true }, WASTED_ROWS);
    return { ...list, notes };
  }
  const [queries, placements] = [await wasted("query"), await wasted("placement")];
  const sites = scope.client.sites.map((table) => ({ table, columns: [] }));
  const ofSites = await readAgreement(warehouse, scope, sites, now);
  return {
    ...report,
    agreement: [...agreement, ...ofSites.agreement],
    wasted: { queries, placements },
    search: await readSearch(warehouse, scope),
    // Webmaster is always a few days late.
    searchNotes: ofSites.notes.filter((note) => note.kind !== "days" || note.state !== "waiting"),
  };
}
