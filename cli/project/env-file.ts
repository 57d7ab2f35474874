import { existsSync } from "node:fs";
import { chmod, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { readUserFile } from "#shared/settings/files";
import type { Host } from "../host.ts";

export type Variables = Host["env"];

const OWNER_ONLY = 0o600;
const ASSIGNMENT = /^\s*(?:export\s+)?(\w+)\s*=/;

export function envPathOf(configPath: string): string {
  return join(dirname(configPath), ".env");
}

/** A file that romi changes keeps the line ends that its owner's editor gave it. */
export function lineEndOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}

async function readEnvFile(path: string): Promise<{ lines: string[]; lineEnd: string }> {
  const text = existsSync(path) ? await readUserFile(path, "secrets") : "";
  return { lines: text.trim() ? text.trimEnd().split(/\r\n|\r|\n/) : [], lineEnd: lineEndOf(text) };
}

/** The environment wins over the file, unless its value is empty. */
export async function readVariables(configPath: string, env: Variables): Promise<Variables> {
  // Line by line, as Node's parser lets a stray line or an open quote swallow the assignments after it.
  const inFile = (await readEnvFile(envPathOf(configPath))).lines
    .filter((line) => ASSIGNMENT.test(line))
    .flatMap((line) => Object.entries(parseEnv(line.replace(ASSIGNMENT, "$1=").replace(/=\s+/, "=").trim())));
  return Object.fromEntries([...inFile, ...Object.entries(env)].filter(([, value]) => value));
}

/** Sets one variable, and leaves the other lines as they are. */
export async function saveVariable(configPath: string, name: string, value: string): Promise<void> {
  const path = envPathOf(configPath);
  const quote = /^[\w.-]+$/.test(value) ? "" : (["'", '"', "`"].find((mark) => !value.includes(mark)) ?? "");
  const assignment = `${name}=${quote}${value}${quote}`;
  const { lines: before, lineEnd } = await readEnvFile(path);
  const lines = before.map((line) => (ASSIGNMENT.exec(line)?.[1] === name ? assignment : line));
  if (!lines.includes(assignment)) lines.push(assignment);
  if (existsSync(path)) await chmod(path, OWNER_ONLY);
  await writeFile(path, lines.join(lineEnd) + lineEnd, { mode: OWNER_ONLY });
}
