import { type ChildProcess, fork } from "node:child_process";
import { dirname, resolve } from "node:path";
import {
  directoryOf,
  type Opening,
  openWarehouse,
  parseWarehouseConfig,
  releaseWhenIdle,
  type Warehouse,
  WarehouseBusyError,
  type WarehouseConfig,
  whenFree,
} from "#destination/index";
import { HOUR, SECOND } from "#shared/days/clock";
import { BusyError } from "../exit-codes.ts";
import { ENGINE_CHILD, type Host } from "../host.ts";
import { Screen } from "../terminal/screen.ts";
import { overlay, type Settings } from "./connections.ts";
import type { Project } from "./project.ts";
import { withVariables } from "./yaml-file.ts";

export const DEFAULT_WAREHOUSE = { url: "file:./warehouse" };

/** For how long a command, and a sync, wait while another process has the embedded warehouse. */
const COMMAND_PATIENCE_MS = 10 * SECOND;
const SYNC_PATIENCE_MS = HOUR;

/** A `file:` address is relative to the folder of romi.yaml, so that cron finds the same warehouse. */
export function warehouseSettingsOf({ path, outline, variables }: Project, otherUrl?: string): WarehouseConfig {
  const where = `${path}, "warehouse"`;
  const typed = overlay(overlay(DEFAULT_WAREHOUSE, outline.warehouse ?? {}), otherUrl ? { url: otherUrl } : {});
  const config = parseWarehouseConfig(withVariables(typed, variables, where) as Settings, `${where},`);
  const directory = directoryOf(config.url);
  return directory === undefined ? config : { ...config, url: `file:${resolve(dirname(path), directory)}` };
}

export async function withWarehouse<T>(project: Project, use: (warehouse: Warehouse) => Promise<T>): Promise<T> {
  return withWarehouseAt(warehouseSettingsOf(project), use);
}

export async function withWarehouseAt<T>(
  config: WarehouseConfig,
  use: (warehouse: Warehouse) => Promise<T>,
  opening?: Opening,
): Promise<T> {
  const directory = directoryOf(config.url);
  const open = (): Promise<Warehouse> => openWarehouse(config, undefined, opening);
  const warehouse = await (directory ? whenFree(directory, open, COMMAND_PATIENCE_MS) : open()).catch(
    (error: unknown) => {
      if (!(error instanceof WarehouseBusyError)) throw error;
      throw new BusyError(`A sync or another command is already running. ${error.message}`);
    },
  );
  try {
    return await use(warehouse);
  } finally {
    await warehouse.close();
  }
}

export function startEngineChild(executable: string): ChildProcess {
  return fork(executable, [ENGINE_CHILD], { serialization: "advanced", stdio: ["ignore", "ignore", "inherit", "ipc"] });
}

/** For commands that wait for Yandex: they leave the embedded warehouse to others meanwhile, and wait for it in turn. */
export function shareWarehouse({ executable, stdout, env }: Host): void {
  if (!executable) return;
  releaseWhenIdle({
    startChild: () => startEngineChild(executable),
    patienceMs: SYNC_PATIENCE_MS,
    onWait: () =>
      new Screen(stdout, env).tell("item", "Another process is using the warehouse. Waiting for up to an hour."),
  });
}

export function isEmbedded(project: Project): boolean {
  return directoryOf(warehouseSettingsOf(project).url) !== undefined;
}
