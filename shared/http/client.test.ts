import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, it } from "vitest";
import { serve } from "#simulator/http";
import { TransientError } from "../errors.ts";
import { request } from "./client.ts";

const TEXT = "строка\n".repeat(1000);
let server;
beforeEach(async () => {
  server = await serve([() => ({ status: 200, headers: { "content-encoding": "gzip" }, body: gzipSync(TEXT) })]);
});
afterEach(() => server.close());

it("unpacks gzip and repeats the key of a list", async () => {
  const call = { service: "Test", url: server.url, query: { a: ["1", "2"] } };
  expect(await request(call, (response) => response.text())).toBe(TEXT);
  expect(server.calls[0].url.search).toBe("?a=1&a=2");
});

it.each([{ drop: true }, ...["reset", "end", "stall"].map((how) => ({ cut: { afterBytes: 30, how } }))])(
  "takes %j for a passing fault",
  async (fault) => {
    server.faults.push({ match: /./, ...fault });
    const call = { service: "Test", url: server.url, silenceMs: 200 };
    await expect(request(call, (response) => response.text())).rejects.toBeInstanceOf(TransientError);
  },
);

it("survives a connection that breaks before the body is read", async () => {
  server.faults.push({ match: /./, cut: { afterBytes: 30, how: "reset" } });
  const late = (response) => setTimeout(50).then(() => response.text());
  await expect(request({ service: "Test", url: server.url }, late)).rejects.toBeInstanceOf(TransientError);
});
