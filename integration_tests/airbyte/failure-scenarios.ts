import { describe, expect, it, vi } from "vitest";
import { addDays } from "#shared/days/calendar";
import { MINUTE } from "#shared/days/clock";
import type { Connection, Job } from "./rig/connection.ts";
import { type Connectors, DIRECT, expectClean, METRICA, SITE, setStage, VISITS, WEBMASTER, WEEK } from "./stage.ts";

/** A job whose first attempt is stopped hard once `reached` holds. `mend` runs before the second. */
async function interrupted(connection: Connection, reached: () => unknown, mend: () => unknown): Promise<Job> {
  const stop = new AbortController();
  const job = connection.sync({ beforeAttempt: async (number) => (number === 0 ? stop.signal : void (await mend())) });
  try {
    await vi.waitUntil(reached, { timeout: MINUTE, interval: 100 });
  } finally {
    stop.abort();
    await job;
  }
  expect((await job).attempts.map(({ succeeded }) => succeeded)).toEqual([false, true]);
  expect((await job).complaints).toEqual([]);
  return job;
}

export function describeFailures(connectors: Connectors): void {
  describe("a source that is killed", () => {
    it.each(["waits for the log", "hangs in a call"])(
      "while it %s has its Metrica order saved through Airbyte's buffer, so the retry places no second one",
      async (when) => {
        const { connect, yandex, storedVisits, trueVisits } = await setStage(connectors);
        const { settings, logs } = yandex.metrica;
        if (when === "waits for the log") settings.prepareMs = Number.POSITIVE_INFINITY;
        else yandex.faults.push({ match: () => logs().length > 0, cut: { afterBytes: 1, how: "stall" } });
        // With two weeks to load, the second order follows the first with no pause.
        const days = [...WEEK.map((day) => addDays(day, -7)), ...WEEK];
        const connection = connect(METRICA, { start_date: days[0], include_hits: false });
        await interrupted(
          connection,
          () => connection.saved.of(VISITS)?.memo?.orders.length > 0,
          () => {
            settings.prepareMs = 0;
            yandex.faults.length = 0;
          },
        );
        expect(logs().filter(({ date1 }) => date1 === WEEK[0])).toHaveLength(1);
        expect(await storedVisits()).toEqual(trueVisits(days));
        expect(yandex.metrica.leftBehind()).toEqual([]);
      },
    );

    it("has its Webmaster export saved too, so the retry pays for nothing again", async () => {
      const { connect, yandex, warehouse, nextMorning } = await setStage(connectors);
      const { settings, tasks, truth } = yandex.webmaster;
      settings.exportDelay = 60 * MINUTE;
      const stream = `${SITE}_serp_queries`;
      const connection = connect(WEBMASTER, {}, { streams: (name) => name === stream });
      await interrupted(
        connection,
        () => connection.saved.of(stream)?.memo?.tasks.length > 0,
        () => {
          settings.exportDelay = 0;
          nextMorning();
        },
      );
      const days = tasks().flatMap(({ dates }) => dates);
      expect(days).toEqual([...new Set(days)]);
      const rows = days.flatMap((day) => truth.serpQueries(day));
      expect(await warehouse.query(`SELECT count() AS n FROM ${stream}`)).toEqual([{ n: `${rows.length}` }]);
    });

    it("publishes nothing of its open batch, and the retry goes on from the saved days", async () => {
      const { connect, yandex, storedVisits, trueVisits } = await setStage(connectors);
      const older = WEEK.map((day) => addDays(day, -7));
      Object.assign(yandex.metrica.settings, { gzip: false, visitsPerDay: 150 });
      yandex.faults.push({ match: /download/, skip: 1, cut: { afterBytes: 300_000, how: "stall" } });
      const connection = connect(METRICA, { start_date: older[0], lookback_days: 1, include_hits: false });
      let between;
      const job = await interrupted(
        connection,
        () => connection.saved.of(VISITS)?.marker?.kind === "begin" && connection.saved.of(VISITS).settled.length > 0,
        async () => {
          between = await storedVisits();
        },
      );

      expect(between).toEqual(trueVisits());
      const readAgain = job.attempts[1].fromSource.flatMap(({ record }) => record?.data.Date ?? []);
      expect([...new Set(readAgain)].sort()).toEqual(older);
      expect(await storedVisits()).toEqual(trueVisits([...older, ...WEEK]));
    });
  });

  describe("a job that fails", () => {
    it("tries a bad day once over all its attempts, and the next job brings the day", async () => {
      const { connect, yandex, storedVisits, trueVisits } = await setStage(connectors);
      const bad = WEEK[2];
      const { settings, logs } = yandex.metrica;
      settings.corrupt = (cells, { day, row, fields }) =>
        day === bad && row === 5 ? cells.with(fields.indexOf("ym:s:visitDuration"), "long") : cells;
      const connection = connect(METRICA, { include_hits: false, lookback_days: 1 });
      const job = await connection.sync();

      expect(job).toMatchObject({ succeeded: false, complaints: [] });
      expect(job.attempts.map(({ committedRecords }) => committedRecords > 0)).toEqual([true, ...Array(5).fill(false)]);
      for (const { failures } of job.attempts) expect(failures[0].message).toContain(bad);
      expect(logs()).toHaveLength(1);
      expect(await storedVisits()).toEqual(trueVisits(WEEK.filter((day) => day !== bad)));

      settings.corrupt = undefined;
      expectClean(await connection.sync());
      expect(logs().slice(1)).toMatchObject([{ date1: bad, date2: bad }]);
      expect(await storedVisits()).toEqual(trueVisits());
    });

    it("is not retried after a revoked token, and keeps the token out of the log", async () => {
      const { connect, yandex } = await setStage(connectors);
      yandex.direct.tokens.clear();
      const connection = connect(DIRECT);
      const job = await connection.sync();
      expect(job.attempts).toMatchObject([
        { succeeded: false, failures: [{ origin: "source", type: "config_error" }] },
      ]);
      expect(JSON.stringify(job)).not.toContain(connection.source.config.access_token);
    });
  });
}
