import {
  bought,
  PRODUCT_FIELDS,
  PROMOTION_FIELDS,
  type ProductEvent,
  type Promotion,
  PURCHASE_FIELDS,
  promotions,
  revenue,
} from "./commerce-fields.ts";
import { arrays, except, type Field, only, parallel, scalars, through } from "./field.ts";
import { GOAL_IDS } from "./goals.ts";
import { type Hit, hitId } from "./hit.ts";
import { dayText, timeText } from "./time.ts";
import { hasCall } from "./visit-fields.ts";
import { ORIGIN_FIELDS, paramFields, VISIT_PARAMS, VISITOR_FIELDS } from "./visitor-fields.ts";

/** What Yandex writes for a hit with no known visit is not documented, so both likely forms occur. */
function visitId({ visit, kind, time }: Hit): string | null {
  if (kind !== "stray" && dayText(time) >= "2025-10-10") return visit.id;
  return visit.trait % 2 ? "0" : null;
}

const purchases = (hit: Hit): ProductEvent[] =>
  hit.kind === "purchase" && dayText(hit.time) >= "2025-06-19" ? bought(hit.visit) : [];
const isCall = (hit: Hit): boolean => hit.kind === "link" && hasCall(hit.visit) && dayText(hit.time) >= "2025-08-12";
const isShare = (hit: Hit): boolean => hit.kind === "link" && hit.visit.trait % 7 === 0;

const originFields = through((hit: Hit) => hit.visit.origin, ORIGIN_FIELDS);

export const HIT_FIELDS: Field<Hit>[] = [
  ...scalars<Hit>("UInt64", { watchID: hitId, visitID: visitId }),
  ...scalars<Hit>("Date", { date: ({ time }) => dayText(time) }),
  ...scalars<Hit>("DateTime", { dateTime: ({ time }) => timeText(time) }),
  ...scalars<Hit>("UInt32", {
    pageViewID: ({ visit, step }) => visit.trait * 3 + step,
    offlineCallTalkDuration: (hit) => (isCall(hit) ? hit.visit.trait % 601 : 0),
  }),
  ...scalars<Hit>("UInt16", { offlineCallHoldDuration: (hit) => (isCall(hit) ? 8 : 0) }),
  ...scalars<Hit>("Int8", { offlineCallFirstTimeCaller: (hit) => (isCall(hit) ? 1 : -1) }),
  ...scalars<Hit>("UInt8", {
    isPageView: ({ kind }) => Number(kind === "view" || kind === "stray"),
    link: ({ kind }) => Number(kind === "link"),
    download: ({ kind }) => Number(kind === "download"),
    notBounce: ({ kind }) => Number(kind === "notBounce"),
    artificial: ({ kind }) => Number(kind === "params" || kind === "purchase"),
    iFrame: ({ kind }) => Number(kind === "stray"),
    isTurboPage: () => 0,
    isTurboApp: () => 0,
    offlineCallMissed: () => 0,
  }),
  ...scalars<Hit>("String", {
    title: ({ page }) => page.title,
    URL: ({ page, kind }) => (kind === "link" ? "https://vk.com/velo_shop_club" : page.url),
    referer: ({ referer }) => referer,
    pageCharset: () => "utf-8",
    params: ({ kind }) => (kind === "params" ? JSON.stringify(VISIT_PARAMS) : ""),
    ecommerce: ({ kind, visit }) =>
      kind === "purchase"
        ? JSON.stringify(visit.purchases.map(({ id }) => ({ purchase: { actionField: { id } } })))
        : "",
    httpError: () => "0",
    shareService: (hit) => (isShare(hit) ? "vkontakte" : ""),
    shareURL: (hit) => (isShare(hit) ? hit.page.url : ""),
    shareTitle: (hit) => (isShare(hit) ? hit.page.title : ""),
    offlineCallTag: (hit) => (isCall(hit) ? "консультация" : ""),
    offlineCallURL: (hit) => (isCall(hit) ? hit.page.url : ""),
    offlineUploadingID: (hit) => (isCall(hit) ? "5012" : ""),
    recommendationSystem: () => "",
    messenger: ({ visit }) => (visit.origin.messenger ? "telegram" : ""),
  }),
  ...arrays<Hit>("UInt32", { goalsID: ({ kind }) => (kind === "purchase" ? [GOAL_IDS.order] : []) }),
  ...through((hit: Hit) => hit.visit, VISITOR_FIELDS),
  ...only(originFields, /^(UTM|openstat)|CLID$/),
  ...only(originFields, /^(TrafficSource|AdvEngine|SearchEngine|SocialNetwork)/).map((field) => ({
    ...field,
    name: `last${field.name}`,
  })),
  ...parallel("purchase", purchases, [
    ...PURCHASE_FIELDS,
    ...scalars<ProductEvent>("String", { Tax: (event) => (revenue(event) / 6).toFixed(2), Shipping: () => "349.5" }),
  ]),
  ...parallel("product", purchases, except(PRODUCT_FIELDS, /^(URL|EventTime)$/)),
  ...parallel("promotion", (hit: Hit) => (hit.step === 0 ? promotions(hit.visit) : []), [
    ...PROMOTION_FIELDS,
    ...scalars<Promotion>("String", { EventType: ({ action }) => action }),
  ]),
  ...paramFields<Hit>(({ kind }) => kind === "params"),
];
