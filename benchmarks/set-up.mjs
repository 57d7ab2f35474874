// Installs the baseline when its lock file has changed, and bundles the benchmark.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { build } from "esbuild";

const changedAt = (path) => statSync(`benchmarks/baseline/${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: "benchmarks/baseline", stdio: ["ignore", 2, 2] });
}

await build({
  entryPoints: ["benchmarks/main.ts"],
  outdir: "benchmarks/dist",
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  logLevel: "warning",
});
