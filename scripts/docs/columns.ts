import { allColumns, typeOf } from "#destination/tables/ddl";
import { parseSettings } from "#shared/settings/values";
import type { Column, Layout } from "#shared/tables/layout";
import type { Table } from "#shared/tables/table";
import { settings as directSettings } from "#sources/yandex-direct/config";
import { chosenColumns } from "#sources/yandex-direct/report/columns";
import {
  DEFAULT_FIELDS,
  FIELDS as DIRECT_FIELDS,
  EXTRA_TABLES,
  GOAL_FIELDS,
} from "#sources/yandex-direct/report/fields";
import { tableOf as directTable } from "#sources/yandex-direct/tables";
import { settings as metricaSettings } from "#sources/yandex-metrica-logs/config";
import { FIELDS, findField, type LogSource, PAGE_URLS } from "#sources/yandex-metrica-logs/fields/fields";
import { tableOf as metricaTable } from "#sources/yandex-metrica-logs/tables";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";
import { code, table } from "./markdown.ts";

const ANY_CONNECTION = { access_token: "token", connection_id: 1 };

const direct = parseSettings(directSettings, { ...ANY_CONNECTION, login: "acme" });
const metrica = parseSettings(metricaSettings, { ...ANY_CONNECTION, counter_id: 1 });

const typeCell = (column: Column): string => code(typeOf(column));
const names = (columns: Column[]): string => columns.map(({ name }) => code(name)).join(", ");

function keysOf({ sort_key: sortKey, partition, day_column: day }: Layout): string {
  const unit = partition === "month" ? "month" : code(day ?? "");
  const partitions = partition === "none" ? "no partitions" : `a partition for each ${unit}`;
  return `Sorted by ${sortKey.map(code).join(", ")}; ${partitions}.`;
}

/** Neighbours of one type share a row. */
function layoutTable({ layout }: Table): string {
  const runs: [Column, ...Column[]][] = [];
  for (const column of allColumns(layout)) {
    const last = runs.at(-1);
    if (last && typeOf(last[0]) === typeOf(column)) last.push(column);
    else runs.push([column]);
  }
  const rows = runs.map((run) => [names(run), typeCell(run[0])]);
  return `${keysOf(layout)}\n\n${table(["Columns", "Type"], rows)}`;
}

export function directColumns(): string {
  const layout = layoutTable(directTable({ ...direct, convert_to: ["USD"] }));
  const lead = "With the default `fields` and `convert_to: [USD]`; see also [all fields](yandex-direct-fields.md).";
  return `${lead} ${layout}`;
}

export function directExtraColumns(): string {
  return EXTRA_TABLES.map((id) => `${code(id)}: ${layoutTable(directTable(direct, id))}`).join("\n\n");
}

export function directFields(): string {
  const config = { ...direct, fields: DIRECT_FIELDS };
  const { columns } = directTable(config).layout;
  const rows = chosenColumns(config).map(({ name, field }) => {
    const column = columns.find((each) => each.name === name) as Column;
    const notes = [
      DEFAULT_FIELDS.includes(field) && "default",
      GOAL_FIELDS.includes(field) && "by goal",
      column.meaning && "VAT",
    ];
    return [code(field), code(name), typeCell(column), notes.filter(Boolean).join(", ")];
  });
  return table(["Field", "Column", "Type", "Notes"], rows);
}

export function webmasterColumns(): string {
  const { tables } = yandexWebmaster.prepare({ ...ANY_CONNECTION, host: "example.ru" });
  return tables.map((each) => `### ${code(each.name.replace(/^.*_1_/, ""))}\n\n${layoutTable(each)}`).join("\n\n");
}

export function metricaColumns(): string {
  const rows = (["visits", "hits"] as const).map((source) => {
    const { layout } = metricaTable(metrica, source);
    return [
      `[${source}](yandex-metrica-fields.md#${source})`,
      names(layout.columns.filter(({ required }) => required)),
      names(layout.columns.filter(({ required }) => !required)),
      keysOf(layout),
    ];
  });
  return table(["All fields and types", "Always loaded", "Loaded by default", "Storage"], rows);
}

export function metricaFields(source: LogSource): string {
  const all = FIELDS[source].map(({ column }) => column);
  const { columns } = metricaTable({ ...metrica, fields: [...all, PAGE_URLS], hit_fields: all }, source).layout;
  const defaults = metricaTable(metrica, source).layout.columns.map(({ name }) => name);
  const rows = columns.map((column) => {
    const field = findField(source, column.name)?.name;
    const loaded = defaults.includes(column.name) ? "by default" : "";
    return [code(column.name), typeCell(column), field ? code(field) : "", column.required ? "always" : loaded];
  });
  return table(["Column", "Type", "Metrica's name", "Loaded"], rows);
}
