import { expect, it } from "vitest";
import { pathsOf } from "./names.ts";

it("keeps each client's file in the named folder, under a name that any system takes", () => {
  const clients = ["ООО «Окна»", "..", "a/../b\\c: $&", "я".repeat(300)];
  expect(pathsOf("out/{Client}.html", clients)).toEqual(
    ["ООО Окна", "no-client", "a_.._b_c_ $&", "я".repeat(80)].map((name) => `out/${name}.html`),
  );
});

it("never lets one client's report replace another's", () => {
  expect(() => pathsOf("{client}.xlsx", ["A/B", "a:b"])).toThrow('"A/B" and "a:b" would share the file');
});
