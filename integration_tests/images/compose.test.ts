import { execFile, execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEnv, promisify } from "node:util";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { version } from "../../package.json";
import { pageAt } from "../docs/manual.ts";
import { run, scratchDirectory } from "../support/executables.ts";
import { startServer } from "../support/server.ts";
import { engine } from "./images.ts";

const IMAGE = `romi/romi:${version}`;
const works = (command: string[]): boolean => spawnSync(command[0], command.slice(1)).status === 0;

/** The machine's Docker Compose, or else conda-forge's. Parsing a file needs no Docker engine. */
function findCompose(): string[] | undefined {
  const installed = [["docker", "compose"], ["docker-compose"]].find((command) => works([...command, "version"]));
  if (installed || !works(["micromamba", "--version"])) return installed;
  const folder = mkdtempSync(join(tmpdir(), "romi-compose-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const channel = ["--override-channels", "--channel", "conda-forge"];
  execFileSync("micromamba", ["create", "--quiet", "--yes", "--prefix", `${folder}/env`, ...channel, "docker-compose"]);
  return [`${folder}/env/bin/docker-compose`];
}

const compose = findCompose();
if (!compose) console.warn("compose.yaml is not tested: install Docker Compose, or micromamba.");

async function servicesIn(cwd: string) {
  const args = [...compose.slice(1), "config", "--format", "json"];
  const env = { PATH: process.env.PATH, HOME: process.env.HOME };
  return JSON.parse((await promisify(execFile)(compose[0], args, { cwd, env })).stdout).services;
}

const [SECRETS_STEP, WAREHOUSE_STEP] = pageAt("docs/server.md").blocks.map(({ text }) => text);

function clone(): string {
  const cwd = scratchDirectory();
  copyFileSync("compose.yaml", join(cwd, "compose.yaml"));
  writeFileSync(join(cwd, ".env"), "", { mode: 0o600 });
  return cwd;
}

/** With the users of deploy/users.xml. The statement that keeps this server alive needs the `default` user. */
async function serverWith(passwords: Record<string, string>): Promise<string> {
  const keeper =
    "<default><password/><profile>default</profile><grants><query>GRANT SYSTEM LISTEN ON *.*</query>" +
    "<query>GRANT SELECT ON system.numbers</query></grants></default>";
  const users = readFileSync("deploy/users.xml", "utf8");
  expect(users).toContain('<default remove="remove"/>');
  for (const [name, value] of Object.entries(passwords)) vi.stubEnv(name, value);
  const server = await startServer(
    undefined,
    users.replace('<default remove="remove"/>', keeper).replace("<profiles>", "<profiles><default/>"),
  );
  vi.unstubAllEnvs();
  onTestFinished(() => server.stop());
  return server.url;
}

describe.skipIf(!compose)("compose.yaml", () => {
  it("has no default password, and publishes one port, on loopback unless it is opened", async () => {
    const cwd = clone();
    await expect(servicesIn(cwd)).rejects.toThrow(/_PASSWORD.*add it to \.env/);
    execFileSync("bash", ["-c", SECRETS_STEP], { cwd });
    const ports = async () =>
      Object.values<{ ports?: object[] }>(await servicesIn(cwd)).flatMap(({ ports }) => ports ?? []);
    expect(await ports()).toMatchObject([{ host_ip: "127.0.0.1", published: "8123", target: 8123 }]);
    appendFileSync(join(cwd, ".env"), "CLICKHOUSE_LISTEN=0.0.0.0\n");
    expect(await ports()).toMatchObject([{ host_ip: "0.0.0.0" }]);
  });

  it("takes an embedded warehouse to a server as the manual says, where the image syncs and a BI user reads", async () => {
    const cwd = clone();
    const yandex = await simulateYandex(Date.now);
    onTestFinished(() => yandex.close());
    const direct = { source: "yandex-direct", connection_id: 1, login: SHOP.login, access_token: SHOP.token };
    const rates = { cbr_url: yandex.url, oanda_url: yandex.url, openexchangerates_url: yandex.url };
    Object.assign(yandex.direct.settings, { rowsPerDay: 8, buildMs: 0 });
    writeFileSync(join(cwd, "romi.yaml"), stringify({ connections: [{ ...direct, api_url: yandex.url, rates }] }));
    expect(await run("romi", ["sync"], { cwd })).toMatchObject({ code: 0 });

    execFileSync("bash", ["-c", SECRETS_STEP], { cwd });
    appendFileSync(join(cwd, "romi.yaml"), WAREHOUSE_STEP);
    // Every second. Root plays a user whom the image does not know.
    const stranger = process.getuid() === 0 ? "ROMI_USER=4321:4321\n" : "";
    appendFileSync(join(cwd, ".env"), `ROMI_SCHEDULE='* * * * * *'\n${stranger}`);
    const { clickhouse, romi } = await servicesIn(cwd);
    const url = await serverWith(clickhouse.environment);
    if (stranger) execFileSync("chown", ["-R", romi.user, cwd]);

    const [{ source, target }] = romi.volumes;
    const service = [
      ...["--pull=never", "--network=host", "--init", `--user=${romi.user}`, `--cap-drop=${romi.cap_drop}`],
      ...[`--label=romi.run=${process.env.ROMI_RUN_ID ?? ""}`, `--volume=${source}:${target}:ro`],
      ...[`--env=WAREHOUSE_URL=${url}`, "--entrypoint=sh", IMAGE, "-c", 'exec romi "$@" 2>&1', "sh"],
    ];
    expect(await engine("run", "--rm", ...service, "sync")).toContain("holds tables that were not copied");
    const copied = await run("romi", ["copy", "--from", "file:./warehouse"], { cwd, env: { WAREHOUSE_URL: url } });
    expect(copied).toMatchObject({ code: 0, stderr: "" });

    const container = (await engine("run", "--detach", ...service, ...romi.command)).trim();
    onTestFinished(async () => void (await engine("rm", "--force", container)));
    const log = () => engine("logs", container);
    await vi.waitFor(async () => expect(await log()).toMatch(/Direct 1.*loaded \d days/), {
      timeout: 120_000,
      interval: 1000,
    });
    await engine("stop", container);
    expect(await log()).not.toMatch(/WARN.*(not copied|views)|ERROR/);
    expect((await engine("inspect", "--format={{.State.ExitCode}}", container)).trim()).toBe("130");

    const { BI_PASSWORD } = parseEnv(readFileSync(join(cwd, ".env"), "utf8"));
    const ask = async (body: string, key = BI_PASSWORD) =>
      (
        await fetch(url, { method: "POST", body, headers: { "X-ClickHouse-User": "bi", "X-ClickHouse-Key": key } })
      ).text();
    expect(await ask("SELECT uniqExact(day) FROM romi.romi_daily SETTINGS max_threads = 1")).toBe("7\n");
    expect(await ask("TRUNCATE TABLE romi.yd_velo_shop_1")).toMatch(/READONLY|ACCESS_DENIED/);
    expect(await ask("SELECT 1", "")).toMatch(/AUTHENTICATION_FAILED|REQUIRED_PASSWORD/);
  });
});

it.each(["romi", "source-yandex-direct", "destination-clickhouse-romi"])(
  "has its libraries' notices in the image of %s",
  async (name) => {
    const image = `romi/${name}:${version}`;
    const notices = await engine(
      "run",
      "--rm",
      "--pull=never",
      "--entrypoint=cat",
      image,
      "/usr/share/doc/romi/NOTICES.txt",
    );
    expect(notices).toMatch(/^zod [\d.]+ \(MIT\)\n\n.*Copyright/ms);
    expect(notices).toBe(readFileSync(`dist/${name}.NOTICES.txt`, "utf8"));
  },
);
