// A sync that fails as a whole can't note in the warehouse that it has said so. A marker file does that.
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "#shared/errors";
import { excerpt } from "#shared/http/redaction";
import type { Deliver } from "./deliver.ts";
import { fingerprint, noticeOf } from "./news.ts";

const CULPRITS = ["the warehouse", "the settings", "the sync"] as const;
export type Culprit = (typeof CULPRITS)[number];

/** Beside romi.yaml or, if that folder is read-only or full, among the temporary files. */
const markersOf = (configPath: string): string[] => [
  `${configPath}.outage`,
  join(tmpdir(), `romi-${fingerprint(configPath)}.outage`),
];

/** Tells that nothing is loaded, once for each outage. */
export async function tellOutage(
  deliver: Deliver,
  configPath: string,
  culprit: Culprit,
  error: unknown,
): Promise<void> {
  if (markersOf(configPath).some(existsSync)) return;
  const end = "Nothing is loaded until that is mended. Each sync tries again.";
  if (!(await deliver(noticeOf(`stopped: ${culprit}`, excerpt(messageOf(error), 1000), end)))) return;
  const text = `romi has sent a notice about ${culprit}, and removes this file once it works again.\n`;
  for (const marker of markersOf(configPath)) {
    await writeFile(marker, text, { flag: "wx" }).catch(() => {});
    if (existsSync(marker)) return;
  }
}

/** Tells that an outage is over, if one was told of. Answers with false if that notice did not go out. */
export async function tellRecovery(deliver: Deliver, configPath: string): Promise<boolean> {
  const marker = markersOf(configPath).find(existsSync);
  if (!marker) return true;
  const text = await readFile(marker, "utf8");
  const culprit = CULPRITS.find((one) => text.includes(one)) ?? CULPRITS[0];
  const sent = await deliver(
    noticeOf(`working again: ${culprit}`, "The days that were missed come back by themselves."),
  );
  if (sent) await rm(marker, { force: true });
  return sent;
}
