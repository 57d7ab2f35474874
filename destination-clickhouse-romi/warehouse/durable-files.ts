import { closeSync, fsyncSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Writes a folder's list of files to the disk, so that a new, renamed or removed file stays so if the power fails. */
export function syncFolder(path: string): void {
  const folder = openSync(path, "r");
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** After a crash at any moment, the file has its old text or the new one. `draft` is a free path on the same disk. */
export function replaceFile(file: string, text: string, draft: string): void {
  writeFileSync(draft, text, { flush: true });
  renameSync(draft, file);
  syncFolder(dirname(file));
}
