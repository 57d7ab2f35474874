// Stands in for someone who follows the manual: real executables in a real shell, with every address on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { parse, stringify } from "yaml";
import { type SimulatedYandex, simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { bin, scripts } from "../../package.json";
import { mockAirbyte } from "../cli/airbyte-mock.ts";
import { mockOauth } from "../cli/oauth-mock.ts";
import type { Ended } from "../support/executables.ts";

export const LOGIN = "acme";
const CLIENT_ID = "manual";

/** Yandex, its OAuth and Airbyte on one address. Executables keep real time, so nothing takes any to prepare. */
export async function simulateServices(): Promise<SimulatedYandex> {
  const yandex = await simulateYandex(Date.now, [
    mockOauth(CLIENT_ID, { token: SHOP.token, days: 365 }),
    mockAirbyte("…").api,
  ]);
  yandex.direct.addClient({ login: LOGIN });
  Object.assign(yandex.direct.settings, { buildMs: 0, rowsPerDay: 8 });
  Object.assign(yandex.metrica.settings, { prepareMs: 0, visitsPerDay: 20 });
  yandex.webmaster.settings.exportDelay = 0;
  return yandex;
}

function pointed(settings: Record<string, unknown>, url: string): Record<string, unknown> {
  return {
    ...settings,
    ...(settings.connection_id && { access_token: SHOP.token, api_url: url }),
    ...(settings.login && { rates: { cbr_url: url, oanda_url: url, openexchangerates_url: url } }),
    ...(settings.host && { host: SHOP.site }),
  };
}

/** Makes a folder look like a built clone whose sample configs have been filled in. */
export function furnish(folder: string, url: string): void {
  mkdirSync(join(folder, "examples"));
  for (const name of readdirSync("examples")) {
    const sample = parse(readFileSync(`examples/${name}`, "utf8"));
    const filled = sample.connections
      ? stringify({ ...sample, connections: sample.connections.map((each) => pointed(each, url)) })
      : JSON.stringify(pointed(sample, url));
    writeFileSync(join(folder, "examples", name), filled);
  }
  writeFileSync(join(folder, "direct.json"), readFileSync(join(folder, "examples/yandex-direct.json")));
  symlinkSync(resolve("dist"), join(folder, "dist"));
}

/** The only commands that a block can call, so that one which lacks its `not-run` mark starts nothing. */
function prelude(url: string): string {
  return `set -euo pipefail
node() { "${process.execPath}" "$@"; }
cp() { command -p cp "$@"; }
${Object.entries(bin)
  .map(([name, path]) => `${name}() { node ${path} "$@"; }`)
  .join("\n")}
npm() { [ "$*" = start ] && ${scripts.start}; }
npx() {
  case "$1 $2" in
    "romi auth") "$@" --oauth-url ${url} ;;
    "romi init") "$@" --api-url ${url} ;;
    "romi airbyte") "$@" --url ${url} ;;
    *) "$@" ;;
  esac
}
PATH=/nonexistent
`;
}

/** Runs shell lines. A call to any address that was not replaced ends at the simulator, as its proxy. */
export async function runShell(script: string, cwd: string, url: string): Promise<Ended> {
  const { PATH, TMPDIR } = process.env;
  const env = { PATH, TMPDIR, ALL_PROXY: url, NO_PROXY: "127.0.0.1", YANDEX_CLIENT_ID: CLIENT_ID };
  const shell = spawn("bash", ["--norc", "-c", prelude(url) + script], { cwd, env });
  shell.stdin.on("error", () => {});
  if (!script.includes("romi auth")) shell.stdin.end();

  async function readOutput(): Promise<string> {
    let output = "";
    for await (const chunk of shell.stdout.setEncoding("utf8")) {
      output += chunk;
      const link = new RegExp(`${url}/authorize\\S+(?=\n)`).exec(output)?.[0];
      if (link && shell.stdin.writable) shell.stdin.end(`${await (await fetch(link)).text()}\n`);
    }
    return output;
  }
  const [[code], stdout, stderr] = await Promise.all([once(shell, "close"), readOutput(), text(shell.stderr)]);
  return { code, stdout, stderr };
}
