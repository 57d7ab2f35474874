import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { addDays } from "#shared/days/calendar";
import { countDays, daysOf, intersect, span, subtract } from "#shared/days/ranges";
import { pathsOf } from "./paths.ts";
import { nextOrder, unitsOf } from "./plan.ts";

const day = (back) => addDays("2026-10-01", -back);

function spend(wanted, units) {
  const orders = [];
  for (let order = nextOrder(wanted, units); order; order = nextOrder(wanted, units)) {
    orders.push(order);
    units -= order.paths.length * countDays(order.days);
    for (const path of order.paths) {
      expect(intersect(wanted.get(path), order.days)).toEqual(order.days);
      wanted.set(path, subtract(wanted.get(path), order.days));
    }
  }
  return { orders, units };
}

describe("export orders", () => {
  it("keep to Yandex's limits and spend all they may on the newest days", () => {
    const ranges = fc.array(fc.tuple(fc.nat(40), fc.nat(3)), { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 105 }), ranges, fc.nat(4000), (pages, kinds, budget) => {
        const daysOfPage = (page) => span(...kinds[page % kinds.length].map(day));
        const wanted = new Map(Array.from({ length: pages }, (_, page) => [`/${page}`, daysOfPage(page)]));
        const all = unitsOf(wanted);
        const { orders, units } = spend(wanted, budget);

        expect(units).toBe(Math.max(0, budget - all));
        const newestLeft = [...wanted.values()].flat(2).sort().at(-1) ?? "";
        for (const { paths, days } of orders) {
          expect(countDays(days)).toBeLessThanOrEqual(Math.min(31, 100 - paths.length));
          expect(daysOf(days)[0] >= newestLeft).toBe(true);
        }
      }),
      { seed: 4, numRuns: 25 },
    );
  });

  it("take two orders for a hundred pages on one day", () => {
    const wanted = new Map(Array.from({ length: 100 }, (_, page) => [`/${page}`, span(day(2), day(0))]));
    expect(spend(wanted, 100).orders.map(({ paths, days }) => [paths.length, daysOf(days)])).toEqual([
      [99, [day(0)]],
      [1, [day(0)]],
    ]);
  });

  it("name exact paths, and a page that is listed twice only once", () => {
    const paths = ["", "/", "/a", "/a/", "/a/?b=c#d", "?q", "/%d1%8f", "/я"];
    expect(pathsOf(paths.map((path) => `https://пример.рф:8443${path}`))).toEqual([
      "/",
      "/я",
      "/?q",
      "/a",
      "/a/",
      "/a/?b=c",
    ]);
  });
});
