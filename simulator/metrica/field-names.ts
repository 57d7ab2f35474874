import { type Field, through } from "./field.ts";
import type { Hit } from "./hit.ts";
import { HIT_FIELDS } from "./hit-fields.ts";
import type { LogSource } from "./settings.ts";
import type { Visit } from "./visit.ts";
import { VISIT_FIELDS } from "./visit-fields.ts";
import { ORIGIN_FIELDS } from "./visitor-fields.ts";

const PLACEHOLDER = "<attribution>";
export const DEFAULT_ATTRIBUTION = "LASTSIGN";
export const ATTRIBUTIONS = [
  "FIRST",
  "LAST",
  "LASTSIGN",
  "LAST_YANDEX_DIRECT_CLICK",
  "CROSS_DEVICE_FIRST",
  "CROSS_DEVICE_LAST",
  "CROSS_DEVICE_LAST_SIGNIFICANT",
  "CROSS_DEVICE_LAST_YANDEX_DIRECT_CLICK",
  "AUTOMATIC",
];

const lastOrigin = through((visit: Visit) => visit.origin, ORIGIN_FIELDS, PLACEHOLDER);
const firstOrigin = through((visit: Visit) => visit.firstOrigin, ORIGIN_FIELDS, PLACEHOLDER);

/** The names that these fields had until October 2025, which are still served. */
function oldName(name: string): string | undefined {
  if (name === "productURL" || !/^(product|purchasedProduct)/.test(name)) return undefined;
  return name
    .replace(/^product/, "eventsProduct")
    .replace(/^purchasedProduct/, "products")
    .replace("CategoryLevel", "Category")
    .replace("EventType", "Type");
}

const visitFields = new Map<string, Field<Visit>>();
for (const field of VISIT_FIELDS) {
  for (const name of [field.name, oldName(field.name) ?? field.name])
    visitFields.set(`ym:s:${name}`.toLowerCase(), field);
}
for (const model of ["", ...ATTRIBUTIONS]) {
  for (const field of model.endsWith("FIRST") ? firstOrigin : lastOrigin) {
    visitFields.set(`ym:s:${field.name.replace(PLACEHOLDER, model)}`.toLowerCase(), field);
  }
}
const hitFields = new Map(HIT_FIELDS.map((field) => [`ym:pv:${field.name}`.toLowerCase(), field]));

export interface Rows {
  visits: Visit;
  hits: Hit;
}

const FIELDS: { [Source in LogSource]: Map<string, Field<Rows[Source]>> } = { visits: visitFields, hits: hitFields };

const currentNames = (prefix: string, fields: { name: string }[]): string[] =>
  fields.flatMap(({ name }) => (name === "networkType" ? [] : [prefix + name]));

/** Every current field, with `<attribution>` left in its name. */
export const CURRENT_FIELDS: Record<LogSource, string[]> = {
  visits: currentNames("ym:s:", [...VISIT_FIELDS, ...lastOrigin]),
  hits: currentNames("ym:pv:", HIT_FIELDS),
};

export function withModel(name: string, attribution: string): string {
  return name.replace(PLACEHOLDER, attribution.toLowerCase());
}

export function findField<Source extends LogSource>(
  source: Source,
  name: string,
  attribution: string,
): Field<Rows[Source]> | undefined {
  return FIELDS[source].get(withModel(name, attribution).toLowerCase());
}

export function knownField<Source extends LogSource>(
  source: Source,
  name: string,
  attribution = DEFAULT_ATTRIBUTION,
): Field<Rows[Source]> {
  const field = findField(source, name, attribution);
  if (!field) throw new Error(`The simulated ${source} log has no field ${name}. Use a full name, such as ym:s:date.`);
  return field;
}
