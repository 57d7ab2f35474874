import { byteText } from "#shared/rows/byte-text";
import { type Filler, type TextTemplate, textTemplate } from "#shared/rows/text-template";
import { type Field, OLDER_TWINS } from "../report/fields.ts";
import { MACRO_RULES, type MacroRule } from "./macros.ts";
import { type Macro, TAGS, type Tags } from "./utm.ts";

export const TAG_COLUMNS = TAGS.map((tag) => `utm_${tag}`);

/** An ad's six tags, with the macros that each row fills in. */
export interface Template extends TextTemplate {
  /** Gives the id of the row's keyword, if the tags need its parameters. */
  keywordOf: Filler | undefined;
}

/** Compiles tags for the rows of one report. */
export class Templates {
  /** Fields that the tags need and the report lacks. With any, it must be ordered again. */
  readonly lacking = new Set<Field>();
  /** The two parameters of each keyword that has been looked up, by id. */
  readonly keywords = new Map<string, string[]>();
  readonly #headings: readonly string[];
  readonly #fillers = new Map<string, Filler>();

  constructor(headings: readonly string[]) {
    this.#headings = headings;
  }

  /** `ids` are the cells that all rows of the template share. */
  compile(tags: Tags, ids: Partial<Record<Field, string>>): Template {
    let keywordOf: Filler | undefined;
    const texts = TAGS.map((tag) =>
      (tags[tag] ?? []).map((part) => {
        if (typeof part === "string") return part;
        const rule = MACRO_RULES.get(part.name);
        if (!rule) return part.written;
        if (rule.keywordParameter !== undefined) keywordOf = this.#bind(rule, "");
        const id = ids[rule.fields[0]];
        return id ? (rule.value(id, "") ?? part.written) : this.#fillerOf(part, rule);
      }),
    );
    const { columns, steps } = textTemplate(TAG_COLUMNS, texts);
    return { columns, steps, keywordOf };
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
      const index = this.#headings.findIndex((heading) => heading === field || heading === OLDER_TWINS[field]);
      if (index < 0) this.lacking.add(field);
      return index;
    });
    return (row) => value(row.cell(first), second === undefined ? "" : row.cell(second)) ?? written;
  }
}
