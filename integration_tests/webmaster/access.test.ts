import { describe, expect, it } from "vitest";
import { ConfigError } from "#shared/errors";
import { Output } from "#shared/protocol/output";
import { json } from "#simulator/http";
import { yandexWebmaster } from "#sources/yandex-webmaster/source";
import { recorder } from "../support/connection.ts";
import { DOWN, days, shop } from "./shop.ts";

const runtimeOf = ({ clock }) => ({ clock, output: new Output(recorder().stream, clock) });
const check = (site, changed = {}) => yandexWebmaster.check({ ...site.config, ...changed }, runtimeOf(site));

describe("access to Webmaster", () => {
  it.each([
    ["an expired token", { tokenExpired: true }, {}, "does not accept the token"],
    ["a malformed token", {}, { access_token: "wrong" }, "does not accept the token"],
    ["a missing scope", { scopes: ["hostinfo"] }, {}, "lacks a scope"],
    ["an unknown site", {}, { host: "shop.example" }, "The account has https://my-velo-shop.example, "],
    ["an unverified site", {}, { host: "velo-prokat.example" }, "are not verified"],
    ["a mirror", {}, { host: "www.velo-shop.example" }, 'Set "host" to https://velo-shop.example'],
  ])("fails the check for %s, with a config error", async (_, settings, config, message) => {
    const failure = await check(await shop([], settings), config).catch((error) => error);
    expect(failure).toBeInstanceOf(ConfigError);
    expect(failure.message).toContain(message);
  });

  it.each([
    [404, "HOST_NOT_FOUND", "no longer in this Webmaster account"],
    [403, "HOST_NOT_VERIFIED", "are not verified"],
  ])("reports a site that is lost during a run once: %i %s", async (status, error_code, message) => {
    const site = await shop();
    site.api.faults.push({ match: /hosts\/./, ...DOWN, reply: json(status, { error_code }) });
    const { messages } = await site.run();
    expect(messages.flatMap(({ trace }) => trace?.error ?? [])).toMatchObject([
      { failure_type: "config_error", message: expect.stringContaining(message) },
    ]);
  });

  it("takes a Cyrillic domain and a user id of 64 bits, and lists what the token can load", async () => {
    const site = await shop([]);
    expect(await check(site, { host: "Веломагазин.испытание" })).toContain("https://веломагазин.испытание");
    expect((await yandexWebmaster.accounts(site.config, runtimeOf(site))).map(({ settings }) => settings.host)).toEqual(
      ["https://my-velo-shop.example", "https://velo-shop.example", "https://веломагазин.испытание"],
    );
    site.api.faults.push({ match: /user$/, reply: json(200, '{"user_id":9007199254740993}') });
    await expect(check(site)).rejects.toThrow("INVALID_USER_ID");
    expect(site.api.calls.at(-1).url.pathname).toBe("/v4/user/9007199254740993/hosts");
  });

  it("only warns about a site without data yet", async () => {
    const site = await shop(undefined, { siteState: "not-loaded" });
    expect(await check(site)).toContain("no data for it yet");
    expect(await site.sync()).toContain("no data yet");
    expect(await site.rows("total_history")).toEqual([]);
  });

  it("loads the other tables when one fails", async () => {
    const site = await shop();
    site.api.faults.push({ match: /popular/, ...DOWN });
    expect((await site.run()).errors).toEqual([expect.stringContaining("popular queries (HTTP 503)")]);
    await site.expectDays("total_history", days(-4, -2));
    await site.expectDays("serp_queries", days(-4, -2));
    expect(site.calls(/important-urls/)).toBe(1);
  });
});
