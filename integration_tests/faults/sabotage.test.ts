import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { lineBlocks } from "#shared/rows/lines";
import { SHOP } from "#simulator/shop";
import { sqlOf } from "../support/http-front.ts";
import { openWorld } from "./model/history.ts";
import { BROKEN } from "./model/oracle.ts";
import { inProcess } from "./model/runs.ts";
import { shifted } from "./model/subject.ts";
import { LONG } from "./seeds.ts";

/** Stands between source and destination, and changes each `stream_state` in place. */
const changingStates = (change) =>
  async function* (chunks) {
    for await (const block of lineBlocks(chunks)) {
      const messages = block.toString().trimEnd().split("\n").map(JSON.parse);
      for (const { state } of messages) if (state) change(state.stream.stream_state);
      yield Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
    }
  };

/** Direct, loaded once. `through(change)` gives a runner whose states are changed, and `day` has settled. */
async function loadedDirect() {
  const [world, clock, random] = await openWorld("direct", 1);
  const through = (change) => inProcess(world, clock, { through: changingStates(change) });
  await world.run(inProcess(world, clock));
  const day = shifted(world.subject.tables[0].newest(), -6);
  return { world, clock, random, through, day, direct: world.yandex.direct, runner: inProcess(world, clock) };
}

/** A loaded connection, a day later. */
async function nextMorning(name) {
  const [world, clock] = await openWorld(name, 1);
  await world.run(inProcess(world, clock));
  clock.advance(DAY);
  return [world, inProcess(world, clock)];
}

const die = (world) => world.front.faults.push({ match: /./, drop: true, times: Number.POSITIVE_INFINITY });

describe("the model catches", () => {
  it("a partition that is dropped before its new rows are in", async () => {
    const [world, runner] = await nextMorning("direct");
    world.gate = (call, run) => {
      if (!/REPLACE PARTITION/.test(call.body)) return run();
      call.body = call.body.replace(/REPLACE (PARTITION ID '\d+') FROM [^\s,]+/g, "DROP $1");
      die(world);
      return run();
    };

    await expect(world.run(runner, "dies between the drop and the insert")).rejects.toThrow(BROKEN.kept);
  });

  it("new rows that go in before the old ones are deleted", async () => {
    const [world, runner] = await nextMorning("metrica");
    world.gate = async (call, run) => {
      if (/MOVE PARTITION ID '(?!none)/.test(sqlOf(call))) die(world);
      return /^DELETE/.test(sqlOf(call)) ? { status: 200 } : run();
    };

    await expect(world.run(runner, "dies between the insert and the delete")).rejects.toThrow(BROKEN.whole);
  });

  it.runIf(LONG)("a cursor that forgets its first day, and so never catches up", async () => {
    const [world, clock] = await openWorld("direct", 1);
    const forget = (state) => Object.assign(state, { window_start: undefined, started: "2099-01-01" });
    const runner = inProcess(world, clock, { through: changingStates(forget) });
    await world.run(runner);
    clock.advance(9 * DAY);

    await expect(world.mend(runner)).rejects.toThrow(BROKEN.owed);
  });

  it("a token in the state", async () => {
    const [world, clock] = await openWorld("direct", 1);
    const through = changingStates((state) => Object.assign(state, { note: SHOP.token }));

    await expect(world.run(inProcess(world, clock, { through }))).rejects.toThrow("The secret");
  });
});

describe("the model catches a check that", () => {
  it("never sees Yandex's totals", async () => {
    const { world, through, day, direct } = await loadedDirect();
    direct.revise(SHOP.login, day, "charge");

    const blind = through(({ marker }) => delete marker?.check?.totals);

    await expect(world.run(blind)).rejects.toThrow(`${BROKEN.silent} as differing`);
  });

  it.runIf(LONG)("reports a changed day, but never has it read", async () => {
    const { world, runner, day, direct } = await loadedDirect();
    direct.revise(SHOP.login, day, "charge");

    const idle = (state) => runner(new Map(Array.from(state, ([name, cursor]) => [name, { ...cursor, mend: [] }])));

    await expect(world.mend(idle)).rejects.toThrow(BROKEN.owed);
  });

  it.runIf(LONG)("has a sound day read in every run", async () => {
    const { world, runner, day } = await loadedDirect();
    const mend = [{ days: [[day, day]] }];

    const restless = (state) => runner(new Map(Array.from(state, ([name, cursor]) => [name, { ...cursor, mend }])));

    await expect(world.mend(restless)).rejects.toThrow(BROKEN.endless);
  });

  it("lets a short answer replace a whole day", async () => {
    const { world, through, day, direct } = await loadedDirect();
    world.answerShort([shifted(day, 3)]);
    direct.shortAnswers[0].keep = "one campaign";

    const trusting = through(({ marker }) => delete marker?.measures);

    await expect(world.run(trusting, "a short answer", { endsWell: true })).rejects.toThrow(BROKEN.spoiled);
  });

  it.runIf(LONG)("replaces a settled day whose totals have fallen", async () => {
    const { world, through, day, direct } = await loadedDirect();
    direct.narrowRights(SHOP.login, 1);
    const mend = [{ days: [[day, day]] }];
    const careless = through(({ marker }) => {
      for (const whole of marker?.days ?? []) whole.mode = "replace";
    });

    const runner = (state) => careless(new Map(Array.from(state, ([name, cursor]) => [name, { ...cursor, mend }])));

    await expect(world.run(runner)).rejects.toThrow(BROKEN.history);
  });

  it.runIf(LONG)("gives stored rows today's tags", async () => {
    const { world, through } = await loadedDirect();
    while (!world.subject.reviseAll().startsWith("the link")) world.yandex.direct.narrowRights(SHOP.login, 99);

    await expect(world.run(through(({ marker }) => delete marker?.layout?.kept))).rejects.toThrow(BROKEN.tag);
  });

  it.runIf(LONG)("takes doubled rows for the ones that it counted, so that status exits with 0", async () => {
    const { world, clock, random } = await loadedDirect();
    const day = await world.damage(random, "doubled");
    await world.warehouse.query(
      `INSERT INTO _romi_loads SELECT * REPLACE (entry + 100 AS entry, 2 * rows_after AS rows_after) FROM _romi_loads WHERE day = '${day}'`,
    );

    const paused = inProcess(world, clock, { overrides: { paused: true } });

    await expect(world.run(paused, "paused")).rejects.toThrow(`${BROKEN.silent} as missing`);
  });
});
