import { describe, expect, it } from "vitest";
import { SHOP } from "#simulator/shop";
import { mockAirbyte } from "./airbyte-mock.ts";
import { DIRECT, METRICA, testProject, WEBMASTER } from "./project.ts";

async function setUp() {
  const airbyte = mockAirbyte("s3cret-of-airbyte");
  const project = await testProject({ apis: [airbyte.api] });
  const warehouse = { url: "https://clickhouse.example:8443", password: "p@ss word" };
  const configure = (connections: object[]) => project.configure(connections, { warehouse });
  configure([{ ...DIRECT, start_date: "01.02.2026", client: "Velo" }, METRICA, WEBMASTER]);
  const register = (args = "", secret = "s3cret-of-airbyte") =>
    project.run(`airbyte register --url ${project.yandex.url} ${args}`.trim(), {
      env: { AIRBYTE_CLIENT_ID: "id", AIRBYTE_CLIENT_SECRET: secret },
    });
  const counts = () => Object.values(airbyte.store).map((items) => items.length);
  return { ...airbyte, project, configure, register, counts };
}

describe("romi airbyte register", () => {
  it("creates daily incremental connections, staggered from 05:00 in Moscow", async () => {
    const { register, store, counts } = await setUp();
    expect(await register()).toMatchObject({ code: 0, stderr: "" });
    expect(counts()).toEqual([4, 3, 1, 3]);
    expect(store.connections?.map(({ schedule }) => schedule)).toEqual(
      ["0 0 2 * * ?", "0 5 2 * * ?", "0 10 2 * * ?"].map((cronExpression) => ({
        scheduleType: "cron",
        cronExpression,
      })),
    );
    expect(store.connections?.[0]).toMatchObject({
      configurations: { streams: [{ name: "yd_velo_shop_1", syncMode: "incremental_append" }] },
      nonBreakingSchemaUpdatesBehavior: "propagate_columns",
    });
    expect(store.sources?.[0]?.configuration).toMatchObject({ access_token: SHOP.token, start_date: "2026-02-01" });
    expect(store.sources?.[0]?.configuration).not.toHaveProperty("client");
  });

  it("updates and never doubles when it is run again", async () => {
    const { register, configure, store, counts } = await setUp();
    await register();
    configure([DIRECT, { ...METRICA, include_hits: true }, WEBMASTER]);
    expect((await register("--tag 9.9.9")).code).toBe(0);
    expect(counts()).toEqual([4, 3, 1, 3]);
    expect(store.definitions?.map(({ dockerImageTag }) => dockerImageTag)).toEqual(Array(4).fill("9.9.9"));
    expect(JSON.stringify(store.connections?.[1])).toContain("ym_hits_44147844_2");
  });

  it("finds an object again whose creation was not answered", async () => {
    const { register, project, counts } = await setUp();
    project.yandex.faults.push({ match: /^POST \/api\/public\/v1\/connections/, drop: true, applied: true });
    expect((await register()).code).toBe(1);
    expect((await register()).code).toBe(0);
    expect(counts()).toEqual([4, 3, 1, 3]);
  });

  it("changes nothing in a dry run", async () => {
    const { register, counts } = await setUp();
    const { stdout } = await register("--dry-run");
    expect(stdout).toContain('Would create connection "ym_sessions_44147844_2", daily at 05:05 MSK');
    expect(counts()).toEqual([0, 0, 0, 0]);
  });

  it("names the cure for wrong credentials, several workspaces and an embedded warehouse", async () => {
    const { register, workspaces, project } = await setUp();
    expect((await register("", "wrong")).stderr).toContain("abctl local credentials");
    workspaces.push({ workspaceId: crypto.randomUUID(), name: "Other" });
    expect((await register()).stderr).toContain("--workspace");
    project.configure([DIRECT]);
    expect((await register()).stderr).toContain("can't keep an embedded warehouse");
  });

  it("blames a role and not the credentials for a 403 after the login, in Airbyte's own words", async () => {
    const { register, project } = await setUp();
    project.yandex.faults.push({
      match: /^POST .*definitions/,
      reply: { status: 403, body: "Needs WORKSPACE_EDITOR" },
    });
    expect((await register()).stderr).toMatch(/^(?!.*abctl).*HTTP 403: Needs WORKSPACE_EDITOR.*lacks a role/);
  });

  it("masks the secrets that Airbyte quotes in an error", async () => {
    const { register, project } = await setUp();
    const reply = { status: 422, body: `bad: p@ss word, ${SHOP.token}` };
    project.yandex.faults.push({ match: /^POST \/api\/public\/v1\/destinations/, reply });
    expect((await register()).stderr).toContain("bad: ***, ***");
  });
});
