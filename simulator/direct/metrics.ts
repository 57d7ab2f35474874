import { NO_VALUE } from "./dimensions.ts";
import type { Figures } from "./facts.ts";

/** A row's figures. Its cost has VAT if that was asked for, and is rounded to a hundredth. */
type Formula = (row: Figures) => number;

export interface Metric {
  /** Money is computed in hundredths. */
  kind: "integer" | "decimal" | "money";
  /** Not finite where the report shows a dash. */
  value: Formula;
}

const integer = (value: Formula): Metric => ({ kind: "integer", value });
const decimal = (value: Formula): Metric => ({ kind: "decimal", value });
const money = (value: Formula): Metric => ({ kind: "money", value });
const ifClicked = (row: Figures, value: number): number => (row.clicks > 0 ? value : Number.NaN);
const conversions: Formula = (row) => row.conversions || Number.NaN;
const revenue = money((row) => row.revenue);
const profit = money((row) => row.revenue - row.cost);
const roi = decimal((row) => (row.revenue - row.cost) / row.cost);

export const METRICS: Record<string, Metric> = {
  Impressions: integer((row) => row.impressions),
  Clicks: integer((row) => row.clicks),
  Cost: money((row) => row.cost),
  Ctr: decimal((row) => (100 * row.clicks) / row.impressions),
  AvgCpc: money((row) => row.cost / row.clicks),
  AvgEffectiveBid: money((row) => (1.3 * row.cost) / row.clicks),
  AvgClickPosition: decimal((row) => ifClicked(row, 1 + (row.cost % 300) / 100)),
  AvgImpressionPosition: decimal((row) => 1 + (row.impressions % 37) / 10),
  AvgTrafficVolume: decimal((row) => 60 + (row.impressions % 160) / 4),
  AvgPageviews: decimal((row) => 4 - (3 * row.bounces) / row.clicks),
  WeightedImpressions: decimal((row) => row.impressions * 0.85),
  WeightedCtr: decimal((row) => (100 * row.clicks) / (row.impressions * 0.85)),
  Sessions: integer((row) => ifClicked(row, row.clicks)),
  Bounces: integer((row) => ifClicked(row, row.bounces)),
  BounceRate: decimal((row) => (100 * row.bounces) / row.clicks),
  Conversions: integer(conversions),
  ConversionRate: decimal((row) => (100 * conversions(row)) / row.clicks),
  CostPerConversion: money((row) => row.cost / row.conversions),
  Revenue: revenue,
  Profit: profit,
  GoalsRoi: roi,
  PurchaseRevenue: revenue,
  PurchaseProfit: profit,
  PurchaseGoalsRoi: roi,
};

export const FRACTIONAL_CONVERSIONS = decimal((row) => conversions(row) * 0.75);

/** With `Goals`, each of these gives way to one column per goal and attribution model. */
export const PER_GOAL = ["Conversions", "ConversionRate", "CostPerConversion", "GoalsRoi", "Revenue"];

export function metricCell({ kind, value }: Metric, row: Figures, micros: boolean): string {
  const number = value(row);
  if (!Number.isFinite(number)) return NO_VALUE;
  if (kind === "integer") return String(number);
  if (kind === "decimal") return number.toFixed(2);
  return micros ? String(Math.round(number) * 10_000) : (Math.round(number) / 100).toFixed(2);
}
