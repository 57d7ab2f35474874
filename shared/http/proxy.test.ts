import { expect, it } from "vitest";
import { proxyFor } from "./proxy.ts";

const API = "https://api.yandex.test";

it.each([
  ["proxy.test:3128", { protocol: "http:", host: "proxy.test", port: 3128 }],
  [" https://proxy.test ", { protocol: "https:", host: "proxy.test", port: 443 }],
  [
    "http://a%5Cb:p%40ss%@[::1]",
    { protocol: "http:", host: "::1", port: 80, auth: { username: "a\\b", password: "p@ss%" } },
  ],
])("reads the proxy %j", (HTTPS_PROXY, proxy) => {
  expect(proxyFor(API, { HTTPS_PROXY })).toEqual(proxy);
});

it("takes the variable of the address's scheme, in either case", () => {
  expect(proxyFor(API, { HTTP_PROXY: "plain.test" })).toBeUndefined();
  expect(proxyFor("http://db.test", { http_proxy: "plain.test", ALL_PROXY: "all.test" }).host).toBe("plain.test");
  expect(proxyFor(API, { ALL_PROXY: "all.test" }).host).toBe("all.test");
});

it.each([
  [API, "*", true],
  [API, "localhost, Yandex.test", true],
  [API, ".yandex.test", true],
  [API, "*.yandex.test", true],
  [API, "dex.test,10.0.0.0/8,", false],
  ["https://db.test:8443", "db.test:8443", true],
  ["https://db.test:8443", "db.test:8123", false],
  ["https://10.1.2.3:8443", "10.0.0.0/8", true],
  ["https://11.1.2.3:8443", "10.0.0.0/8", false],
])("holds %s against NO_PROXY=%s", (address, NO_PROXY, exempt) => {
  expect(proxyFor(address, { HTTPS_PROXY: "proxy.test", NO_PROXY }) === undefined).toBe(exempt);
});

it.each(["socks5://proxy.test", "http://me:hunter/2@proxy.test"])("refuses %s without quoting it", (HTTPS_PROXY) => {
  expect(() => proxyFor(API, { HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is not(?!.*proxy\.test)/);
});
