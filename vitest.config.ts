import { defineConfig } from "vitest/config";

const MINUTE = 60_000;
const everywhere = ["**/node_modules/**", "dist/**"];

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", exclude: [...everywhere, "integration_tests/**"], testTimeout: MINUTE } },
      {
        test: {
          name: "integration",
          include: ["integration_tests/**/*.test.ts"],
          exclude: [...everywhere, "integration_tests/images/**"],
          testTimeout: 5 * MINUTE,
          hookTimeout: 5 * MINUTE,
        },
      },
      {
        test: {
          name: "images",
          include: ["integration_tests/images/**/*.test.ts"],
          globalSetup: "integration_tests/images/global-set-up.ts",
          testTimeout: 5 * MINUTE,
          hookTimeout: 15 * MINUTE,
        },
      },
    ],
  },
});
