import { wellFormedText } from "./byte-text.ts";
import type { Cells } from "./cells.ts";
import type { JsonBytes } from "./json-bytes.ts";

/** Makes a piece of text from a line's cells, as byte text. */
export type Filler = (cells: Cells) => string;

/** The values of some text columns, mostly fixed and partly filled in for each row, such as an ad's UTM tags. */
export interface TextTemplate {
  columns: readonly string[];
  /** Ready JSON, each piece but the last followed by a filler's text. */
  steps: { piece: Uint8Array; fill: Filler | undefined }[];
}

/** `texts[n]` are the parts of the value of `columns[n]`. */
export function textTemplate(columns: readonly string[], texts: (string | Filler)[][]): TextTemplate {
  const steps: TextTemplate["steps"] = [];
  let json = "";
  const endStep = (fill?: Filler): void => {
    steps.push({ piece: Buffer.from(json), fill });
    json = "";
  };
  for (const [index, column] of columns.entries()) {
    json += `,"${column}":"`;
    for (const part of texts[index] ?? []) {
      if (typeof part === "string") json += JSON.stringify(wellFormedText(part)).slice(1, -1);
      else endStep(part);
    }
    json += '"';
  }
  endStep();
  return { columns, steps };
}

export function writeTexts({ steps }: TextTemplate, cells: Cells, out: JsonBytes): void {
  for (const { piece, fill } of steps) {
    out.put(piece);
    if (fill) out.escaped(fill(cells));
  }
}
