import type { Fault } from "#simulator/http";
import type { Random } from "#simulator/random";
import { refused, statement } from "../../support/http-front.ts";
import type { Conditions } from "./runs.ts";
import { daysFrom, shifted } from "./subject.ts";
import { PASSWORD, type World } from "./world.ts";

/** Arms a trouble for the next run, and says what it is. */
type Trouble = (world: World, random: Random, conditions: Conditions) => string;

const ALWAYS = Number.POSITIVE_INFINITY;
const ANY = /./;
/** The statements that change something, and then those between which a day is published. */
const WRITES = /^(?!SELECT|EXISTS)/;
const PUBLISHING = /^(ALTER|DELETE|TRUNCATE|INSERT INTO \S*_romi_loads)/;

/** Which statement is hit. Most are near the swap, where a fault can do harm. */
function someStatement(random: Random): Pick<Fault, "match" | "skip"> & { which: string } {
  const [kind, pattern, most] = random.pick([
    ["statement", ANY, 40],
    ["write", WRITES, 10],
    ["publishing step", PUBLISHING, 5],
    ["publishing step", PUBLISHING, 3],
  ] as const);
  const skip = random.int(0, most);
  return { match: statement(pattern), skip, which: `${kind} ${skip}` };
}

const apiFails: Trouble = ({ yandex, subject }, random) => {
  const [skip, times] = [random.int(0, 12), random.pick([1, 2, 6, ALWAYS])];
  const afterBytes = random.int(0, 400);
  // A server may quote what it was sent.
  const body = JSON.stringify({ message: `No good: ${subject.secrets}`, error_message: subject.secrets.join() });
  const faults: Record<string, Partial<Fault>> = {
    "HTTP 400": { reply: { status: 400, body } },
    "HTTP 403": { reply: { status: 403, body } },
    "HTTP 503": { reply: { status: 503, body } },
    "HTTP 429": { reply: { status: 429, body } },
    "a dropped connection": { drop: true },
    "a lost reply": { drop: true, applied: true },
    [`a reset after ${afterBytes} bytes`]: { cut: { afterBytes, how: "reset" } },
    [`a clean end after ${afterBytes} bytes`]: { cut: { afterBytes, how: "end" } },
  };
  const [name, fault] = random.pick(Object.entries(faults));
  const ofFiles = random.chance(0.4);
  yandex.faults.push({ ...fault, times, ...(ofFiles ? { match: /download|reports/ } : { match: ANY, skip }) });
  return `${name}, ${times} times from ${ofFiles ? "the first file" : `API call ${skip}`}`;
};

const yandexMisbehaves: Trouble = ({ subject }, random) => {
  const [name, start] = random.pick(Object.entries(subject.troubles));
  start();
  return name;
};

const statementFails: Trouble = ({ front }, random) => {
  const { which, ...place } = someStatement(random);
  const faults: Record<string, Partial<Fault>> = {
    "is refused": { reply: refused(243, `No space for ${PASSWORD}`) },
    "is dropped": { drop: true },
    "loses its reply": { drop: true, applied: true },
  };
  const [name, fault] = random.pick(Object.entries(faults));
  front.faults.push({ ...place, ...fault });
  return `${which} ${name}`;
};

/** From its death on, nothing of it reaches ClickHouse, and its last echoes may be lost. */
const destinationDies: Trouble = ({ front }, random, conditions) => {
  const { which, ...place } = someStatement(random);
  const last: Fault = { ...place, drop: true, applied: random.chance(0.5) };
  front.faults.push(last, { match: () => last.times === 0, drop: true, times: ALWAYS });
  const share = random.pick([1, 1, random.next()]);
  conditions.saves = (echoes) => Math.floor(echoes * share);
  return `the destination dies ${last.applied ? "after" : "before"} ${which}, ${share.toFixed(2)} of its echoes saved`;
};

/** From its death on, nothing of it reaches Yandex or the destination. */
const sourceDies: Trouble = ({ yandex }, random, conditions) => {
  const [byCall, at, part] = [random.chance(0.5), random.int(0, 14), random.next()];
  const last: Fault = { match: () => byCall, skip: at, drop: true, applied: true };
  let cut = false;
  const isDead = (): boolean => cut || last.times === 0;
  yandex.faults.push({ match: isDead, drop: true, times: ALWAYS }, last);
  // What it wrote before its last call is still in the pipe, so only a death at a write cuts the output here.
  conditions.through = async function* (chunks) {
    let writes = 0;
    for await (const chunk of chunks) {
      cut = !byCall && writes++ === at % 8;
      if (isDead()) return yield chunk.subarray(0, chunk.length * part);
      yield chunk;
    }
  };
  return `the source dies at ${byCall ? `API call ${at}` : `chunk ${at % 8} of its output`}`;
};

const paused: Trouble = (_world, _random, conditions) => {
  conditions.overrides = { paused: true };
  conditions.paused = true;
  return "paused";
};

export const shortAnswers: Trouble = (world, random, conditions) => {
  const [newest = ""] = world.subject.tables.map((table) => table.newest()).sort();
  const back = random.int(0, 9);
  const days = daysFrom(shifted(newest, -back), shifted(newest, random.pick([-back, 0])));
  const { what, totalsAreRight } = world.answerShort(days);
  conditions.totalsAreRight = totalsAreRight;
  return `${what} for ${days[0]} to ${days.at(-1)}`;
};

/** Webmaster's summary is stamped with the day of the run, so nothing could tell that its day is wrong. */
const wrongClock: Trouble = ({ subject, yandex }, random, conditions) => {
  if (subject.tables.some(({ kind }) => kind === "summary")) return "nothing";
  conditions.clockOffDays = random.pick([30, 30, 2, -4]);
  yandex.direct.settings.futureDates = random.pick(["empty", "empty", "refuse"]);
  return `the clock is ${conditions.clockOffDays} days off`;
};

const WEIGHTS: [Trouble, number][] = [
  [apiFails, 4],
  [yandexMisbehaves, 4],
  [statementFails, 4],
  [destinationDies, 4],
  [sourceDies, 3],
  [shortAnswers, 5],
  [wrongClock, 2],
  [paused, 1],
];

export const TROUBLES = WEIGHTS.flatMap(([trouble, weight]) => Array<Trouble>(weight).fill(trouble));
