import { describe, expect, it } from "vitest";
import { HOUR } from "#shared/days/clock";
import { connectedCounter, WEEK } from "./counter.ts";

const DAYS = WEEK.slice(-2);
const at = (name, change) => (key, value) => (key === name ? change(value) : value);
const without =
  (...names) =>
  (key, value) =>
    names.includes(key) ? undefined : value;

describe("days arrive whole, and only lost logs of ours are removed, when Metrica", () => {
  it.each([
    ["tells nothing of the counter", at("counter", () => ({}))],
    ["dates the counter in the future", at("create_time", () => "2030-01-01T00:00:00Z")],
    ["leaves out optional keys", without("attribution", "max_possible_day_quantity", "expected_size", "counter_id")],
    ["echoes another attribution", at("attribution", () => "LASTSIGN")],
    [
      "echoes fields with a model written in, in lower case",
      at("fields", (names) => names.map((name) => name.replace("<attribution>", "lastSign").toLowerCase())),
    ],
    ["gives the source as a list", at("source", (source) => [source])],
    ["lists logs without their parts", at("requests", (logs) => logs.map(({ size, parts, ...log }) => log))],
    ["lists an odd log of another service", at("requests", (logs) => [{ request_id: 1, status: "new" }, ...logs])],
    [
      "lists logs only once they are ready",
      at("requests", (logs) => logs.filter(({ status }) => status !== "created")),
    ],
    [
      "counts the header in a part's size",
      at("requests", (logs) =>
        logs.map((log) => ({
          ...log,
          parts: log.parts?.map((part) => ({ ...part, size: part.size + log.fields.join().length + 1 })),
        })),
      ),
    ],
  ])("%s", async (_, reworded) => {
    const counter = await connectedCounter(
      { start_date: DAYS[0], fields: ["UTMSource", "PageURLs"] },
      { reworded, gzip: false, partBytes: 5000, repeatedOrder: "empty-202" },
    );
    const foreign = counter.metrica.addForeignLog();
    await counter.load({ max_wait_minutes: 0 });
    counter.state.clear();
    counter.clock.advance(5000);
    await counter.load();

    expect(await counter.counts()).toEqual(counter.trueCounts(DAYS));
    expect(counter.ordered()).toHaveLength(4);
    counter.clock.advance(72 * HOUR);
    await counter.load();
    expect(counter.metrica.leftBehind()).toEqual([]);
    expect(counter.metrica.logs().find(({ id }) => id === foreign).status).toBe("processed");
  });
});
