import { describe, expect, it } from "vitest";
import { parseSavedState } from "#shared/protocol/saved-state";
import { seeded } from "#simulator/random";
import { fileWith, pipe } from "../support/executables.ts";
import { DELETES, revise, SUBJECTS, startReload, told } from "./model/history.ts";
import { catalogOf } from "./model/runs.ts";
import { World } from "./model/world.ts";
import { LONG, seeds } from "./seeds.ts";

const KILLS = LONG ? 6 : 1;

/** The built executables in a pipe. `during` gets them as soon as they have started. */
const executables =
  ({ subject, destination }, during = () => {}) =>
  async (state) => {
    const streams = catalogOf(subject)?.map(({ name }) => ({ stream: { name } }));
    const states = Array.from(state, ([name, stream_state]) => ({
      stream: { stream_descriptor: { name }, stream_state },
    }));
    const files = ["--config", fileWith(subject.config), "--state", fileWith(states)];
    const started = pipe(
      `source-${subject.source.name}`,
      [...files, ...(streams ? ["--catalog", fileWith({ streams })] : [])],
      destination,
    );
    during(started);
    const ended = await Promise.all([started.source.ended, started.destination.ended]);
    const echoes = ended[1].stdout.split("\n").slice(0, -1);
    return {
      ok: ended.every(({ code }) => code === 0),
      errors: ended.map(({ stderr }) => stderr),
      killed: ended.some(({ code }) => code === null),
      output: ended.map(({ stdout, stderr }) => stdout + stderr).join(""),
      saved: parseSavedState(echoes.map((line) => JSON.parse(line))),
    };
  };

/** Sends SIGKILL a few milliseconds after a random call. Answers whether the victim was still alive then. */
async function killedRun(world, random) {
  const victims = random.pick([["source"], ["destination"], ["destination"], ["source", "destination"]]);
  const [server, most] = victims.includes("destination") ? [world.front, 34] : [world.yandex, 9];
  const [call, delay] = [random.int(server === world.front ? 12 : 1, most), random.int(0, 15)];
  const arm = (started) => {
    const kill = () => victims.map((victim) => started[victim].child.kill("SIGKILL"));
    let calls = 0;
    server.faults.push({ match: () => ++calls === call && setTimeout(kill, delay) && false });
  };
  const trouble = `kill -9 of ${victims.join(" and ")}, ${delay} ms after call ${call}`;
  const { killed } = await world.run(executables(world, arm), trouble);
  server.faults.length = 0;
  return killed;
}

describe("days stay whole under kill -9, and sound runs mend the tables", () => {
  for (const seed of seeds(1, 6)) {
    it.each(LONG ? Object.keys(SUBJECTS) : ["metrica"])(
      `in %s history ${seed}.`,
      { timeout: 900_000 },
      async (name) => {
        const random = seeded("kill", name, seed);
        const world = await World.open(SUBJECTS[name], random, Date.now);
        await told(world, async () => {
          let kills = 0;
          await world.run(executables(world));
          for (let runs = 0; kills < KILLS && runs < 10 * KILLS; runs++) {
            revise(world, random);
            // While a table waits to be emptied any day may go, so only the last kill may meet that.
            startReload(world, random, kills === KILLS - 1 ? DELETES : DELETES.filter((kind) => kind !== "table"));
            if (await killedRun(world, random)) kills++;
          }
          await world.mend(executables(world));
          expect(kills).toBe(KILLS);
        });
      },
    );
  }
});
