// The embedded engine's scratch folder. Only the process that has the engine's lock writes there.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFile } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { syncFolder } from "./durable-files.ts";
import { diskFull } from "./errors.ts";

const INCOMING = "romi-incoming";
const REPAIR = ".sql";
/** `writeFile` of `fs/promises` writes in small pieces, each started by the main thread, which is busy with rows. */
const writeWhole = promisify(writeFile);

/** A path for a new file that the next start of the engine removes. */
export function scratchPath(directory: string): string {
  return join(directory, INCOMING, randomUUID());
}

/** Keeps `content` in a file for as long as `use` runs. */
export async function withFile<T>(
  directory: string,
  content: Uint8Array | string,
  use: (file: string) => Promise<T>,
  ending = "",
): Promise<T> {
  const file = scratchPath(directory) + ending;
  try {
    await writeWhole(file, content, { flush: ending === REPAIR }).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ENOSPC" ? diskFull(`The disk of ${directory} is full.`) : error;
    });
    return await use(file);
  } finally {
    await rm(file, { force: true });
  }
}

/**
 * If the process dies or the power fails during `step`, the next process to open the directory runs `repair` before
 * anything else. The file's removal is synced too: a repair that came back later could delete a finished day.
 */
export function withRepair<T>(directory: string, repair: string, step: () => Promise<T>): Promise<T> {
  const sync = (): void => syncFolder(join(directory, INCOMING));
  const guarded = (): Promise<T> => {
    sync();
    return step();
  };
  return withFile(directory, repair, guarded, REPAIR).finally(sync);
}

/** Runs the repairs that a dead process left, and clears the folder. */
export function recover(directory: string, run: (sql: string) => void): void {
  const folder = join(directory, INCOMING);
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) {
    try {
      if (name.endsWith(REPAIR)) run(readFileSync(join(folder, name), "utf8"));
    } catch {
      // The file may be cut short, and then its step never began. In any case its days were not echoed, so they are due.
    }
    rmSync(join(folder, name), { recursive: true });
  }
}
