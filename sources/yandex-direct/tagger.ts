import { type Cells, cellsOf, NO_VALUE, placeOf, plainText, RowReader, wireText } from "./cells.ts";
import type { Config } from "./config.ts";
import { type Field, OLDER_TWINS } from "./fields.ts";
import { type Filler, MACRO_RULES, type MacroRule } from "./macros.ts";
import type { AccountObjects } from "./objects.ts";
import { blockTags, linkTags, type Macro, TAGS, type Tags, typedTags } from "./utm.ts";

/** An ad's six tags as members of a JSON object: each text is followed by its filler's value, and `end` closes. */
interface Template {
  texts: string[];
  fillers: Filler[];
  end: string;
  /** Gives the id of the row's keyword, if the tags need its parameters. */
  keywordOf: Filler | undefined;
}

interface Origin {
  campaign: string;
  group: string;
  ad: string;
  /** Campaign Wizard's rows name no ad, and its link is the campaign's. */
  campaignLink: string;
}

const TEMPLATES_KEPT = 20_000;

/** Gives the rows of one report their tags. */
export class Tagger {
  /** Fields that the tags need and the report lacks. With any, it must be ordered again. */
  readonly lacking = new Set<Field>();
  readonly #headings: readonly string[];
  readonly #objects: Pick<AccountObjects, "texts">;
  readonly #overrides: Tags;
  readonly #campaignOverrides: Map<string, Tags>;
  readonly #places: Record<keyof Origin, number>;
  readonly #templates = new Map<string, Template>();
  readonly #fillers = new Map<string, Filler>();
  #keywords = new Map<string, string[]>();
  #needsKeywords = false;

  constructor(
    headings: readonly string[],
    objects: Pick<AccountObjects, "texts">,
    config: Pick<Config, "utm" | "campaign_utm">,
  ) {
    this.#headings = headings;
    this.#objects = objects;
    this.#overrides = typedTags(config.utm);
    this.#campaignOverrides = new Map(config.campaign_utm?.map((entry) => [entry.campaign_id, typedTags(entry)]));
    this.#places = {
      campaign: placeOf(headings, "CampaignId"),
      group: placeOf(headings, "AdGroupId"),
      ad: placeOf(headings, "AdId"),
      campaignLink: placeOf(headings, "CampaignUrlPath"),
    };
  }

  /** Looks up what these runs of rows need, as `runFinder` gives them. `tagsOf` then serves their rows, until the next call. */
  async prepare(runs: readonly Cells[]): Promise<void> {
    if (this.#templates.size > TEMPLATES_KEPT) this.#templates.clear();
    const origins = this.#newOrigins(runs);
    const ids = (part: keyof Origin): Set<string> => new Set(Array.from(origins.values(), (origin) => origin[part]));
    const campaigns = await this.#objects.texts("campaigns", ids("campaign"));
    const groups = await this.#objects.texts("adgroups", ids("group"));
    const links = await this.#objects.texts("ads", ids("ad"));

    for (const [key, { campaign, group, ad, campaignLink }] of origins) {
      // The most specific block of URL parameters counts as a whole, and wins over the link.
      const tags = {
        ...linkTags(links.get(ad) || campaignLink),
        ...blockTags(groups.get(group) || campaigns.get(campaign) || ""),
        ...this.#overrides,
        ...this.#campaignOverrides.get(campaign),
      };
      this.#templates.set(key, this.#compile(tags));
    }
    if (this.#needsKeywords && this.lacking.size === 0) await this.#lookUpKeywords(runs);
  }

  tagsOf(cells: Cells): string {
    const { texts, fillers, end } = this.#templates.get(this.#keyOf(cells)) as Template;
    let tags = "";
    for (let n = 0; n < texts.length; n++) tags += texts[n] + (fillers[n] as Filler)(cells);
    return tags + end;
  }

  #keyOf(cells: Cells): string {
    const { campaign, group, ad } = this.#places;
    const id = cells[ad] as string;
    return id === NO_VALUE ? `${cells[campaign]} ${cells[group]}` : id;
  }

  #newOrigins(runs: readonly Cells[]): Map<string, Origin> {
    const origins = new Map<string, Origin>();
    for (const run of runs) {
      const key = this.#keyOf(run);
      if (this.#templates.has(key) || origins.has(key)) continue;
      const { campaign, group, ad, campaignLink } = this.#places;
      const link = run[ad] === NO_VALUE ? plainText(cellsOf(run[0] ?? "")[campaignLink] ?? "") : "";
      origins.set(plainText(key), {
        campaign: run[campaign] ?? "",
        group: run[group] ?? "",
        ad: run[ad] ?? "",
        campaignLink: link,
      });
    }
    return origins;
  }

  async #lookUpKeywords(runs: readonly Cells[]): Promise<void> {
    const ids = new Set<string>();
    const reader = new RowReader(this.#headings);
    for (const run of runs) {
      const keywordOf = this.#templates.get(this.#keyOf(run))?.keywordOf;
      if (keywordOf) reader.read(run[0] ?? "", (cells) => ids.add(keywordOf(cells)));
    }
    ids.delete("");
    const texts = await this.#objects.texts("keywords", ids);
    this.#keywords = new Map(Array.from(texts, ([id, text]) => [id, text ? JSON.parse(text).map(wireText) : []]));
  }

  #compile(tags: Tags): Template {
    const template: Template = { texts: [], fillers: [], end: "", keywordOf: undefined };
    let pieces: string[] = [];
    for (const tag of TAGS) {
      pieces.push(`,"utm_${tag}":"`);
      for (const part of tags[tag] ?? []) {
        const rule = typeof part === "string" ? undefined : MACRO_RULES.get(part.name);
        if (typeof part === "string" || !rule) {
          pieces.push(wireText(typeof part === "string" ? part : part.written));
          continue;
        }
        template.texts.push(pieces.join(""));
        template.fillers.push(this.#fillerOf(part, rule));
        pieces = [];
        if (rule.keywordParameter === undefined) continue;
        template.keywordOf = this.#bind(rule, "");
        this.#needsKeywords = true;
      }
      pieces.push('"');
    }
    template.end = pieces.join("");
    return template;
  }

  #fillerOf({ name, written }: Macro, rule: MacroRule): Filler {
    const known = this.#fillers.get(written);
    if (known && name !== "#") return known;
    const fill = this.#bind(rule, wireText(written));
    const { keywordParameter } = rule;
    // Keywords of archived campaigns are not returned.
    const filler: Filler =
      keywordParameter === undefined
        ? fill
        : (cells) => {
            const id = fill(cells);
            return id && (this.#keywords.get(id)?.[keywordParameter] ?? written);
          };
    if (name !== "#") this.#fillers.set(written, filler);
    return filler;
  }

  #bind({ fields, value }: MacroRule, written: string): Filler {
    const [first = 0, second = first] = fields.map((field) => {
      const heading = [field, OLDER_TWINS[field]].find((name) => name && this.#headings.includes(name));
      if (!heading) this.lacking.add(field);
      return heading ? placeOf(this.#headings, heading) : 0;
    });
    return (cells) => value(cells[first] as string, cells[second] as string) ?? written;
  }
}
