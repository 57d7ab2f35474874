// Direct rounds its own amounts to hundredths, so a table may keep them as Decimal(18, 2). ClickHouse would cut a finer
// amount silently, so such a column is staged in our type, and takes the table's only once its values are seen to fit.
import { ConfigError } from "#shared/errors";
import type { Column } from "#shared/tables/layout";
import { retype, typeOf } from "../tables/ddl.ts";
import { alter } from "../tables/prepare.ts";
import type { StoredTable } from "../tables/stored-table.ts";
import { holds } from "../tables/type-fit.ts";
import { identifier, literal, qualified } from "../warehouse/sql.ts";
import type { Pair } from "./swap.ts";

export interface NarrowColumn {
  name: string;
  stored: string;
  ours: string;
}

export function narrowMoney(table: StoredTable, selected: readonly Column[]): NarrowColumn[] {
  return table.columns.flatMap(({ name, type: stored }) => {
    const column = selected.find((each) => each.name === name && each.type === "RoundMoney");
    if (!column || holds(stored, { ...column, type: "Money" })) return [];
    return { name, stored, ours: typeOf({ ...column, nullable: stored.includes("Nullable(") }) };
  });
}

/** Gives the staged columns the table's types, unless that would change a value. */
export async function narrowStaging({ warehouse, table, staging }: Pair, columns: NarrowColumn[]): Promise<void> {
  for (const { name, stored, ours } of columns) {
    const column = identifier(name);
    const [cut] = await warehouse.query<{ _value: string }>(`
      SELECT ${column} AS _value FROM ${qualified(warehouse, staging)}
      WHERE ${column} != CAST(${column}, ${literal(stored)}) LIMIT 1`);
    if (!cut) continue;
    throw new ConfigError(
      `These days were not written. Its column ${name} is ${stored}, which can't hold ${cut._value}. ` +
        `Run: ALTER TABLE ${qualified(warehouse, table.name)} ${retype(name, ours)};`,
    );
  }
  await alter(
    warehouse,
    staging,
    columns.map(({ name, stored }) => retype(name, stored)),
  );
}
