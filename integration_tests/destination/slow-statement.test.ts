import { setTimeout } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { parseWarehouseConfig } from "#destination/config";
import { openServer } from "#destination/warehouse/server";
import { serve } from "#simulator/http";

it("waits for a statement that takes longer than ClickHouse's client keeps an idle connection", async () => {
  const server = await serve([({ body }) => setTimeout(body === "slow" ? 3000 : 0, { status: 200, body })]);
  onTestFinished(server.close);
  const engine = openServer(parseWarehouseConfig({ url: server.url }), undefined);
  onTestFinished(engine.close);
  await engine.answer("first");
  await engine.use("romi");
  await engine.answer("second");
  expect(await engine.answer("slow")).toBe("slow");
});
