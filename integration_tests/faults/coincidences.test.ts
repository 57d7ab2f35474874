// Pairs of troubles that random histories are too small to meet.
import { describe, expect, it } from "vitest";
import { DAY, HOUR } from "#shared/days/clock";
import { connection } from "../support/connection.ts";
import { refused, sqlOf, statement } from "../support/http-front.ts";
import { openWorld } from "./model/history.ts";
import { inProcess } from "./model/runs.ts";
import { shifted } from "./model/subject.ts";

async function connected(name) {
  const [world, clock] = await openWorld(name, 1);
  const { source, config } = world.subject;
  return { world, clock, ...connection({ source, config, warehouse: world.destination, clock }) };
}

/** The server answers nothing more. */
function died({ front }) {
  front.faults.push({ match: /./, drop: true, times: Number.POSITIVE_INFINITY });
  return { status: 502, body: "gone" };
}

function restart(world) {
  world.gate = (_, run) => run();
  world.front.faults.length = 0;
}

describe("a day of which a dying server moved only a part", () => {
  /** The server moves one row of the day, and dies. */
  async function torn({ world, sync }, day, settings) {
    const { name } = world.subject.tables[0];
    world.gate = async (call, run) => {
      const staging = /^ALTER TABLE \S*(_romi_staging_\w+).*MOVE PARTITION ID '(?!none)/.exec(sqlOf(call))?.[1];
      const row = `SELECT * FROM ${staging} WHERE Date = '${day}' LIMIT 1`;
      if (!staging || (await world.warehouse.query(row)).length === 0) return run();
      await world.warehouse.query(`INSERT INTO ${name} ${row}`);
      return died(world);
    };
    expect((await sync(settings)).ok).toBe(false);
    restart(world);
  }
  const stored = async ({ warehouse, subject }, day) =>
    (await warehouse.query(`SELECT 1 FROM ${subject.tables[0].name} WHERE Date = '${day}'`)).length;

  it("does not pass for imported history", async () => {
    const link = await connected("metrica");
    const { world, sync } = link;
    await sync();
    const day = shifted(world.subject.tables[0].newest(), -7);
    await torn(link, day, { start_date: day });
    expect(await stored(world, day)).toBe(1);

    await sync({ start_date: day });
    expect(await stored(world, day)).toBe(3);
  });

  it("comes back when the reload that tore it is forgotten with the state", async () => {
    const link = await connected("metrica");
    const { world, clock, sync, state } = link;
    await sync();
    const day = shifted(world.subject.tables[0].newest(), -6);
    clock.advance(2 * DAY);
    await torn(link, day, { reload: { from: day, to: day } });
    expect(await stored(world, day)).toBe(1);

    state.clear();
    await sync();
    await sync();
    expect(await stored(world, day)).toBe(3);
  });
});

it("keeps a day whose reload was cancelled after the state was lost", async () => {
  const { world, clock, sync, state } = await connected("direct");
  const { name, newest } = world.subject.tables[0];
  await sync();
  const day = shifted(newest(), -3);
  clock.advance(20 * DAY);
  await sync();
  const loads = () => world.warehouse.query(`SELECT DISTINCT rc_import_id FROM ${name} WHERE stats_day = '${day}'`);
  const before = await loads();

  state.clear();
  world.yandex.faults.push({ match: /reports/, reply: { status: 503, body: "{}" }, times: Number.POSITIVE_INFINITY });
  expect((await sync({ reload: { from: day, to: day } })).ok).toBe(false);
  world.yandex.faults.length = 0;
  await sync({ reload: { from: newest(), to: newest() } });
  await sync();
  expect(await loads()).toEqual(before);
});

