import { byteText } from "#shared/rows/byte-text";
import type { Row } from "../report/cells.ts";
import { type Field, OLDER_TWINS } from "../report/fields.ts";
import type { JsonBytes } from "../report/json-bytes.ts";
import { MACRO_RULES, type MacroRule } from "./macros.ts";
import { type Macro, TAGS, type Tags } from "./utm.ts";

/** Gives a macro's value for a row, in byte text. */
type Filler = (row: Row) => string;

/** An ad's six tags as members of a JSON object: ready pieces, each but the last followed by a macro's value. */
export interface Template {
  steps: { piece: Uint8Array; fill: Filler | undefined }[];
  /** Gives the id of the row's keyword, if the tags need its parameters. */
  keywordOf: Filler | undefined;
}

export function writeTags({ steps }: Template, row: Row, out: JsonBytes): void {
  for (const { piece, fill } of steps) {
    out.put(piece);
    if (fill) out.escaped(fill(row));
  }
}

/** Compiles tags for the rows of one report. */
export class Templates {
  /** Fields that the tags need and the report lacks. With any, it must be ordered again. */
  readonly lacking = new Set<Field>();
  /** The two parameters of the keywords at hand, by id. */
  readonly keywords = new Map<string, string[]>();
  readonly #headings: readonly string[];
  readonly #fillers = new Map<string, Filler>();

  constructor(headings: readonly string[]) {
    this.#headings = headings;
  }

  /** `ids` are the cells that all rows of the template share. */
  compile(tags: Tags, ids: Partial<Record<Field, string>>): Template {
    const template: Template = { steps: [], keywordOf: undefined };
    let json = "";
    const append = (text: string): void => {
      json += JSON.stringify(text).slice(1, -1);
    };
    const endStep = (fill?: Filler): void => {
      template.steps.push({ piece: Buffer.from(json), fill });
      json = "";
    };
    for (const tag of TAGS) {
      json += `,"utm_${tag}":"`;
      for (const part of tags[tag] ?? []) {
        if (typeof part === "string") {
          append(part);
          continue;
        }
        const rule = MACRO_RULES.get(part.name);
        const id = rule && ids[rule.fields[0]];
        if (!rule || id) append((id && rule?.value(id, "")) ?? part.written);
        else endStep(this.#fillerOf(part, rule));
        if (rule?.keywordParameter !== undefined) template.keywordOf = this.#bind(rule, "");
      }
      json += '"';
    }
    endStep();
    return template;
  }

  #fillerOf({ name, written }: Macro, rule: MacroRule): Filler {
    const known = name === "#" ? undefined : this.#fillers.get(written);
    if (known) return known;
    const fill = this.#bind(rule, byteText(written));
    const { keywordParameter } = rule;
    const parameter: Filler = (row) => {
      const id = fill(row);
      // Direct withholds a keyword once its campaign is archived.
      return id && (this.keywords.get(id)?.[keywordParameter ?? 0] ?? written);
    };
    const filler = keywordParameter === undefined ? fill : parameter;
    if (name !== "#") this.#fillers.set(written, filler);
    return filler;
  }

  #bind({ fields, value }: MacroRule, written: string): Filler {
    const [first = 0, second] = fields.map((field) => {
      const place = this.#headings.findIndex((heading) => heading === field || heading === OLDER_TWINS[field]);
      if (place < 0) this.lacking.add(field);
      return place;
    });
    return (row) => value(row.cell(first), second === undefined ? "" : row.cell(second)) ?? written;
  }
}
