import { homedir } from "node:os";
import { expect, it } from "vitest";
import { directoryOf, parseWarehouseConfig } from "./config.ts";

it("tidies every setting but the password", () => {
  expect(parseWarehouseConfig({ URL: " https://host:8443 ", password: " a ", cluster: "" })).toEqual({
    url: "https://host:8443",
    database: "romi",
    username: "default",
    password: " a ",
  });
});

it.each([
  [{ url: "host:8123" }, /url must be like https/],
  [{ url: "https://me:secret@host" }, /^(?!.*secret).*A login goes into/],
  [{ url: "http://host", ca_certificate: "/etc/ca.pem" }, /Paste the whole file/],
  [{ url: "http://host", user: "me" }, /no key "user"/],
])("names the cure for %j", (typed, cure) => {
  expect(() => parseWarehouseConfig(typed)).toThrow(cure);
});

it("reads a directory as people write it", () => {
  expect(["file:./w", "file://./w", "file:///a/w", "file:~/w"].map(directoryOf)).toEqual([
    "./w",
    "./w",
    "/a/w",
    `${homedir()}/w`,
  ]);
});
