import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir, totalmem, type } from "node:os";
import { join } from "node:path";
import { messageOf } from "#shared/errors";
import { type Case, HEADLINE, SCALE } from "./cases.ts";
import { hasImages } from "./commands.ts";
import { downloadToRows } from "./download-to-rows.ts";
import { disk, startUp } from "./folder.ts";
import { reportFiles } from "./report-files.ts";
import { runCase } from "./run-case.ts";
import { type Result, tables } from "./tables.ts";
import { viewsTable } from "./views.ts";
import { waitingTable } from "./waiting.ts";

const ALL = [...HEADLINE, ...SCALE];
/** Cases that measure in their own way, and print their own table. */
const OWN_TABLES: Record<string, (scratch: string) => Promise<string[]>> = {
  waiting: waitingTable,
  "download-to-rows": downloadToRows,
  "start-up": startUp,
  disk,
  views: viewsTable,
  "report-files": reportFiles,
};
const CHOICES = new Map<string, Case[]>([
  ["headline", HEADLINE],
  ["scale", SCALE],
  ...Object.keys(OWN_TABLES).map((name): [string, Case[]] => [name, []]),
  ...ALL.map((one): [string, Case[]] => [one.name, [one]]),
]);

const names = process.argv.slice(2);
const unknown = names.find((name) => !CHOICES.has(name));
if (unknown !== undefined) {
  console.error(`There is no case "${unknown}". The names are ${[...CHOICES.keys()].join(", ")}.`);
  process.exit(2);
}
const chosen = ALL.filter((one) => names.length === 0 || names.some((name) => CHOICES.get(name)?.includes(one)));

// The simulator and the connectors put their temporary files there too.
const scratch = mkdtempSync(join(tmpdir(), "romi-bench-"));
process.env.TMPDIR = scratch;
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));

const withImages = hasImages();
if (!withImages)
  console.error('The images are left out, as the container engine has none. "npm run images" builds them.');
const machine =
  `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${type()}, ` +
  `Node ${process.versions.node}. Load average at the start: ${loadavg()[0]?.toFixed(1)}.`;

const results: Result[] = [];
for (const one of chosen) {
  try {
    results.push(await runCase({ ...one, ways: one.ways.filter((way) => withImages || !way.startsWith("images")) }));
  } catch (error) {
    console.error(`${one.name} failed. ${messageOf(error)}`);
    process.exitCode = 1;
  }
}
const ownTables: string[] = [];
for (const [name, measure] of Object.entries(OWN_TABLES)) {
  if (names.length === 0 || names.includes(name)) ownTables.push(...(await measure(scratch)));
}
console.log([machine, tables(results), ...ownTables].filter(Boolean).join("\n\n"));
