import { Writable } from "node:stream";
import { describe, expect, it } from "vitest";
import { simulatedClock } from "#simulator/clock";
import { DAY, HOUR, MINUTE } from "../days/clock.ts";
import { daysOf } from "../days/ranges.ts";
import { ConfigError, PostponedError, TransientError } from "../errors.ts";
import { Output } from "../protocol/output.ts";
import { parseSavedState } from "../protocol/saved-state.ts";
import { streamStateSchema } from "../tables/markers.ts";
import { defineSource } from "./connector.ts";
import { sourceSettings } from "./settings.ts";

const table = {
  name: "days",
  kind: "days",
  reloadDeletes: true,
  layout: {
    columns: [
      { name: "day", type: "Date", required: true },
      { name: "note", type: "String" },
    ],
    sort_key: ["day"],
    day_column: "day",
    partition: "day",
    technical: "none",
  },
};

/** A source with one row a day, whose first run is on 15 March 2026, and a destination that saves every state. */
function connection({ fetch = () => {}, oldest = undefined, advance = undefined } = {}) {
  const clock = simulatedClock("2026-03-15T02:00:00Z");
  let orders = [];
  let state;
  const readDays = async (work) => {
    for (const range of work.orders()) {
      await work.store({
        days: [range],
        async read(sink) {
          orders.push(range.join(" "));
          await fetch(range, sink);
          await sink.rows(daysOf([range]).map((day) => ({ day, note: "n" })));
        },
      });
    }
  };
  const facts = { name: "test", scopes: [], apiUrl: "http://127.0.0.1", lookbackDays: 3, checkDays: 30, windowDays: 7 };
  const source = defineSource({
    facts,
    settings: sourceSettings(facts, {}),
    streams: [
      {
        table: () => ({ ...table, oldestDay: () => oldest }),
        open: (_, table) => ({ table, advance: advance ?? readDays }),
      },
    ],
    connect: async () => {},
  });

  async function run(settings = {}, { jobId = undefined, catalog = undefined } = {}) {
    let text = "";
    orders = [];
    const stream = new Writable({
      write(chunk, _, done) {
        text += chunk;
        done();
      },
    });
    const config = { access_token: "secret-token", connection_id: 1, ...settings };
    const ok = await source.read({ config, state, catalog }, { output: new Output(stream, clock), clock, jobId });
    const messages = text
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    state = parseSavedState(messages);
    const states = messages.flatMap((m) => (m.state ? [streamStateSchema.parse(m.state.stream.stream_state)] : []));
    return {
      ok,
      text,
      orders,
      messages,
      states,
      days: states.flatMap(({ marker }) => marker?.days ?? []),
      warnings: messages.filter((m) => m.log?.level === "WARN").map((m) => m.log.message),
      errors: messages.flatMap((m) => m.trace?.error ?? []),
    };
  }
  return { clock, run };
}

describe("the rule for days", () => {
  it("loads a week first, then the look-back, and catches up after an outage", async () => {
    const { clock, run } = connection();
    expect((await run()).orders).toEqual(["2026-03-08 2026-03-14"]);
    clock.advance(DAY);
    expect((await run()).orders).toEqual(["2026-03-13 2026-03-15"]);
    clock.advance(10 * DAY);
    expect((await run()).orders).toEqual(["2026-03-19 2026-03-25", "2026-03-14 2026-03-18"]);
  });

  it("takes yesterday from Moscow's clock", async () => {
    const { clock, run } = connection();
    clock.advance(19 * HOUR);
    expect((await run()).orders).toEqual(["2026-03-09 2026-03-15"]);
  });

  it("orders recent days first, and only fills the days before the first window", async () => {
    const { orders, days } = await connection().run({ start_date: "1.2.2026" });
    expect(orders).toEqual(["2026-03-08 2026-03-14", "2026-02-05 2026-03-07", "2026-02-01 2026-02-04"]);
    expect(days.filter(({ mode }) => mode === "replace").map(({ day }) => day)).toEqual(
      daysOf([["2026-03-08", "2026-03-14"]]),
    );
  });

  it("loads the days of a pause afterwards, even if the first run was paused", async () => {
    const { clock, run } = connection();
    const paused = await run({ paused: "yes" });
    expect([paused.ok, paused.orders, paused.states.length > 0]).toEqual([true, [], true]);
    clock.advance(2 * DAY);
    expect((await run()).orders).toEqual(["2026-03-10 2026-03-16", "2026-03-08 2026-03-09"]);
  });

  it("warns once of days that Yandex no longer serves, and never orders them", async () => {
    const { run } = connection({ oldest: "2026-03-06" });
    const settings = { start_date: "2026-03-01", reload: { from: "2026-02-27", to: "2026-03-06" } };
    const first = await run(settings);
    expect(first.orders.at(-1)).toBe("2026-03-06 2026-03-07");
    expect(first.warnings).toEqual([expect.stringContaining("2026-02-27 to 2026-03-05")]);
    expect((await run(settings)).warnings).toEqual([]);
  });
});

describe("markers", () => {
  it("advances the cursor only in the commit, and counts records since the last state", async () => {
    const { messages } = await connection().run();
    const marked = messages.filter((m) => m.state?.stream.stream_state.marker).map((m) => m.state);
    expect(marked.map((s) => [s.stream.stream_state.settled, s.sourceStats.recordCount])).toEqual([
      [[], 0],
      [[["2026-03-08", "2026-03-12"]], 7],
      [[["2026-03-08", "2026-03-12"]], 0],
    ]);
  });

  it("begins again after a passing fault", async () => {
    let tries = 0;
    const { ok, states } = await connection({
      async fetch([day], sink) {
        if (tries++ > 0) return;
        await sink.rows([{ day }]);
        throw new TransientError("Cut.");
      },
    }).run();
    expect(ok).toBe(true);
    expect(states.flatMap(({ marker }) => marker?.kind ?? [])).toEqual(["begin", "begin", "commit", "end"]);
    expect(states.find(({ marker }) => marker?.days).marker.days[0].rows).toBe(1);
  });

  it("leaves out a deselected column, and refuses to leave out a required one", async () => {
    const { run } = connection();
    const only = (name) => ({ catalog: [{ name: "days", properties: new Set([name]) }] });
    expect((await run({}, only("day"))).messages.find((m) => m.record).record.data).toEqual({ day: "2026-03-08" });
    expect((await run({}, only("note"))).errors).toMatchObject([{ failure_type: "config_error" }]);
  });
});

