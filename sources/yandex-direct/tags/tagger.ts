import { byteText, detached, plainText } from "#shared/rows/byte-text";
import type { Block } from "#shared/rows/cells";
import type { Config } from "../config.ts";
import { columnIndex, Row, sameStartPattern } from "../report/cells.ts";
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

/** The templates of further ads are not cached, but compiled again for each day from the links on disk. */
const TEMPLATES_KEPT = 25_000;
const KEYWORDS_KEPT = 25_000;

const NO_LINK =
  "Some rows have no utm_source and no utm_campaign, as Direct gives no link for them: the ad is deleted, or takes " +
  'its links from a feed. Give the tags that clicks carry in "campaign_utm".';

/** Gives tags to the rows of reports with these headings. */
export class Tagger {
  /** Rows that agree in this many first cells have the same day and the same template. */
  readonly width: number;
  readonly #objects: AccountObjects;
  readonly #gaps: TagGaps;
  readonly #overrides: Tags;
  readonly #campaignOverrides: Map<string, Tags>;
  readonly #indexes: Record<keyof Origin, number>;
  readonly #firstKey: number;
  readonly #lastKey: number;
  readonly #row: Row;
  readonly #sameAd: RegExp;
  readonly #templates: Templates;
  /** Nothing is evicted: each day lists the same ads in the same order, so an LRU cache that is too small would never hit. */
  readonly #cache = new Map<string, Template>();
  /** The templates of the last `prepare` that did not fit into the cache. */
  #overflow = new Map<string, Template>();

  constructor(
    headings: readonly string[],
    objects: AccountObjects,
    config: Pick<Config, "utm" | "campaign_utm">,
    gaps = new TagGaps(),
  ) {
    this.#gaps = gaps;
    this.width = 1 + Math.max(...ORIGIN_FIELDS.map((field) => columnIndex(headings, field)));
    this.#objects = objects;
    this.#overrides = typedTags(config.utm);
    this.#campaignOverrides = new Map(config.campaign_utm?.map((entry) => [entry.campaign_id, typedTags(entry)]));
    this.#indexes = {
      campaign: columnIndex(headings, "CampaignId"),
      campaignName: headings.indexOf("CampaignName"),
      group: columnIndex(headings, "AdGroupId"),
      ad: columnIndex(headings, "AdId"),
      campaignLink: columnIndex(headings, "CampaignUrlPath"),
    };
    const { campaign, group, ad } = this.#indexes;
    this.#firstKey = Math.min(campaign, group, ad);
    this.#lastKey = Math.max(campaign, group, ad);
    this.#row = new Row(headings);
    this.#sameAd = sameStartPattern(this.width);
    this.#templates = new Templates(headings);
  }

  get lacking(): ReadonlySet<Field> {
    return this.#templates.lacking;
  }

  /** Looks up the links and keywords of these rows; they are kept at least until the next call. `onAd` gets one row of each day and ad. */
  async prepare(blocks: Iterable<Block>, onAd: (row: Row) => void): Promise<void> {
    this.#overflow = new Map();
    const origins = new Map<string, Origin>();
    let needsKeywords = false;
    this.#forEachAd(blocks, (row) => {
      onAd(row);
      const key = this.#keyOf(row);
      const template = this.#cache.get(key);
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
      (this.#cache.size < TEMPLATES_KEPT ? this.#cache : this.#overflow).set(key, template);
      if (template.keywordOf) needsKeywords = true;
    }
    if (needsKeywords && this.lacking.size === 0) await this.#lookUpKeywords(blocks);
  }

  /** `undefined` if `prepare` has yet to look up the row's ad. */
  templateOf(row: Row): Template | undefined {
    const key = this.#keyOf(row);
    return this.#cache.get(key) ?? this.#overflow.get(key);
  }

  /** Whether the row's keyword has been looked up, or its tags don't need it. */
  hasKeyword({ keywordOf }: Template, row: Row): boolean {
    const id = keywordOf?.(row);
    return !id || this.#templates.keywords.has(id);
  }

  #keyOf(row: Row): string {
    return row.cells(this.#firstKey, this.#lastKey);
  }

  #originOf(row: Row): Origin {
    const { campaign, campaignName, group, ad, campaignLink } = this.#indexes;
    return {
      campaign: row.cell(campaign),
      campaignName: campaignName < 0 ? "" : row.cell(campaignName),
      group: row.cell(group),
      ad: plainText(row.cell(ad)),
      campaignLink: row.hasNoValue(ad) ? plainText(row.cell(campaignLink)) : "",
    };
  }

  /** Visits the first row of each day and ad, and gives where that ad's rows end. A bad row is skipped, as its day fails anyway. */
  #forEachAd(blocks: Iterable<Block>, visit: (row: Row, end: number) => void): void {
    const [row, sameAd] = [this.#row, this.#sameAd];
    for (const block of blocks) {
      sameAd.lastIndex = 0;
      for (let at = 0; sameAd.test(block.text); at = sameAd.lastIndex) {
        row.read(block, at);
        if (!row.problem) visit(row, sameAd.lastIndex);
      }
    }
  }

  async #lookUpKeywords(blocks: Iterable<Block>): Promise<void> {
    const { keywords } = this.#templates;
    if (keywords.size > KEYWORDS_KEPT) keywords.clear();
    const ids = new Set<string>();
    this.#forEachAd(blocks, (row, end) => {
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
