// Bundles each executable of package.json into one file, with its libraries' notices beside it.
// Names on the command line limit the build to those.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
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

const { metafile } = await build({
  entryPoints: (asked.length > 0 ? asked : Object.keys(bin))
    .map((name) => ({ in: `${folderOf(name)}/main.ts`, out: name }))
    .filter((entry) => existsSync(entry.in)),
  outdir: "dist",
  bundle: true,
  // Puts constants in their place. Otherwise they become variables, which the byte loops would load again and again.
  minifySyntax: true,
  platform: "node",
  format: "esm",
  target: "node20",
  external: ["chdb"],
  plugins: [withoutZodLocales],
  // Bundled CommonJS libraries call require(), which an ES module lacks.
  banner: {
    js: '#!/usr/bin/env node\nimport { createRequire as __createRequire } from "node:module";\nconst require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
  metafile: true,
});

for (const [path, { inputs }] of Object.entries(metafile.outputs)) {
  writeFileSync(path.replace(/\.js$/, ".NOTICES.txt"), noticesFor(basename(path), inputs));
}
