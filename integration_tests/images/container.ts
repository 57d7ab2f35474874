import { execFile } from "node:child_process";
import { chmodSync, mkdtempSync, open, rmSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { GenericContainer, type StartedTestContainer } from "testcontainers";
import { afterAll } from "vitest";
import { type Connector, workingDirectory } from "../airbyte/rig/connector.ts";
import type { Connectors } from "../airbyte/stage.ts";

const PIPES = ["stdin", "stdout", "stderr"];
/** As in Airbyte's pods: a shell, the variable, and named pipes in a directory that is not the image's. */
const SCRIPT = 'echo $$ > pid; exec $AIRBYTE_ENTRYPOINT "$@" < stdin > stdout 2> stderr';

/** Lets whoever set up the engine remove this run's containers and no others. */
const RUN_LABEL = { "romi.run": process.env.ROMI_RUN_ID ?? "" };

/** An idle container of an image. It shares `root` with the tests, and their loopback, where the simulators listen. */
function startPod(image: string, root: string): Promise<StartedTestContainer> {
  return new GenericContainer(image)
    .withEntrypoint(["sleep"])
    .withCommand(["infinity"])
    .withLabels(RUN_LABEL)
    .withNetworkMode("host")
    .withBindMounts([{ source: root, target: root }])
    .start();
}

/** The connector in a pod, as the image's own user. */
function containerised(pod: StartedTestContainer, root: string): Connector {
  return async (command, files, env) => {
    const { directory, args } = await workingDirectory(root, files);
    await promisify(execFile)("mkfifo", PIPES, { cwd: directory });
    for (const name of PIPES) await chmod(join(directory, name), 0o666);
    const ended = pod.exec(["sh", "-c", SCRIPT, "sh", command, ...args], { workingDir: directory, env });

    // Opening a pipe waits for its other end, so the order is the shell's.
    const pipes = [];
    for (const name of PIPES) {
      const writable = name === "stdin";
      const fd = await promisify(open)(join(directory, name), writable ? "w" : "r");
      pipes.push(new Socket({ fd, readable: !writable, writable }));
    }
    const [stdin, stdout, stderr] = pipes;
    return {
      stdin,
      stdout,
      stderr,
      exitCode: ended.then(({ exitCode }) => exitCode),
      kill: async () => void (await pod.exec(["sh", "-c", "kill -9 $(cat pid)"], { workingDir: directory })),
    };
  };
}

interface Pods {
  podOf(name: string): Promise<StartedTestContainer>;
  connectors: Connectors;
}

/** One pod for each connector's image of this tag, from its first use to the end of the test file. */
export function podsOf(tag: string): Pods {
  const root = mkdtempSync(join(tmpdir(), "romi-pods-"));
  chmodSync(root, 0o755);
  const pods = new Map<string, Promise<StartedTestContainer>>();
  afterAll(async () => {
    await Promise.allSettled(Array.from(pods.values(), async (pod) => (await pod).stop({ timeout: 0 })));
    rmSync(root, { recursive: true });
  });

  function podOf(name: string): Promise<StartedTestContainer> {
    if (!pods.has(name)) pods.set(name, startPod(`romi/${name}:${tag}`, root));
    return pods.get(name);
  }
  return {
    podOf,
    connectors:
      (name) =>
      async (...call) =>
        containerised(await podOf(name), root)(...call),
  };
}
