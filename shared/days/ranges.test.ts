import fc from "fast-check";
import { expect, it } from "vitest";
import { addDays, typedDay } from "./calendar.ts";
import { chunksOf, daysOf, intersect, setOf, subtract, union } from "./ranges.ts";

const someDays = fc.uniqueArray(
  fc.integer({ min: 0, max: 24 }).map((n) => addDays("2024-02-20", n)),
  { maxLength: 22 },
);

it("does with ranges what plain lists of days would do", () => {
  fc.assert(
    fc.property(someDays, someDays, (a, b) => {
      const [setA, setB] = [setOf(a), setOf(b)];
      expect(daysOf(union(setA, setB))).toEqual([...new Set([...a, ...b])].sort());
      expect(subtract(setA, setB)).toEqual(setOf(a.filter((day) => !b.includes(day))));
      expect(intersect(setA, setB)).toEqual(setOf(a.filter((day) => b.includes(day))));
      expect(daysOf(chunksOf(setA, 3).toReversed())).toEqual(a.toSorted());
    }),
    { seed: 1, numRuns: 200 },
  );
});

it.each([
  ["31.12.2026", "2026-12-31"],
  [" 1.2.2026 ", "2026-02-01"],
  ["2026-2-1", "2026-02-01"],
  ["2026/02/01", "2026-02-01"],
  ["2026-02-01T00:00:00Z", "2026-02-01"],
  ["01/02/2026", undefined],
  ["2026-02-31", undefined],
])("reads the typed date %j as %s", (typed, day) => {
  expect(typedDay(typed)).toBe(day);
});
