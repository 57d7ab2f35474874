import { describe, expect, it } from "vitest";
import { refused, statement } from "../support/http-front.ts";
import { testWarehouse } from "../support/warehouse.ts";
import {
  BY_DAY,
  batch,
  begin,
  D1,
  D2,
  D3,
  journal,
  labels,
  load,
  records,
  state,
  UNPARTITIONED,
  write,
} from "./streams.ts";

const commits = ({ echoes }) => echoes.filter((echo) => echo.stream.stream_state.marker?.kind === "commit");

describe("bad input", () => {
  it.each([
    ["is missing", ""],
    ["is of another stream", records([{ day: D1, label: "b" }], "other")],
    ["has no day", records([{ label: "b" }])],
    ["has a value of the wrong kind", records([{ day: [D1], label: "b" }])],
    ["is cut short", `${records([{ day: D1, label: "b" }]).slice(0, -8)}\n`],
    ["comes twice", records([{ day: D1, label: "b" }]).repeat(2)],
  ])("publishes nothing more of a stream when a record %s, and goes on with the others", async (_, broken) => {
    const warehouse = await testWarehouse();
    await load(warehouse, batch(BY_DAY, { [D1]: ["old"] }));
    const bad = batch(BY_DAY, { [D1]: ["a", "b"] }).replace(records([{ day: D1, label: "b" }]), broken);
    const outcome = await write(
      warehouse,
      bad + batch(BY_DAY, { [D2]: ["later"] }) + batch(BY_DAY, { [D1]: ["u"] }, { name: "u" }),
    );
    expect(outcome.ok).toBe(false);
    expect(commits(outcome).map((echo) => echo.stream.stream_descriptor.name)).toEqual(["u"]);
    expect(await labels(warehouse)).toEqual(["1:old"]);
    expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads", "t", "u"]);
  });

  it("refuses records that come with no markers, and markers of another format", async () => {
    const warehouse = await testWarehouse();
    const { messages } = await write(
      warehouse,
      records([{ id: 1 }]) + begin(BY_DAY, undefined, "u").replace('"format":1', '"format":2'),
    );
    expect(messages.map(({ trace }) => trace.error)).toMatchObject([
      { failure_type: "config_error", message: expect.stringContaining("Airbyte's own ClickHouse destination") },
      { failure_type: "config_error", message: expect.stringContaining("same release") },
    ]);
  });
});

describe("a failing server", () => {
  const days = { [D1]: ["new", "newer"], [D2]: ["added"] };

  it.each([
    ["partitioned by day", BY_DAY, ["1:old"]],
    ["without partitions", UNPARTITIONED, ["1:old", ""]],
  ])("never doubles or mixes a day in a table %s, whichever reply to a write is lost", async (_, layout, allowed) => {
    const warehouse = await testWarehouse("front");
    const direct = { config: { ...warehouse.config, url: (await testWarehouse("http")).config.url } };
    for (let skip = 0; ; skip++) {
      await load(direct, batch(layout, { [D1]: ["old"], [D2]: [] }, { mode: "overwrite" }));
      const fault = { match: statement(/^(?!SELECT|EXISTS)/), skip, drop: true, applied: true };
      warehouse.faults.splice(0, 1, fault);
      const outcome = await write(warehouse, batch(layout, days));
      const found = (await labels(warehouse)).join();
      expect([...allowed, "1:new,1:newer,2:added"]).toContain(found);
      expect(commits(outcome).length).toBe(Number(outcome.ok));
      expect(outcome.ok).toBe(fault.times !== 0);
      if (!outcome.ok) continue;
      expect(skip).toBeGreaterThan(3);
      return expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads", "t"]);
    }
  });

  it("keeps the stored day when the disk is full, and leaves its staging table to the next run", async () => {
    const warehouse = await testWarehouse("front");
    await load(warehouse, batch(BY_DAY, { [D1]: ["old"] }));
    warehouse.faults.push({
      match: statement(/^(INSERT|DROP)/),
      times: 9,
      reply: refused(243, "Cannot reserve 1 MiB"),
    });
    expect((await write(warehouse, batch(BY_DAY, days))).errors).toEqual([
      expect.stringMatching(/^t: .*Free some disk space/),
    ]);
    expect(await warehouse.tables()).toContainEqual(expect.stringMatching(/^_romi_staging_/));
    warehouse.faults.length = 0;
    await load(warehouse, state());
    expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads", "t"]);
    expect(await labels(warehouse)).toEqual(["1:old"]);
  });

  it("loads through a proxy that limits a request's size, and names the limit for a row that is above it", async () => {
    const warehouse = await testWarehouse("front");
    const reply = { status: 413, body: "<html><title>413 Request Entity Too Large</title></html>" };
    warehouse.faults.push({ match: ({ body }) => Buffer.byteLength(body) > 5000, reply, times: 99 });
    const rows = Array.from({ length: 30 }, (_, n) => `${"я".repeat(400)} ${n}`).sort();
    await load(warehouse, batch(BY_DAY, { [D1]: rows }));
    const { errors } = await write(warehouse, batch(BY_DAY, { [D1]: ["a", "я".repeat(3000)] }));
    expect(errors).toEqual([expect.stringContaining("client_max_body_size")]);
    expect(await labels(warehouse)).toEqual(rows.map((label) => `1:${label}`));
  });

  it("asks nothing of the server for a repeated state, and little for a month of days", async () => {
    const warehouse = await testWarehouse("front");
    const month = Object.fromEntries(
      Array.from({ length: 31 }, (_, n) => [`2026-01-${String(n + 1).padStart(2, "0")}`, ["a"]]),
    );
    await load(warehouse, batch(BY_DAY, month));
    const callsFor = async (input) => {
      warehouse.calls.length = 0;
      await load(warehouse, input);
      return warehouse.calls.length;
    };
    const once = await callsFor(batch(BY_DAY, month));
    expect((await callsFor(batch(BY_DAY, month) + state().repeat(50) + batch(BY_DAY, month))) - once).toBe(15);
  });
});

