import type { Actor } from "./rig/commands.ts";
import { scripted } from "./rig/scripted.ts";

type Row = Record<string, unknown>;

/**
 * A model of Airbyte's own destinations, to which markers are only state. With `append_dedup` it keeps one row for each
 * primary key: the one with the highest cursor, and of those the last. It never deletes, except to overwrite.
 */
export function deduplicatingDestination(): Actor & { rows(stream: string): Row[] } {
  const tables = new Map<string, Map<unknown, Row>>();
  const connector = scripted({
    async write({ files: { catalog }, input, send }) {
      for (const { stream, destination_sync_mode } of catalog.streams) {
        if (destination_sync_mode === "overwrite" || !tables.has(stream.name)) tables.set(stream.name, new Map());
      }
      for await (const line of input) {
        const { record } = JSON.parse(line);
        if (!record) {
          send(line);
          continue;
        }
        const { data } = record;
        const entry = catalog.streams.find(({ stream }) => stream.name === record.stream);
        const dedups = entry.destination_sync_mode === "append_dedup";
        const key = dedups ? JSON.stringify(entry.primary_key.map(([field]) => data[field])) : Symbol();
        const [cursor] = entry.cursor_field;
        const table = tables.get(record.stream);
        if (!(table.get(key)?.[cursor] > data[cursor])) table.set(key, data);
      }
    },
  });
  return { connector, config: {}, rows: (stream) => [...tables.get(stream).values()] };
}
