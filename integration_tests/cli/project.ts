import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Writable } from "node:stream";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { romi } from "#cli/program";
import { simulatedClock } from "#simulator/clock";
import type { Api } from "#simulator/http";
import { simulateYandex } from "#simulator/index";
import { SHOP } from "#simulator/shop";
import { scratchDirectory } from "../support/executables.ts";
import { testWarehouse } from "../support/warehouse.ts";

export const DIRECT = { source: "yandex-direct", connection_id: 1, login: SHOP.login };
export const METRICA = { source: "yandex-metrica-logs", connection_id: 2, counter_id: SHOP.counterId };
export const WEBMASTER = { source: "yandex-webmaster", connection_id: 3, host: SHOP.site };
export const COSTS = "yd_velo_shop_1";
export const VISITS = `ym_sessions_${SHOP.counterId}_2`;

interface RunOptions {
  env?: Record<string, string>;
  /** Text, or a function that answers once the output so far lets it. */
  input?: string | ((stdout: string) => Promise<string> | undefined);
  terminal?: boolean;
  /** Only stderr is a terminal, as for a sync that `--schedule` has started in one. */
  errorTerminal?: boolean;
  /** The script that `--schedule` starts. */
  executable?: string;
  signal?: AbortSignal;
}

/** A folder, a warehouse and a simulated Yandex, at 06:00 in Moscow on 10 March 2026. romi runs in this process. */
export async function testProject({ backEnd = "embedded" as "embedded" | "http" | "front", apis = [] as Api[] } = {}) {
  const clock = simulatedClock("2026-03-10T03:00:00Z");
  const yandex = await simulateYandex(clock.now, apis);
  onTestFinished(() => yandex.close());
  yandex.metrica.settings.visitsPerDay = 20;
  yandex.direct.settings.rowsPerDay = 8;
  Object.assign(yandex.webmaster.settings, { queriesPerDay: 5, importantPages: SHOP.pages.slice(0, 1) });
  const warehouse = await testWarehouse(backEnd);
  const cwd = scratchDirectory();
  const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
  const read = (name: string) => readFileSync(join(cwd, name), "utf8");

  function configure(connections: object[], rest: object = {}) {
    const access = { access_token: SHOP.token, api_url: yandex.url };
    const rates = { cbr_url: yandex.url, oanda_url: yandex.url, openexchangerates_url: yandex.url };
    const defaults = {
      "yandex-direct": { ...access, rates },
      "yandex-metrica-logs": access,
      "yandex-webmaster": access,
    };
    write("romi.yaml", stringify({ warehouse: warehouse.config, defaults, connections, ...rest }));
  }

  async function run(args: string | string[], options: RunOptions = {}) {
    const { env = {}, input = "", terminal, errorTerminal, executable, signal } = options;
    const text = { stdout: "", stderr: "" };
    const stdin = new PassThrough();
    if (typeof input === "string") stdin.end(input);
    const stream = (name: keyof typeof text) =>
      new Writable({
        write(chunk, _, done) {
          text[name] += chunk;
          if (typeof input === "function") input(String(chunk))?.then((answer) => stdin.end(answer));
          done();
        },
      });
    const code = await romi(typeof args === "string" ? args.split(" ") : args, {
      stdin,
      stdout: Object.assign(stream("stdout"), terminal && { isTTY: true, columns: 80 }),
      stderr: Object.assign(stream("stderr"), errorTerminal && { isTTY: true }),
      env,
      cwd,
      clock,
      executable,
      catchInterrupt: () => signal ?? new AbortController().signal,
    });
    return { code, ...text };
  }

  const json = async (args: string) => JSON.parse((await run(args)).stdout);
  return { clock, yandex, warehouse, cwd, write, read, configure, run, json };
}
