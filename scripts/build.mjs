// Bundles each executable of package.json into one file, with its libraries' notices beside it.
// Names on the command line limit the build to those.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";
import { noticesFor } from "./notices.mjs";

const { bin } = JSON.parse(readFileSync("package.json", "utf8"));
const asked = process.argv.slice(2);
const folderOf = (name) => (name === "romi" ? "cli" : name.replace(/^source-/, "sources/"));

// zod's entry point pulls in its messages in 60 languages, which each start would parse. English is imported apart.
const withoutZodLocales = {
  name: "without-zod-locales",
  setup: (bundler) => bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "" })),
};

// Node parses a whole bundle at each start. So the libraries of `romi report --out` are in a second file beside romi's.
const REPORT_FORMATS = { in: "cli/report/files/formats.ts", out: "romi-report.mjs" };
const withoutReportFormats = {
  name: "without-report-formats",
  setup: (bundler) =>
    bundler.onResolve({ filter: /formats\.ts$/ }, ({ resolveDir, path }) =>
      resolve(resolveDir, path) === resolve(REPORT_FORMATS.in)
        ? { path: `./${REPORT_FORMATS.out}`, external: true }
        : undefined,
    ),
};

const common = {
  bundle: true,
  // Puts constants in their place. Otherwise they become variables, which the byte loops would load again and again.
  minifySyntax: true,
  platform: "node",
  format: "esm",
  target: "node20",
  external: ["chdb"],
  // Bundled CommonJS libraries call require(), which an ES module lacks.
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire as __createRequire } from "node:module";\nconst require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
  metafile: true,
};

const { metafile } = await build({
  ...common,
  entryPoints: (asked.length > 0 ? asked : Object.keys(bin))
    .map((name) => ({ in: `${folderOf(name)}/main.ts`, out: name }))
    .filter((entry) => existsSync(entry.in)),
  outdir: "dist",
  plugins: [withoutZodLocales, withoutReportFormats],
});

const romi = metafile.outputs["dist/romi.js"];
if (romi) {
  const outfile = `dist/${REPORT_FORMATS.out}`;
  const formats = await build({ ...common, entryPoints: [REPORT_FORMATS.in], outfile, plugins: [withoutZodLocales] });
  romi.inputs = { ...formats.metafile.outputs[outfile].inputs, ...romi.inputs };
}

for (const [path, { inputs }] of Object.entries(metafile.outputs)) {
  writeFileSync(path.replace(/\.js$/, ".NOTICES.txt"), noticesFor(basename(path), inputs));
}
