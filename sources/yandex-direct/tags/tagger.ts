import { byteText, detached, plainText } from "#shared/rows/byte-text";
import type { Block } from "#shared/rows/cells";
import type { Config } from "../config.ts";
import { placeOf, Row, runPattern } from "../report/cells.ts";
import type { Field } from "../report/fields.ts";
import { ORIGIN_FIELDS } from "../report/order.ts";
import { TagGaps, type TagOrigin } from "./gaps.ts";
import type { AccountObjects } from "./objects.ts";
import { type Template, Templates } from "./templates.ts";
import { blockTags, linkTags, type Tags, typedTags } from "./utm.ts";

interface Origin extends TagOrigin {
  group: string;
  /** Campaign Wizard's rows name no ad, and its link is the campaign's. */
  campaignLink: string;
}

/** Any more ads are compiled again each day, from what the disk keeps of them. */
const TEMPLATES_KEPT = 25_000;
const KEYWORDS_KEPT = 25_000;

const NO_LINK =
  "Some rows have no utm_source and no utm_campaign, as Direct gives no link for them: the ad is deleted, or takes " +
  'its links from a feed. Give the tags that clicks carry in "campaign_utm".';

/** Gives the rows of one report their tags. */
export class Tagger {
  /** Rows that agree in this many first cells have the same day and the same template. */
  readonly width: number;
  readonly #objects: AccountObjects;
  readonly #gaps: TagGaps;
  readonly #overrides: Tags;
  readonly #campaignOverrides: Map<string, Tags>;
  readonly #places: Record<keyof Origin, number>;
  readonly #firstKey: number;
  readonly #lastKey: number;
  readonly #row: Row;
  readonly #run: RegExp;
  readonly #templates: Templates;
  /** Each day goes through the same ads, so dropping old entries for new ones would miss every time. */
  readonly #kept = new Map<string, Template>();
  /** Those of the rows at hand that found no room there. */
  #passing = new Map<string, Template>();

  constructor(
    headings: readonly string[],
    objects: AccountObjects,
    config: Pick<Config, "utm" | "campaign_utm">,
    gaps = new TagGaps(),
  ) {
    this.#gaps = gaps;
    this.width = 1 + Math.max(...ORIGIN_FIELDS.map((field) => placeOf(headings, field)));
    this.#objects = objects;
    this.#overrides = typedTags(config.utm);
    this.#campaignOverrides = new Map(config.campaign_utm?.map((entry) => [entry.campaign_id, typedTags(entry)]));
    this.#places = {
      campaign: placeOf(headings, "CampaignId"),
      campaignName: headings.indexOf("CampaignName"),
      group: placeOf(headings, "AdGroupId"),
      ad: placeOf(headings, "AdId"),
      campaignLink: placeOf(headings, "CampaignUrlPath"),
    };
    const { campaign, group, ad } = this.#places;
    this.#firstKey = Math.min(campaign, group, ad);
    this.#lastKey = Math.max(campaign, group, ad);
    this.#row = new Row(headings);
    this.#run = runPattern(this.width);
    this.#templates = new Templates(headings);
  }

  get lacking(): ReadonlySet<Field> {
    return this.#templates.lacking;
  }

  /** Looks up what these rows need, at least until the next call. `onRun` sees a row of each day and ad. */
  async prepare(blocks: Iterable<Block>, onRun: (row: Row) => void): Promise<void> {
    this.#passing = new Map();
    const origins = new Map<string, Origin>();
    let needsKeywords = false;
    this.#forEachRun(blocks, (row) => {
      onRun(row);
      const key = this.#keyOf(row);
      const template = this.#kept.get(key);
      if (template?.keywordOf) needsKeywords = true;
      if (!template && !origins.has(key)) origins.set(detached(key), this.#originOf(row));
    });

    const ids = (part: keyof Origin): Set<string> => new Set(Array.from(origins.values(), (origin) => origin[part]));
    const campaigns = await this.#objects.texts("campaigns", ids("campaign"));
    const groups = await this.#objects.texts("adgroups", ids("group"));
    const links = await this.#objects.texts("ads", ids("ad"));
    const blocksOfParameters = new Set([...campaigns.values(), ...groups.values()]);
    const parsed = new Map(Array.from(blocksOfParameters, (text) => [text, blockTags(text)]));
    for (const [key, origin] of origins) {
      const { campaign, group, ad, campaignLink } = origin;
      // The most specific block of URL parameters counts as a whole, and wins over the link.
      const tags = {
        ...linkTags(links.get(ad) || campaignLink),
        ...parsed.get(groups.get(group) || campaigns.get(campaign) || ""),
        ...this.#overrides,
        ...this.#campaignOverrides.get(campaign),
      };
      this.#gaps.check(tags, origin);
      if (!links.get(ad) && !tags.source && !tags.campaign) this.#gaps.add(NO_LINK, campaign);
      const template = this.#templates.compile(tags, { CampaignId: campaign, AdGroupId: group, AdId: ad });
      (this.#kept.size < TEMPLATES_KEPT ? this.#kept : this.#passing).set(key, template);
      if (template.keywordOf) needsKeywords = true;
    }
    if (needsKeywords && this.lacking.size === 0) await this.#lookUpKeywords(blocks);
  }

  /** `undefined` if the row's ad is not prepared for. */
  templateOf(row: Row): Template | undefined {
    const key = this.#keyOf(row);
    return this.#kept.get(key) ?? this.#passing.get(key);
  }

  /** Whether the row's keyword is prepared for, or not needed. */
  hasKeyword({ keywordOf }: Template, row: Row): boolean {
    const id = keywordOf?.(row);
    return !id || this.#templates.keywords.has(id);
  }

  #keyOf(row: Row): string {
    return row.cells(this.#firstKey, this.#lastKey);
  }

  #originOf(row: Row): Origin {
    const { campaign, campaignName, group, ad, campaignLink } = this.#places;
    return {
      campaign: row.cell(campaign),
      campaignName: campaignName < 0 ? "" : row.cell(campaignName),
      group: row.cell(group),
      ad: plainText(row.cell(ad)),
      campaignLink: row.hasNoValue(ad) ? plainText(row.cell(campaignLink)) : "",
    };
  }

  /** Visits the first row of each run. A run that starts with a bad row is left out, as its day fails anyway. */
  #forEachRun(blocks: Iterable<Block>, visit: (row: Row, end: number) => void): void {
    const [row, run] = [this.#row, this.#run];
    for (const block of blocks) {
      run.lastIndex = 0;
      for (let at = 0; run.test(block.text); at = run.lastIndex) {
        row.read(block, at);
        if (!row.problem) visit(row, run.lastIndex);
      }
    }
  }

  async #lookUpKeywords(blocks: Iterable<Block>): Promise<void> {
    const { keywords } = this.#templates;
    if (keywords.size > KEYWORDS_KEPT) keywords.clear();
    const ids = new Set<string>();
    this.#forEachRun(blocks, (row, end) => {
      const keywordOf = this.templateOf(row)?.keywordOf;
      for (let at = row.starts[0] ?? end; keywordOf && at < end; ) {
        at = row.read(row.block, at);
        const id = row.problem ? "" : keywordOf(row);
        if (id && !keywords.has(id) && !ids.has(id)) ids.add(detached(id));
      }
    });
    const texts = await this.#objects.texts("keywords", ids);
    for (const [id, text] of texts) keywords.set(id, text ? JSON.parse(text).map(byteText) : []);
  }
}
