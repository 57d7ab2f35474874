import { type Document, type ErrorCode, isScalar, LineCounter, type Node, parseDocument, visit } from "yaml";
import { ConfigError } from "#shared/errors";
import { MEBIBYTE } from "#shared/rows/lines";
import { isObject } from "#shared/settings/values";
import type { Variables } from "./env-file.ts";

const MAX_CHARACTERS = MEBIBYTE / 4;
const MAX_ALIASES = 2000;
const MAX_VALUES = 200_000;
const MAX_DEPTH = 20;

const CURES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "Indent with spaces, not tabs.",
  DUPLICATE_KEY: "A key is given twice. Keep one.",
  MULTIPLE_DOCS: 'Remove the line "---" and join the two parts.',
  BAD_DQ_ESCAPE: "Put a value with a backslash in single quotes.",
};
const PASTE_CURE = "It has no-break spaces, as text copied from a page does. Type those spaces again.";
const BRACES_CURE =
  `Inside { }, write "key: value", a list as [a, b], and a value with a comma in quotes. ` +
  `A variable is written as "\${NAME}", and a token needs no braces.`;
const USUAL_CURE = `Check the indentation and the space after each colon, and put \${NAME} and values with signs in quotes.`;

/** Every value stays text, so that `007`, `no` and a 19-digit id arrive as typed. The settings know their own types. */
export function parseYaml(text: string, path: string): Document {
  if (text.length > MAX_CHARACTERS) {
    throw new ConfigError(`${path} is over ${MAX_CHARACTERS / 1024} KiB. Move repeated settings to "defaults".`);
  }
  const source = text.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  // The parser's own errors and warnings quote the text, which may hold a secret. So ours give only the position.
  const document = parseDocument(source, { schema: "failsafe", customTags: ["null"], logLevel: "error", lineCounter });
  function refuse(problem: string, offset: number, cure: string): never {
    const { line, col } = lineCounter.linePos(offset);
    throw new ConfigError(`${path} ${problem} at line ${line}, column ${col}. ${cure}`);
  }

  const [error] = document.errors;
  if (error) {
    const cure = text.includes("\u00a0") ? PASTE_CURE : (CURES[error.code] ?? USUAL_CURE);
    refuse("is not valid YAML", error.pos[0], cure);
  }
  // The rest is valid YAML that does not mean what its writer meant, so that a setting would be lost.
  const startOf = (node: unknown): number => (node as Node | null)?.range?.[0] ?? 0;
  visit(document, {
    Pair(_, { key, value }) {
      const glued = isScalar(key) && key.type === "PLAIN" && String(key.value).includes(":");
      if (glued) refuse("has no space after a colon", startOf(key), 'Write each setting as "key: value".');
      if (!isScalar(key) || value === null) refuse("has a value without a key", startOf(key), BRACES_CURE);
    },
    Scalar(_, { type, tag, anchor, value, range }) {
      const [start = 0, end = 0] = range ?? [];
      if ((tag && !tag.startsWith("tag:yaml.org")) || (anchor && value === null)) {
        refuse("has a value that starts with ! or &", start, "Put it in quotes.");
      }
      if (type === "PLAIN" && /\n\s*[\w-]+[:=]/.test(source.slice(start, end))) {
        refuse("has a value that runs on into the next setting", start, USUAL_CURE);
      }
    },
  });
  return document;
}

/** The document as plain data, with aliases and `<<` written out. Nested aliases can make a small file huge, hence the limits. */
export function dataOf(document: Document, path: string): unknown {
  const refusal = new ConfigError(
    `${path} has an alias (*name) without its anchor, or aliases that multiply past ${MAX_VALUES} values. ` +
      'Put a value that starts with * in quotes, and shared settings in "defaults".',
  );
  let values = 0;

  function writeOut(value: unknown, depth: number): unknown {
    values += 1 + (typeof value === "string" ? value.length >> 6 : 0);
    if (values > MAX_VALUES || depth > MAX_DEPTH) throw refusal;
    if (Array.isArray(value)) return value.map((item) => writeOut(item, depth + 1));
    if (!isObject(value)) return value;
    const { "<<": merged, ...own } = Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, writeOut(item, depth + 1)]),
    );
    return Object.fromEntries([...[merged].flat().filter(isObject).reverse(), own].flatMap(Object.entries));
  }

  try {
    return writeOut(document.toJS({ maxAliasCount: MAX_ALIASES }), 0);
  } catch {
    throw refusal;
  }
}

/** Replaces `${NAME}` inside values, after parsing, so that no character of a secret means anything to YAML. */
export function withVariables(value: unknown, variables: Variables, where: string, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => withVariables(item, variables, where, key));
  if (isObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, withVariables(item, variables, where, name)]),
    );
  }
  if (typeof value !== "string") return value;
  return value.replace(/\$\{\s*(\w+)\s*\}/g, (_, name: string) => {
    const found = Object.hasOwn(variables, name) ? variables[name] : undefined;
    if (found !== undefined) return found;
    throw new ConfigError(
      `${where}: ${key} needs the variable ${name}, which is empty or not set. ` +
        `Add a line ${name}=… to the .env beside that file${key === "access_token" ? ', or run "romi auth"' : ""}.`,
    );
  });
}
