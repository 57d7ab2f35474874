import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { unescape as decode } from "node:querystring";
import { directoryOf, parseWarehouseConfig, type WarehouseConfig } from "#destination/index";
import { ConfigError } from "#shared/errors";
import type { Host } from "../host.ts";
import { openProject } from "../project/project.ts";
import { warehouseSettingsOf } from "../project/warehouse.ts";

/** romi.yaml's login and certificate go only to the server that romi.yaml names. */
function serverAt(typed: string, own: WarehouseConfig, option: string): WarehouseConfig {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (!url || url.search || url.hash || url.pathname.includes("@")) {
    // The address is not quoted, as it may hold a password.
    throw new ConfigError(
      `${option} must be like https://host:8443, file:./warehouse, or old.yaml for a file with a "warehouse" section. ` +
        "A login belongs in such a file, and a database in --database.",
    );
  }
  const isOwn = URL.canParse(own.url) && new URL(own.url).origin === url.origin;
  const login =
    url.username || url.password ? { username: decode(url.username) || "default", password: decode(url.password) } : {};
  const address = url.origin + url.pathname.replace(/\/$/, "");
  return {
    ...(isOwn ? own : parseWarehouseConfig({ url: address, database: own.database }, option)),
    url: address,
    ...login,
  };
}

/** The warehouse that `--from` or `--to` names. `own` is romi.yaml's. */
export async function warehouseAt(
  host: Host,
  typed: string,
  own: WarehouseConfig,
  option: string,
): Promise<WarehouseConfig> {
  const address = typed.trim();
  // Anything that may hold a password is judged as a server's address, whose errors don't quote it.
  if (directoryOf(address) === undefined && /[:@]/.test(address)) {
    return serverAt(/^https?:\/\//i.test(address) ? address : "", own, option);
  }
  if (/\.ya?ml$/i.test(address))
    return warehouseSettingsOf(await openProject(host, { config: directoryOf(address) ?? address }));
  const directory = directoryOf(address) ?? (existsSync(resolve(host.cwd, address)) ? address : undefined);
  if (!directory) return serverAt("", own, option);
  return parseWarehouseConfig({ url: `file:${resolve(host.cwd, directory)}`, database: own.database }, option);
}

/** Opening a folder would make a warehouse of it. */
export function assertExists({ url }: WarehouseConfig): void {
  const directory = directoryOf(url);
  if (directory === undefined || existsSync(join(directory, "metadata"))) return;
  throw new ConfigError(
    `There is no warehouse in ${directory}. Name the folder that has "metadata" and "store" in it.`,
  );
}

export function nameOf({ url, database }: WarehouseConfig): string {
  return `${url} (database ${database})`;
}
