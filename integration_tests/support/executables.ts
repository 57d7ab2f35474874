import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export interface Ended {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
}

interface Started {
  /** `child.kill("SIGKILL")` ends just this process. */
  child: ChildProcessWithoutNullStreams;
  ended: Promise<Ended>;
}

interface StartOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Its output goes to this process's input, as in a shell's pipe, and is not kept. */
  into?: Started;
}

/** A directory that lasts until the calling test ends. */
export function scratchDirectory(): string {
  const directory = mkdtempSync(join(tmpdir(), "romi-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** The path of a new file with this text, or with this value as JSON. */
export function fileWith(content: unknown): string {
  const path = join(scratchDirectory(), "file.json");
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/** Starts a built executable, such as "source-yandex-direct". It is killed if it outlives the calling test. */
export function start(name: string, args: string[], { cwd, env, into }: StartOptions = {}): Started {
  const path = fileURLToPath(new URL(`../../dist/${name}.js`, import.meta.url));
  const child = spawn(process.execPath, [path, ...args], { cwd, env: { ...process.env, ...env } });
  // A process may end before it has read its input.
  child.stdin.on("error", () => {});
  if (into) {
    child.stdout.pipe(into.child.stdin);
    into.child.once("exit", () => child.stdout.destroy());
  }
  const ended = Promise.all([once(child, "close"), into ? "" : text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({ code, stdout, stderr }),
  );
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  return { child, ended };
}

/** Runs a built executable to its end. */
export function run(name: string, args: string[], options: StartOptions & { input?: string } = {}): Promise<Ended> {
  const { child, ended } = start(name, args, options);
  child.stdin.end(options.input);
  return ended;
}

/** `SOURCE read ARGS | destination-clickhouse-romi write`. The destination's output serves as the next `--state`. */
export function pipe(
  sourceName: string,
  readArgs: string[],
  warehouse: { config: unknown },
  env?: StartOptions["env"],
): { source: Started; destination: Started } {
  const destination = start("destination-clickhouse-romi", ["write", "--config", fileWith(warehouse.config)], { env });
  return { source: start(sourceName, ["read", ...readArgs], { env, into: destination }), destination };
}
