import { existsSync, mkdtempSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const IN_MEMORY = "/dev/shm";
const NEEDED_BYTES = 2 * 2 ** 30;

/** A new directory for ClickHouse's data. It is in memory if there is room, as tests would mostly wait for fsync. */
export function dataDirectory(): string {
  const space = existsSync(IN_MEMORY) ? statfsSync(IN_MEMORY) : undefined;
  const hasRoom = space !== undefined && space.bavail * space.bsize >= NEEDED_BYTES;
  return mkdtempSync(join(hasRoom ? IN_MEMORY : tmpdir(), "romi-test-"));
}
