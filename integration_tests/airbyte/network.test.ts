import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { makeAuthority } from "./company-network.ts";
import { executables } from "./executables.ts";
import { describeNetworks } from "./network-scenarios.ts";

const directory = mkdtempSync(join(tmpdir(), "romi-test-"));
const authority = makeAuthority(directory);
afterAll(() => rmSync(directory, { recursive: true }));

describeNetworks(authority, executables(), executables({ NODE_EXTRA_CA_CERTS: authority.file }));
