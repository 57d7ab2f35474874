import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Readable, Writable } from "node:stream";

/** The text of each file that the command line names. */
export interface Files {
  config?: string;
  catalog?: string;
  state?: string;
}

export type Environment = Record<string, string>;

export interface Running {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  exitCode: Promise<number>;
  /** Ends it at once, as the loss of its pod does. */
  kill(): Promise<void>;
}

/** A way to start one connector. The rig knows nothing else about executables, images or stand-ins. */
export type Connector = (command: string, files: Files, environment: Environment) => Promise<Running>;

const FILE_NAMES = { config: "connectorConfig.json", catalog: "catalog.json", state: "inputState.json" };
export const KILLED = 137;

/** Makes a working directory under `root` that any user may write to, with read-only files, and names them. */
export async function workingDirectory(root: string, files: Files): Promise<{ directory: string; args: string[] }> {
  const directory = await mkdtemp(join(root, "job-"));
  await chmod(directory, 0o777);
  const args = [];
  for (const [option, text] of Object.entries(files)) {
    if (text === undefined) continue;
    const path = join(directory, FILE_NAMES[option]);
    await writeFile(path, text);
    await chmod(path, 0o444);
    args.push(`--${option}`, path);
  }
  return { directory, args };
}

/** A built executable. It sees only the variables that it is given, as in a pod. */
export function executable(name: string, root: string): Connector {
  return async (command, files, env) => {
    const { directory, args } = await workingDirectory(root, files);
    const child = spawn(process.execPath, [resolve(`dist/${name}.js`), command, ...args], { cwd: directory, env });
    return {
      stdin: child.stdin,
      stdout: child.stdout,
      stderr: child.stderr,
      exitCode: once(child, "exit").then(([code]) => code ?? KILLED),
      kill: async () => void child.kill("SIGKILL"),
    };
  };
}
