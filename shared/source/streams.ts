import type { Table } from "../tables/table.ts";
import type { SourceConfig } from "./settings.ts";
import type { Source, Stream } from "./source.ts";

/** The tables that these settings load. */
export function tablesOf<Config extends SourceConfig, Session>(
  source: Source<Config, Session>,
  config: Config,
): Table[] {
  return source.streams.flatMap(({ table }) => table(config) ?? []);
}

export function openStreams<Config extends SourceConfig, Session>(
  source: Source<Config, Session>,
  config: Config,
  session: Session,
  selected: readonly Table[],
): Stream[] {
  return source.streams.flatMap(({ table, open }) => {
    const found = selected.find(({ name }) => name === table(config)?.name);
    return found ? open(session, found) : [];
  });
}
