import { truncateSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { MEBIBYTE } from "#shared/rows/lines";
import { write } from "../destination/streams.ts";
import { connection } from "../support/connection.ts";
import { fileWith, run } from "../support/executables.ts";
import { openWorld } from "./model/history.ts";

// The input here never ends, so a refusal shows that nobody read on.

function* endless(piece) {
  for (;;) yield piece;
}

const LETTERS = Buffer.alloc(MEBIBYTE, "a");

it("refuses a line that never ends on the destination's input", async () => {
  const { errors } = await write({ config: { url: "http://127.0.0.1:1" } }, endless(LETTERS));

  expect(errors).toEqual([expect.stringContaining("longer than the limit of 32 MiB")]);
});

it.each([
  ["direct", /reports/, "longer than the limit of 8 MiB"],
  ["metrica", /download/, "longer than the limit of 8 MiB"],
  ["webmaster", /webmaster-download/, "longer than the limit of 8 MiB"],
  ["webmaster", /v4/, "sent over 64 MiB at once"],
])("refuses a packed answer of %s to %s that never ends", async (name, match, message) => {
  const [{ subject, yandex, warehouse }, clock] = await openWorld(name, 1);
  const reply = { status: 200, headers: { "content-encoding": "gzip" }, body: endless(gzipSync(LETTERS)) };
  // Direct's first report is its totals, whose failure fails no load.
  yandex.faults.push({ match, reply, skip: name === "direct" ? 1 : 0 });
  const catalog = name === "webmaster" ? [{ name: "ywm_velo_shop_example_1_serp_queries" }] : undefined;

  const { errors } = await connection({ ...subject, warehouse, clock }).sync({}, { catalog });

  expect(errors).toEqual([expect.stringContaining(message)]);
});

it("refuses a settings file of a gigabyte without reading it", async () => {
  const path = fileWith("{}");
  truncateSync(path, 1024 * MEBIBYTE);

  const { code, stderr } = await run("source-yandex-direct", ["read", "--config", path]);

  expect([code, stderr]).toEqual([1, expect.stringContaining("over 256 MiB")]);
});
