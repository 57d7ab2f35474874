import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratchDirectory } from "../support/executables.ts";

interface SmallDisk {
  path: string;
  /** Fills it but for this many KiB. */
  leave(free: number): void;
  clear(): void;
}

/** A file system of this many KiB until the calling test ends, or `undefined` where we may not mount one. */
export function smallDisk(size: number): SmallDisk | undefined {
  const path = scratchDirectory();
  if (spawnSync("mount", ["-t", "tmpfs", "-o", `size=${size}k`, "tmpfs", path]).status !== 0) return undefined;
  onTestFinished(() => void execFileSync("umount", [path]));
  const filler = join(path, "filler");
  return {
    path,
    leave(free) {
      const { bavail, bsize } = statfsSync(path);
      writeFileSync(filler, Buffer.alloc(bavail * bsize - free * 1024));
    },
    clear: () => rmSync(filler),
  };
}
