import type { Case } from "./cases.ts";
import { countRecords, countStored } from "./checks.ts";
import { WAREHOUSE } from "./commands.ts";
import { openStand } from "./stand.ts";
import { type Result, type Rounds, summary } from "./tables.ts";
import { WAYS, type Way, type WayName } from "./ways.ts";

const ROUNDS = 3;

async function runSize(subject: Case, size: number, paired: WayName[]): Promise<Rounds> {
  const names = [...new Set([...subject.ways, ...paired])];
  const stand = await openStand((yandex) => subject.arrange(yandex, size));
  const rounds: Rounds = new Map(names.map((name) => [name, []]));
  const ways: Record<WayName, Way> = WAYS;
  try {
    let rows = stand.connections.length > 0 ? await countRecords(stand) : 0;
    if (subject.fill) {
      await subject.fill(stand, size);
      rows = await countStored(stand);
    }
    if (stand.connections.length > 0 && rows < size) throw new Error(`${subject.name} has only ${rows} rows.`);
    for (const name of names) await ways[name].prepare?.(stand);

    for (let round = 0; round < (subject.rounds ?? ROUNDS); round++) {
      for (const [name, measurements] of rounds) {
        if (round > 0 && !paired.includes(name)) continue;
        const { run, fills } = ways[name];
        if (fills && !(subject.fill && fills === WAREHOUSE)) stand.remove(fills);
        const measurement = await run(stand);
        const stored = fills ? await countStored(stand, fills) : rows;
        if (stored !== rows) throw new Error(`${subject.name}, ${name}: ${stored} rows are stored, and not ${rows}.`);
        measurements.push(measurement);
        const beside = `uncounted CPU ${measurement.standCpu.toFixed(2)} s`;
        console.error(`${subject.name}, ${size} ${subject.unit}, ${name}: ${summary([measurement])}; ${beside}`);
      }
    }
    return rounds;
  } finally {
    await stand.close();
  }
}

export async function runCase(subject: Case): Promise<Result> {
  const bySize: Rounds[] = [];
  for (const size of subject.sizes) {
    const goals = size === subject.sizes.at(-1) ? (subject.goals ?? []) : [];
    const paired = goals.flatMap(({ way, against }) => [way, against]);
    bySize.push(await runSize(subject, size, paired));
  }
  return { ...subject, bySize };
}
