import { SHOP } from "../shop.ts";
import { type Field, scalars } from "./field.ts";
import { PRODUCTS, type Product } from "./scenery.ts";
import { timeText } from "./time.ts";
import type { Visit } from "./visit.ts";

/** Something done with a product. `order` is empty unless it was bought. */
export interface ProductEvent {
  product: Product;
  quantity: number;
  action: string;
  time: number;
  order: string;
}

export interface Promotion {
  action: string;
  time: number;
}

export const revenue = ({ product, quantity }: { product: Product; quantity: number }): number =>
  product.price * quantity;

export function bought({ purchases, start, duration }: Visit): ProductEvent[] {
  return purchases.map(({ id, product, quantity }) => ({
    product,
    quantity,
    action: "purchase",
    time: start + duration,
    order: id,
  }));
}

export function browsed({ day, trait, pageViews, start, duration }: Visit): ProductEvent[] {
  if (pageViews < 3 || !day.ecommerce) return [];
  const end = start + duration;
  // The second time falls on a whole minute where it can, as such times are spelled without seconds.
  return [end, Math.max(start, end - (end % 60))].map((time, place) => ({
    product: PRODUCTS[(trait + place) % PRODUCTS.length] as Product,
    quantity: 1,
    action: place === 0 ? "add" : "detail",
    time,
    order: "",
  }));
}

export function promotions({ trait, start }: Visit): Promotion[] {
  return trait % 8 === 0 ? ["promoView", "promoClick"].map((action) => ({ action, time: start })) : [];
}

export const PRODUCT_FIELDS: Field<ProductEvent>[] = [
  ...scalars<ProductEvent>("String", {
    ID: ({ product }) => product.id,
    Name: ({ product }) => product.name,
    Brand: ({ product }) => product.brand,
    Category: ({ product }) => product.path.join("/"),
    CategoryLevel1: ({ product }) => product.path[0] ?? "",
    CategoryLevel2: ({ product }) => product.path[1] ?? "",
    CategoryLevel3: ({ product }) => product.path[2] ?? "",
    CategoryLevel4: () => "",
    CategoryLevel5: () => "",
    List: () => "Каталог",
    Variant: ({ time }) => (time % 2 ? "чёрный, матовый" : ""),
    Currency: () => "RUB",
    Coupon: () => "",
    Discount: ({ quantity }) => (quantity > 1 ? "5" : ""),
    URL: ({ product }) => `${SHOP.site}/catalog/item/${product.id.toLowerCase()}/`,
    EventType: ({ action }) => action,
  }),
  ...scalars<ProductEvent>("Int32", { Position: ({ product }) => PRODUCTS.indexOf(product) + 1 }),
  ...scalars<ProductEvent>("Int64", { Price: ({ product }) => String(Math.round(product.price * 1e6)) }),
  ...scalars<ProductEvent>("UInt64", { Quantity: ({ quantity }) => String(quantity) }),
  ...scalars<ProductEvent>("DateTime", { EventTime: ({ time }) => timeText(time) }),
];

export const PURCHASE_FIELDS: Field<ProductEvent>[] = [
  ...scalars<ProductEvent>("String", { ID: ({ order }) => order, Coupon: () => "", Currency: () => "RUB" }),
  ...scalars<ProductEvent>("Float64", { Revenue: revenue }),
  ...scalars<ProductEvent>("Int64", { ProductQuantity: ({ quantity }) => String(quantity) }),
];

export const PROMOTION_FIELDS: Field<Promotion>[] = scalars<Promotion>("String", {
  ID: () => "winter",
  Name: () => "Зимняя распродажа",
  Creative: () => "banner_1",
  Position: () => "1",
  CreativeSlot: () => "top",
});
