import { describe, it } from "vitest";
import { playHistory, SUBJECTS } from "./model/history.ts";
import { seeds } from "./seeds.ts";

describe("days stay whole, status tells the truth, and sound runs mend the tables", () => {
  for (const seed of seeds(1, 334)) {
    it.each(Object.keys(SUBJECTS))(`in %s history ${seed}.`, (name) => playHistory(name, seed));
  }

  it.each([
    ["a lag that an old run saw", "webmaster", 513],
    ["a backlog that has ended", "direct", 540],
    ["a pause, when a page is doubled,", "webmaster", 178],
  ])("and %s excuses no day", (_, name, seed) => playHistory(name, seed));

  it.each([
    ["a clock that is ahead makes no provisional exchange rate final", "direct", 211],
    ["logs that expire between runs fail no day", "metrica", 258],
  ])("and %s", (_, name, seed) => playHistory(name, seed));
});
