// The licences of the libraries in a bundle, most of which ask that their text goes with each copy.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice)(?!.*\.[cm]?[jt]s$)/i;

/** Some packages have the text only as the last section of their README. */
function licenceInReadme(folder) {
  const readme = readdirSync(folder).find((name) => /^readme/i.test(name));
  const section = readme && /^#* ?Licen[cs]e\n(.*Copyright.*)/ims.exec(readFileSync(join(folder, readme), "utf8"))?.[1];
  return section ? [section.trim()] : [];
}

function noticeOf(folder) {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder, { withFileTypes: true }).filter(
    (file) => file.isFile() && LEGAL_FILE.test(file.name),
  );
  const texts = files.map((file) => readFileSync(join(folder, file.name), "utf8").trim());
  if (texts.length === 0) texts.push(...licenceInReadme(folder));
  if (texts.length === 0 && !license) throw new Error(`${name} states no licence, so it can't be bundled.`);
  const fallback = `The package has no licence file. Its author: ${author?.name ?? author ?? "not named"}.`;
  return [`${name} ${version}${license ? ` (${license})` : ""}`, ...(texts.length > 0 ? texts : [fallback])].join(
    "\n\n",
  );
}

/** `inputs` is that of one output in esbuild's metafile. */
export function noticesFor(bundle, inputs) {
  const bundled = Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0);
  const folders = new Set(bundled.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  // One version of a library may be installed in several folders.
  const notices = [...new Set(Array.from(folders, noticeOf))].sort();
  return `${[`${bundle} contains these libraries.`, ...notices].join(`\n\n${"=".repeat(80)}\n`)}\n`;
}
