import { expect, it, vi } from "vitest";
import { OutputClosedError } from "../errors.ts";
import { createLimiter } from "./rate-limit.ts";

it("still waits and serves others when the output of the connection that made it has closed", async () => {
  const sleep = vi.fn().mockRejectedValueOnce(new OutputClosedError()).mockResolvedValue(undefined);
  const limiter = createLimiter({ now: () => 0, sleep }, { atOnce: 1, rate: { calls: 1, perMs: 5000 } });
  expect([await limiter(async () => "first"), await limiter(async () => "second")]).toEqual(["first", "second"]);
  expect(sleep.mock.calls).toEqual([[5000], [5000]]);
});
