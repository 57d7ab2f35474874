import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { dataDirectory } from "./data-directory.ts";
import { usersXml } from "./server-users.ts";

export interface RunningServer {
  url: string;
  stop(): Promise<void>;
}

const LISTEN_FOR_EVER =
  "SYSTEM START LISTEN HTTP; SELECT count() FROM system.numbers WHERE sleepEachRow(1) SETTINGS max_block_size = 1";
const START_TRIES = 1200;

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** Has the sample cluster of the stock config of 2023, and asks for grants on system tables as today's does. */
function configXml(directory: string, port: number): string {
  const replicas = [1, 2, 3].map((n) => `<replica><host>127.0.0.${n}</host><port>${port}</port></replica>`);
  return `<clickhouse>
    <listen_host>127.0.0.1</listen_host><http_port>${port}</http_port><tcp_port>${port}</tcp_port>
    <users_config>${join(directory, "users.xml")}</users_config>
    <remote_servers><parallel_replicas><shard>${replicas.join("")}</shard></parallel_replicas></remote_servers>
    <access_control_improvements>
      <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
      <table_engines_require_grant>false</table_engines_require_grant>
    </access_control_improvements>
  </clickhouse>`;
}

/** Starts ClickHouse's own HTTP server on loopback, with the users of `server-users.ts`. Run it from the project's root. */
export async function startServer(path?: string, users = usersXml()): Promise<RunningServer> {
  const directory = dataDirectory();
  const port = await freePort();
  writeFileSync(join(directory, "config.xml"), configXml(directory, port));
  writeFileSync(join(directory, "users.xml"), users);
  const words = [
    `--config-file=${directory}/config.xml`,
    `--path=${path ?? join(directory, "data")}`,
    `--query=${LISTEN_FOR_EVER}`,
  ];
  const child = spawn(process.execPath, ["integration_tests/support/server-process.mjs", ...words], {
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  const ended = once(child, "exit");
  async function stop(): Promise<void> {
    child.kill("SIGKILL");
    await ended;
    rmSync(directory, { recursive: true, force: true });
  }

  const url = `http://127.0.0.1:${port}`;
  for (let tries = 0; tries < START_TRIES && child.exitCode === null && child.signalCode === null; tries++) {
    await setTimeout(50);
    if ((await fetch(`${url}/ping`).catch(() => undefined))?.ok) return { url, stop };
  }
  await stop();
  throw new Error("The ClickHouse server for tests did not start.");
}
