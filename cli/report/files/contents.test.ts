import { expect, it } from "vitest";
import { english } from "../words/english.ts";
import { contentsOf } from "./contents.ts";

const on = (day: string) => [[day, day]];
const WHOLE = { missing: [], waiting: [], unloaded: [], differing: [], ownGaps: [], changing: [], checkedAt: 0 };

function reportWith(agreement: object[], notes: object[] = []) {
  const periods = { period: ["2026-03-09", "2026-03-15"], previousPeriod: ["2026-03-02", "2026-03-08"] };
  const lists = { metrics: [], totals: [], days: [], campaigns: [], channels: [], channelTotals: [], search: [] };
  const basis = { attribution: [], leadGoals: [], revenue: { kind: "none" } };
  return { ...periods, ...lists, basis, wasted: {}, notes, agreement: agreement.map((own) => ({ ...WHOLE, ...own })) };
}

it.each([
  ["a checked table", { tableId: "cost" }, true, false],
  ["an unchecked table", { tableId: "cost", checkedAt: undefined }, undefined, false],
  ["a day that differs", { tableId: "visits", differing: on("2026-03-10") }, false, true],
  ["Webmaster's usual lag", { tableId: "total_history", waiting: on("2026-03-15") }, true, false],
  ["Webmaster's missing day", { tableId: "total_history", missing: on("2026-03-10") }, false, false],
])("tells the reader of %s", (_, own, agrees, needsCaution) => {
  const report = reportWith([own]);
  expect(contentsOf(report, english, 0)).toMatchObject({ sources: [{ agrees }], needsCaution });
});

it("warns of a previous period that differs, and keeps other clients and cures from the reader", () => {
  const notes = [
    { kind: "days", state: "differing", table: "t", days: on("2026-03-03") },
    { kind: "shared_account", connection: "Direct 1 (acme)" },
    { kind: "mixed_attribution" },
  ];
  expect(contentsOf(reportWith([], notes), english, 0)).toMatchObject({
    needsCaution: true,
    notes: [
      { text: "The previous period differs from Yandex on 2026-03-03, so the changes may be wrong." },
      { text: "The counters use different attribution models." },
    ],
  });
});
