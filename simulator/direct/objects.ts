import { z } from "zod";
import { type Campaign, type Client, type Group, spareKeyword } from "./account.ts";
import { vatPercent } from "./calendar.ts";
import type { View } from "./dimensions.ts";
import { type Criteria, type GetRequest, type GetSchema, idList, idSelector } from "./get-request.ts";

/** An object as Direct has it. A field of the schema that is not simulated comes back as null. */
export interface Item {
  fields: Record<string, unknown>;
  part?: { name: string; fields: Record<string, unknown> };
}

export interface ObjectService {
  /** The key of the list in `result`. */
  list: string;
  schema(view: View): GetSchema;
  find(criteria: Criteria, view: View): Item[];
  points(count: number): number;
  /** With no match the result is `{}` rather than an empty list. */
  omitsEmptyList?: boolean;
}

export const CLIENT_FIELDS =
  "AccountQuality Archived ClientId ClientInfo CountryId CreatedAt Currency Grants Bonuses Login Notification " +
  "OverdraftSumAvailable Phone Representatives Restrictions Settings Type VatRate";

export function clientItem(client: Client, today: string): Item {
  return {
    fields: {
      ClientId: client.id,
      Login: client.login,
      ClientInfo: client.name,
      CountryId: 225,
      Currency: client.currency,
      VatRate: vatPercent(client.currency, today) || null,
      Type: client.agency ? "SUBCLIENT" : "CLIENT",
      Archived: client.archived ? "YES" : "NO",
    },
  };
}

function liveGroups(client: Client): { campaign: Campaign; group: Group }[] {
  return client.campaigns.flatMap((campaign) =>
    campaign.groups.filter((group) => !group.deleted && !campaign.hidden).map((group) => ({ campaign, group })),
  );
}

const ID_LIMITS = { Ids: 10_000, AdGroupIds: 1000, CampaignIds: 10 };
const byIds = z.strictObject({ Ids: idList, AdGroupIds: idList, CampaignIds: idList });
const CAMPAIGN_PART = "TrackingParams CounterIds Settings BiddingStrategy PriorityGoals AttributionModel";
const states = z.array(z.enum(["ARCHIVED", "CONVERTED", "ENDED", "OFF", "ON", "SUSPENDED"])).optional();

const campaigns: ObjectService = {
  list: "Campaigns",
  schema: () => ({
    criteria: z.strictObject({ Ids: idList, States: states }).default({}),
    fields: "Id Name Type Currency State Status StartDate EndDate TimeZone DailyBudget ClientInfo",
    parts: {
      UnifiedCampaign: CAMPAIGN_PART,
      TextCampaign: CAMPAIGN_PART,
      MobileAppCampaign: "Settings BiddingStrategy",
      CpmBannerCampaign: "CounterIds Settings BiddingStrategy",
      DynamicTextCampaign: CAMPAIGN_PART,
      SmartCampaign: CAMPAIGN_PART,
    },
  }),
  find(criteria, { client, version }) {
    const selected = idSelector(criteria, { Ids: 1000 }, false);
    return client.campaigns.flatMap(({ id, name, kind, archived, hidden, trackingParams }) => {
      const State = archived ? "ARCHIVED" : "ON";
      if (kind === "wizard" || hidden || !selected(id, id) || criteria.States?.includes(State) === false) return [];
      const unified = kind === "unified" && version === "v501";
      const Type = unified ? "UNIFIED_CAMPAIGN" : "TEXT_CAMPAIGN";
      return {
        fields: { Id: BigInt(id), Name: name, Type, Currency: client.currency, State, Status: "ACCEPTED" },
        part: {
          name: unified ? "UnifiedCampaign" : "TextCampaign",
          fields: { TrackingParams: trackingParams, CounterIds: { Items: [client.counterId] } },
        },
      };
    });
  },
  points: (count) => 10 + count,
};

const UNSET = { null: null, absent: undefined, empty: "" };

const adgroups: ObjectService = {
  list: "AdGroups",
  schema: () => ({
    criteria: byIds.omit({ AdGroupIds: true }),
    fields: "Id Name CampaignId Status ServingStatus Type RegionIds NegativeKeywords TrackingParams",
  }),
  find(criteria, { client, version, settings }) {
    const selected = idSelector(criteria, { Ids: 10_000, CampaignIds: 10 }, true);
    return liveGroups(client)
      .filter(({ campaign, group }) => selected(group.id, campaign.id))
      .map(({ campaign, group }) => ({
        fields: {
          Id: BigInt(group.id),
          Name: group.name,
          CampaignId: BigInt(campaign.id),
          Status: "ACCEPTED",
          Type: campaign.kind === "unified" && version === "v501" ? "UNIFIED_AD_GROUP" : "TEXT_AD_GROUP",
          RegionIds: [225],
          TrackingParams: group.trackingParams ?? UNSET[settings.unsetGroupParams],
        },
      }));
  },
  points: (count) => 15 + count,
};

