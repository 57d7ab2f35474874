// Which file each client's report goes to.
import { ConfigError } from "#shared/errors";

export type FileFormat = "html" | "xlsx";

const PLACEHOLDER = /\{client\}/gi;
/** In two-byte letters, that leaves room in a name of 255 bytes. */
const LONGEST_NAME = 80;

export function formatOf(out: string): FileFormat {
  if (/\.html?$/i.test(out)) return "html";
  if (/\.xlsx$/i.test(out)) return "xlsx";
  throw new ConfigError(
    "--out takes a name that ends in .html or .xlsx. For a PDF, print the page from a browser; for CSV, use --format csv.",
  );
}

/** A client's name as any system takes it in a file's name. It can't lead to another folder. */
function fileNameOf(client: string): string {
  const safe = [...client.replace(/["«»]/g, "").replace(/[\p{C}<>:/\\|?*]+/gu, "_")].slice(0, LONGEST_NAME).join("");
  return safe.replace(/^[. ]+|[. ]+$/g, "") || "no-client";
}

/** A path for each client, in their order. Two clients never share one. */
export function pathsOf(out: string, clients: string[]): string[] {
  if (clients.length > 1 && out.search(PLACEHOLDER) < 0) {
    throw new ConfigError(
      `A file holds one client's report, and there are ${clients.length} clients. Choose one with --client, or put {client} in the name, such as --out "reports/{client}.${formatOf(out)}".`,
    );
  }
  const paths = clients.map((client) => out.replace(PLACEHOLDER, () => fileNameOf(client)));
  // Windows and macOS take names that differ only in case for one file.
  const folded = paths.map((path) => path.normalize().toLowerCase());
  for (const [n, path] of folded.entries()) {
    const first = folded.indexOf(path);
    if (first < n) {
      throw new ConfigError(
        `The clients "${clients[first]}" and "${clients[n]}" would share the file ${paths[n]}. Rename one, or write each with --client.`,
      );
    }
  }
  return paths;
}
