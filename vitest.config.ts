import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const MINUTE = 60_000;
const everywhere = ["**/node_modules/**", "dist/**"];
/** Tests that mostly start executables, or simulate weeks. They would take `npm test` past five minutes. */
const slow = [
  "airbyte/*",
  "check/upgrade",
  "cli/{agency,copy,executable}",
  "direct/volume",
  "docs/commands",
  "faults/{coincidences,kill,outages}",
  "metrica/orders",
  "views/random",
  "webmaster/{exports,month}",
].map((name) => `integration_tests/${name}.test.ts`);
const withServer = {
  globalSetup: "integration_tests/support/global-set-up.ts",
  testTimeout: 5 * MINUTE,
  hookTimeout: 5 * MINUTE,
};

export default defineConfig({
  test: {
    // Tests mostly wait for ClickHouse or a child process, so no core needs to be kept free. Each may hold an engine.
    maxWorkers: Math.min(availableParallelism(), 4),
    projects: [
      { test: { name: "unit", exclude: [...everywhere, "integration_tests/**"], testTimeout: MINUTE } },
      {
        test: {
          name: "integration",
          include: ["integration_tests/**/*.test.ts"],
          exclude: [...everywhere, ...slow, "integration_tests/images/**"],
          ...withServer,
        },
      },
      { test: { name: "slow", include: slow, ...withServer } },
      {
        test: {
          name: "images",
          include: ["integration_tests/images/**/*.test.ts"],
          globalSetup: ["integration_tests/support/global-set-up.ts", "integration_tests/images/global-set-up.ts"],
          testTimeout: 5 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
    ],
  },
});