describe("serp_queries gets Yandex's figures", () => {
  const name = "ywm_velo_shop_example_1_serp_queries";
  const only = { catalog: [{ name }] };

  async function expectTruth({ warehouse, yandex: { webmaster } }, day) {
    const rows = webmaster.truth.serpQueries(day, webmaster.settings.importantPages);
    expect(await warehouse.query(`SELECT sum(impressions) AS shows FROM ${name} WHERE date = '${day}'`)).toEqual([
      { shows: String(rows.reduce((sum, { impressions }) => sum + Number(impressions), 0)) },
    ]);
  }

  it("in a reload when the state is lost, and the quota spreads it over several runs", async () => {
    const { world, clock, sync, state } = await connected("webmaster");
    const { webmaster } = world.yandex;
    const day = webmaster.newestDay("history");
    await sync({}, only);
    clock.advance(9 * DAY);
    await sync({}, only);

    webmaster.revise(day);
    state.clear();
    webmaster.settings.freeUnitsPerDay = 8;
    for (let run = 0; run < 6; run++) {
      clock.advance(DAY);
      await sync({ reload: { from: day, to: shifted(day, 5) } }, only);
    }
    await expectTruth(world, day);
  });

  it("for a day's other pages after a dying server kept both versions of the day", async () => {
    const { world, sync } = await connected("webmaster");
    const { settings } = world.yandex.webmaster;
    const day = world.yandex.webmaster.newestDay("history");
    settings.importantPages = ["/"];
    await sync({}, only);

    settings.importantPages = ["/", "/sale?season=winter"];
    world.gate = async (call, run) => {
      const staging = /REPLACE PARTITION.*?(_romi_staging_\w+)/.exec(sqlOf(call))?.[1];
      if (!staging) return run();
      await world.warehouse.query(`INSERT INTO ${name} SELECT * FROM ${staging} WHERE date = '${day}'`);
      return died(world);
    };
    expect((await sync({}, only)).ok).toBe(false);
    restart(world);
    await sync({}, only);
    await expectTruth(world, day);
  });

  it("in a reload when an older export comes in while the list of pages fails", async () => {
    const { world, clock, sync } = await connected("webmaster");
    const { webmaster, faults } = world.yandex;
    const day = webmaster.newestDay("history");
    webmaster.settings.exportDelay = 4 * HOUR;
    await sync({}, only);

    clock.advance(2 * HOUR);
    webmaster.settings.exportDelay = 0;
    webmaster.revise(day);
    const reloading = { reload: { from: day, to: day } };
    faults.push({ match: /important-urls/, reply: { status: 503, body: "{}" }, times: Number.POSITIVE_INFINITY });
    expect((await sync(reloading, only)).ok).toBe(false);
    faults.length = 0;
    await sync(reloading, only);
    await expectTruth(world, day);
  });
});

describe("romi status counts as missing", () => {
  it("the days between the table's last and the window of a state that started afresh", async () => {
    const [world, clock] = await openWorld("direct", 1);
    const last = world.subject.tables[0].newest();
    await world.run(inProcess(world, clock));
    clock.advance(9 * DAY);
    world.loseState();

    await world.run(inProcess(world, clock));

    expect(world.shown(world.subject.tables[0].name).missing).toEqual([shifted(last, 1), shifted(last, 2)]);
  });

  it("the days of a first run whose clock was a month ahead", async () => {
    const [world, clock] = await openWorld("direct", 1);
    const { name, newest } = world.subject.tables[0];
    world.yandex.direct.settings.futureDates = "empty";
    const ahead = { clockOffDays: 30 };

    await world.run(inProcess(world, clock, ahead), "the clock is ahead", ahead);

    expect(world.shown(name).missing).toEqual(expect.arrayContaining([shifted(newest(), -6), shifted(newest(), -1)]));
  });

  it("a day with deleted rows whose swap then failed", async () => {
    const [world, clock, random] = await openWorld("direct", 1);
    await world.run(inProcess(world, clock));
    const day = await world.damage(random, "cut");
    world.reload(day, day, "nothing");
    world.front.faults.push({ match: statement(/REPLACE PARTITION/), reply: refused(243, "No space") });

    await world.run(inProcess(world, clock), "the swap is refused");

    expect(world.shown(world.subject.tables[0].name).missing).toContain(day);
  });
});
