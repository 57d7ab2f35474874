// The columns that a report's tables can have, and which of them each format has room for.
import { METRIC_NAMES, METRICS, type Metric } from "./model.ts";

export type Unit = "money" | "count" | "percent";
/** Beside the metrics: Direct's own conversions, and Webmaster's figures. */
export type Column = Metric | "conversions" | "cost_per_conversion" | "shows" | "ctr_percent";
/** `null` is not measured. */
export type Values = Partial<Record<Column, number | null>>;

export const LIST_COLUMNS: Column[] = ["cost", "impressions", "clicks", "cpc", "conversions", "cost_per_conversion"];
export const SEARCH_COLUMNS: Column[] = ["shows", "clicks", "ctr_percent"];

export const isMetric = (column: Column): column is Metric => column in METRICS;

export function unitOf(column: Column): Unit {
  if (isMetric(column)) return METRICS[column].unit;
  if (column === "ctr_percent") return "percent";
  return column === "cost_per_conversion" ? "money" : "count";
}

/** The first `room` of `ranking` that the client has, in the usual order. */
export function foremost(metrics: Metric[], ranking: Metric[], room: number): Metric[] {
  const chosen = ranking.filter((metric) => metrics.includes(metric)).slice(0, room);
  return METRIC_NAMES.filter((metric) => chosen.includes(metric));
}