/** The sub-object of each type of ad, and its fields. */
const AD_PARTS: Record<string, [part: string, fields: string]> = {
  TEXT_AD: ["TextAd", "Href Title Title2 Text DisplayUrlPath DisplayDomain"],
  RESPONSIVE_AD: ["ResponsiveAd", "Href Titles Texts DisplayUrlPath DisplayDomain"],
  IMAGE_AD: ["TextImageAd", "Href AdImageHash"],
  TEXT_AD_BUILDER_AD: ["TextAdBuilderAd", "Href Creative"],
  CPC_VIDEO_AD: ["CpcVideoAdBuilderAd", "Href Creative"],
  CPM_BANNER_AD: ["CpmBannerAdBuilderAd", "Href Creative"],
  CPM_VIDEO_AD: ["CpmVideoAdBuilderAd", "Href Creative"],
  MOBILE_APP_AD: ["MobileAppAd", "TrackingUrl Title Text"],
  DYNAMIC_TEXT_AD: ["DynamicTextAd", "Text"],
  SMART_AD: ["SmartAdBuilderAd", "Creative"],
  SHOPPING_AD: ["ShoppingAd", "FeedId DefaultTexts"],
  LISTING_AD: ["ListingAd", "FeedId DefaultTexts"],
};

const ads: ObjectService = {
  list: "Ads",
  schema: ({ version }) => ({
    criteria: byIds,
    fields: "Id CampaignId AdGroupId Status State Type Subtype",
    parts: Object.fromEntries(
      Object.values(AD_PARTS).filter(([part]) => version === "v501" || part !== "ResponsiveAd"),
    ),
  }),
  find(criteria, { client, version }) {
    const selected = idSelector(criteria, ID_LIMITS, true);
    const hidden = version === "v5" ? ["SHOPPING_AD", "LISTING_AD"] : [];
    return liveGroups(client).flatMap(({ campaign, group }) =>
      group.ads
        .filter((ad) => !ad.deleted && !hidden.includes(ad.type) && selected(ad.id, campaign.id, group.id))
        .map(({ id, type, href }) => {
          const Type = version === "v5" && type === "RESPONSIVE_AD" ? "TEXT_AD" : type;
          const ids = { Id: BigInt(id), CampaignId: BigInt(campaign.id), AdGroupId: BigInt(group.id) };
          return {
            fields: { ...ids, Type, Status: "ACCEPTED", State: "ON" },
            part: { name: AD_PARTS[Type]?.[0] ?? "", fields: { Href: href, TrackingUrl: href } },
          };
        }),
    );
  },
  points: (count) => 15 + count,
  omitsEmptyList: true,
};

const keywords: ObjectService = {
  list: "Keywords",
  schema: () => ({
    criteria: byIds,
    fields: "Id Keyword AdGroupId CampaignId UserParam1 UserParam2 State Status ServingStatus Bid ContextBid",
  }),
  find(criteria, { client }) {
    const selected = idSelector(criteria, ID_LIMITS, true);
    const live = liveGroups(client).filter(({ campaign }) => !campaign.archived);
    const groups = new Map(live.map(({ group }) => [group.id, group]));
    const spare = [...new Set(criteria.Ids)].flatMap((id) => spareKeyword(id, groups) ?? []);
    return live.flatMap(({ campaign, group }) =>
      [...group.keywords, ...spare.filter((found) => found.group === group).map(({ keyword }) => keyword)]
        .filter(({ id }) => selected(id, campaign.id, group.id))
        .map((keyword) => ({
          fields: {
            Id: BigInt(keyword.id),
            Keyword: keyword.text,
            AdGroupId: BigInt(group.id),
            CampaignId: BigInt(campaign.id),
            UserParam1: keyword.userParam1,
            UserParam2: keyword.userParam2,
            State: "ON",
            Status: "ACCEPTED",
          },
        })),
    );
  },
  points: (count) => 15 + Math.floor(count / 2000),
  omitsEmptyList: true,
};

export const OBJECT_SERVICES: Record<string, ObjectService> = { campaigns, adgroups, ads, keywords };

/** One page of the items, with only the fields that were asked for. */
export function pageOf(
  items: Item[],
  request: GetRequest,
  maxObjects: number,
): { found: object[]; LimitedBy?: number } {
  const pick = (fields: Record<string, unknown>, names: string[]): object =>
    Object.fromEntries(names.map((name) => [name, name in fields ? fields[name] : null]));
  const end = request.offset + Math.min(request.limit, maxObjects);
  const found = items.slice(request.offset, end).map(({ fields, part }) => {
    const partFields = part && request.parts[part.name];
    return { ...pick(fields, request.fields), ...(partFields && { [part.name]: pick(part.fields, partFields) }) };
  });
  return { found, LimitedBy: end < items.length ? end : undefined };
}
