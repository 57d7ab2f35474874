import { expect, it } from "vitest";
import { IdStore } from "./id-store.ts";

it("finds each text again after growing, and tells an empty text from none", () => {
  const store = new IdStore();
  const entries = Array.from({ length: 3000 }, (_, n) => [
    String(9_999_999_999_999_990_000n + BigInt(n)),
    "я".repeat(n % 5),
  ]);
  store.add(new Map(entries.slice(0, 500)));
  store.add(new Map(entries.slice(500)));
  expect(entries.map(([id]) => [id, store.get(id)])).toEqual(entries);
  expect(store.get("0")).toBeUndefined();
  store.close();
});
