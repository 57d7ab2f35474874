import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "#shared/errors";
import type { FullReport } from "../model.ts";
import type { Dictionary } from "../words/dictionary.ts";
import { contentsOf } from "./contents.ts";
import { formatOf } from "./names.ts";

/** Writes the format that the path's ending names. If that fails, an earlier file of that name stays whole. */
export async function writeReport(path: string, report: FullReport, words: Dictionary, now: number): Promise<void> {
  const draw = (await import("./formats.ts"))[formatOf(path)];
  const content = await draw(words, contentsOf(report, words, now));
  const draft = join(dirname(path), `.romi-report-${process.pid}.tmp`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, content);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw new Error(
      `Can't write ${path} (${messageOf(error).split(",")[0]}). Close it if it is open, or name another file with --out.`,
    );
  }
}
