import type { Connector } from "#shared/protocol/command-line";
import { code, table } from "./markdown.ts";

/** The part of JSON Schema that the connectors' forms use. */
interface Field {
  type?: string;
  format?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  items?: Field;
  properties?: Record<string, Field>;
  required?: string[];
}

/** A longer list of choices is one of fields, which have pages of their own. */
const MAX_CHOICES = 12;

function valuesOf(field: Field): string {
  if (field.items) return `list of ${field.items.properties ? "groups" : valuesOf(field.items)}`;
  if (field.properties) return "group";
  if (field.enum) return field.enum.length > MAX_CHOICES ? "fields" : field.enum.map(code).join(", ");
  if (field.maximum !== undefined) return `${field.minimum} to ${field.maximum.toLocaleString("en")}`;
  if (field.type === "boolean") return "`true`, `false`";
  return field.format ?? "text";
}

function defaultOf({ default: value }: Field): string {
  if (Array.isArray(value)) return `${value.length} fields`;
  return value === undefined ? "" : code(String(value));
}

function rowsOf({ properties = {}, required = [] }: Field, prefix = ""): string[][] {
  return Object.entries(properties).flatMap(([key, field]) => [
    [
      code(prefix + key),
      valuesOf(field),
      required.includes(key) ? "**required**" : defaultOf(field),
      field.description ?? "",
    ],
    ...(field.items ? rowsOf(field.items, `${prefix}${key}[].`) : rowsOf(field, `${prefix}${key}.`)),
  ]);
}

/** Every key of a connector, from the form that it gives to Airbyte. */
export function settingsTable(connector: Connector): string {
  return table(["Key", "Values", "Default", "Meaning"], rowsOf(connector.spec().connectionSpecification));
}
