import { expect, it } from "vitest";
import { BY_DAY, batch, D1, D2, labels, load, write } from "../destination/streams.ts";
import { sqlOf, statement } from "../support/http-front.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { LONG } from "./seeds.ts";
import { allowed, WAYS, whole } from "./ways.ts";

const WRITES = /^(?!SELECT|EXISTS)/;

/** Loses the reply to the first statement that writes, then in a new run to the second, until a run has no more. */
async function loseEachReply(warehouse, input, check) {
  const lost = [];
  for (let skip = 0; ; skip++) {
    const fault = { match: statement(WRITES), skip, drop: true, applied: true };
    warehouse.faults.push(fault);
    warehouse.calls.length = 0;
    const outcome = await write(warehouse, input(`take ${skip}`));
    warehouse.faults.length = 0;
    await check(`take ${skip}`, outcome);
    if (fault.times !== 0) return lost;
    lost.push(warehouse.calls.map(sqlOf).filter((sql) => WRITES.test(sql))[skip]);
  }
}

// The destination's own tests do this for whole days.
it.each(["a page of a day", ...(LONG ? ["a snapshot"] : [])])(
  "keeps %s whole when the reply to any statement is lost",
  async (way) => {
    const input = WAYS[way];
    const warehouse = await testWarehouse("front");
    await load(warehouse, input("old"));
    let before = whole("old");

    const lost = await loseEachReply(warehouse, input, async (version, { ok, echoes }) => {
      const stored = await labels(warehouse);
      const committed = echoes.some(({ stream }) => stream.stream_state.marker.kind !== "begin");
      expect(committed ? [whole(version)] : [before, ...allowed(way, version)]).toContainEqual(stored);
      expect(committed || !ok).toBe(true);
      before = stored;
    });

    expect(lost.join("\n")).toMatch(/^CREATE TABLE.*^INSERT.*_staging_.*^ALTER.*^INSERT.*_romi_loads.*^DROP/ms);
    expect(before).toEqual(whole(`take ${lost.length}`));
    expect(await warehouse.tables()).toEqual(["_romi_checks", "_romi_loads", "t"]);
  },
);

it.runIf(LONG)("empties a table once, whichever reply is lost", async () => {
  const warehouse = await testWarehouse("front");
  await load(warehouse, batch(BY_DAY, { [D2]: ["old"] }));
  const reload = (version) => batch(BY_DAY, { [D1]: [version] }, { empties: "reload" });

  const lost = await loseEachReply(warehouse, reload, () => {});
  await load(warehouse, batch(BY_DAY, { [D2]: ["later"] }) + reload("again"));

  expect(lost.join("\n")).toMatch(/^TRUNCATE/m);
  expect(await labels(warehouse)).toEqual(["1:again", "2:later"]);
});

it.each(["a day's partition", "a page of a day", "a snapshot"])(
  "never shows a polling reader a hole while it replaces %s",
  async (way) => {
    const warehouse = await testWarehouse();
    const writer = { config: warehouse.config };
    await load(writer, WAYS[way]("0"));
    const versions = ["0", "1", "2", "3"];
    const seen = [];

    let loading = true;
    const loaded = load(writer, versions.map((version) => WAYS[way](version)).join("")).finally(() => {
      loading = false;
    });
    while (loading) seen.push(await labels(warehouse));
    await loaded;

    for (const rows of seen) expect(allowed(way, ...versions)).toContainEqual(rows);
    expect(new Set(seen.map(String)).size).toBeGreaterThan(1);
  },
);
