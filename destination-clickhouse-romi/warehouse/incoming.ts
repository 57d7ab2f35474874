// The embedded engine's scratch folder. Only the process that has the engine's lock writes there.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFile } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { diskFull } from "./errors.ts";

const INCOMING = "romi-incoming";
const REPAIR = ".sql";
/** `writeFile` of `fs/promises` writes in small pieces, each started by the main thread, which is busy with rows. */
const writeWhole = promisify(writeFile);

/** Keeps `content` in a file for as long as `use` runs. */
export async function withFile<T>(
  directory: string,
  content: Uint8Array | string,
  use: (file: string) => Promise<T>,
  ending = "",
): Promise<T> {
  const file = join(directory, INCOMING, randomUUID() + ending);
  try {
    await writeWhole(file, content).catch((error: NodeJS.ErrnoException) => {
      throw error.code === "ENOSPC" ? diskFull(`The disk of ${directory} is full.`) : error;
    });
    return await use(file);
  } finally {
    await rm(file, { force: true });
  }
}

/** If the process dies during `step`, the next one to open the directory runs `repair` before anything else. */
export function withRepair<T>(directory: string, repair: string, step: () => Promise<T>): Promise<T> {
  return withFile(directory, repair, step, REPAIR);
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
