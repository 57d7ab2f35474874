import { afterEach, expect, it, vi } from "vitest";
import { Slots } from "./slots.ts";

afterEach(() => vi.useRealTimers());

it("never lets more connections move data than it has slots, while any number wait", async () => {
  vi.useFakeTimers();
  const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
  const slots = new Slots(2);
  const now = { moving: 0, waiting: 0 };
  const most = { ...now };
  async function counting(what: keyof typeof now, step: Promise<unknown>) {
    most[what] = Math.max(most[what], ++now[what]);
    await step;
    now[what]--;
  }

  const runs = Array.from({ length: 6 }, () =>
    slots.run(async (idle) => {
      await counting("moving", pause(1000));
      await counting("waiting", idle(pause(60_000)));
      await counting("moving", pause(5000));
    }),
  );
  await Promise.all([...runs, vi.runAllTimersAsync()]);
  expect(most).toEqual({ moving: 2, waiting: 6 });
});
