import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { SHOP } from "#simulator/shop";
import { mockOauth, typeCode } from "./oauth-mock.ts";
import { DIRECT, METRICA, testProject, WEBMASTER } from "./project.ts";

const GRANT = { token: SHOP.token, days: 180 };
const modeOf = (folder: string) => statSync(join(folder, ".env")).mode & 0o777;

describe("romi auth", () => {
  it("explains how to register an application when it has no ClientID", async () => {
    const { run, yandex } = await testProject();
    const { code, stdout, stderr } = await run(`auth --oauth-url ${yandex.url}`);
    expect(code).toBe(2);
    for (const scope of ["direct:api", "metrika:read", "webmaster:hostinfo, webmaster:verify", "passport:business"])
      expect(stdout).toContain(scope);
    expect(stderr).toContain("romi auth --client-id");
  });

  it("trades the code for an organisation's token, which it keeps in .env and never shows", async () => {
    const { run, yandex, write, read, cwd } = await testProject({ apis: [mockOauth("app1", GRANT)] });
    write(".env", "# mine\r\nYANDEX_TOKEN=old\r\nOTHER=1\r\n");
    chmodSync(join(cwd, ".env"), 0o644);
    const { code, stdout } = await run(`auth --client-id app1 --oauth-url ${yandex.url}`, { input: typeCode });

    expect(code).toBe(0);
    expect(read(".env").replace(/\.\w{8}/, "")).toBe(
      `# mine\r\nYANDEX_TOKEN=${SHOP.token}\r\nOTHER=1\r\nYANDEX_CLIENT_ID=app1\r\nYANDEX_TOKEN_EXPIRES=2026-09-06\r\n`,
    );
    expect(modeOf(cwd)).toBe(0o600);
    expect(stdout).toContain("180 days");
    expect(stdout).not.toContain(SHOP.token);
  });

  it("saves nothing after a wrong code, and names the cure", async () => {
    const { run, yandex, cwd } = await testProject({ apis: [mockOauth("app1", GRANT)] });
    const { code, stderr } = await run(`auth --client-id app1 --oauth-url ${yandex.url}`, { input: "1234567\n" });
    expect([code, existsSync(join(cwd, ".env"))]).toEqual([2, false]);
    expect(stderr).toMatch(/Code has expired.*Run "romi auth" again/);
  });
});

