import { z } from "zod";
import type { DirectApi } from "../api.ts";
import { InvalidRequestError } from "../errors.ts";
import { NO_VALUE } from "../report/cells.ts";
import { IdStore } from "./id-store.ts";

type Service = "campaigns" | "adgroups" | "ads" | "keywords";

// biome-ignore format: a list
const ADS_WITH_LINKS = [
  "TextAd", "ResponsiveAd", "TextImageAd", "TextAdBuilderAd", "CpcVideoAdBuilderAd", "CpmBannerAdBuilderAd",
  "CpmVideoAdBuilderAd",
];
/** The first two have left Direct's reference, and the third is being converted to the fourth. */
const CAMPAIGN_TYPES = ["DynamicTextCampaign", "SmartCampaign", "TextCampaign", "UnifiedCampaign"];

interface Lookup {
  idsPerCall: number;
  params: object;
  /** Sets of types to leave out of `params`, each tried in turn if Direct refuses the call: it may have withdrawn them. */
  withdrawable?: string[][];
  answer: z.ZodType<{ texts: [id: string, text: string][]; limitedBy: number }>;
}

const optionalText = z.string().nullish();

function answerOf(list: string, entry: z.ZodType<[string, string]>): Lookup["answer"] {
  // With no match, the list is empty or missing.
  const result = z.object({ [list]: z.array(entry).default([]) });
  const paging = z.object({ LimitedBy: z.number().default(0) });
  return z
    .object({
      result: z.intersection(
        result.transform((found) => ({ texts: found[list] ?? [] })),
        paging,
      ),
    })
    .transform(({ result }) => ({ texts: result.texts, limitedBy: result.LimitedBy }));
}

/** For a field that sits in a sub-object named after the object's type. */
function typedLookup(list: string, idsPerCall: number, types: string[], field: string): Lookup {
  const inner = z.object({ [field]: optionalText }).nullish();
  const object = z.object({ Id: z.string(), ...(Object.fromEntries(types.map((type) => [type, inner])) as object) });
  const textOf = (found: object): string =>
    types.map((type) => (found as Record<string, z.infer<typeof inner>>)[type]?.[field]).find(Boolean) ?? "";
  return {
    idsPerCall,
    params: { FieldNames: ["Id"], ...Object.fromEntries(types.map((type) => [`${type}FieldNames`, [field]])) },
    answer: answerOf(
      list,
      object.transform((found) => [found.Id, textOf(found)]),
    ),
  };
}

const LOOKUPS: Record<Service, Lookup> = {
  campaigns: {
    ...typedLookup("Campaigns", 1000, CAMPAIGN_TYPES, "TrackingParams"),
    withdrawable: [["DynamicTextCampaign"], ["SmartCampaign"], CAMPAIGN_TYPES.slice(0, 2), CAMPAIGN_TYPES.slice(0, 3)],
  },
  ads: { ...typedLookup("Ads", 10_000, ADS_WITH_LINKS, "Href"), withdrawable: ADS_WITH_LINKS.map((type) => [type]) },
  adgroups: {
    idsPerCall: 10_000,
    params: { FieldNames: ["Id", "TrackingParams"] },
    answer: answerOf(
      "AdGroups",
      z
        .object({ Id: z.string(), TrackingParams: optionalText })
        .transform((group) => [group.Id, group.TrackingParams ?? ""]),
    ),
  },
  keywords: {
    idsPerCall: 10_000,
    params: { FieldNames: ["Id", "UserParam1", "UserParam2"] },
    answer: answerOf(
      "Keywords",
      z
        .object({ Id: z.string(), UserParam1: optionalText, UserParam2: optionalText })
        .transform(({ Id, UserParam1, UserParam2 }) => [Id, JSON.stringify([UserParam1 ?? "", UserParam2 ?? ""])]),
    ),
  },
};

/** Looks up the links and URL parameters of campaigns, groups, ads and keywords. Each object costs an API point, so it is fetched once in a run. */
export class AccountObjects {
  /** How many ads of the reports Direct has not returned. */
  missingAds = 0;
  readonly #api: Pick<DirectApi, "get">;
  /** By service: the types that Direct has been found to refuse. */
  readonly #withdrawn = new Map<Service, string[]>();
  readonly #stores = { campaigns: new IdStore(), adgroups: new IdStore(), ads: new IdStore(), keywords: new IdStore() };

  constructor(api: Pick<DirectApi, "get">) {
    this.#api = api;
  }

  /**
   * By id: a campaign's or group's URL parameters, an ad's link, or a keyword's two parameters as a JSON list.
   * An object that Direct does not return has an empty text. A call that fails throws.
   */
  async texts(service: Service, ids: ReadonlySet<string>): Promise<Map<string, string>> {
    const store = this.#stores[service];
    const texts = new Map<string, string>();
    const unknown: string[] = [];
    for (const id of ids) {
      const text = id === NO_VALUE ? "" : store.get(id);
      if (text === undefined) unknown.push(id);
      else texts.set(id, text);
    }
    while (unknown.length > 0) {
      const asked = unknown.splice(0, LOOKUPS[service].idsPerCall);
      const found = new Map(await this.#fetch(service, asked));
      if (service === "ads") this.missingAds += asked.length - found.size;
      const fresh = new Map(asked.map((id) => [id, found.get(id)?.trim() ?? ""]));
      store.add(fresh);
      for (const [id, text] of fresh) texts.set(id, text);
    }
    return texts;
  }

  close(): void {
    for (const store of Object.values(this.#stores)) store.close();
  }

  async #fetch(service: Service, ids: string[], offset = 0): Promise<[string, string][]> {
    const { params, answer, withdrawable = [] } = LOOKUPS[service];
    const known = this.#withdrawn.get(service);
    let refusal: InvalidRequestError | undefined;
    for (const withdrawn of known ? [known] : [[], ...withdrawable]) {
      const leftOut = Object.fromEntries(withdrawn.map((type) => [`${type}FieldNames`, undefined]));
      const page = { SelectionCriteria: { Ids: ids }, Page: { Limit: 10_000, Offset: offset } };
      try {
        const { texts, limitedBy } = await this.#api.get(service, { ...page, ...params, ...leftOut }, answer);
        this.#withdrawn.set(service, withdrawn);
        return limitedBy > offset ? [...texts, ...(await this.#fetch(service, ids, limitedBy))] : texts;
      } catch (error) {
        if (!(error instanceof InvalidRequestError)) throw error;
        refusal ??= error;
      }
    }
    throw refusal;
  }
}
