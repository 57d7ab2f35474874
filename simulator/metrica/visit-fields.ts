import { SHOP } from "../shop.ts";
import {
  bought,
  browsed,
  PRODUCT_FIELDS,
  PROMOTION_FIELDS,
  type ProductEvent,
  type Promotion,
  PURCHASE_FIELDS,
  promotions,
  revenue,
} from "./commerce-fields.ts";
import { arrays, except, type Field, only, parallel, scalars } from "./field.ts";
import { type Reach, reachesOf } from "./goals.ts";
import { watchIds } from "./hit.ts";
import { MOSCOW_OFFSET, timeText } from "./time.ts";
import type { Visit } from "./visit.ts";
import { paramFields, VISITOR_FIELDS } from "./visitor-fields.ts";

const inMoscow = ({ day }: Visit, wall: number): number => wall - day.offset + MOSCOW_OFFSET;

function goals(visit: Visit): Reach[] {
  return reachesOf(visit).map((reach) => ({ ...reach, time: inMoscow(visit, reach.time) }));
}

/** This array has no quotes, so one empty item can't be told from none. */
function goalCurrencies(visit: Visit): string[] {
  const currencies = reachesOf(visit).map(({ currency }) => currency);
  return currencies.join() === "" ? [] : currencies;
}

export const hasCall = (visit: Visit): boolean => visit.trait % 60 === 0;

/** All but the fields that depend on an attribution model. */
export const VISIT_FIELDS: Field<Visit>[] = [
  ...scalars<Visit>("UInt64", { visitID: (visit) => visit.id }),
  ...arrays<Visit>("UInt64", { watchIDs: watchIds }),
  ...scalars<Visit>("Date", { date: (visit) => visit.day.date }),
  ...scalars<Visit>("DateTime", {
    dateTime: (visit) => timeText(visit.start),
    dateTimeUTC: (visit) => timeText(inMoscow(visit, visit.start)),
  }),
  ...scalars<Visit>("UInt8", {
    isNewUser: (visit) => Number(visit.isNew),
    bounce: (visit) => Number(visit.pageViews === 1 && visit.duration < 15),
    isRobotPro: (visit) => (visit.day.date < "2025-04-19" ? null : Number(visit.trait % 40 === 0)),
  }),
  ...scalars<Visit>("Int32", { pageViews: (visit) => visit.pageViews }),
  ...scalars<Visit>("UInt32", { visitDuration: (visit) => visit.duration }),
  ...scalars<Visit>("String", {
    startURL: (visit) => visit.firstPage.url,
    endURL: (visit) => visit.lastPage.url,
    referer: (visit) => visit.origin.referer,
  }),
  ...VISITOR_FIELDS,
  ...parallel("goals", goals, [
    ...scalars<Reach>("UInt32", { ID: ({ id }) => id, SerialNumber: ({ serial }) => serial }),
    ...scalars<Reach>("DateTime", { DateTime: ({ time }) => timeText(time) }),
    ...scalars<Reach>("Int64", { Price: ({ price }) => String(Math.round(price * 1000)) }),
    ...scalars<Reach>("String", { Order: ({ order }) => order }),
  ]),
  ...arrays<Visit>("String", { goalsCurrency: goalCurrencies }),
  ...parallel("purchase", bought, [
    ...PURCHASE_FIELDS,
    ...scalars<ProductEvent>("DateTime", { DateTime: ({ time }) => timeText(time) }),
    ...scalars<ProductEvent>("String", { Affiliation: () => SHOP.name }),
    ...scalars<ProductEvent>("Float64", {
      Tax: (event) => Math.round(revenue(event) / 6) * 1e6,
      Shipping: () => 349.5,
    }),
  ]),
  ...parallel("product", (visit: Visit) => [...browsed(visit), ...bought(visit)], PRODUCT_FIELDS),
  ...parallel("purchasedProduct", bought, [
    ...except(PRODUCT_FIELDS, /^(URL|EventType|Price)$/),
    ...scalars<ProductEvent>("String", { PurchaseID: ({ order }) => order }),
    ...scalars<ProductEvent>("Float64", { Price: ({ product }) => Math.round(product.price * 1e6) }),
  ]),
  ...parallel("impressions", browsed, [
    ...only(PRODUCT_FIELDS, /^URL$/),
    ...scalars<ProductEvent>("DateTime", { DateTime: ({ time }) => timeText(time) }),
    ...except(PRODUCT_FIELDS, /^(URL|EventType|Position)$/).map((field) => ({
      ...field,
      name: `Product${field.name.replace("Level", "")}`,
    })),
  ]),
  ...parallel("promotion", promotions, [
    ...PROMOTION_FIELDS,
    ...scalars<Promotion>("DateTime", { EventTime: ({ time }) => timeText(time) }),
    ...scalars<Promotion>("String", { Type: ({ action }) => action }),
  ]),
  ...parallel("offlineCall", (visit: Visit) => (hasCall(visit) ? [visit] : []), [
    ...scalars<Visit>("UInt32", { TalkDuration: ({ trait }) => trait % 601, HoldDuration: () => 8, Missed: () => 0 }),
    ...scalars<Visit>("Int32", { FirstTimeCaller: ({ isNew }) => (isNew ? 1 : -1) }),
    ...scalars<Visit>("String", { Tag: () => "консультация", URL: (visit) => visit.lastPage.url }),
  ]),
  ...paramFields<Visit>((visit) => visit.trait % 5 === 0),
];
