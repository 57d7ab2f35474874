// Builds an image of each executable. It uses no dependencies, as each image installs its own.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const USAGE = "Usage: npm run images -- [--tag TAG] [--ca PEM_FILE]… [--base IMAGE] [NAME]…";
/** Linux allows one argument 128 KiB. */
const MAX_PEM_LENGTH = 100_000;

const { bin, version } = JSON.parse(readFileSync("package.json", "utf8"));
const names = Object.keys(bin);

/** Takes only the certificates, as the same file may hold a private key, which must not get into an image. */
function certificatesIn(path) {
  const found = readFileSync(path, "utf8").match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (found) return found;
  throw new Error(`${path} holds no PEM certificate. Convert it: openssl x509 -inform der -in ${path} -out ca.pem`);
}

function buildImage(name, tag, buildArgs) {
  const [, kind, source] = /^([a-z]+)-?(.*)/.exec(name);
  const args = Object.entries({ ...buildArgs, VERSION: kind !== "romi" && tag, SOURCE: kind === "source" && source })
    .filter(([, value]) => value)
    .flatMap(([key, value]) => ["--build-arg", `${key}=${value}`]);
  const engine = process.env.ROMI_CONTAINER_ENGINE ?? "docker";
  const image = `romi/${name}:${tag}`;
  const { status, error } = spawnSync(engine, ["build", "--file", `Dockerfile.${kind}`, "--tag", image, ...args, "."], {
    stdio: ["ignore", 2, 2],
  });
  if (error) throw new Error(`Can't run ${engine}: ${error.message}. Install it, or set ROMI_CONTAINER_ENGINE.`);
  if (status !== 0) throw new Error(`${image} was not built. The lines above have the cause.`);
  console.log(image);
}

try {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      tag: { type: "string", default: version },
      ca: { type: "string", multiple: true, default: [] },
      base: { type: "string", default: process.env.ROMI_BASE_IMAGE ?? "" },
    },
  });
  const stray = positionals.find((name) => !names.includes(name));
  if (stray) throw new Error(`There is no image ${stray}. The names are ${names.join(", ")}.`);
  const pem = [process.env.ROMI_CA_FILE, ...values.ca].filter(Boolean).flatMap(certificatesIn).join("\n");
  if (pem.length > MAX_PEM_LENGTH) {
    throw new Error("The certificates are over 100 KB. Give only your own authorities: the public ones are built in.");
  }
  for (const name of positionals.length > 0 ? positionals : names) {
    buildImage(name, values.tag, { BASE: values.base, CA_CERTIFICATE: pem });
  }
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 1;
}
