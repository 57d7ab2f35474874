import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { tellOutage, tellRecovery } from "./outage.ts";

// A test can't mount a folder, and permissions don't stop root.
vi.mock("node:fs", async (original) => ({
  ...(await original<object>()),
  accessSync(path: string) {
    if (path.includes("read-only")) throw new Error("EROFS: read-only file system");
  },
}));

it("ignores an outage file in a read-only folder, and tells of its own outages once", async () => {
  const folder = mkdtempSync(join(tmpdir(), "romi-read-only-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const config = join(folder, "romi.yaml");
  writeFileSync(`${config}.outage`, "the warehouse");
  const subjects: string[] = [];
  const deliver = async ({ subject }) => subjects.push(subject) > 0;

  expect(await tellRecovery(deliver, config)).toBe(true);
  for (const _ of [1, 2]) await tellOutage(deliver, config, "the settings", "A typo.");
  for (const _ of [1, 2]) await tellRecovery(deliver, config);
  expect(subjects).toEqual(["romi: stopped: the settings", "romi: working again: the settings"]);
});
