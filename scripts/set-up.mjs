// Runs before anything is installed, so it uses no dependencies. Installs when the lock file has changed, then builds.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json");

// `npm ci` builds too. Set-up talks on stderr, which leaves stdout to the job itself.
execSync(installed ? "node scripts/build.mjs" : "npm ci --include=dev", { stdio: ["ignore", 2, 2] });