describe("romi init", () => {
  it("writes all that a pasted token sees, an agency's clients too, and keeps the token in .env", async () => {
    const { run, yandex, read, cwd } = await testProject();
    yandex.direct.addClient({ login: "007" });
    const { code } = await run(`init --api-url ${yandex.url}`, { input: `  OAuth ${SHOP.token} \n` });

    expect(code).toBe(0);
    expect([read(".env"), modeOf(cwd)]).toEqual([`YANDEX_TOKEN=${SHOP.token}\n`, 0o600]);
    expect(read("romi.yaml")).not.toContain(SHOP.token);
    const { connections } = parse(read("romi.yaml"), { schema: "failsafe" });
    expect(connections.filter(({ source }) => source === "yandex-direct")).toEqual([
      { source: "yandex-direct", connection_id: "1", login: SHOP.login, client: SHOP.name },
      { source: "yandex-direct", connection_id: expect.any(String), login: "007", client: "007" },
    ]);
    const before = read("romi.yaml");
    expect((await run("init --source direct,metrica")).stdout).toContain("Nothing to add");
    expect(read("romi.yaml")).toBe(before);
  });

  it("warns when it takes two logins for one client", async () => {
    const { run, yandex } = await testProject();
    yandex.direct.addClient({ login: "second", counterId: SHOP.counterId });
    const { stdout } = await run(`init --source direct,metrica --api-url ${yandex.url}`, { input: SHOP.token });
    expect(stdout).toContain("! The logins of connections 1, 2 are taken for one client");
  });

  it("only adds to a file, and keeps its comments and numbers", async () => {
    const { run, yandex, read, write } = await testProject();
    const mine = `# Our shop
connections:
  # since 2024
  - { source: direct, connection_id: 276, login: Velo.Shop, access_token: "\${T}", api_url: "${yandex.url}" } # keep
`;
    write("romi.yaml", mine);
    const args = `init 44147844 velo-shop --client Velo --token-name T --api-url ${yandex.url}`;
    const { stdout } = await run(args, { env: { T: SHOP.token } });

    expect(stdout).toContain("is connection 276 already");
    expect(read("romi.yaml").startsWith(mine)).toBe(true);
    expect(parse(read("romi.yaml")).connections.slice(1)).toEqual([
      { ...METRICA, connection_id: 277, client: "Velo", access_token: `\${T}`, api_url: yandex.url },
    ]);
    const again = await run(`${args} --from 2026-01-01`, { env: { T: SHOP.token } });
    expect(again.stdout).toContain("--from and --vat apply only to new connections");
  });

  it("takes the token and the address that the file's defaults have, and keeps its CRLF", async () => {
    const { run, yandex, read, write, cwd } = await testProject();
    const mine = `defaults:\r\n  metrica: { Access_Token: "\${OURS}", api_url: "${yandex.url}/" }\r\n`;
    write("romi.yaml", mine);
    expect((await run("init --source metrica", { env: { OURS: SHOP.token } })).code).toBe(0);
    expect(read("romi.yaml").startsWith(`${mine}connections:\r\n`)).toBe(true);
    expect(parse(read("romi.yaml")).connections).toMatchObject([{ ...METRICA, connection_id: 1 }]);
    expect(existsSync(join(cwd, ".env"))).toBe(false);
  });

  it.each(["# mine\n", "connections: # mine\n", "# mine\ndefaults:\nconnections: []\n"])(
    "fills in the outline %j",
    async (mine) => {
      const { run, yandex, read, write } = await testProject();
      write("romi.yaml", mine);
      await run(`init --source metrica --api-url ${yandex.url}`, { input: SHOP.token });
      expect(read("romi.yaml")).toContain("# mine");
      expect(parse(read("romi.yaml"))).toMatchObject({
        defaults: { "yandex-metrica-logs": { api_url: yandex.url } },
        connections: [{ ...METRICA, connection_id: 1 }],
      });
    },
  );

  it("skips the numbers of tables that exist, and writes --from and --vat", async () => {
    const { run, yandex, read, configure, warehouse } = await testProject();
    configure([]);
    for (const name of ["yd_velo_shop_1", "ym_sessions_5_3"])
      await warehouse.query(`CREATE TABLE ${name} (a Date) ORDER BY a`);
    const { stdout } = await run(`init --source direct,metrica --from 1.2.2026 --vat With --api-url ${yandex.url}`);
    expect(stdout).toContain("To go on with yd_velo_shop_1 instead, make that number 1.");
    expect(parse(read("romi.yaml")).connections).toMatchObject([
      {
        connection_id: 2,
        start_date: "2026-02-01",
        vat: { mode: "add" },
        extra_tables: ["search_queries", "placements"],
      },
      { connection_id: 4, start_date: "2026-02-01", client: SHOP.name },
    ]);
  });

  it("goes on without a service that refuses the token, and writes nothing if all do", async () => {
    const { run, yandex, cwd, read } = await testProject();
    const bad = await run(`init --api-url ${yandex.url}`, { input: "y0_wrong-token" });
    expect([bad.code, existsSync(join(cwd, "romi.yaml")), existsSync(join(cwd, ".env"))]).toEqual([1, false, false]);

    yandex.direct.tokens.clear();
    expect((await run(`init --api-url ${yandex.url}`, { input: SHOP.token })).stdout).toContain("! Direct:");
    expect(read("romi.yaml")).toContain("counter_id: 44147844");
  });
});

describe("romi check", () => {
  it("tries every connection and the warehouse, and fails if one fails", async () => {
    const { run, configure } = await testProject();
    configure([DIRECT, METRICA, { ...WEBMASTER, access_token: "y0_revoked-token" }]);
    const { code, stdout } = await run("check");
    expect(code).toBe(1);
    expect(stdout.match(/^. \w+/gm)).toEqual(["✓ Direct", "✓ Metrica", "✗ Webmaster", "✓ Warehouse"]);
    expect(stdout).not.toContain("y0_revoked-token");
    expect((await run("check 1 2")).code).toBe(0);
  });
});