describe("failures", () => {
  const badDay = ([from, to], sink) =>
    from <= "2026-03-10" && to >= "2026-03-10" && sink.failDay("2026-03-10", new Error("Bad cell."));

  it("commits the other days, fails every run for a bad one, but under Airbyte only warns after three", async () => {
    const { run } = connection({ fetch: badDay });
    const first = await run();
    expect(first.days).toHaveLength(6);
    expect(first.errors[0].message).toMatch(/2026-03-10.*Bad cell/);
    const later = [await run({}, { jobId: "1" }), await run({}, { jobId: "2" }), await run({}, { jobId: "3" })];
    expect(later.map(({ ok }) => ok)).toEqual([false, false, true]);
    expect(later[2].orders).toContain("2026-03-10 2026-03-10");
    expect(later[2].warnings.at(-1)).toMatch(/stay due: 2026-03-10/);
    expect((await run()).ok).toBe(false);
  });

  it("tries a day once in a job, whose further attempts still fail", async () => {
    const { run } = connection({ fetch: badDay });
    await run({}, { jobId: "7" });
    expect(await run({}, { jobId: "7" })).toMatchObject({ ok: false, orders: ["2026-03-13 2026-03-14"] });
    expect((await run({}, { jobId: "8" })).orders).toContain("2026-03-10 2026-03-10");
  });

  it("gives a download up after 20 seconds, and orders its days singly next time", async () => {
    let down = true;
    const { clock, run } = connection({
      fetch: () => (down ? Promise.reject(new TransientError("Down.")) : undefined),
    });
    const start = clock.now();
    expect((await run()).errors).toMatchObject([{ failure_type: "transient_error" }]);
    expect(clock.now() - start).toBe(20_000);
    down = false;
    expect((await run()).orders).toHaveLength(7);
    expect((await run()).orders).toEqual(["2026-03-13 2026-03-14"]);
  });

  it("ends well on a spent quota, and says what is left", async () => {
    const { ok, text } = await connection({ fetch: () => Promise.reject(new PostponedError("Spent.")) }).run();
    expect(ok).toBe(true);
    expect(text).toContain("left to the next run: 2026-03-08 to 2026-03-14");
  });

  it("stops at a config error, and keeps the token out of it", async () => {
    const fetch = () => Promise.reject(new ConfigError("secret-token is dead."));
    const { orders, errors, text } = await connection({ fetch }).run({ start_date: "2026-01-01" });
    expect(orders).toHaveLength(1);
    expect(errors).toMatchObject([{ failure_type: "config_error", message: "*** is dead." }]);
    expect(text).not.toContain("secret-token");
  });
});

describe("reload", () => {
  const reload = { from: "2026-01-10", to: "2026-01-11" };

  it("applies each distinct block once", async () => {
    const { run } = connection();
    const reloads = async (block) => (await run({ reload: block })).orders.includes("2026-01-10 2026-01-11");
    const labelled = { ...reload, label: "again" };
    expect([await reloads(reload), await reloads(reload), await reloads(labelled), await reloads(reload)]).toEqual([
      true,
      false,
      true,
      false,
    ]);
  });

  it("lets empty days clear only inside a period that is to be deleted", async () => {
    const { days } = await connection().run({ reload: { ...reload, delete: "Period" } });
    expect(days.filter(({ mode }) => mode === "overwrite").map(({ day }) => day)).toEqual(["2026-01-10", "2026-01-11"]);
  });

  it("empties the table with the first batch only, and starts afresh", async () => {
    const { run } = connection();
    await run();
    const { orders, states } = await run({ reload: { ...reload, delete: "table" } });
    expect(orders).toEqual(["2026-03-08 2026-03-14", "2026-01-10 2026-01-11"]);
    expect(states.filter(({ marker }) => marker?.layout).map(({ marker }) => Boolean(marker.empties_table))).toEqual([
      true,
      false,
    ]);
  });
});

describe("orders in progress", () => {
  it("pushes the state through Airbyte's buffer before a wait, and ends well when the wait is over", async () => {
    const advance = async (work) => {
      if (!work.cursor.memo) await work.saveState({ order: 5 });
      return MINUTE;
    };
    const { clock, run } = connection({ advance });
    const start = clock.now();
    const { ok, text } = await run({ max_wait_minutes: 5 }, { jobId: "1" });
    expect([ok, clock.now() - start]).toEqual([true, 5 * MINUTE]);
    expect(text.length - text.indexOf('"order":5')).toBeGreaterThan(16 * 1024);
  });

  it("settles days by when they were ordered, not by when they arrive", async () => {
    const advance = async (work) => {
      await work.store({
        days: [["2026-03-08", "2026-03-12"]],
        orderContext: { newest: "2026-03-12" },
        read: async () => {},
      });
      expect(work.due()).toEqual([["2026-03-11", "2026-03-14"]]);
    };
    const { ok, states } = await connection({ advance }).run();
    expect([ok, states.at(-1).settled]).toEqual([true, [["2026-03-08", "2026-03-10"]]]);
  });
});
