import { ConfigError } from "../errors.ts";
import type { Column, Layout } from "./layout.ts";

/** The columns that the user left selected in Airbyte. Without a list of properties, all are. */
export function selectedColumns(table: string, layout: Layout, properties: ReadonlySet<string> | undefined): Column[] {
  if (!properties) return layout.columns;
  const lacking = layout.columns.filter(({ name, required }) => required && !properties.has(name));
  if (lacking.length > 0) {
    throw new ConfigError(
      `${table} can't do without ${lacking.map(({ name }) => name).join(", ")}. ` +
        "Select these fields again on the connection's Schema tab in Airbyte.",
    );
  }
  return layout.columns.filter(({ name }) => properties.has(name));
}
