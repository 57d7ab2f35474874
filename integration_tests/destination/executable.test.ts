import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { fileWith, run, scratchDirectory, start } from "../support/executables.ts";
import { refused, statement } from "../support/http-front.ts";
import { testWarehouse } from "../support/warehouse.ts";
import { BY_DAY, batch, begin, D1, records, state, UNPARTITIONED } from "./streams.ts";

const NAME = "destination-clickhouse-romi";

describe("the executable", () => {
  it("loads a pipe of several blocks into a directory, and shows the source's log apart from its own output", async () => {
    const directory = join(scratchDirectory(), "w{a,b}*");
    const log = '{"type":"LOG","log":{"level":"INFO","message":"from the source"}}\n{"type":"TRACE","trace":{}}\n';
    const input = log + batch(UNPARTITIONED, { [D1]: Array(6000).fill("я".repeat(5000)) });
    const { code, stdout, stderr } = await run(NAME, ["write", "--config", fileWith({ url: `file:${directory}` })], {
      input,
    });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "from the source\n" });
    expect(stdout).toContain(`t: stored ${D1}, 6000 rows.`);
    expect(stdout).not.toMatch(/from the source|TRACE/);
    expect(readdirSync(join(directory, "romi-incoming"))).toEqual([]);
  });

  it("says when another process holds the directory, and takes over once that one is killed", async () => {
    const args = ["write", "--config", fileWith({ url: `file:${scratchDirectory()}` })];
    const first = start(NAME, args);
    first.child.stdin.write(begin(BY_DAY) + records([{ day: D1, label: "a" }]));
    await once(first.child.stdout, "readable");
    const second = await run(NAME, args, { input: state() });
    expect(second).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Another process is using the warehouse"),
    });
    first.child.kill("SIGKILL");
    await first.ended;
    expect(await run(NAME, args, { input: batch(BY_DAY, { [D1]: ["b"] }) })).toMatchObject({ code: 0, stderr: "" });
  });

  it("ends with a failure that hides the password", async () => {
    const warehouse = await testWarehouse("front");
    warehouse.faults.push({ match: statement(/^CREATE/), reply: refused(1000, "quoting s3cret pass ") });
    const config = fileWith({ ...warehouse.config, password: "s3cret pass " });
    const { code, stdout, stderr } = await run(NAME, ["write", "--config", config], { input: state() });
    expect(code).toBe(1);
    expect(JSON.parse(stdout).trace.error.message).toContain("quoting ***");
    expect(stdout + stderr).not.toContain("s3cret");
    expect(atob(warehouse.calls[0].headers.authorization.slice(6))).toBe(`${warehouse.config.username}:s3cret pass `);
  });
});
