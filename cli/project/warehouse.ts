import { dirname, resolve } from "node:path";
import {
  directoryOf,
  openWarehouse,
  parseWarehouseConfig,
  type Warehouse,
  WarehouseBusyError,
  type WarehouseConfig,
} from "#destination/index";
import { BusyError } from "../exit-codes.ts";
import { overlay, type Settings } from "./connections.ts";
import type { Project } from "./project.ts";
import { withVariables } from "./yaml-file.ts";

export const DEFAULT_WAREHOUSE = { url: "file:./warehouse" };

/** A `file:` address is taken from the folder of romi.yaml, so that cron finds the same warehouse. */
export function warehouseSettingsOf({ path, outline, variables }: Project, otherUrl?: string): WarehouseConfig {
  const where = `${path}, "warehouse"`;
  const typed = overlay(overlay(DEFAULT_WAREHOUSE, outline.warehouse ?? {}), otherUrl ? { url: otherUrl } : {});
  const config = parseWarehouseConfig(withVariables(typed, variables, where) as Settings, `${where},`);
  const directory = directoryOf(config.url);
  return directory === undefined ? config : { ...config, url: `file:${resolve(dirname(path), directory)}` };
}

export async function withWarehouse<T>(project: Project, use: (warehouse: Warehouse) => Promise<T>): Promise<T> {
  const warehouse = await openWarehouse(warehouseSettingsOf(project)).catch((error: unknown) => {
    if (!(error instanceof WarehouseBusyError)) throw error;
    throw new BusyError(`A sync or another command is already running. ${error.message}`);
  });
  try {
    return await use(warehouse);
  } finally {
    await warehouse.close();
  }
}

export function isEmbedded(project: Project): boolean {
  return directoryOf(warehouseSettingsOf(project).url) !== undefined;
}
