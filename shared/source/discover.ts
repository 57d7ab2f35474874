import type { DiscoveredStream, JsonSchema } from "../protocol/messages.ts";
import { COLUMN_TYPES } from "../tables/column-types.ts";
import type { Column } from "../tables/layout.ts";
import type { Table } from "../tables/table.ts";

function jsonSchemaOf({ type, array, nullable }: Column): JsonSchema {
  const { wire } = COLUMN_TYPES[type];
  if (array) return { type: "array", items: wire };
  return nullable ? { ...wire, type: [wire.type, "null"] } : wire;
}

export function discoveredStream({ name, layout, key }: Table): DiscoveredStream {
  return {
    name,
    json_schema: {
      $schema: "http://json-schema.org/draft-07/schema#",
      type: "object",
      properties: Object.fromEntries(layout.columns.map((column) => [column.name, jsonSchemaOf(column)])),
    },
    // A snapshot offers both as well, so that one mode serves all streams of a connection.
    supported_sync_modes: ["full_refresh", "incremental"],
    source_defined_cursor: true,
    default_cursor_field: layout.day_column ? [layout.day_column] : undefined,
    source_defined_primary_key: key?.map((column) => [column]),
    is_resumable: true,
  };
}
