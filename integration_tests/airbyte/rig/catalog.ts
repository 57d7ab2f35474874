import { throughJsonb } from "./json.ts";
import type { Descriptor } from "./protocol.ts";

/** What the user chose on the connection's page. */
export interface Choices {
  /** Default: all. */
  streams?: (name: string) => boolean;
  deselected?: string[];
  mode?: keyof typeof MODES;
  prefix?: string;
  /** A custom format. Default: the destination's own namespace. */
  namespace?: string;
}

const MODES = {
  incremental_append: ["incremental", "append"],
  incremental_deduped_history: ["incremental", "append_dedup"],
  full_refresh_append: ["full_refresh", "append"],
  full_refresh_overwrite: ["full_refresh", "overwrite"],
};
const STREAM_KEYS = [
  "name",
  "namespace",
  "json_schema",
  "supported_sync_modes",
  "source_defined_cursor",
  "default_cursor_field",
  "source_defined_primary_key",
  "is_resumable",
];
const KNOWN_FORMATS = [undefined, "date", "time", "date-time"];

export interface ConfiguredStream {
  stream: Descriptor & { json_schema: { properties: Record<string, object> } };
  sync_mode: string;
  destination_sync_mode: string;
  cursor_field: string[];
  primary_key: string[][];
}

function filtered<T extends object>(object: T, keep: (key: string) => boolean): T {
  return Object.fromEntries(Object.entries(object).filter(([key]) => keep(key))) as T;
}

/** The catalog that the source gets. */
export function configure(discovered: Descriptor[], choices: Choices): ConfiguredStream[] {
  const { streams = () => true, deselected = [], mode = "incremental_append" } = choices;
  const [sync_mode, destination_sync_mode] = MODES[mode];
  const configured = discovered
    .filter(({ name }) => streams(name))
    .map((found) => {
      const stream = filtered(found, (key) => STREAM_KEYS.includes(key));
      const { default_cursor_field: cursor_field = [], source_defined_primary_key: primary_key = [] } = stream;
      const dedups = destination_sync_mode === "append_dedup";
      const kept = [...(sync_mode === "incremental" ? cursor_field : []), ...(dedups ? primary_key.flat() : [])];
      if (kept.some((field) => deselected.includes(field))) throw new Error(`${stream.name} must keep ${kept}.`);
      if (dedups && primary_key.length === 0) throw new Error(`${stream.name} has no primary key to deduplicate by.`);
      if (!stream.supported_sync_modes.includes(sync_mode)) throw new Error(`${stream.name} has no ${sync_mode} mode.`);
      const properties = filtered(stream.json_schema.properties, (field) => !deselected.includes(field));
      const json_schema = { ...stream.json_schema, properties };
      return { stream: { ...stream, json_schema }, sync_mode, destination_sync_mode, cursor_field, primary_key };
    });
  return JSON.parse(throughJsonb(configured));
}

export function mapped({ name, namespace = "" }: Descriptor, choices: Choices): Descriptor {
  const chosen = choices.namespace?.replaceAll(/\$\{SOURCE_NAMESPACE\}/g, namespace).trim();
  return { name: (choices.prefix ?? "") + name, ...(chosen && { namespace: chosen }) };
}

function rebuiltField(field) {
  const [type, ...others] = [field.type ?? []].flat().filter((name) => name !== "null");
  const { format, airbyte_type } = field;
  const scalar = type && others.length === 0 && type !== "array" && type !== "object" && !field.oneOf && !field.anyOf;
  if (!scalar || !KNOWN_FORMATS.includes(format)) return field;
  if (type === "number" && airbyte_type === "integer") return { type: "integer" };
  return {
    type,
    format,
    airbyte_type: airbyte_type ?? (format === "date-time" ? "timestamp_with_timezone" : undefined),
  };
}

/** The catalog that the destination gets: other names, and schemas without order, nullability or notes. */
export function forDestination(catalog: ConfiguredStream[], choices: Choices): ConfiguredStream[] {
  return catalog.map(({ stream, ...modes }) => {
    const fields = Object.entries(stream.json_schema.properties).map(([name, field]) => [name, rebuiltField(field)]);
    const json_schema = {
      type: "object",
      $schema: "http://json-schema.org/draft-07/schema#",
      properties: Object.fromEntries(fields),
      additionalProperties: true,
    };
    return { ...modes, stream: { ...stream, namespace: undefined, ...mapped(stream, choices), json_schema } };
  });
}
