// A sync that fails as a whole can't record in the warehouse that its notice has gone out, so a small file records that.
import { accessSync, constants, existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "#shared/errors";
import { excerpt } from "#shared/http/redaction";
import type { Deliver } from "./deliver.ts";
import { fingerprint, noticeOf } from "./news.ts";

const PARTS = ["the warehouse", "the settings", "the sync"] as const;
export type FailedPart = (typeof PARTS)[number];

function isInWritableFolder(file: string): boolean {
  try {
    accessSync(dirname(file), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Beside romi.yaml or, if that folder is read-only or full, among the temporary files. A file in a read-only folder is
 * ignored: another run left it, such as one outside the container, and this one could never remove it.
 */
const outageFilesOf = (configPath: string): string[] =>
  [`${configPath}.outage`, join(tmpdir(), `romi-${fingerprint(configPath)}.outage`)].filter(isInWritableFolder);

/** Tells that nothing is loaded, once for each outage. */
export async function tellOutage(
  deliver: Deliver,
  configPath: string,
  failedPart: FailedPart,
  error: unknown,
  end = "Nothing is loaded until that is mended. Each sync tries again.",
): Promise<void> {
  if (outageFilesOf(configPath).some(existsSync)) return;
  if (!(await deliver(noticeOf(`stopped: ${failedPart}`, excerpt(messageOf(error), 1000), end)))) return;
  const text = `romi has sent a notice about ${failedPart}, and removes this file once it works again.\n`;
  for (const file of outageFilesOf(configPath)) {
    await writeFile(file, text, { flag: "wx" }).catch(() => {});
    if (existsSync(file)) return;
  }
}

/** Tells that an outage is over, if its notice went out. Answers with false if that notice did not go out. */
export async function tellRecovery(deliver: Deliver, configPath: string): Promise<boolean> {
  const file = outageFilesOf(configPath).find(existsSync);
  if (!file) return true;
  const text = await readFile(file, "utf8").catch(() => "");
  const failedPart = PARTS.find((one) => text.includes(one)) ?? PARTS[0];
  const sent = await deliver(
    noticeOf(`working again: ${failedPart}`, "The days that were missed come back by themselves."),
  );
  if (sent) await rm(file).catch(() => {});
  return sent;
}
