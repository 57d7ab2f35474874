import { describe, expect, it, onTestFinished } from "vitest";
import { addDays } from "#shared/days/calendar";
import { Connection } from "./rig/connection.ts";
import { scripted } from "./rig/scripted.ts";
import {
  COSTS,
  type Connectors,
  DIRECT,
  expectClean,
  METRICA,
  SITE,
  setStage,
  WEBMASTER,
  WEEK,
  YESTERDAY,
} from "./stage.ts";

const TODAY = addDays(YESTERDAY, 1);

export function describeSyncs(connectors: Connectors): void {
  describe("a daily sync", () => {
    it("loads Direct's cost, follows its corrections, and marks rows with the job's id", async () => {
      const { connect, yandex, warehouse, nextMorning, storedCosts, trueCosts } = await setStage(connectors);
      const connection = connect(DIRECT, { convert_to: ["USD"] });
      expectClean(await connection.sync());
      expect(await storedCosts()).toEqual(trueCosts());

      nextMorning();
      yandex.direct.revise(connection.source.config.login, YESTERDAY);
      const job = expectClean(await connection.sync());
      expect(await storedCosts()).toEqual(trueCosts([...WEEK, TODAY]));
      expect(await warehouse.query(`SELECT DISTINCT rc_import_id FROM ${COSTS} WHERE stats_day = '${TODAY}'`)).toEqual([
        { rc_import_id: job.id },
      ]);
    });

    it("loads Metrica's visits with exact ids, then orders the days that still change, and mends an older one a job later", async () => {
      const { connect, yandex, nextMorning, storedVisits, trueVisits } = await setStage(connectors);
      const connection = connect(METRICA, { fields: ["PageURLs"], include_hits: false });
      expectClean(await connection.sync());
      const ordered = yandex.metrica.logs().length;

      nextMorning();
      yandex.metrica.revise(YESTERDAY, { addVisits: -3 });
      yandex.metrica.revise(WEEK[1]);
      expectClean(await connection.sync());
      expect(await storedVisits()).toHaveLength(trueVisits([...WEEK, TODAY]).length - 1);
      expectClean(await connection.sync());
      expect(await storedVisits()).toEqual(trueVisits([...WEEK, TODAY]));
      expect(trueVisits().some((visit) => Number.parseInt(visit, 10) > Number.MAX_SAFE_INTEGER)).toBe(true);
      expect(yandex.metrica.logs()[ordered]).toMatchObject({ date1: WEEK[5], date2: TODAY });
      expect(yandex.metrica.leftBehind()).toEqual([]);
    });

    it("fills Webmaster's five tables", async () => {
      const { connect, yandex, warehouse } = await setStage(connectors);
      expectClean(await connect(WEBMASTER).sync());

      const { truth, publishedDays } = yandex.webmaster;
      const rowsOf = {
        popular_queries: publishedDays("popular")
          .slice(-3)
          .flatMap((day) => truth.popularQueries(day)),
        total_history: publishedDays("history")
          .slice(-3)
          .flatMap((day) => truth.totalHistory(day)),
        serp_queries: publishedDays("exports")
          .slice(-3)
          .flatMap((day) => truth.serpQueries(day)),
        summary: truth.summary(),
        important_urls: truth.importantUrls(),
      };
      for (const [set, rows] of Object.entries(rowsOf)) {
        expect(await warehouse.query(`SELECT count() AS n FROM ${SITE}_${set}`), set).toEqual([
          { n: `${rows.length}` },
        ]);
      }
    });
  });

  describe("the connection's settings", () => {
    it("put the prefix before the table's name, and the table into the namespace's database", async () => {
      const { connect, warehouse, storedCosts, trueCosts } = await setStage(connectors);
      const namespace = `${warehouse.config.database} ads`;
      onTestFinished(() => warehouse.query(`DROP DATABASE IF EXISTS "${namespace}" SYNC`).then(() => {}));
      await warehouse.query(`CREATE DATABASE "${namespace}"`);
      const connection = connect(DIRECT, {}, { prefix: "сырые-", namespace });
      expectClean(await connection.sync());

      expect(await storedCosts(`"${namespace}"."сырые-${COSTS}"`)).toEqual(trueCosts());
      expect(await warehouse.tables()).toEqual([]);
      expect(connection.saved.of(COSTS).settled).toEqual([[WEEK[0], WEEK[0]]]);
    });

    it("leave deselected columns empty, and new ones too until the schema is refreshed", async () => {
      const { connect, warehouse } = await setStage(connectors);
      const filled = () =>
        warehouse.query(`SELECT count(campaign_name) > 0 AS name, count(device) > 0 AS device FROM ${COSTS}`);
      const connection = connect(DIRECT, { fields: ["CampaignName"] }, { deselected: ["campaign_name"] });
      await connection.refreshSchema();
      connection.source.config.fields.push("Device");
      expect(expectClean(await connection.sync()).log).toMatch(/campaign_name, device.*refresh the schema/);
      expect(await filled()).toEqual([{ name: 0, device: 0 }]);

      await connection.refreshSchema();
      expectClean(await connection.sync());
      expect(await filled()).toEqual([{ name: 0, device: 1 }]);
    });

    it("can't leave out a required column", async () => {
      const { connect, warehouse } = await setStage(connectors);
      const job = await connect(DIRECT, {}, { deselected: ["cost"] }).sync();
      expect(job.attempts).toMatchObject([
        { failures: [{ type: "config_error", message: expect.stringContaining("cost") }] },
      ]);
      expect(await warehouse.tables()).not.toContain(COSTS);
    });

    it("may ask for a full refresh, which doubles no row and keeps older days", async () => {
      const { connect, nextMorning, storedCosts, trueCosts } = await setStage(connectors);
      const connection = connect(DIRECT, {}, { mode: "full_refresh_overwrite" });
      expectClean(await connection.sync());
      nextMorning();
      expectClean(await connection.sync());
      expect(await storedCosts()).toEqual(trueCosts([...WEEK, TODAY]));
    });
  });

  describe("Clear", () => {
    it("resets the cursor, deletes nothing, and says so", async () => {
      const { connect, storedVisits, trueVisits } = await setStage(connectors);
      const connection = connect(METRICA);
      expectClean(await connection.sync());

      // Airbyte sends a null state while another stream has one, and after that nothing at all.
      for (const table of ["ym_sessions", "ym_hits", "ym_goals"]) {
        expect(connection.saved.isEmpty).toBe(false);
        const job = expectClean(await connection.clear((name) => name.startsWith(table)));
        expect(job.log).toMatch(new RegExp(`${table}.*delete no rows`));
      }
      expect(connection.saved.isEmpty).toBe(true);
      expect(await storedVisits()).toEqual(trueVisits());

      expectClean(await connection.sync());
      expect(await storedVisits()).toEqual(trueVisits());
    });
  });

  describe("somebody else's source", () => {
    const stream = { name: "orders", json_schema: { properties: { id: {} } }, supported_sync_modes: ["full_refresh"] };
    const foreign = (rows) => ({
      config: {},
      connector: scripted({
        discover: ({ send }) => send({ type: "CATALOG", catalog: { streams: [stream] } }),
        read({ send }) {
          for (const data of rows) send({ type: "RECORD", record: { stream: "orders", emitted_at: 1, data } });
        },
      }),
    });

    it("is refused with no retry, and pointed to Airbyte's own destination", async () => {
      const { destination, warehouse } = await setStage(connectors);
      const connection = new Connection(foreign([{ id: 1 }]), destination, { mode: "full_refresh_append" });
      const message = expect.stringContaining("Airbyte's own ClickHouse destination");
      expect((await connection.sync()).attempts).toMatchObject([
        { succeeded: false, committedRecords: 0, failures: [{ origin: "destination", type: "config_error", message }] },
      ]);
      expect(await warehouse.tables()).not.toContain("orders");
    });

    it("gets back the empty state that Airbyte injects", async () => {
      const { destination } = await setStage(connectors);
      const connection = new Connection(foreign([]), destination, { mode: "full_refresh_append" });
      expectClean(await connection.sync());
      expect(connection.saved.of("orders")).toEqual({});
    });
  });
}
