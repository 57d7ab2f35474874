import { describe, expect, it, vi } from "vitest";
import { stagingName } from "#destination/publish/staging";
import { DAY, HOUR } from "#shared/days/clock";
import { refused, sqlOf, statement } from "../support/http-front.ts";
import { openWorld, revise } from "./model/history.ts";
import { inProcess } from "./model/runs.ts";
import { shifted } from "./model/subject.ts";
import { LONG } from "./seeds.ts";
import { smallDisk } from "./small-disk.ts";

/** Seeds whose settings give Direct its rates, Metrica its PageURLs, and Webmaster all five tables. */
const SEEDS = { direct: 1, metrica: 2, webmaster: 19 };

/** A loaded connection a day later, with revised days and a reload. */
async function reloading(name) {
  const [world, clock, random] = await openWorld(name, SEEDS[name]);
  const run = (conditions, trouble) => world.run(inProcess(world, clock, conditions), trouble);
  await run();
  clock.advance(DAY);
  revise(world, random);
  const day = world.subject.tables[0].newest();
  world.reload(shifted(day, -4), day, "period");
  return { world, run, mend: () => world.mend(inProcess(world, clock)) };
}

describe.each(LONG ? Object.keys(SEEDS) : ["direct"])("during a reload of %s", (name) => {
  it("a reader finds every day whole after every statement, and no hole where days are swapped", async () => {
    const { world, run } = await reloading(name);
    const looks = [];
    world.gate = async (call, execute) => {
      const reply = await execute();
      if (!/^(SELECT|EXISTS)/.test(sqlOf(call))) looks.push(await world.checkTables(true).catch(String));
      return reply;
    };

    await run();

    expect(new Set(looks)).toEqual(new Set([undefined]));
  });

  it("a table that is dropped between its rows and their commit fails the run, and comes back", async () => {
    const { world, run, mend } = await reloading(name);
    const staging = stagingName(world.subject.tables[0].name).replace(/[^_]+$/, "");
    world.gate = async (call, execute) => {
      if (sqlOf(call).startsWith("INSERT") && sqlOf(call).includes(staging)) {
        world.gate = (_, next) => next();
        await world.drop(world.subject.tables[0].name);
      }
      return execute();
    };

    const { ok, errors } = await run({}, "the table is dropped");

    expect([ok, errors.join()]).toEqual([false, expect.stringContaining("was dropped during the run")]);
    await mend();
  });
});

it.runIf(LONG).each(Object.keys(SEEDS))("gives up a stalled download of %s, and mends its days later", async (name) => {
  const { world, run, mend } = await reloading(name);
  const match = /reports|part\/\d+\/download|webmaster-download/;
  world.yandex.faults.push({ match, cut: { afterBytes: 60, how: "stall" }, times: Number.POSITIVE_INFINITY });

  const { ok, errors } = await run({ silenceMs: 1000, warehouse: world.warehouse }, "downloads stall");

  expect([ok, errors.join()]).toEqual([false, expect.stringContaining("was silent")]);
  world.yandex.faults.length = 0;
  await mend();
});

it.runIf(LONG).for(["direct", "metrica"])(
  "names a full temporary folder to %s, and mends later",
  async (name, { skip }) => {
    const disk = smallDisk(64) ?? skip("mounting a tmpfs needs root");
    const { world, run, mend } = await reloading(name);
    // A join keeps its first 32 KiB in memory.
    world.yandex.metrica.settings.visitsPerDay = 200;
    disk.leave(0);
    vi.stubEnv("TMPDIR", disk.path);

    const { ok, errors } = await run({}, "the temporary folder is full");

    expect([ok, errors.join()]).toEqual([false, expect.stringMatching(/ENOSPC.*Free some space/)]);
    vi.stubEnv("TMPDIR", world.temporary);
    world.subject.calm();
    await mend();
  },
);

it("loads Metrica's days in the first run after several whose rows ClickHouse refused", async () => {
  const [world, clock] = await openWorld("metrica", 2);
  const reply = refused(243, "Cannot reserve 1 MiB");
  world.front.faults.push({ match: statement(/^INSERT/), reply, times: 3 });
  for (const _ of [1, 2, 3]) await world.run(inProcess(world, clock), "the disk is full");

  const { errors } = await world.run(inProcess(world, clock), "there is space again");

  expect(errors).toEqual([]);
  expect(await world.warehouse.query(`SELECT DISTINCT Date FROM ${world.subject.tables[0].name}`)).toHaveLength(7);
});

it("keeps no visits from an order that was placed before the table was emptied", async () => {
  const [world, clock] = await openWorld("metrica", 2);
  const { name, newest } = world.subject.tables[0];
  const day = shifted(newest(), -4);
  world.yandex.metrica.settings.prepareMs = HOUR;
  await world.run(inProcess(world, clock, { overrides: { max_wait_minutes: 0 } }), "it leaves its order");
  clock.advance(HOUR + 60_000);
  world.subject.calm();
  world.yandex.metrica.revise(day, { addVisits: -3 });
  world.reload(day, day, "table");

  await world.run(inProcess(world, clock));

  expect(await world.warehouse.query(`SELECT VisitID FROM ${name} WHERE Date = '${day}'`)).toEqual([]);
});
