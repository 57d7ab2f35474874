import { describe, expect, it } from "vitest";
import { DAY } from "#shared/days/clock";
import { lineBlocks } from "#shared/rows/lines";
import { SHOP } from "#simulator/shop";
import { sqlOf } from "../support/http-front.ts";
import { openWorld } from "./model/history.ts";
import { BROKEN } from "./model/oracle.ts";
import { inProcess } from "./model/runs.ts";

/** Stands between source and destination, and changes each `stream_state` in place. */
const changingStates = (change) =>
  async function* (chunks) {
    for await (const block of lineBlocks(chunks)) {
      const messages = block.toString().trimEnd().split("\n").map(JSON.parse);
      for (const { state } of messages) if (state) change(state.stream.stream_state);
      yield Buffer.from(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
    }
  };

/** A run through `change`, days later a revision of what was its newest day, and then two more runs through it. */
async function withCursor(change, days) {
  const [world, clock] = await openWorld("direct", 1);
  const runner = inProcess(world, clock, { through: changingStates(change) });
  const day = world.subject.tables[0].newest();
  await world.run(runner);
  clock.advance(days * DAY);
  world.yandex.direct.revise(world.subject.config.login, day);
  await world.mend(runner);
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

  it("a cursor that settles days while they still change", async () => {
    const settleAll = (state) => {
      if (state.marker?.kind === "commit") for (const day of state.marker.days) day.settled = true;
      if (state.expected) state.settled = [state.expected];
    };

    await expect(withCursor(settleAll, 1)).rejects.toThrow(BROKEN.owed);
  });

  it("a cursor that forgets its first day, and so never catches up", async () => {
    const forget = (state) => Object.assign(state, { window_start: undefined, started: "2099-01-01" });

    await expect(withCursor(forget, 9)).rejects.toThrow(BROKEN.owed);
  });

  it("a token in the state", async () => {
    const leak = (state) => Object.assign(state, { note: SHOP.token });

    await expect(withCursor(leak, 1)).rejects.toThrow("The secret");
  });
});
