import { readFile, stat } from "node:fs/promises";
import { ConfigError, messageOf } from "../errors.ts";
import { MEBIBYTE } from "../rows/lines.ts";
import { jsonIn } from "../text/json.ts";

const MAX_FILE_BYTES = 256 * MEBIBYTE;

/** Reads a file that the user named. `what` says which, such as "config". */
export async function readUserFile(path: string, what: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / MEBIBYTE} MiB`);
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw new ConfigError(`Can't read the ${what} file ${path}: ${messageOf(error)}. Name a text file saved as UTF-8.`);
  }
}

export async function readJsonFile(path: string, what: string): Promise<unknown> {
  return parseJson(await readUserFile(path, what), `The ${what} file ${path}`);
}

/** Reads a file that holds either one JSON value or a connector's saved output, one message a line. */
export async function readJsonOrMessages(path: string, what: string): Promise<unknown[]> {
  const text = await readUserFile(path, what);
  const name = `The ${what} file ${path}`;
  if (!/^\s*\{"type":"[A-Z_]+".*\n/.test(text)) return text.trim() === "" ? [] : [parseJson(text, name)];
  // A writer that was killed may have left half a line at the end, which is dropped.
  const lines = text
    .split("\n")
    .filter((line, index, all) => line.trim() && (index < all.length - 1 || jsonIn(line) !== undefined));
  return lines.map((line) => parseJson(line, `A line of the ${what} file ${path}`));
}

function parseJson(text: string, name: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const where = position ? ` at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    throw new ConfigError(
      `${name} is not valid JSON${where}. It must start with { or [. Look for a missing quote, a comment or a spare comma.`,
    );
  }
}
