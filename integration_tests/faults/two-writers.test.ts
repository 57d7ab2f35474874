import { describe, expect, it, onTestFinished } from "vitest";
import { seeded } from "#simulator/random";
import { D1, labels, load, state, write } from "../destination/streams.ts";
import { httpFront, sqlOf } from "../support/http-front.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { seeds } from "./seeds.ts";
import { allowed, WAYS, whole } from "./ways.ts";

/**
 * Runs two writers one statement at a time. `turn` picks between two that both wait, given their statements, and
 * `look` is called after each change, with the writer if that has swapped its rows in.
 */
async function interleave(warehouse, inputs, turn, look) {
  const waiting = [];
  const ended = [false, false];
  let wake = () => {};
  const outcomes = inputs.map(async (input, writer) => {
    const front = await httpFront(warehouse.config, (call, run) => {
      return new Promise((reply) => {
        waiting[writer] = { sql: sqlOf(call), run, reply };
        wake();
      });
    });
    onTestFinished(front.close);
    const outcome = await write({ config: { ...warehouse.config, url: front.url } }, input);
    ended[writer] = true;
    wake();
    return outcome;
  });
  for (;;) {
    while (!ended.every((hasEnded, writer) => hasEnded || waiting[writer])) await new Promise((go) => (wake = go));
    if (ended.every(Boolean)) return Promise.all(outcomes);
    const writer = ended.includes(true) ? ended.indexOf(false) : turn(waiting.map(({ sql }) => sql));
    const { sql, run, reply } = waiting[writer];
    waiting[writer] = undefined;
    const answer = await run();
    reply(answer);
    const swapped = answer.status === 200 && /(REPLACE|MOVE) PARTITION ID '(?!none)/.test(sql);
    if (/^(ALTER|DELETE|TRUNCATE)/.test(sql)) await look(swapped ? writer : undefined);
  }
}

/** The first seed takes turns. The others stay with a writer for a while, least of all around the swap. */
function turns(seed) {
  const random = seeded("writers", seed);
  let writer = 0;
  return (statements) => {
    const isClose = /^(ALTER|DELETE|INSERT|CREATE)/.test(statements[writer]);
    if (seed === 1 || random.chance(isClose ? 0.5 : 0.15)) writer = 1 - writer;
    return writer;
  };
}

for (const seed of seeds(1, 25)) {
  describe(`two writers in order ${seed}`, () => {
    it.each(Object.entries(WAYS))("leave %s whole at every step, or else due again", async (way, input) => {
      const warehouse = await testWarehouse("http");
      await load(warehouse, input("old"));

      let last = "old";
      const outcomes = await interleave(warehouse, [input("first"), input("second")], turns(seed), async (writer) => {
        last = ["first", "second"][writer] ?? last;
        expect(allowed(way, "old", "first", "second")).toContainEqual(await labels(warehouse));
      });

      const stored = await labels(warehouse);
      expect(allowed(way, last)).toContainEqual(stored);
      if (outcomes.some(({ ok }) => ok)) expect(stored).not.toEqual(whole("old"));
      if (outcomes.every(({ ok }) => ok)) expect(stored).not.toEqual([]);
      if (stored.length === 0)
        expect((await load(warehouse, state({ settled: [[D1, D1]] }))).cursor.settled).toEqual([]);
      for (const error of outcomes.flatMap(({ errors }) => errors)) expect(error).toMatch(/one connection write each/);
      await load(warehouse, input("next"));
      expect([await labels(warehouse), await warehouse.tables()]).toEqual([
        whole("next"),
        ["_romi_checks", "_romi_loads", "t"],
      ]);
    });

    it("never undo each other's pages of a day", async () => {
      const warehouse = await testWarehouse("http");
      const input = WAYS["a page of a day"];
      await load(warehouse, input("old a", "/a") + input("old b", "/b"));

      const [a, b] = await interleave(warehouse, [input("new a", "/a"), input("new b", "/b")], turns(seed), () => {});

      const stored = await labels(warehouse);
      expect(stored).toHaveLength(4);
      expect(stored).toEqual(
        expect.arrayContaining([...(a.ok ? whole("new a") : []), ...(b.ok ? whole("new b") : [])]),
      );
    });
  });
}
