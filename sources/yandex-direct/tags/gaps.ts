import { detached } from "#shared/rows/byte-text";
import { NO_VALUE } from "../report/cells.ts";
import type { Field } from "../report/fields.ts";
import { MACRO_RULES } from "./macros.ts";
import { type Macro, TAGS, type Tags } from "./utm.ts";

const CAMPAIGNS_NAMED = 10;
/** A Campaign Wizard row has `--` in these. */
const BELOW_CAMPAIGN: Field[] = ["AdGroupId", "AdId", "Criterion", "CriterionId"];
const SETTABLE_TAGS = ["source", "medium", "campaign"];

/** The ad, or the Campaign Wizard campaign, whose tags are checked. */
export interface TagOrigin {
  campaign: string;
  /** Empty if the report has no names. */
  campaignName: string;
  ad: string;
}

/** Why a macro's value may differ from the one in a real click, if it may. */
function doubtAbout({ name }: Macro, { ad, campaignName }: TagOrigin): string | undefined {
  const rule = MACRO_RULES.get(name);
  if (!rule) return "stays as written, as no report has its value";
  if (ad === NO_VALUE && BELOW_CAMPAIGN.includes(rule.fields[0])) {
    return "stays as written, as Campaign Wizard's rows name no group, ad or keyword";
  }
  if (name === "campaign_name_lat" && /[^\w-]/.test(campaignName)) {
    return "is a guess, as Yandex does not publish how it spells names in Latin letters";
  }
  return undefined;
}

/** Collects the tags that can't be rebuilt as a click carried them, to name each once in a run. */
export class TagGaps {
  readonly #campaigns = new Map<string, Set<string>>();

  check(tags: Tags, origin: TagOrigin): void {
    for (const tag of TAGS) {
      for (const part of tags[tag] ?? []) {
        const doubt = typeof part === "string" ? undefined : doubtAbout(part, origin);
        if (typeof part === "string" || !doubt) continue;
        const cure = SETTABLE_TAGS.includes(tag)
          ? 'Give the value that clicks carry in "campaign_utm"'
          : "Take the macro out of the links, or join visits by another tag";
        const macro = part.name === "#" ? "A #keyword template#" : `{${part.name}}`;
        this.add(`${macro} in utm_${tag} ${doubt}, so it may match no visit. ${cure}.`, origin.campaign);
      }
    }
  }

  add(gap: string, campaign: string): void {
    const campaigns = this.#campaigns.get(gap) ?? new Set<string>();
    if (!campaigns.has(campaign)) this.#campaigns.set(gap, campaigns.add(detached(campaign)));
  }

  warnings(): string[] {
    return Array.from(this.#campaigns, ([gap, campaigns]) => {
      const more = campaigns.size > CAMPAIGNS_NAMED ? ` and ${campaigns.size - CAMPAIGNS_NAMED} more` : "";
      return `${gap} Campaigns: ${[...campaigns].slice(0, CAMPAIGNS_NAMED).join(", ")}${more}.`;
    });
  }
}
