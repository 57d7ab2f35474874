import type { Warehouse } from "#destination/index";
import { engineIn, everywhere, literal, qualified, tableExists } from "#destination/index";
import { type Kind, RECORDS, type RecordOf } from "./records.ts";

const TABLE = "_romi_state";

/** romi's own records. They are kept in the warehouse, so the next sync can run on another machine. */
export class StateStore {
  readonly #warehouse: Warehouse;

  constructor(warehouse: Warehouse) {
    this.#warehouse = warehouse;
  }

  async create(): Promise<void> {
    if (await tableExists(this.#warehouse, TABLE)) return;
    // `saved_at` comes from ClickHouse's clock, as the clocks of two machines that run romi may differ.
    await this.#warehouse.run(`
      CREATE TABLE IF NOT EXISTS ${everywhere(this.#warehouse, TABLE)}
        (kind String, key String, value String, saved_at DateTime64(6, 'UTC') DEFAULT now64(6))
      ENGINE = ${engineIn(this.#warehouse, "ReplacingMergeTree(saved_at)")} ORDER BY (kind, key)
      TTL toDateTime(saved_at) + INTERVAL 1 DAY DELETE WHERE kind = 'lease'`);
  }

  /** The latest record of each key; with `withinSeconds`, only of those saved so recently. */
  async read<K extends Kind>(kind: K, withinSeconds?: number): Promise<Map<string, RecordOf<K>>> {
    if (!(await tableExists(this.#warehouse, TABLE))) return new Map();
    const recent = withinSeconds ? `AND saved_at > now64(6) - INTERVAL ${withinSeconds} SECOND` : "";
    const rows = await this.#warehouse.query<{ key: string; latest: string }>(`
      SELECT key, argMax(value, saved_at) AS latest FROM ${qualified(this.#warehouse, TABLE)}
      WHERE kind = ${literal(kind)} ${recent} GROUP BY key`);
    return new Map(rows.map(({ key, latest }) => [key, RECORDS[kind].parse(JSON.parse(latest)) as RecordOf<K>]));
  }

  async save<K extends Kind>(kind: K, ...entries: [key: string, value: RecordOf<K>][]): Promise<void> {
    const lines = entries.map(([key, value]) => JSON.stringify({ kind, key, value: JSON.stringify(value) }));
    if (lines.length > 0) await this.#warehouse.insert(TABLE, ["kind", "key", "value"], Buffer.from(lines.join("\n")));
  }
}
