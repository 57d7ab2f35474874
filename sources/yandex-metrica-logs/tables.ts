import type { Column } from "#shared/tables/layout";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
import type { TotalsRule } from "#shared/tables/totals";
import { type Config, REQUIRED } from "./config.ts";
import {
  COUNTER,
  FIELDS,
  type Field,
  fieldOf,
  ID_COLUMN,
  type LogSource,
  PAGE_URLS,
  PLACEHOLDER,
  servedModel,
  UTC_PLUS_3,
} from "./fields/fields.ts";

/** CRM orders may change an old day every day, and each read of it is a whole log. */
const DAYS_BETWEEN_READS = 7;

const TOTALS: Record<LogSource, TotalsRule> = {
  visits: {
    measures: [
      { name: "visits", aggregate: "count", tolerance: "usual_ratio" },
      { name: "goal_reaches", aggregate: "length", column: "GoalsID", tolerance: "half" },
      { name: "purchases", aggregate: "length", column: "PurchaseID", tolerance: "half" },
      { name: "revenue", aggregate: "sum", column: "PurchaseRevenue" },
      { name: "goal_revenue" },
    ],
    waitDays: DAYS_BETWEEN_READS,
    basis:
      "Metrica's report by day, unsampled and with robots, beside its logs, which never quite equal it. " +
      "Yandex's revenue is converted to RUB, and ours is as the site sent it.",
  },
  hits: {
    measures: [{ name: "visits", tolerance: "some_rows" }],
    waitDays: DAYS_BETWEEN_READS,
    basis: "Hits have no total of their own. A day is read again when the number of its visits changes.",
  },
};

/** A column that is not loaded stays empty, which is no gap. */
function totalsRule(source: LogSource, loaded: readonly string[]): TotalsRule {
  const measures = TOTALS[source].measures.map(({ tolerance, ...measure }) =>
    tolerance && (!measure.column || loaded.includes(measure.column)) ? { ...measure, tolerance } : measure,
  );
  return { ...TOTALS[source], measures };
}

export function sourcesOf(config: Config): LogSource[] {
  return config.include_hits ? ["visits", "hits"] : ["visits"];
}

export function tableOf(config: Config, source: LogSource, counterZone?: string): Table {
  const required = REQUIRED[source];
  const chosen = source === "visits" ? config.fields : config.hit_fields;

  function columnOf({ name, column, type, array }: Field): Column {
    const isRequired = required.includes(column);
    return {
      name: column,
      type,
      ...(array && { array }),
      ...(isRequired && { required: true }),
      ...(!isRequired && !array && type !== "String" && { nullable: true }),
      ...(type === "DateTime" && { zone: column === "DateTime" ? counterZone : UTC_PLUS_3 }),
      ...(name.includes(PLACEHOLDER) && { meaning: `attribution ${servedModel(config.attribution)}` }),
    };
  }

  const columns: Column[] = [
    ...required.map((column) => columnOf(fieldOf(source, column))),
    ...FIELDS[source].filter(({ column }) => chosen.includes(column) && !required.includes(column)).map(columnOf),
    ...(chosen.includes(PAGE_URLS) ? [{ name: PAGE_URLS, type: "String", array: true } as const] : []),
    { name: COUNTER, type: "UInt32", required: true },
  ];
  return {
    id: source,
    kind: "days",
    reloadDeletes: true,
    totals: totalsRule(source, chosen),
    name: tableName(source === "visits" ? "ym_sessions" : "ym_hits", config.counter_id, config.connection_id),
    layout: {
      columns,
      sort_key: [ID_COLUMN[source]],
      day_column: "Date",
      partition: source === "visits" ? "none" : "day",
      technical: "none",
    },
    // Metrica's ids start again each year, so an id alone is no key.
    key: [ID_COLUMN[source], "Date"],
  };
}

export function goalsTable(config: Config): Table {
  return {
    id: "goals",
    kind: "growing_list",
    name: tableName("ym_goals", config.counter_id, config.connection_id),
    layout: {
      columns: [
        { name: "GoalID", type: "UInt32", required: true },
        { name: "Name", type: "String", required: true },
        { name: "Type", type: "String", required: true },
        { name: "ParentID", type: "UInt32", nullable: true, required: true },
        { name: COUNTER, type: "UInt32", required: true },
      ],
      sort_key: ["GoalID"],
      partition: "none",
      technical: "none",
    },
    key: ["GoalID"],
  };
}
