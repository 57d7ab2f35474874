import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** A long-term release. */
export const CLICKHOUSE_IMAGE = "clickhouse/clickhouse-server:25.8";
export const CLICKHOUSE_PASSWORD = "test-password";
/** False on a machine that reaches no image registry. */
export const canPull = !process.env.ROMI_NO_PULL;

/** Builds as `npm run images` does, with its arguments. */
export async function buildImages(args: string[]): Promise<void> {
  await promisify(execFile)(process.execPath, ["scripts/images.mjs", ...args]);
}

/** Runs the `docker` command, or the one that stands in for it, and gives its output. */
export async function engine(...args: string[]): Promise<string> {
  return (await promisify(execFile)(process.env.ROMI_CONTAINER_ENGINE ?? "docker", args)).stdout;
}
