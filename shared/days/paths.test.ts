import { describe, expect, it } from "vitest";
import { addDays } from "./calendar.ts";
import { newCursor } from "./cursor.ts";
import { dueDaysOfPath, firstWantedDay, planDays } from "./due.ts";
import { afterStoringPaths, PATHS_REMEMBERED } from "./outcome.ts";
import { setOf, span } from "./ranges.ts";
import { startReload } from "./reload.ts";

const day = (back) => addDays("2026-03-14", -back);
const RULE = { lookbackDays: 3, windowDays: 3 };
const WINDOW = span(day(2), day(0));
const planned = planDays(newCursor(day(0)), RULE, { newest: day(0) });
const due = (cursor, path) => dueDaysOfPath(cursor, day(0), path);

describe("days that settle by path", () => {
  it("settle only for the stored paths, and a reload makes them due for all", () => {
    const stored = afterStoringPaths(afterStoringPaths(planned, WINDOW, ["/a"]), setOf([day(0)]), ["/a", "/b"]);
    expect(["/a", "/b", "/c"].map((path) => due(stored, path))).toEqual([[], span(day(2), day(1)), WINDOW]);
    const reloading = startReload(stored, { from: day(0), to: day(0), delete: "nothing" }, day(0));
    expect(["/a", "/b"].map((path) => due(reloading, path))).toEqual([setOf([day(0)]), WINDOW]);
  });

  it("take little room for a hundred long paths with two hundred gaps", () => {
    const paths = Array.from({ length: 100 }, (_, n) => `/${"x".repeat(2000)}${n}`);
    const everyOtherDay = setOf(Array.from({ length: 200 }, (_, n) => day(2 * n)));
    expect(JSON.stringify(afterStoringPaths(planned, everyOtherDay, paths)).length).toBeLessThan(8000);
  });

  it("are forgotten first for the paths that were stored longest ago", () => {
    let cursor = afterStoringPaths(planned, WINDOW, ["/kept", "/gone"]);
    const others = Array.from({ length: PATHS_REMEMBERED - 1 }, (_, n) => `/${n}`);
    cursor = afterStoringPaths(cursor, WINDOW, ["/kept", ...others]);
    expect([due(cursor, "/kept"), due(cursor, "/gone")]).toEqual([[], WINDOW]);
  });

  it("let a reload end although Yandex has a gap in it", () => {
    const reloading = startReload(planned, { from: day(1), to: day(1), delete: "nothing" }, day(0));
    expect(planDays(reloading, RULE, { newest: day(0) }).reload).toBeDefined();
    expect(planDays(reloading, RULE, { newest: day(0), gaps: setOf([day(1)]) }).reload).toBeUndefined();
  });
});

describe("the first wanted day", () => {
  it("is the oldest that is unsettled or left of a reload", () => {
    const cursor = { ...planned, settled: span(day(9), day(2)) };
    const reloading = startReload(cursor, { from: day(30), to: day(20), delete: "nothing" }, day(0));
    expect(firstWantedDay(cursor, { ...RULE, startDate: day(9) }, day(0))).toBe(day(1));
    expect(firstWantedDay(cursor, { ...RULE, startDate: day(12) }, day(0))).toBe(day(12));
    expect(firstWantedDay(reloading, RULE, day(0))).toBe(day(30));
  });
});
