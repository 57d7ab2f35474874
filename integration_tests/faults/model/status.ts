// Holds what `romi status` says against the oracle's own count.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { romi } from "#cli/program";
import { BROKEN, type Oracle } from "./oracle.ts";
import { daysFrom, type Row, type Subject } from "./subject.ts";

type Ranges = [string, string][];

/** The days of one table, by what `romi status` calls them. */
export type Shown = Record<"missing" | "differing" | "ownGaps", string[]> & { told: string };

/** Runs `romi status` on this connection, and answers with what it shows of a table. */
export async function runStatus(
  { source, config }: Subject,
  { warehouse, folder, now, paused }: { warehouse: Row; folder: string; now: () => number; paused: boolean },
): Promise<(table: string) => Shown> {
  const connections = [{ source: source.name, ...config, reload: undefined, paused }];
  writeFileSync(join(folder, "romi.yaml"), JSON.stringify({ warehouse, connections }));
  const output = new PassThrough({ highWaterMark: 2 ** 20 });
  const code = await romi(["status", String(config.connection_id), "--json"], {
    ...{ stdin: new PassThrough(), stdout: output, stderr: output, env: {}, cwd: folder },
    clock: { now, sleep: async () => {} },
    catchInterrupt: () => new AbortController().signal,
  });
  const text = String(output.read());
  if (!text.startsWith("{")) throw new Error(`romi status failed: ${text}`);
  const { tables } = JSON.parse(text).connections[0];
  const expand = (ranges: Ranges | null = []): string[] => (ranges ?? []).flatMap(([from, to]) => daysFrom(from, to));
  const hasMissing = tables.some(({ days }) => days?.missing.length > 0);
  if (code !== Number(hasMissing)) throw new Error(`${BROKEN.silent}: romi status exits with ${code} after ${text}`);
  return (table) => {
    const { days, own_gaps, waiting_for } = tables.find(({ name }) => name === table);
    const told = JSON.stringify({ days, waiting_for, own_gaps });
    return { missing: expand(days?.missing), differing: expand(days?.differing), ownGaps: expand(own_gaps), told };
  };
}

function failure(oracle: Oracle, broken: string, day: string, { told }: Shown): Error {
  return new Error(`${oracle.errorAbout(broken, day).message}\nromi status shows ${told}`);
}

/** Each of these days must be shown as missing, which makes the exit code 1. */
export function expectMissing(oracle: Oracle, days: string[], shown: Shown): void {
  const hidden = days.find((day) => !shown.missing.includes(day));
  if (hidden) throw failure(oracle, `${BROKEN.silent} as missing`, hidden, shown);
}

/** After a run with totals: a day that is not right must be shown. Two short answers alike pass for Yandex's own gap. */
export function expectWrongShown(oracle: Oracle, days: string[], shown: Shown): void {
  const isShown = (day: string): boolean =>
    [...shown.missing, ...shown.differing, ...(oracle.shortAnswers(day) > 1 ? shown.ownGaps : [])].includes(day);
  const hidden = days.find((day) => !oracle.isRight(day) && !isShown(day));
  if (hidden) throw failure(oracle, `${BROKEN.silent} as differing`, hidden, shown);
}

/** Once the runs have nothing more to do, a day that is right must not be shown as wrong. */
export function expectNoAlarm(oracle: Oracle, days: string[], shown: Shown): void {
  const day = [...shown.missing, ...shown.differing].find((one) => days.includes(one) && oracle.isRight(one));
  if (day) throw failure(oracle, BROKEN.alarm, day, shown);
}
