import { byteText, type Row } from "./cells.ts";
import { type Field, OLDER_TWINS } from "./fields.ts";
import { JsonBytes, type Piece } from "./json-bytes.ts";
import { MACRO_RULES, type MacroRule } from "./macros.ts";
import { type Macro, TAGS, type Tags } from "./utm.ts";

/** Gives a macro's value for a row, in byte text. */
type Filler = (row: Row) => string;

/** An ad's six tags as members of a JSON object: ready pieces, each but the last followed by a macro's value. */
export interface Template {
  steps: (Piece & { fill: Filler | undefined })[];
  /** Gives the id of the row's keyword, if the tags need its parameters. */
  keywordOf: Filler | undefined;
}

/** Compiles tags for the rows of one report. */
export class Templates {
  /** Fields that the tags need and the report lacks. With any, it must be ordered again. */
  readonly lacking = new Set<Field>();
  /** The two parameters of the keywords at hand, by id. */
  keywords = new Map<string, string[]>();
  readonly #headings: readonly string[];
  readonly #pieces = new JsonBytes();
  readonly #fillers = new Map<string, Filler>();

  constructor(headings: readonly string[]) {
    this.#headings = headings;
  }

  /** The bytes that the templates hold. */
  get size(): number {
    return this.#pieces.length;
  }

  /** Ends the life of all templates so far. */
  clear(): void {
    this.#pieces.length = 0;
    this.#fillers.clear();
  }

  compile(tags: Tags): Template {
    const template: Template = { steps: [], keywordOf: undefined };
    let json = "";
    const endStep = (fill?: Filler): void => {
      const { start, end } = this.#pieces.piece(json);
      template.steps.push({ start, end, fill });
      json = "";
    };
    for (const tag of TAGS) {
      json += `,"utm_${tag}":"`;
      for (const part of tags[tag] ?? []) {
        const rule = typeof part === "string" ? undefined : MACRO_RULES.get(part.name);
        if (typeof part !== "string" && rule) endStep(this.#fillerOf(part, rule));
        else json += JSON.stringify(typeof part === "string" ? part : part.written).slice(1, -1);
        if (rule?.keywordParameter !== undefined) template.keywordOf = this.#bind(rule, "");
      }
      json += '"';
    }
    endStep();
    return template;
  }

  write({ steps }: Template, row: Row, out: JsonBytes): void {
    for (const { start, end, fill } of steps) {
      out.copy(this.#pieces.view, start, end);
      if (fill) out.escaped(fill(row));
    }
  }

  #fillerOf({ name, written }: Macro, rule: MacroRule): Filler {
    const key = `${name} ${written}`;
    const known = this.#fillers.get(key);
    if (known) return known;
    const fill = this.#bind(rule, byteText(written));
    const { keywordParameter } = rule;
    const parameter: Filler = (row) => {
      const id = fill(row);
      // Keywords of archived campaigns are not returned.
      return id && (this.keywords.get(id)?.[keywordParameter ?? 0] ?? written);
    };
    const filler = keywordParameter === undefined ? fill : parameter;
    this.#fillers.set(key, filler);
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
