import { existsSync } from "node:fs";
import { directoryOf } from "#destination/index";
import { messageOf } from "#shared/errors";
import { BusyError } from "../exit-codes.ts";
import type { Project } from "../project/project.ts";
import { warehouseSettingsOf, withWarehouse } from "../project/warehouse.ts";

/**
 * The warehouse's tables by the last number in their names, which for ours is a `connection_id`. A new connection
 * with such a number could write into the table of one that was removed, or that another file or Airbyte loads.
 */
export async function tablesByNumber(project: Project): Promise<Map<number, string[]>> {
  const tables = new Map<number, string[]>();
  const directory = directoryOf(warehouseSettingsOf(project).url);
  if (directory !== undefined && !existsSync(directory)) return tables;
  const rows = await withWarehouse(project, (warehouse) => warehouse.query<{ name: string }>("SHOW TABLES")).catch(
    (error: unknown) => {
      if (error instanceof BusyError) throw error;
      throw new Error(`Nothing was added, as only the warehouse knows which numbers are free. ${messageOf(error)}`);
    },
  );
  for (const { name } of rows) {
    const id = Number(/_(\d+)(_[a-z_]+)?$/.exec(name)?.[1]);
    if (id > 0 && id < 2 ** 31) tables.set(id, [...(tables.get(id) ?? []), name]);
  }
  return tables;
}
