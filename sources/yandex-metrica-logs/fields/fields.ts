import { bare } from "#shared/settings/values";
import type { ColumnTypeName } from "#shared/tables/column-types";
import { HIT_FIELDS } from "./hit-fields.ts";
import { VISIT_FIELDS } from "./visit-fields.ts";

export type LogSource = "visits" | "hits";

export interface Field {
  /** As the API spells it. */
  name: string;
  column: string;
  type: ColumnTypeName;
  array: boolean;
}

/** The two columns that are no fields of Metrica's: each visit's pages, and the counter's number. */
export const PAGE_URLS = "PageURLs";
export const COUNTER = "Counter";
/** Hits name their visit from this day on, so earlier visits have no `PageURLs`. */
export const FIRST_PAGES_DAY = "2025-10-10";
export const ID_COLUMN = { visits: "VisitID", hits: "WatchID" } as const;

/**
 * UTC+3 in all seasons and years, unlike Europe/Moscow. Times whose zone Yandex does not document get it too: it has no
 * clock changes, so each time reads back as it was written.
 */
export const UTC_PLUS_3 = "Etc/GMT-3";

/** Stands in a field's name for the model that the order's `attribution` gives. */
export const PLACEHOLDER = "<attribution>";

export const ATTRIBUTIONS = [
  "CROSS_DEVICE_LAST_SIGNIFICANT",
  "CROSS_DEVICE_FIRST",
  "LAST",
  "AUTOMATIC",
  "CROSS_DEVICE_LAST",
  "FIRST",
  "LASTSIGN",
  "LAST_YANDEX_DIRECT_CLICK",
  "CROSS_DEVICE_LAST_YANDEX_DIRECT_CLICK",
] as const;
export type Attribution = (typeof ATTRIBUTIONS)[number];

const SUCCESSORS: Partial<Record<Attribution, Attribution>> = {
  FIRST: "CROSS_DEVICE_FIRST",
  LASTSIGN: "CROSS_DEVICE_LAST_SIGNIFICANT",
  LAST_YANDEX_DIRECT_CLICK: "AUTOMATIC",
  CROSS_DEVICE_LAST_YANDEX_DIRECT_CLICK: "AUTOMATIC",
};

/** Since 2026-06-25 Yandex answers the old models with the data of others. */
export function servedModel(attribution: Attribution): Attribution {
  return SUCCESSORS[attribution] ?? attribution;
}

function fieldsOf(prefix: string, types: Record<string, ColumnTypeName | `${ColumnTypeName}[]`>): Field[] {
  return Object.entries(types).map(([name, type]) => ({
    name: prefix + name,
    column: name.replace(PLACEHOLDER, "").replace(/^./, (letter) => letter.toUpperCase()),
    type: type.replace("[]", "") as ColumnTypeName,
    array: type.endsWith("[]"),
  }));
}

export const FIELDS: Record<LogSource, Field[]> = {
  visits: fieldsOf("ym:s:", VISIT_FIELDS),
  hits: fieldsOf("ym:pv:", HIT_FIELDS),
};

const byColumn = (fields: Field[]): Map<string, Field> =>
  new Map(fields.map((field) => [field.column.toLowerCase(), field]));
const BY_COLUMN = { visits: byColumn(FIELDS.visits), hits: byColumn(FIELDS.hits) };

/** The name that a visit field has had since Yandex renamed it. */
function renamed(name: string): string {
  return name
    .replace(/^params$/, "parsedparamskey1")
    .replace(/^eventsproducttype$/, "producteventtype")
    .replace(/^((?:eventsproduct|products)category)(\d)$/, "$1level$2")
    .replace(/^eventsproduct/, "product")
    .replace(/^products/, "purchasedproduct");
}

const WITHDRAWN = ["networktype", "flashmajor", "flashminor", "directsearchphrase", "event"];
const LONGEST_FIRST = ATTRIBUTIONS.toSorted((a, b) => b.length - a.length);

/** Splits a name such as `ym:s:lastTrafficSource` into its model, `LAST`, and the rest in lower case, `trafficsource`. */
function partsOf(source: LogSource, name: string): { rest: string; model?: Attribution } {
  const rest = bare(name).replace(source === "visits" ? /^ym:s:/ : /^ym:pv:/, "");
  if (source === "hits") return { rest };
  const model = LONGEST_FIRST.find((each) => rest.startsWith(bare(each)));
  return model ? { rest: rest.slice(bare(model).length), model } : { rest: renamed(rest.replace(PLACEHOLDER, "")) };
}

/** Finds a field by its column or its API name: in any letter case, with any model written in, or by a retired name. */
export function findField(source: LogSource, name: string): Field | undefined {
  const { rest, model } = partsOf(source, name);
  const field = BY_COLUMN[source].get(rest);
  return model && !field?.name.includes(PLACEHOLDER) ? undefined : field;
}

/** The model in a name such as `ym:s:lastTrafficSource`. */
export function writtenModel(name: string): Attribution | undefined {
  return partsOf("visits", name).model;
}

/** Whether Yandex has retired a field with no successor. */
export function isWithdrawn(source: LogSource, name: string): boolean {
  return WITHDRAWN.includes(partsOf(source, name).rest);
}

export function fieldOf(source: LogSource, column: string): Field {
  const field = findField(source, column);
  if (!field) throw new Error(`The ${source} log has no field ${column}.`);
  return field;
}
