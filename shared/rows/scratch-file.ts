import { close, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../errors.ts";

/** Bytes kept on disk instead of in memory. The file has no name, so the system frees it however the process ends. */
export class ScratchFile {
  size = 0;
  #descriptor: number | undefined;

  append(bytes: Uint8Array): void {
    try {
      this.#descriptor ??= openUnnamed();
      writeFileSync(this.#descriptor, bytes);
    } catch (error) {
      throw new Error(
        `Can't write a temporary file in ${tmpdir()} (${messageOf(error)}). Free some space, or name another folder in TMPDIR.`,
      );
    }
    this.size += bytes.length;
  }

  /** The bytes go to the start of `into`. */
  read(start: number, end: number, into: Buffer = Buffer.allocUnsafe(end - start)): Buffer {
    const bytes = into.subarray(0, end - start);
    const count = this.#descriptor === undefined ? 0 : readSync(this.#descriptor, bytes, 0, bytes.length, start);
    if (count < bytes.length) throw new Error(`A temporary file in ${tmpdir()} is shorter than it was written.`);
    return bytes;
  }

  /** Freeing a large file takes the system a while, and nothing needs to wait for that. */
  close(): void {
    if (this.#descriptor !== undefined) close(this.#descriptor, () => {});
    this.#descriptor = undefined;
  }
}

function openUnnamed(): number {
  const path = join(tmpdir(), `romi-${crypto.randomUUID()}`);
  const descriptor = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return descriptor;
}
