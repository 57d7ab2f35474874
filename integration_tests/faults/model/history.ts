import { DAY, HOUR } from "#shared/days/clock";
import { type SimulatedClock, simulatedClock } from "#simulator/clock";
import { type Random, seeded } from "#simulator/random";
import { direct } from "./direct.ts";
import { metrica } from "./metrica.ts";
import { type Conditions, inProcess, likeRomi } from "./runs.ts";
import { shifted } from "./subject.ts";
import { shortAnswers, TROUBLES } from "./troubles.ts";
import { webmaster } from "./webmaster.ts";
import { type Runner, World } from "./world.ts";

export const SUBJECTS = { direct, metrica, webmaster };
type SubjectName = keyof typeof SUBJECTS;

/** Just after VAT rose, so that histories have days of both rates. */
const START = Date.parse("2026-01-04T00:00:00Z");

export async function openWorld(name: SubjectName, seed: number): Promise<[World, SimulatedClock, Random]> {
  const random = seeded("history", name, seed);
  const clock = simulatedClock(START + random.int(0, 23) * HOUR + HOUR / 4);
  return [await World.open(SUBJECTS[name], random, clock.now), clock, random];
}

/** A day that all of the subject's tables have published, up to `back` days before the newest. */
function someDay({ subject }: World, random: Random, back: number): string {
  const [newest] = subject.tables.map((table) => table.newest()).sort();
  return shifted(newest as string, -random.int(0, back));
}

export const DELETES = ["nothing", "nothing", "period", "table"];

export function startReload(world: World, random: Random, kinds = DELETES): void {
  const [from, to] = [someDay(world, random, 9), someDay(world, random, 9)].sort() as [string, string];
  // A new block cancels the old one. If a new setting needs the table emptied, the user must ask for that again.
  const deletes = world.isEmptying && world.mustBeEmptied ? "table" : random.pick(kinds);
  world.reload(from, to, deletes);
}

export function revise(world: World, random: Random): void {
  for (let count = random.int(1, 4); count > 0; count--) {
    const day = someDay(world, random, random.pick([2, 9, 12]));
    world.story.push(`Yandex revises ${day}: ${world.subject.revise(day)}`);
  }
}

function changeSetting(world: World, random: Random): void {
  const { subject, story } = world;
  if (random.chance(0.5)) {
    const { what, emptiesTable } = subject.change();
    story.push(what);
    world.mustBeEmptied ||= Boolean(emptiesTable);
    if (emptiesTable) startReload(world, random, ["table"]);
    return;
  }
  const changes = [{ start_date: someDay(world, random, 9) }, { lookback_days: random.pick([1, 2, 3, 5]) }];
  const change = random.pick<object>(changes);
  Object.assign(subject.config, change);
  story.push(JSON.stringify(change));
}

async function betweenRuns(world: World, clock: SimulatedClock, random: Random): Promise<void> {
  clock.advance(random.pick([5 * HOUR, DAY, DAY, DAY, 2 * DAY, 9 * DAY]));
  if (random.chance(0.7)) revise(world, random);
  if (random.chance(0.35) && world.subject.reviseAll) world.story.push(world.subject.reviseAll());
  if (random.chance(0.35)) await world.damage(random);
  if (random.chance(0.25)) changeSetting(world, random);
  if (random.chance(world.isEmptying ? 0.5 : 0.3)) startReload(world, random);
  if (random.chance(0.12)) world.loseState();
  else if (random.chance(0.14)) world.useOldState(random.int(1, 3));
  if (random.chance(0.12)) await world.drop(random.chance(0.3) ? undefined : random.pick(world.subject.tables).name);
}

async function troubledRun(world: World, clock: SimulatedClock, random: Random): Promise<void> {
  const conditions: Conditions = { overrides: { max_wait_minutes: random.pick([0, 1, 1]) } };
  const troubles = new Set([random.pick(TROUBLES), ...(random.chance(0.3) ? [random.pick(TROUBLES)] : [])]);
  const told = Array.from(troubles, (trouble) => trouble(world, random, conditions));
  conditions.endsWell = troubles.size === 1 && troubles.has(shortAnswers);
  await world.run(inProcess(world, clock, conditions), told.join("; "), conditions);
  world.yandex.faults.length = 0;
  world.front.faults.length = 0;
  world.subject.calm();
}

/** Adds to an error the steps that led to it. */
export async function told(world: World, steps: () => Promise<void>): Promise<void> {
  try {
    await steps();
  } catch (error) {
    (error as Error).message += `\n\nThe history:\n${world.story.join("\n")}`;
    throw error;
  }
}

/** Plays one random history, and throws where the promise is broken. */
export async function playHistory(name: SubjectName, seed: number): Promise<void> {
  const [world, clock, random] = await openWorld(name, seed);
  // Sound runs need no proxy in front of ClickHouse, and are quicker without.
  const inPipe = inProcess(world, clock, { warehouse: world.warehouse });
  const soundRun = (): Runner => random.pick([inPipe, likeRomi(world, clock)]);
  await told(world, async () => {
    for (let step = 0, steps = random.int(2, 4); step < steps; step++) {
      if (random.chance(step === 0 ? 0.5 : 0.2)) await world.run(soundRun());
      else await troubledRun(world, clock, random);
      await betweenRuns(world, clock, random);
    }
    await world.mend(inPipe, {
      first: soundRun(),
      // To save quota, Webmaster waits a week before it pays a third time for an export that was unreadable twice.
      between: ({ output }) => clock.advance(output.includes("ordered again only after a week") ? 7 * DAY : 0),
      wait: () => clock.advance(8 * DAY),
    });
  });
}
