import { type Day, earlier } from "../days/calendar.ts";
import { CURSOR_FORMAT, type Cursor, cursorSchema, newCursor } from "../days/cursor.ts";
import { ConfigError } from "../errors.ts";
import type { SelectedStream } from "../protocol/catalog.ts";
import type { Inputs } from "../protocol/command-line.ts";
import type { Log } from "../protocol/output.ts";
import type { Column } from "../tables/layout.ts";
import { selectedColumns } from "../tables/selection.ts";
import type { Table } from "../tables/table.ts";
import type { SourceConfig } from "./settings.ts";

export interface Resumed {
  table: Table;
  columns: Column[];
  cursor: Cursor;
}

/** The streams that the catalog selects, each with its columns and saved cursor. */
export function resume(
  tables: Table[],
  { check_days, start_date, paused }: SourceConfig,
  { catalog, state }: Inputs,
  yesterday: Day,
  log: Log,
): Resumed[] {
  const stray = catalog?.find(({ name }) => !tables.some((table) => table.name === name));
  if (stray) {
    throw new ConfigError(
      `The catalog asks for the stream ${stray.name}, but these settings give ${tables.map(({ name }) => name).join(", ")}. ` +
        'Refresh the connection\'s schema in Airbyte, or run "discover" again.',
    );
  }
  return tables.flatMap((table) => {
    const { name, layout } = table;
    const selected: Partial<SelectedStream> | undefined = catalog ? catalog.find((stream) => stream.name === name) : {};
    if (!selected) return [];
    const columns = selectedColumns(name, layout, selected.properties);
    const empty = layout.columns.filter((column) => !columns.includes(column)).map((column) => column.name);
    if (empty.length > 0) {
      log.warn(
        `${name}: the catalog lacks ${empty.join(", ")}, which stay empty. To load them, refresh the schema in Airbyte and select them.`,
      );
    }
    const saved = selected.fullRefresh ? undefined : savedCursor(name, state?.get(name));
    const cursor = saved ?? newCursor(yesterday);
    // A first run whose clock was ahead has left a start in the future.
    const started = earlier(cursor.started, yesterday);
    const settings = { day_column: layout.day_column, check_days, start_date, paused: paused || undefined };
    return [{ table, columns, cursor: { ...cursor, started, ...settings } }];
  });
}

function savedCursor(stream: string, saved: unknown): Cursor | undefined {
  // Airbyte saves `{}` or null for a stream that was cleared.
  if (Object.keys(saved ?? {}).length === 0) return undefined;
  const cursor = cursorSchema.safeParse(saved).data;
  if (cursor) return cursor;
  throw new ConfigError(
    `The saved state of ${stream} is not of format ${CURSOR_FORMAT}. If a newer release wrote it, use that release. ` +
      "Otherwise clear the state: the table keeps its rows.",
  );
}