describe("a second writer", () => {
  /** Lets something happen between a batch's rows and its commit. */
  async function* interrupted(input, meanwhile) {
    const commit = input.lastIndexOf('{"type":"STATE"');
    yield Buffer.from(input.slice(0, commit));
    await meanwhile();
    yield Buffer.from(input.slice(commit));
  }

  it("wins, and the first fails with the cause", async () => {
    const warehouse = await testWarehouse();
    const second = () => load(warehouse, batch(UNPARTITIONED, { [D1]: ["second"] }));
    const first = await write(warehouse, interrupted(batch(UNPARTITIONED, { [D1]: ["first"] }), second));
    expect(first.errors).toEqual([expect.stringContaining("another run has started on the same table")]);
    expect(await labels(warehouse)).toEqual(["1:second"]);
  });

  it.each([
    ["COLUMN more String", /columns changed/],
    ["PROJECTION p (SELECT label ORDER BY label)", /projection/],
  ])("costs no stored day by adding a %s", async (addition, error) => {
    const warehouse = await testWarehouse();
    await load(warehouse, batch(UNPARTITIONED, { [D1]: ["old"] }));
    const widen = () => warehouse.query(`ALTER TABLE t ADD ${addition}`);
    const { errors } = await write(warehouse, interrupted(batch(UNPARTITIONED, { [D1]: ["new"] }), widen));
    expect([errors[0], await labels(warehouse)]).toEqual([expect.stringMatching(error), ["1:old"]]);
  });

  it("leaves no doubled day, and the day is due again", async () => {
    const warehouse = await testWarehouse("front");
    await load(warehouse, batch(UNPARTITIONED, { [D3]: [] }));
    await warehouse.query(`INSERT INTO t SELECT '${D1}', 'theirs'`);
    // The other writer's rows arrive just after this run has found the day absent.
    warehouse.faults.push({ match: statement(/_rows\s+FROM \S+`t` WHERE/), reply: { status: 200 } });
    const outcome = await write(warehouse, batch(UNPARTITIONED, { [D1]: ["ours"], [D2]: ["sound"] }));
    expect(outcome.errors).toEqual([expect.stringContaining(`${D1} did not have the rows that were written`)]);
    expect(await labels(warehouse)).toEqual(["2:sound"]);
    expect((await journal(warehouse)).slice(1)).toEqual([
      "1 begun 0>1?",
      "2 begun 0>1?",
      "1 failed 0>1?",
      "2 failed 0>1?",
    ]);
    expect((await load(warehouse, state({ settled: [[D1, D2]] }))).cursor.settled).toEqual([]);
  });
});
