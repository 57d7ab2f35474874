import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** `engine` is a process that holds the embedded ClickHouse, so the limit on a connector's memory is not for it. */
export type Role = "source" | "destination" | "romi" | "engine" | "baseline";

export interface Measurement {
  /** Seconds from the start of the first process to the end of the last. */
  wall: number;
  /** User and system seconds of all measured processes. */
  cpu: number;
  /** The same for this process, which holds the simulator. */
  standCpu: number;
  /** The highest peak of resident memory in each role, in MB. */
  memory: Partial<Record<Role, number>>;
}

export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs a line in `folder` and gives its output. A shell joins the processes by real pipes, as a user's does. */
export async function shell(folder: string, line: string, onOutput?: (line: string) => void): Promise<string> {
  const env = { ...process.env, no_proxy: "*", NO_PROXY: "*" };
  // A process that replaced the shell would inherit this one's peak of memory. The `exit` makes the shell fork.
  const script = `set -o pipefail; ${line}; exit`;
  const child = spawn("bash", ["-c", script], { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
  if (onOutput) createInterface(child.stdout).on("line", onOutput);
  const [[code], output, errors] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  if (code !== 0) throw new Error(`Exit code ${code} from: ${line}\n${output.slice(-2000)}${errors.slice(-2000)}`);
  return output;
}

/** The variables that make a Node process which works in `folder` a measured one. */
export function meter(role: Role): string[] {
  return ["NODE_OPTIONS=--require=./usage.cjs", "BENCH_USAGE=usage", `BENCH_ROLE=${role}`];
}

export function installMeter(folder: string): void {
  copyFileSync("benchmarks/programs/usage.cjs", join(folder, "usage.cjs"));
  mkdirSync(join(folder, "usage"));
  // The images run as a user of their own.
  chmodSync(folder, 0o755);
  chmodSync(join(folder, "usage"), 0o777);
}

export async function measure(folder: string, line: string): Promise<Measurement> {
  const notes = (): string[] => readdirSync(join(folder, "usage")).map((name) => join(folder, "usage", name));
  for (const note of notes()) rmSync(note);
  const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
  await shell(folder, line);
  const wall = (performance.now() - start) / 1000;
  const { user, system } = process.cpuUsage(cpuBefore);
  const measurement: Measurement = { wall, cpu: 0, standCpu: (user + system) / 1e6, memory: {} };
  for (const note of notes()) {
    const { role, cpu, memory }: { role: Role; cpu: number; memory: number } = JSON.parse(readFileSync(note, "utf8"));
    measurement.cpu += cpu;
    measurement.memory[role] = Math.max(measurement.memory[role] ?? 0, memory);
  }
  return measurement;
}
