import { z } from "zod";
import { Refusal, validated } from "./errors.ts";

/** What a service's `get` takes. */
export interface GetSchema {
  criteria: z.ZodType<Criteria>;
  /** Field names, with spaces between. */
  fields: string;
  /** The fields of each sub-object, which is asked for through `<Name>FieldNames`. */
  parts?: Record<string, string>;
}

export interface Criteria {
  Ids?: string[];
  CampaignIds?: string[];
  AdGroupIds?: string[];
  Logins?: string[];
  States?: string[];
  Archived?: string;
}

export interface GetRequest {
  criteria: Criteria;
  fields: string[];
  parts: Record<string, string[] | undefined>;
  offset: number;
  limit: number;
}

export const idList = z.array(z.union([z.int(), z.bigint(), z.string().regex(/^\d+$/)]).transform(String)).optional();

const envelope = z.strictObject({ method: z.string(), params: z.looseObject({}) });
const page = z.strictObject({ Limit: z.int().optional(), Offset: z.int().optional() }).optional();
const names = (fields: string): z.ZodType<string[]> => z.array(z.enum(fields.split(" "))).min(1);

export function readGetRequest(body: unknown, schema: GetSchema): GetRequest {
  const { method, params } = validated(envelope, body);
  if (method !== "get") throw new Refusal(55, `The method ${method} is not known`);
  const parts = Object.entries(schema.parts ?? {});
  const shape = z.strictObject({
    ...Object.fromEntries(parts.map(([part, fields]) => [`${part}FieldNames`, names(fields).optional()])),
    SelectionCriteria: schema.criteria,
    FieldNames: names(schema.fields),
    Page: page,
  });
  const { SelectionCriteria, FieldNames, Page } = validated(shape, params);
  const { Limit = 10_000, Offset = 0 } = Page ?? {};
  if (Limit < 1 || Limit > 10_000 || Offset < 0) {
    throw new Refusal(4002, "Limit must be from 1 to 10000, and Offset not negative");
  }
  return {
    criteria: SelectionCriteria,
    fields: FieldNames,
    parts: Object.fromEntries(parts.map(([part]) => [part, params[`${part}FieldNames`] as string[] | undefined])),
    offset: Offset,
    limit: Limit,
  };
}

type IdLimits = Partial<Record<"Ids" | "CampaignIds" | "AdGroupIds", number>>;

/** Checks the lengths of the id lists, and gives the test of an object against all of them. */
export function idSelector(
  criteria: Criteria,
  limits: IdLimits,
  required: boolean,
): (id: string, campaignId: string, groupId?: string) => boolean {
  const lists = Object.keys(limits) as (keyof IdLimits)[];
  if (required && !lists.some((list) => criteria[list]?.length)) {
    throw new Refusal(4001, `One of ${lists.join(", ")} is required`);
  }
  for (const list of lists) {
    if ((criteria[list]?.length ?? 0) > (limits[list] ?? 0)) {
      throw new Refusal(4001, `${list} may hold at most ${limits[list]} ids`);
    }
  }
  const [ids, campaigns, groups] = [criteria.Ids, criteria.CampaignIds, criteria.AdGroupIds].map((list) =>
    list?.length ? new Set(list) : undefined,
  );
  return (id, campaignId, groupId = "") =>
    ids?.has(id) !== false && campaigns?.has(campaignId) !== false && groups?.has(groupId) !== false;
}
