// Changing `warehouse.url` leaves the history in the default folder. Each sync says so until that has been copied.
import { accessSync, constants, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { directoryOf, literal, type Warehouse } from "#destination/index";
import type { Project } from "../project/project.ts";
import { DEFAULT_WAREHOUSE, warehouseSettingsOf } from "../project/warehouse.ts";
import { StateStore } from "../store/state-store.ts";

/** A folder that is missing, or closed to this user, has none: this warning must not fail a sync. */
function filesIn(folder: string): string[] {
  try {
    const names = readdirSync(folder).filter((name) => name.endsWith(".sql"));
    for (const name of names) accessSync(join(folder, name), constants.R_OK);
    return names;
  } catch {
    return [];
  }
}

/**
 * The UUIDs of a folder's databases that have tables. They are read from its files, so no second engine starts:
 * `metadata` has a file for each database, and the database's folder in `store` has one for each table.
 */
function filledDatabases(directory: string): string[] {
  return filesIn(join(directory, "metadata")).flatMap((file) => {
    const uuid = /UUID '([\w-]+)'/.exec(readFileSync(join(directory, "metadata", file), "utf8"))?.[1];
    const tables = uuid ? filesIn(join(directory, "store", uuid.slice(0, 3), uuid)) : [];
    return uuid && tables.some((name) => !/^_?romi_/.test(name)) ? uuid : [];
  });
}

/** Notes in the target that it has all of the source's database, which is known by its UUID wherever its folder lies. */
export async function noteCopied(source: Warehouse, target: StateStore, now: number): Promise<void> {
  const databases = await source.query<{ uuid: string }>(
    `SELECT uuid FROM system.databases WHERE name = ${literal(source.database)}`,
  );
  for (const { uuid } of databases) await target.save("copied", [uuid, { at: now }]);
}

/** A warning, if romi.yaml names another warehouse while the default folder holds tables that were never copied to it. */
export async function historyLeftBehind(project: Project, warehouse: Warehouse): Promise<string | undefined> {
  const folder = resolve(dirname(project.path), directoryOf(DEFAULT_WAREHOUSE.url) as string);
  if (directoryOf(warehouseSettingsOf(project).url) === folder) return undefined;
  const databases = filledDatabases(folder);
  if (databases.length === 0) return undefined;
  const copied = await new StateStore(warehouse).read("copied");
  if (databases.some((uuid) => copied.has(uuid))) return undefined;
  return (
    `${folder} holds tables that were not copied to this warehouse, and Yandex may no longer have their days. ` +
    `Run "romi copy --from ${DEFAULT_WAREHOUSE.url}" beside romi.yaml, outside any container, ` +
    "or rename that folder if you don't need them."
  );
}
