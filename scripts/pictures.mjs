// Remakes the README's pictures: the top of the demo's report, in each language. It needs chromium and pngquant on PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const PICTURES = { en: "docs/report.png", ru: "docs/report.ru.png" };
const OFFLINE = ["background-networking", "component-update", "sync", "quic"].map((name) => `--disable-${name}`);

const folder = mkdtempSync(join(tmpdir(), "romi-pictures-"));
const run = (program, args) => execFileSync(program, args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
const romi = (...args) => run(process.execPath, [resolve("dist/romi.js"), ...args]);

try {
  const [, from] = /report --from (\S+)/.exec(romi("demo"));
  for (const [language, picture] of Object.entries(PICTURES)) {
    const page = join(folder, `${language}.html`);
    romi("report", "--client", "Okna", "--from", from, "--compare", "--lang", language, "--out", page);
    run("chromium", [
      ...["--headless", "--disable-gpu", "--no-first-run", "--hide-scrollbars", ...OFFLINE],
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      `--user-data-dir=${join(folder, "profile")}`,
      "--window-size=1184,1050",
      `--screenshot=${resolve(picture)}`,
      pathToFileURL(page).href,
    ]);
    run("pngquant", ["--force", "--strip", "--output", resolve(picture), "64", resolve(picture)]);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
