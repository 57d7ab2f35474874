// What the site's tables have in common. Each table's own declaration stands with its stream.
import type { Context, Stream, StreamDefinition } from "#shared/source/source";
import type { Column, Layout } from "#shared/tables/layout";
import { tableName } from "#shared/tables/names";
import type { Table } from "#shared/tables/table";
import type { SiteApi } from "./api.ts";
import type { Config } from "./config.ts";
import { parseHost } from "./site.ts";
import type { SiteTotals } from "./totals.ts";

/** What the streams of one run share. */
export interface Session {
  config: Config;
  context: Context;
  api: SiteApi;
  totals: SiteTotals;
}

/** Webmaster usually publishes a day two or three days late. */
const LAG_DAYS = 3;

export const required = (name: string, type: Column["type"]): Column => ({ name, type, required: true });
export const nullable = (name: string, type: Column["type"]): Column => ({ name, type, nullable: true });

export const FIGURES: Column[] = [
  { name: "total_shows", type: "Count" },
  { name: "total_clicks", type: "Count" },
  nullable("avg_show_position", "Float64"),
  nullable("avg_click_position", "Float64"),
];

/** The layout of a table that starts with `date`, and has a partition for each. */
export function dailyLayout(columns: Column[], sortKey: string[] = []): Layout {
  return {
    columns: [required("date", "Date"), ...columns],
    sort_key: ["date", ...sortKey],
    day_column: "date",
    partition: "day",
    technical: "created",
  };
}

/** The table is named after the site, the connection and its `id`. */
export function defineStream(
  table: Omit<Table, "name">,
  open: (session: Session, table: Table) => Stream,
): StreamDefinition<Config, Session> {
  return {
    table: ({ host, connection_id }) => ({
      lagDays: LAG_DAYS,
      name: tableName("ywm", parseHost(host)?.name ?? host, connection_id, table.id),
      ...table,
    }),
    open,
  };
}
