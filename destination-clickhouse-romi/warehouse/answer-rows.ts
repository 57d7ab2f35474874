import { isLosslessNumber, parse } from "lossless-json";
import { lineBlocks, MEBIBYTE } from "#shared/rows/lines";
import type { Engine } from "./engine.ts";
import { refusalIn } from "./errors.ts";

const MAX_ROW_BYTES = 128 * MEBIBYTE;
const WIDE_NUMBER = /\b(U?Int(64|128|256)|Decimal)\b/;
/** From 23.9 to 25.10, an error after the first rows comes as one more row. Other versions append plain text. */
const ERROR_ROW = /^\["Code: \d+\. DB::Exception/;

/** The types inside the first Array(…), Map(…) or Tuple(…) of a type. Those of a named tuple keep their names. */
function innerTypes(type: string): string[] {
  const inner = [""];
  let depth = 0;
  for (const sign of type.replace(/'(?:[^'\\]|\\.)*'/g, "").replace(/^.*?\b(?:Array|Map|Tuple)\(/s, "")) {
    depth += Number(sign === "(") - Number(sign === ")");
    if (depth < 0) break;
    if (depth === 0 && sign === ",") inner.push("");
    else inner[inner.length - 1] += sign;
  }
  return inner;
}

/** Turns 64-bit integers and decimals into strings, as the server does for a user who may change settings. */
function withQuotedNumbers(value: unknown, type: string): unknown {
  if (isLosslessNumber(value)) return WIDE_NUMBER.test(type) ? value.toString() : Number(value.toString());
  if (!(value instanceof Object)) return value;
  const inner = innerTypes(type);
  const isTuple = /\b(Array|Map|Tuple)\(/.exec(type)?.[1] === "Tuple";
  const entries = Object.entries(value).map(([key, item], n) => [
    key,
    withQuotedNumbers(item, inner.at(isTuple ? n : -1) ?? ""),
  ]);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** An answer in blocks of rows: first the names, then the types. `quoted` says whether the server quotes wide numbers. */
export async function* answerRows(engine: Engine, sql: string, quoted: boolean): AsyncGenerator<unknown[][]> {
  async function* buffers(): AsyncGenerator<Buffer> {
    for await (const chunk of engine.stream(sql, "JSONCompactEachRowWithNamesAndTypes")) yield Buffer.from(chunk);
  }
  const header: string[][] = [];
  function unquotedRow(line: string): unknown[] {
    const row = parse(line) as string[];
    if (header.length < 2) header.push(row);
    return row.map((value, n) => withQuotedNumbers(value, header[1]?.[n] ?? ""));
  }

  let errorText = "";
  try {
    for await (const block of lineBlocks(buffers(), MAX_ROW_BYTES)) {
      const lines = block.toString().split("\n").filter(Boolean);
      const end = errorText ? 0 : lines.findIndex((line) => !line.startsWith("[") || ERROR_ROW.test(line));
      if (end >= 0) errorText += `${lines.splice(end).join("\n")}\n`;
      yield lines.map((line) => (quoted ? JSON.parse(line) : unquotedRow(line)));
    }
  } catch (error) {
    // After the text of its error, a server breaks the connection off.
    if (!errorText) throw error;
  }
  if (!errorText) return;
  const text = ERROR_ROW.test(errorText) ? JSON.parse(errorText.split("\n")[0] as string)[0] : errorText;
  throw refusalIn(/Code: \d+\..*?(?=\n\d+ \w+\r?\n__exception__|$)/s.exec(text)?.[0] ?? text);
}
