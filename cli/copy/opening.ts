import { directoryOf, engineInChild, type Warehouse, type WarehouseConfig } from "#destination/index";
import { ConfigError } from "#shared/errors";
import type { Host } from "../host.ts";
import { startEngineChild, withWarehouseAt } from "../project/warehouse.ts";

/** Opens both warehouses. A process can open only one folder, so of two folders the source's is opened in a child. */
export async function withBoth<T>(
  { executable }: Host,
  from: WarehouseConfig,
  to: WarehouseConfig,
  use: (source: Warehouse, target: Warehouse) => Promise<T>,
): Promise<T> {
  const areTwoFolders = from.url !== to.url && [from, to].every(({ url }) => directoryOf(url) !== undefined);
  if (areTwoFolders && !executable) throw new ConfigError("Only the romi executable can copy between two folders.");
  const child = areTwoFolders && executable ? engineInChild(startEngineChild(executable)) : undefined;
  try {
    const opening = { mustExist: true, openDirectory: child?.open };
    return await withWarehouseAt(from, (source) => withWarehouseAt(to, (target) => use(source, target)), opening);
  } finally {
    await child?.stop();
  }
}
