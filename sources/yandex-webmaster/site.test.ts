import { describe, expect, it } from "vitest";
import { findSite } from "./site.ts";
import { yandexWebmaster } from "./source.ts";

const firstTable = (host) => yandexWebmaster.prepare({ access_token: "token", connection_id: 7, host }).tables[0].name;
const site = (host_id, changed) => ({ host_id, verified: true, main_mirror: null, ...changed });

describe("a site", () => {
  it.each([
    ["primer_rf", [" Пример.РФ ", "https://пример.рф/", "xn--e1afmkfd.xn--p1ai", "http:xn--e1afmkfd.xn--p1ai:80"]],
    ["www_shop_ru", ["HTTPS://www.Shop.ru/", "www.shop.ru.", "www.shop.ru:443", "http://www.shop.ru:80/sale?a=b"]],
    ["shop_ru_8443", ["shop.ru:8443", "https:shop.ru:8443", "https://shop.ru:8443/"]],
  ])("has the tables of %s in every spelling", (name, spellings) => {
    expect(new Set(spellings.map(firstTable))).toEqual(new Set([`ywm_${name}_7_popular_queries`]));
  });

  it.each(["shop", "a.ru, b.ru", "a.ru,b.ru", "ftp://shop.ru", "me@shop.ru", "shop.ru:99999", "*.shop.ru", "a'b.ru"])(
    "can't be %s",
    (host) => expect(() => firstTable(host)).toThrow("host must be one site"),
  );

  it("is the verified main mirror when only its domain is given", () => {
    const main = site("http:shop.ru:80");
    const others = [site("https:my-shop.ru:443"), site("https:shop.ru:8443"), site("https:www.shop.ru:443")];
    for (const rival of [{ verified: false }, { main_mirror: main }]) {
      expect(findSite("shop.ru", [...others, site("https:shop.ru:443", rival), main])).toBe(main);
    }
    expect(findSite("shop.ru", [main, site("https:shop.ru:443")]).host_id).toBe("https:shop.ru:443");
  });

  it("is matched whole, and a miss lists the account's sites", () => {
    const sites = [site("https:my-shop.ru:443"), site("http:shop.ru:80"), site("https:xn--e1afmkfd.xn--p1ai:443")];
    expect(() => findSite("https://shop.ru", sites)).toThrow("https://my-shop.ru, http://shop.ru, https://пример.рф.");
    expect(() => findSite("shop.ru", [])).toThrow("has no sites");
  });

  it("is refused as a mirror, with the main one named", () => {
    const mirror = site("https:shop.ru:443", { main_mirror: { host_id: "https:www.shop.ru:443" } });
    expect(() => findSite("shop.ru", [mirror])).toThrow('Set "host" to https://www.shop.ru');
  });
});
