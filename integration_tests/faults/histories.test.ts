import { describe, it } from "vitest";
import { playHistory, SUBJECTS } from "./model/history.ts";

/** Such as "17" or "1-334". */
const [first = 1, last = first] = (process.env.ROMI_FAULTS_SEEDS ?? "1-2").split("-").map(Number);
const seeds = Array.from({ length: last - first + 1 }, (_, n) => first + n);

describe("the tables stay whole, and two sound runs mend them", () => {
  for (const seed of seeds) {
    it.each(Object.keys(SUBJECTS))(`in %s history ${seed}.`, (name) => playHistory(name, seed));
  }
});
