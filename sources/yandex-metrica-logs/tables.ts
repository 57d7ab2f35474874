import type { Column } from "#shared/tables/layout";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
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
    name: tableName(source === "visits" ? "ym_sessions" : "ym_hits", config.counter_id, config.connection_id),
    layout: {
      columns,
      sort_key: [ID_COLUMN[source]],
      day_column: "Date",
      partition: source === "visits" ? "none" : "day",
      technical: "none",
    },
    // Ids start again each year.
    key: [ID_COLUMN[source], "Date"],
  };
}
