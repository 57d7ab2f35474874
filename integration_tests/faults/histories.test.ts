import { describe, it } from "vitest";
import { playHistory, SUBJECTS } from "./model/history.ts";
import { seeds } from "./seeds.ts";

describe("days stay whole, and two sound runs mend the tables", () => {
  for (const seed of seeds(2, 334)) {
    it.each(Object.keys(SUBJECTS))(`in %s history ${seed}.`, (name) => playHistory(name, seed));
  }
});
