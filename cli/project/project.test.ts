// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how romi.yaml names a variable
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it, vi } from "vitest";
import { chooseConnections, connectionsOf } from "./connections.ts";
import { readVariables, saveVariable } from "./env-file.ts";
import { openProject } from "./project.ts";
import { warehouseSettingsOf } from "./warehouse.ts";

const folder = mkdtempSync(join(tmpdir(), "romi-test-"));
const config = join(folder, "romi.yaml");
afterAll(() => rmSync(folder, { recursive: true }));

function open(yaml: string, dotenv = "", env = {}) {
  writeFileSync(config, yaml);
  writeFileSync(join(folder, ".env"), dotenv);
  return openProject({ cwd: "/", env }, { config });
}
const connections = async (yaml: string, dotenv = "", env = {}) => connectionsOf(await open(yaml, dotenv, env));
const direct = (more = "", id = 1) => `  - { source: yandex-direct, connection_id: ${id}, access_token: t, ${more} }\n`;

describe("romi.yaml", () => {
  it("works as people write it", async () => {
    const yaml = `\uFEFFDefaults:
  Yandex_Direct: { access_token: "\${TOKEN}", vat: { mode: add }, start_date: 2020-01-01, client: Acme }
connections:
  - Source: Direct
    connection_id: "276"
    login: 007
    Start Date: 31.12.2026
    convert_to: usd
    vat: { rate: 20% }
    goals: [1234567890123456789]
  - { source: yandex-direct, connection_id: 2, login: no, client: ~ }
`.replaceAll("\n", "\r\n");
    const [first, second] = await connections(
      yaml,
      "\uFEFFa stray line's end\r\n export TOKEN = ' OAuth y0_abc ' # mine\r\n",
    );
    expect(first).toMatchObject({ client: "Acme", key: "yd_007_276" });
    expect(first?.config).toMatchObject({
      access_token: "y0_abc",
      start_date: "2026-12-31",
      convert_to: ["USD"],
      vat: { mode: "add", rate: 20 },
      goals: ["1234567890123456789"],
    });
    expect(second).toMatchObject({ client: undefined, config: { login: "no" } });
  });

  it("takes a variable as text whatever it holds, and from the environment before .env", async () => {
    const password = `a: "b" #c \${X} $& [`;
    const project = await open("warehouse:\n  password: ${P}\n  url: file:${D}/data", "P=other\nD=../up", {
      P: password,
      D: "",
    });
    expect(warehouseSettingsOf(project)).toMatchObject({ password, url: `file:${join(folder, "../up/data")}` });
  });

  it("takes a source's short name in defaults too", async () => {
    const yaml =
      "defaults:\n  metrica: { access_token: t }\nconnections:\n  - { source: metrica, connection_id: 1, counter_id: 5 }";
    expect((await connections(yaml))[0]?.config.access_token).toBe("t");
    await expect(open("defaults: { direct: {}, yandex-direct: {} }")).rejects.toThrow('no key "direct"');
  });

  it("follows anchors and merges", async () => {
    const yaml =
      "connections:\n  - &a { source: direct, connection_id: 1, access_token: t, login: a }\n  - { <<: *a, connection_id: 2 }";
    expect((await connections(yaml)).map(({ key }) => key)).toEqual(["yd_a_1", "yd_a_2"]);
  });

  it.each([
    [
      `connections:\n${direct("logn: a")}`,
      /romi\.yaml, entry 1 of "connections".*no key "logn"\. Did you mean "login"/,
    ],
    [`connections:\n${direct("login: a")}${direct("login: b")}`, /entries 1 and 2 .* both have connection_id 1/],
    [`connections:\n${direct('login: "${WHO}"')}`, /login needs the variable WHO.*\.env/],
    ["connections:\n  - source: yandex-metrika", /Did you mean "yandex-metrica-logs"/],
    ["conections: []", /romi\.yaml .* Did you mean "connections"/],
    ["connections:\n  source: direct", /must be a list/],
    ["connections:\n  - { login: ${A} }", /line 2.*put \$\{NAME\}.* in quotes/],
    ["warehouse:\u00a0\n  url: x", /no-break spaces/],
    [`connections:\n${direct("login: a, vat: {mode:add}")}`, /no space after a colon at line 2, column 81/],
    [`connections:\n${direct("login: a, start_date:2026-01-01")}`, /no space after a colon at line 2/],
    [`connections:\n${direct("login: a, convert_to: USD, EUR")}`, /without a key at line 2.*a list as \[a, b\]/],
    [`connections:\n${direct("login: a, vat: { mode: add, rate: 20,5 }")}`, /without a key at line 2/],
    [`connections:\n${direct("login: a, paused")}`, /without a key at line 2/],
    ["connections:\n  - client: A\n      start_date:2026-01-01", /runs on into the next setting at line 2/],
    ["warehouse:\n\turl: x", /line 2.*spaces, not tabs/],
  ])("names the file, the key and the cure: %j", async (yaml, message) => {
    await expect(connections(yaml)).rejects.toThrow(message);
  });

  it.each([
    ...['"S', "S: x", "*S", "@S", "{{S}}", "{S}", "!S", "&S", "{ [S]: a }"].map((value) => `password: ${value}`),
    "{ password:S }",
    "{ password:S url: x }",
    "{ password: a,S }",
  ])("never quotes a secret in an error or a warning: %s", async (line) => {
    const warn = vi.spyOn(process, "emitWarning");
    await expect(open(`warehouse:\n  ${line.replace("S", "y0_secret")}\n`)).rejects.toThrow(/^(?!.*y0_secret)/s);
    expect(warn).not.toHaveBeenCalled();
  });

  it("chooses a client's connections, and offers the nearest name for a typo", async () => {
    const project = await open(
      `connections:\n${direct("login: a, client: Окна")}${direct("login: b, client: Velo", 2)}`,
    );
    expect(chooseConnections(project, [], { client: " окна" }).map(({ id }) => id)).toEqual([1]);
    expect(() => chooseConnections(project, [], { client: "Vello" })).toThrow('Did you mean "Velo"?');
    expect(() => chooseConnections(project, ["1"], { client: "Velo" })).toThrow("Velo has no connection with");
  });

  it.each([
    ["aliases", (n: number) => `[${`*a${n},`.repeat(9)}]`],
    ["merges", (n: number) => `{ <<: [${`*a${n},`.repeat(9)}] }`],
    ["a loop", (n: number) => `[*a${n + 1}]`],
  ])("refuses a bomb of %s", async (_, next) => {
    const lines = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} ${next(n)}`);
    await expect(open(["a0: &a0 { b: c }", ...lines].join("\n"))).rejects.toThrow(/aliases that multiply/);
  });
});

describe(".env", () => {
  it.each(["y0_plain", "a#b", "it's", 'a"b', "a\\nb", "a=b"])("gives %s back as it was saved", async (value) => {
    await saveVariable(config, "SAVED", value);
    expect((await readVariables(config, {})).SAVED).toBe(value);
  });
});
