// The checks of Airbyte's connector acceptance tests.
import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { deduplicatingDestination } from "./deduplicating-destination.ts";
import { formFaults, streamFaults } from "./form-rules.ts";
import { check, discover, run, spec } from "./rig/commands.ts";
import { Connection } from "./rig/connection.ts";
import { type Connectors, DESTINATION, expectClean, SOURCES, setStage, YESTERDAY } from "./stage.ts";

const recordsOf = ({ fromSource }): string[] =>
  fromSource.flatMap(({ record }) => (record ? JSON.stringify([record.stream, record.data]) : []));

export function describeAcceptance(connectors: Connectors): void {
  describe.each([...SOURCES, DESTINATION])("%s", (name) => {
    async function actor() {
      const stage = await setStage(connectors);
      return name === DESTINATION ? stage.destination : stage.source(name);
    }

    it("has a form that Airbyte can show, and that takes a working config", async () => {
      const sample = await actor();
      const { connectionSpecification: form, supported_destination_sync_modes: modes } = await spec(sample);
      expect(formFaults(form)).toEqual([]);
      expect(modes).toEqual(name === DESTINATION ? ["append"] : undefined);
      const fits = new Ajv({ strict: false, validateFormats: false }).compile(form);
      expect([fits(sample.config), fits({})]).toEqual([true, false]);
    });

    it("passes the check as the form sends it, with defaults and empty groups, and fails a bad one", async () => {
      const { connector, config } = await actor();
      const defaults = ({ properties }) =>
        Object.fromEntries(
          Object.entries(properties).map(([key, field]) => [key, field.properties ? defaults(field) : field.default]),
        );
      const untouched = defaults((await spec({ connector })).connectionSpecification);
      expect(await check({ connector, config: { ...untouched, ...config } })).toMatchObject({ status: "SUCCEEDED" });

      const [wrong, cause] =
        name === DESTINATION ? [{ url: "db:8123" }, /url/] : [{ access_token: "y0_wrong" }, /token/];
      const message = expect.stringMatching(cause);
      expect(await check({ connector, config: { ...config, ...wrong } })).toEqual({ status: "FAILED", message });
    });

    it("reports an invalid catalog in one trace", async () => {
      const sample = await actor();
      const files = { config: JSON.stringify(sample.config), catalog: '{"streams":[{"sync_mode":"none"}]}' };
      const { messages, exitCode } = await run(sample, name === DESTINATION ? "write" : "read", files);
      expect(messages).toMatchObject([{ trace: { error: { failure_type: "config_error" } } }]);
      expect(exitCode).toBe(1);
    });

    if (name === DESTINATION) return;

    it("discovers valid streams, and reads each with records, statuses and counted states", async () => {
      const source = await actor();
      const streams = await discover(source);
      const names = streams.map((stream) => stream.name);
      expect(names.length).toBeGreaterThan(0);
      expect(names).toEqual([...new Set(names)]);
      const [{ fromSource, stripped }] = expectClean(
        await new Connection(source, deduplicatingDestination()).sync(),
      ).attempts;
      expect(stripped).toEqual([]);

      for (const stream of streams) {
        expect(streamFaults(stream)).toEqual([]);
        expect(stream.supported_sync_modes).toEqual(["full_refresh", "incremental"]);
        const story = fromSource.flatMap(({ record, state, trace }) => {
          if (record?.stream === stream.name) return "record";
          if (state?.stream.stream_descriptor.name === stream.name) return state.sourceStats ? "state" : "uncounted";
          return trace?.stream_status?.stream_descriptor.name === stream.name ? trace.stream_status.status : [];
        });
        expect([...new Set(story.slice(1, -1))].filter((step) => step !== "RUNNING").sort()).toEqual([
          "record",
          "state",
        ]);
        expect([story[0], ...story.slice(-2)]).toEqual(["STARTED", "state", "COMPLETE"]);
      }
    });

    it("gives the same records in a second full refresh, and no settled day in a second incremental read", async () => {
      const source = await actor();
      const connection = new Connection(source, deduplicatingDestination(), { mode: "full_refresh_overwrite" });
      const read = async () => expectClean(await connection.sync()).attempts[0];
      const first = recordsOf(await read());
      expect(recordsOf(await read()).sort()).toEqual(first.sort());

      connection.choices = {};
      const cursors = new Map((await discover(source)).map(({ name }) => [name, connection.saved.of(name)]));
      const settled = [...cursors.values()].flatMap((cursor) => cursor.settled);
      expect(settled).not.toEqual([]);
      const stale = (await read()).fromSource.filter(({ record }) => {
        const cursor = cursors.get(record?.stream);
        const day = record?.data[cursor.day_column];
        // Webmaster's summary of today is taken anew by each run.
        return day <= YESTERDAY && cursor.settled.some(([from, to]) => from <= day && day <= to);
      });
      expect(stale).toEqual([]);
    });
  });
}
