import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { makeAuthority } from "../airbyte/company-network.ts";
import { describeNetworks } from "../airbyte/network-scenarios.ts";
import { DESTINATION, DIRECT, PACKAGE } from "../airbyte/stage.ts";
import { podsOf } from "./container.ts";
import { buildImages, engine } from "./images.ts";

const TAG = "test-authority";
const directory = mkdtempSync(join(tmpdir(), "romi-test-"));
const authority = makeAuthority(directory);

beforeAll(async () => {
  appendFileSync(authority.file, authority.key);
  await buildImages(["--tag", TAG, "--ca", authority.file, DIRECT, DESTINATION]);
});
afterAll(async () => {
  rmSync(directory, { recursive: true });
  await engine("rmi", `romi/${DIRECT}:${TAG}`, `romi/${DESTINATION}:${TAG}`);
});
const trusting = podsOf(TAG);

describeNetworks(authority, podsOf(PACKAGE.version).connectors, trusting.connectors);

it("bakes in the certificate, and not a private key from the same file", async () => {
  const { stdout } = await (await trusting.podOf(DIRECT)).exec(["sh", "-c", "cat $NODE_EXTRA_CA_CERTS"]);
  expect(stdout).toContain(authority.pem.trim());
  expect(stdout).not.toContain("PRIVATE KEY");
});
